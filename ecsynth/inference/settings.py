"""What a user chooses about inference."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ecsynth.errors import EcsynthError

METHODS = ("mh", "enumerate", "prior", "evolve")
ENDLESS = 2**62
"""The steps of a method that only the clock stops."""
BOUNDS = {
    "seed": (0, 2**60),
    "keep": (1, 10**7),
    "max_size": (1, 200),
    "memory": (2**24, 2**40),
    "chains": (1, 10**4),
    "burn_in": (0, 2**60),
    "population": (2, 10**5),
    "tournament": (1, 10**5),
    "elite": (0, 10**5),
    "patience": (1, 10**9),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """docs/inference.md says what each does."""

    method: str = "mh"
    seed: int = 0
    keep: int = 500
    prior: Callable[[Any], float] | None = None
    max_size: int = 50
    memory: int = 2**30
    insert_delete: float = 0.25
    chains: int = 4
    temperatures: Sequence[float] = (1.0,)
    burn_in: int = 0
    population: int = 500
    tournament: int = 4
    elite: int = 2
    patience: int = 60
    crossover: float = 0.6

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise EcsynthError(f"no method {self.method!r}: there are {', '.join(METHODS)}")
        for name, (least, most) in BOUNDS.items():
            if not isinstance(value := getattr(self, name), int) or not least <= value <= most:
                raise EcsynthError(
                    f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}"
                )
        if not (0 <= self.insert_delete < 1 and 0 <= self.crossover <= 1):
            raise EcsynthError("crossover is a probability, and so is insert_delete, but below 1")
        if self.elite >= self.population:
            raise EcsynthError("the elite must be smaller than the population")
        if self.prior is not None and not callable(self.prior):
            raise EcsynthError(f"prior must be a function of a hypothesis, not {self.prior!r:.60}")
        ladder = sorted(self.temperatures) if isinstance(self.temperatures, Iterable) else []
        if ladder.count(1) != 1 or len(ladder) > 100 or not all(1 <= t < math.inf for t in ladder):
            raise EcsynthError(
                f"temperatures are 1 and up to 99 higher ones in a list, not {self.temperatures}"
            )
