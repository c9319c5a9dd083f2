"""The best programs known for a task."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from ecsynth.language.program import Program
from ecsynth.language.types import Type

if TYPE_CHECKING:
    from ecsynth.model.protocol import Model

DEFAULT_SIZE = 5


class Entry(NamedTuple):
    program: Program
    log_prior: float
    log_likelihood: float

    @property
    def log_joint(self) -> float:
        return self.log_prior + self.log_likelihood


@dataclass(frozen=True)
class Frontier:
    """Distinct programs for the task called `name`."""

    name: str
    request: Type
    entries: tuple[Entry, ...] = ()
    solved_at: float = 0.0

    @property
    def solved(self) -> bool:
        return any(entry.log_likelihood >= self.solved_at for entry in self.entries)

    @property
    def log_evidence(self) -> float:
        return log_sum(entry.log_joint for entry in self.entries)

    def solutions(self) -> Frontier:
        """The frontier without the programs that fall short of solving the task."""
        kept = tuple(entry for entry in self.entries if entry.log_likelihood >= self.solved_at)
        return replace(self, entries=kept)

    def merged(self, entries: Iterable[Entry], size: int) -> Frontier:
        """The best `size` of both: solutions first, then by posterior."""
        distinct = {entry.program: entry for entry in (*self.entries, *entries)}
        ranked = sorted(
            (entry for entry in distinct.values() if entry.log_joint > -math.inf),
            key=lambda e: (
                e.log_likelihood < self.solved_at,
                -round(e.log_joint, 9),
                str(e.program),
            ),
        )
        return replace(self, entries=tuple(ranked[:size]))

    def rescored(self, model: Model) -> Frontier:
        """The same programs, with the priors and the order that `model` gives them."""
        entries = [
            entry._replace(log_prior=model.log_prior(entry.program, self.request))
            for entry in self.entries
        ]
        return replace(self, entries=()).merged(entries, len(entries))


def log_sum(values: Iterable[float]) -> float:
    """The logarithm of the sum of the exponentials."""
    values = list(values)
    top = max(values, default=-math.inf)
    return top if math.isinf(top) else top + math.log(sum(math.exp(v - top) for v in values))
