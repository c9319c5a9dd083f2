"""Symbolic regression: formulas with fitted constants, from a table of numbers."""
