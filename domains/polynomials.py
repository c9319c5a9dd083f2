"""Polynomials of degree 2 from 0, 1, + and * (Dechter et al., 2013)."""

import itertools
import random
from collections.abc import Sequence

from ecsynth import Domain, Task

from . import lists

POINTS = range(10)


def _task(a: int, b: int, c: int) -> Task:
    return Task(f"{a}x^2 + {b}x + {c}", [((x,), a * x * x + b * x + c) for x in POINTS])


def train() -> list[Task]:
    """All 1,000 with coefficients from 0 to 9."""
    return list(itertools.starmap(_task, itertools.product(range(10), repeat=3)))


def test(seed: int = 0) -> list[Task]:
    """100 with coefficients up to 19, and at least one above 9."""
    beyond = [abc for abc in itertools.product(range(20), repeat=3) if max(abc) > 9]
    return list(itertools.starmap(_task, sorted(random.Random(seed).sample(beyond, 100))))


def values(examples: Sequence[tuple[Sequence[int], int | None]]) -> str:
    return ", ".join(f"f({', '.join(map(str, xs))}) = {y}" for xs, y in examples[:4])


domain = Domain(
    "polynomials",
    primitives=[lists.domain.primitives[name] for name in ("0", "1", "+", "*")],
    tasks=train,
    test=test,
    show=values,
)
