"""Formulas over real numbers, with the default operators of `fit`. Tasks are tables of numbers."""

from ecsynth import formula_domain

domain = formula_domain()
