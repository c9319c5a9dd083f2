"""Random choices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

from numpy.random import Generator

T = TypeVar("T")


def draw(random: Generator, weights: Mapping[T, float]) -> T:
    left = random.random() * sum(weights.values())
    return next(item for item, weight in weights.items() if (left := left - weight) <= 1e-9)


def any_of(random: Generator, items: Sequence[T]) -> T:
    return items[int(random.integers(len(items)))]


def between(random: Generator, low: float, high: float) -> float:
    """A number whose logarithm is uniform."""
    return float(low * (high / low) ** random.random())
