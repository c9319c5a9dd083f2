"""The scheduler: work is shared out in proportion to shares, and counted in ticks."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable

from ecsynth.machine.machine import Machine

Work = Callable[[int], bool]
"""Works for about that many ticks, and says whether there is more to do."""

MIN_SLICE, MAX_SLICE = 3000, 400_000
ADD_TICKS, TURN_TICKS, JOB_BYTES = 200, 200, 1500


class Agenda:
    """Always runs the job that will have had least for its share after its next slice.

    A job with a tiny share therefore costs nothing until the others have had a great deal.
    """

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._jobs: list[tuple[float, int, int, float, Work]] = []
        self._order = itertools.count()

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def add(self, work: Work, share: float, spent: int = 0) -> None:
        self._machine.charge(ADD_TICKS, 0 if spent else JOB_BYTES)
        due = (spent + _slice(spent)) / share
        heapq.heappush(self._jobs, (due, next(self._order), spent, share, work))

    def advance(self) -> None:
        _, _, spent, share, work = heapq.heappop(self._jobs)
        before = self._machine.state.ticks
        self._machine.charge(TURN_TICKS)
        if work(_slice(spent)):
            self.add(work, share, spent + self._machine.state.ticks - before)


def _slice(spent: int) -> int:
    return min(max(spent // 2, MIN_SLICE), MAX_SLICE)
