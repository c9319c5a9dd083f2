"""The tasks of scrambles.py, given only as functions that score a program."""

from scrambles import make_domain

domain = make_domain(likelihoods=True)
