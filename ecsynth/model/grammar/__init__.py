"""Grammars: nonterminals and weighted rules, over the same programs as typed libraries."""
