"""Try each invention, and whatever a guide favours, as the head of a task's program.

The arguments come from the banks. A bank would run such a call on all its probes and keep the
values. Here most calls end at the first example, so they can be followed several nats further.
"""

from __future__ import annotations

import functools
import math

from ecsynth.language.program import Invention
from ecsynth.search.goal import Goal
from ecsynth.search.guidance import gains
from ecsynth.search.operations import Operation

SHARE = 10.0
"""For all heads together, each of which gets its probability's part."""


def apply(goal: Goal) -> None:
    if goal.rules:
        return
    rivals = goal.workshop.operations.at(goal.type, goal.scope)
    for o, gain in zip(rivals, gains(goal.tree.guide, rivals), strict=True):
        if o.parameters and (isinstance(o.head, Invention) or gain > 0):
            share = SHARE * math.exp(gain - o.delay)
            goal.later(functools.partial(_scan, goal, o, share), share)


def _scan(goal: Goal, o: Operation, share: float) -> None:
    banks = [goal.workshop.banks.of(goal.scope, t) for t in o.parameters]
    goal.complete(o.sketch, banks, nats=o.nats, share=share, steep=False)
