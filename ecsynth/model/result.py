"""What a search found for a task, and why it stopped."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from ecsynth.language.program import Program
from ecsynth.model.frontier import Frontier


class Outcome(enum.StrEnum):
    SOLVED = "solved"
    BUDGET_SPENT = "budget spent"
    EXHAUSTED = "space exhausted"
    CONTRADICTORY = "examples contradictory"
    UNINHABITED = "no program of this type"


@dataclass(frozen=True)
class Result:
    """`closest` is set for an unsolved task with examples: the program that got most of them
    right, `closest_right` in number. It is not a solution, and is not in the frontier."""

    frontier: Frontier
    outcome: Outcome
    closest: Program | None = None
    closest_right: int = 0
