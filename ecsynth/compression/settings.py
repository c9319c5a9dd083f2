"""What a compression may invent, and what that costs."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ecsynth.errors import EcsynthError

RULES = ("bound", "spine", "shared", "varied")
"""The search's pruning rules. Switching one off changes nothing but the time."""

MAX_ARITY = 8


@dataclass(frozen=True, kw_only=True)
class Settings:
    """
    arity: the most parameters that a pattern may have.
    inventions: the most that may be added; None for as many as pay.
    pseudo_counts, aic, structure_penalty: DreamCoder's, for the Bayesian objective. An invention
        costs `aic`, and `structure_penalty` for each of its leaves.
    first_order: whether no parameter may be a function.
    schemes: whether recursions become general schemes first, though special ones may score more.
    effort: how long to go on dropping, merging and replacing inventions; 0 only adds them.
    off: pruning rules to switch off.
    """

    arity: int = 3
    inventions: int | None = None
    pseudo_counts: float = 30.0
    aic: float = 1.0
    structure_penalty: float = 1.0
    first_order: bool = False
    schemes: bool = True
    effort: float = 1.0
    off: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        if not 0 <= self.arity <= MAX_ARITY:
            raise EcsynthError(f"the arity must be from 0 to {MAX_ARITY}, not {self.arity}")
        for name in ("inventions", "aic", "structure_penalty", "effort"):
            if not 0 <= (getattr(self, name) or 0) < math.inf:
                raise EcsynthError(f"{name} must be 0 or more, not {getattr(self, name)}")
        if not 0 < self.pseudo_counts < math.inf:
            raise EcsynthError(f"pseudo_counts must be above 0, not {self.pseudo_counts}")
        if unknown := sorted(set(self.off) - set(RULES)):
            raise EcsynthError(f"no pruning rule {unknown[0]!r}: there are {', '.join(RULES)}")
