"""Likelihoods of one example's output, given what a program makes of its inputs."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate
from numbers import Real
from typing import Any

from ecsynth.errors import EcsynthError
from ecsynth.language.values import agrees, identity

PLAUSIBLE = 0.99
"""A program solves a noisy task if the true one would miss as many examples or fewer this often."""


class Likelihood(ABC):
    """Any function of (got, expected) is a likelihood. One of these also knows its own scale."""

    @abstractmethod
    def __call__(self, got: Any, expected: Any) -> float: ...

    @abstractmethod
    def solved_at(self, outputs: Sequence[Any]) -> float:
        """The log-likelihood from which a program counts as explaining these outputs."""

    def ceiling(self, outputs: Sequence[Any]) -> float:
        """No one value gets more for all these outputs."""
        return len(outputs) * self.hit

    @property
    def hit(self) -> float:
        """No example gets more."""
        return 0.0

    @property
    def miss(self) -> float:
        """What an example gets where the program has no value."""
        return -math.inf


@dataclass(frozen=True)
class _Mixture(Likelihood):
    """An output is the program's with probability `alpha`, and else one of `outcomes` at random."""

    alpha: float
    outcomes: float

    def __post_init__(self) -> None:
        if not (0 < self.alpha < 1 and 1 < self.outcomes < math.inf):
            raise EcsynthError(
                f"noise needs 0 < alpha < 1 and outcomes > 1, not {self.alpha}, {self.outcomes}"
            )

    @property
    def hit(self) -> float:
        return math.log(self.alpha + (1 - self.alpha) / self.outcomes)

    @property
    def miss(self) -> float:
        return math.log((1 - self.alpha) / self.outcomes)


class Noisy(_Mixture):
    def __call__(self, got: Any, expected: Any) -> float:
        return self.hit if agrees(got, expected) else self.miss

    def solved_at(self, outputs: Sequence[Any]) -> float:
        return self.total(len(outputs), self.plausible_misses(len(outputs)) + 0.5)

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


class SizePrinciple(_Mixture):
    def __call__(self, got: Any, expected: Any) -> float:
        if isinstance(got, Collection) and expected in got:
            return self._member(len(got))
        return self.miss

    def _member(self, size: int) -> float:
        return math.log(self.alpha / size + (1 - self.alpha) / self.outcomes)

    def ceiling(self, outputs: Sequence[Any]) -> float:
        """The best set of each size is that of the commonest outputs."""
        counts = accumulate(count for _, count in Counter(map(identity, outputs)).most_common())
        return max(
            inside * self._member(size) + (len(outputs) - inside) * self.miss
            for size, inside in enumerate(counts, 1)
        )

    def solved_at(self, outputs: Sequence[Any]) -> float:
        """A nat better than the set of all outcomes."""
        return 1 - len(outputs) * math.log(self.outcomes)


@dataclass(frozen=True)
class Gaussian(Likelihood):
    sigma: float

    @property
    def hit(self) -> float:
        return -math.log(self.sigma * math.sqrt(math.tau))

    def __call__(self, got: Any, expected: Any) -> float:
        if not isinstance(got, Real):
            return self.miss
        return self.hit - float((got - expected) / self.sigma) ** 2 / 2

    def solved_at(self, outputs: Sequence[Any]) -> float:
        """Laurent and Massart's bound on the chi-squared errors of the true program."""
        n, surprise = len(outputs), -math.log(1 - PLAUSIBLE)
        return n * self.hit - (n / 2 + math.sqrt(n * surprise) + surprise)


def noisy(alpha: float = 0.99, outcomes: float = 100) -> Noisy:
    """The likelihood under which an example may be wrong. A program with no value there misses."""
    return Noisy(alpha, outcomes)


def size_principle(alpha: float = 0.99, outcomes: float = 100) -> SizePrinciple:
    """The program gives a set, and an output is drawn from it, or else from all `outcomes`."""
    return SizePrinciple(alpha, outcomes)


def gaussian(sigma: float = 1.0) -> Gaussian:
    """An output is the program's number plus normal error."""
    if not 0 < sigma < math.inf:
        raise EcsynthError(f"gaussian needs a positive sigma, not {sigma}")
    return Gaussian(sigma)
