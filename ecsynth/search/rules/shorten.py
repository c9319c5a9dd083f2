"""Once a task is solved, look for a shorter term for each part of its best program."""

from __future__ import annotations

import functools

from ecsynth.search.goal import Goal, Solution
from ecsynth.search.parts import opened, parts
from ecsynth.search.tune import T

SHARE = T("SHORTEN", 2.0)
LEAST_NATS = 6.0
PART_TICKS = 3000


def apply(goal: Goal) -> None:
    if not goal.rules:

        def schedule(solution: Solution) -> bool:
            goal.later(functools.partial(_shorten, goal, solution), 1.0)
            return False

        goal.listeners.append(schedule)
        for solution in goal.solutions[:1]:
            schedule(solution)


def _shorten(goal: Goal, solution: Solution) -> None:
    if goal.solutions[:1] != [solution]:
        return
    *inner, whole = parts(goal.workshop.operations.model, solution.program, goal.type, goal.scope)
    goal.workshop.machine.charge(PART_TICKS * len(inner))
    long = [part for part in inner if part.nats >= LEAST_NATS]
    for part in long:
        bank = goal.workshop.banks.of(part.scope, part.type)
        sketch = opened(solution.program, part.path)
        goal.complete(sketch, [bank], nats=whole.nats - part.nats, share=SHARE / len(long))
