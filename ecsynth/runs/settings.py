"""What a user chooses about a run."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar, cast

from ecsynth.errors import EcsynthError
from ecsynth.model.frontier import DEFAULT_SIZE

T = TypeVar("T")

DEFAULT_MEMORY = 2**31
LEAST_MEMORY = 2**24


@dataclass(frozen=True)
class Settings:
    """Everything that a result depends on. The number of jobs is not among it."""

    time: float | None = None
    steps: int | None = None
    iterations: int | None = None
    seed: int = 0
    compression: bool = True
    frontier: int = DEFAULT_SIZE
    memory: int = DEFAULT_MEMORY
    off: tuple[str, ...] = ()
    recognition: bool = True

    def __post_init__(self) -> None:
        if (self.time is None) == (self.steps is None):
            raise EcsynthError("give one budget: time or steps")
        if self.time is not None and not (
            isinstance(self.time, int | float) and 0 < self.time < math.inf
        ):
            raise EcsynthError(f"time must be a positive number of seconds, not {self.time!r}")
        for name in ("steps", "iterations"):
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name), 1)
        require_whole("seed", self.seed, 0)
        require_whole("frontier", self.frontier, 1)
        require_whole("memory, in bytes,", self.memory, LEAST_MEMORY)


def require_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, int) or not least <= value < 2**60:
        raise EcsynthError(f"{name} must be a whole number from {least} to 2**60, not {value!r}")


def configured(settings: type[T], options: Mapping[str, Any]) -> T:
    """A dataclass of settings, from a user's keywords."""
    known = [field.name for field in fields(cast(Any, settings))]
    if unknown := sorted(options.keys() - set(known)):
        raise EcsynthError(f"no option {unknown[0]!r}: there are {', '.join(known)}")
    return settings(**options)
