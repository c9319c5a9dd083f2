"""Dividing tasks into the groups that share banks."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

from ecsynth.language.types import Type, split
from ecsynth.model.task import Task

LARGEST, SMALLEST_TO_SPLIT = 48, 16


def fixed_count(tasks: int) -> int:
    """The number of groups under a budget of steps, where the jobs must play no part."""
    return 1 if tasks < SMALLEST_TO_SPLIT else 2 * math.ceil(tasks / (2 * LARGEST))


def deal(tasks: Sequence[Task], solved: Collection[str], count: int) -> list[list[Task]]:
    """At most `count` groups, about equal in size and in unsolved tasks.

    Tasks with the same inputs share banks, so such a family goes to as few groups as its size
    allows. Within a family the tasks are dealt like cards, since neighbours tend to be alike.
    """
    families: dict[tuple[Type, ...], list[Task]] = {}
    for task in tasks:
        families.setdefault(split(task.request)[0], []).append(task)
    groups: list[list[Task]] = [[] for _ in range(count)]

    def load(group: list[Task]) -> tuple[int, int]:
        return sum(task.name not in solved for task in group), len(group)

    for family in sorted(families.values(), key=len):
        hands = sorted(groups, key=load)[: math.ceil(len(family) * count / len(tasks))]
        for task in sorted(family, key=lambda t: (t.name in solved, str(t.request))):
            min(hands, key=len if task.name in solved else load).append(task)
    return [group for group in groups if group]
