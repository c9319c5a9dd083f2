"""Likelihoods of one example's output, given what a program makes of its inputs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ecsynth.errors import EcsynthError
from ecsynth.language.values import agrees

PLAUSIBLE = 0.99
"""A program solves a noisy task if the true one would miss as many examples or fewer this often."""


@dataclass(frozen=True)
class Noisy:
    """An output is the program's with probability `alpha`, and else one of `outcomes` at random."""

    alpha: float
    outcomes: float

    @property
    def hit(self) -> float:
        return math.log(self.alpha + (1 - self.alpha) / self.outcomes)

    @property
    def miss(self) -> float:
        return math.log((1 - self.alpha) / self.outcomes)

    def __call__(self, got: Any, expected: Any) -> float:
        return self.hit if agrees(got, expected) else self.miss

    def total(self, examples: int, misses: float) -> float:
        return (examples - misses) * self.hit + misses * self.miss

    def plausible_misses(self, examples: int) -> int:
        """How many examples noise may well have spoilt: a binomial quantile, below half."""
        right, wrong = self.hit, math.log(-math.expm1(self.hit))
        log_term, mass, misses = examples * right, 0.0, 0
        while (mass := mass + math.exp(log_term)) < PLAUSIBLE and 2 * (misses + 1) < examples:
            log_term += math.log((examples - misses) / (misses + 1)) + wrong - right
            misses += 1
        return misses


def noisy(alpha: float = 0.99, outcomes: float = 100) -> Noisy:
    """The likelihood under which an example may be wrong. A program with no value there misses."""
    if not (0 < alpha < 1 and 1 < outcomes < math.inf):
        raise EcsynthError(f"noisy needs 0 < alpha < 1 and outcomes > 1, not {alpha}, {outcomes}")
    return Noisy(alpha, outcomes)
