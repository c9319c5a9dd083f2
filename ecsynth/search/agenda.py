"""The scheduler: work is shared out in proportion to shares, and counted in ticks."""

from __future__ import annotations

import heapq
import itertools
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from ecsynth.machine.machine import Machine

Work = Callable[[int], bool]
"""Works for about that many ticks, and says whether there is more to do."""

MIN_SLICE, MAX_SLICE = 3000, 400_000
TRUST = 2_000_000
"""Once a job with a whole share has had so many ticks, the guide has proved doubtful. The jobs keep
the lead that it gave them, and gain no more."""
LEAST_FACTOR, MOST_FACTOR = 0.1, 20.0
ADD_TICKS, TURN_TICKS, JOB_BYTES = 200, 200, 1500


class Lead(NamedTuple):
    """The rules by which a job came about, and what a guide multiplies its share by for that."""

    rules: frozenset[str] = frozenset()
    factor: float = 1.0

    def times(self, factor: float) -> Lead:
        """The product is bounded, or a rule that applies to its own subgoals would take all."""
        return Lead(self.rules, min(max(self.factor * factor, LEAST_FACTOR), MOST_FACTOR))


NO_LEAD = Lead()


class Agenda:
    """Always runs the job that will have had least for its share after its next slice.

    A job with a tiny share therefore costs nothing until the others have had a great deal.
    A new job takes the current `lead`, which is that of the job that adds it.
    """

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._jobs: list[tuple[float, int, int, float, Work, Lead]] = []
        self.lead = NO_LEAD
        self._effort: dict[frozenset[str], float] = defaultdict(float)
        self._ticks = 0
        self._order = itertools.count()

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def add(self, work: Work, share: float, spent: int = 0) -> None:
        self._machine.charge(ADD_TICKS, 0 if spent else JOB_BYTES)
        when = due((spent + _slice(spent)) / share, self.lead.factor)
        heapq.heappush(self._jobs, (when, next(self._order), spent, share, work, self.lead))

    def advance(self) -> None:
        _, _, spent, share, work, lead = heapq.heappop(self._jobs)
        self.lead = lead
        before = self._machine.state.ticks
        self._machine.charge(TURN_TICKS)
        more = work(_slice(spent))
        ticks = self._machine.state.ticks - before
        self._effort[lead.rules] += ticks / lead.factor
        self._ticks += ticks
        if more:
            self.lead = lead
            self.add(work, share, spent + ticks)

    def effort(self) -> dict[frozenset[str], float]:
        """The ticks so far, as they would have gone with no guide to each combination of rules."""
        scale = self._ticks / (sum(self._effort.values()) or 1)
        effort = defaultdict(float, {rules: n * scale for rules, n in self._effort.items()})
        effort[self.lead.rules] += MIN_SLICE  # for the turn that is under way
        return dict(effort)


def due(unguided: float, factor: float) -> float:
    guided = unguided / factor
    return guided if guided < TRUST else unguided + TRUST * (1 - factor)


def _slice(spent: int) -> int:
    return min(max(spent // 2, MIN_SLICE), MAX_SLICE)
