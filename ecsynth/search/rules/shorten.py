"""Once a task is solved, look for a shorter term for each part of its best program."""

from __future__ import annotations

import functools

from ecsynth.search.goal import Goal, Solution
from ecsynth.search.parts import opened, parts

SHARE = 1.5
LEAST_NATS, LONG_NATS = 6.0, 20.0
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
    found = parts(goal.workshop.operations.model, solution.program, goal.type, goal.scope)
    goal.machine.charge(PART_TICKS * len(found))
    long = [part for part in found if part.nats >= LEAST_NATS]
    for part in long:
        sketch, inner = opened(solution.program, part.path), len(part.scope) - len(goal.scope)
        alone = 0 < part.term.free <= inner  # it uses none of the task's inputs
        bank = goal.workshop.plain_banks.of(part.scope[:inner] if alone else part.scope, part.type)
        share = SHARE * min(part.nats / LONG_NATS, 1) ** 2
        goal.complete(sketch, [bank], nats=found[-1].nats - part.nats, share=share)
