"""Dividing tasks into the groups that share banks."""

from __future__ import annotations

import heapq
import math
from collections.abc import Collection, Sequence

from ecsynth.language.types import Type, split
from ecsynth.model.task import Task

LARGEST, SMALLEST_TO_SPLIT = 48, 16
LARGEST_TIMED, SECONDS_A_TASK = 256, 0.01


def fixed_count(tasks: int) -> int:
    """The number of groups under a budget of steps, where the jobs must play no part."""
    return 1 if tasks < SMALLEST_TO_SPLIT else 2 * math.ceil(tasks / (2 * LARGEST))


def timed_count(tasks: int, workers: int, seconds: float) -> int:
    """The number of groups under a budget of time: one for each worker, if they are not too large.

    A search divides its time evenly, and so solves nothing if that is spread too thin. When there
    is not enough for all tasks, the groups are small, and some get no turn.
    """
    if tasks <= workers * LARGEST_TIMED:
        return workers
    largest = LARGEST_TIMED if workers * seconds >= tasks * SECONDS_A_TASK else LARGEST
    return workers * math.ceil(tasks / (workers * largest))


def deal(tasks: Sequence[Task], solved: Collection[str], count: int) -> list[list[Task]]:
    """At most `count` groups, about equal in size and in unsolved tasks.

    Tasks with the same inputs share banks, so such a family goes to as few groups as its size
    allows. Within a family the tasks are dealt like cards, since neighbours tend to be alike.
    """
    families: dict[tuple[Type, ...], list[Task]] = {}
    for task in tasks:
        families.setdefault(split(task.request)[0], []).append(task)
    groups: list[list[Task]] = [[] for _ in range(count)]
    unsolved = [0] * count

    def load(number: int) -> tuple[int, int]:
        return unsolved[number], len(groups[number])

    for family in sorted(families.values(), key=len):
        hands = sorted(range(count), key=load)[: math.ceil(len(family) * count / len(tasks))]
        for done in (False, True):
            weigh = (lambda number: (0, len(groups[number]))) if done else load
            heap = sorted((weigh(number), place, number) for place, number in enumerate(hands))
            cards = [task for task in family if (task.name in solved) is done]
            for task in sorted(cards, key=lambda task: str(task.request)):
                _, place, number = heap[0]
                groups[number].append(task)
                unsolved[number] += not done
                heapq.heapreplace(heap, (weigh(number), place, number))
    return [group for group in groups if group]
