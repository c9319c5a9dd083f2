"""Posteriors over programs: Markov chains, prior sampling, enumeration and evolution."""
