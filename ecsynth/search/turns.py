"""Whose turn it is, among the tasks of a search."""

from __future__ import annotations

import heapq
import itertools

from ecsynth.search.pursuit import Pursuit

SHORTENING_WEIGHT = 1 / 12
"""The effort that a solved task gets for shorter programs, beside one that is unsolved."""

FIRST_RATIO = 0.3
"""All solved tasks together get at most so many ticks for each of the unsolved ones, and one more
for each PATIENCE that these have had in vain."""

PATIENCE = 20_000_000
"""Once every task is solved, each goes on until this long after its best program was found, or
for three times as long as that took."""

IDLE = 2_000_000
"""A solved task's turns come half as often once it has found nothing better for so long."""

USUAL_NATS, MOST_WEIGHT = 30.0, 4
"""Among solved tasks, one with a longer program gets more effort in proportion, and one whose
program may fit by chance gets the most."""

Queue = list[tuple[float, int, Pursuit]]


class Turns:
    def __init__(self) -> None:
        self._unsolved: Queue = []
        self._solved: Queue = []
        self._order = itertools.count()
        self._credit = 0.0
        """The ticks that solved tasks are owed."""

    def add(self, pursuit: Pursuit) -> None:
        due: float = pursuit.spent
        if pursuit.frontier.solved:
            length = -pursuit.frontier.entries[0].log_prior / USUAL_NATS
            weight = MOST_WEIGHT if pursuit.doubtful else min(max(length, 1), MOST_WEIGHT)
            idle = (due - pursuit.improved_at) / weight
            due = (due - pursuit.solved_after) / weight * (1 + idle / IDLE)
        if pursuit.open:
            queue = self._solved if pursuit.frontier.solved else self._unsolved
            heapq.heappush(queue, (due, next(self._order), pursuit))

    def next(self) -> Pursuit | None:
        """None if nothing is left to gain. Whoever takes a turn has to `add` the task again."""
        if self._unsolved and (self._credit <= 0 or not self._solved):
            return heapq.heappop(self._unsolved)[-1]
        while self._solved:
            pursuit = heapq.heappop(self._solved)[-1]
            if self._unsolved or not _satisfied(pursuit):
                return pursuit
        return None

    def charge(self, pursuit: Pursuit, ticks: int, shortening: bool) -> None:
        if shortening:
            self._credit -= ticks
        else:
            fair = SHORTENING_WEIGHT * len(self._solved) / (len(self._unsolved) + 1)
            self._credit += ticks * min(fair, FIRST_RATIO + pursuit.spent / PATIENCE)


def _satisfied(pursuit: Pursuit) -> bool:
    return pursuit.spent > pursuit.improved_at + max(PATIENCE, 3 * pursuit.improved_at)
