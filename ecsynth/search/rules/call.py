"""Try each invention, and whatever a guide favours, as the head of a task's program.

The arguments come from the banks. A bank would run such a call on all its probes and keep the
values. Here most calls end at the first example, so they can be followed several nats further.
"""

from __future__ import annotations

import functools
import math

from ecsynth.language.program import Invention
from ecsynth.search.banks import Banks
from ecsynth.search.goal import Goal
from ecsynth.search.guidance import GUIDED_TICKS, gains
from ecsynth.search.operations import Operation

SHARE = 10.0
"""For all heads together, each of which gets its probability's part."""

GUIDED_SHARE = 3.0
"""The same, with arguments from banks in the guide's order."""


def apply(goal: Goal) -> None:
    if not goal.rules:
        _heads(goal, goal.workshop.banks, SHARE)
        if goal.tree.guide.productions:
            goal.later(functools.partial(_guided, goal), 1.0, GUIDED_TICKS)


def _guided(goal: Goal) -> None:
    if not goal.tree.solved:
        _heads(goal, goal.workshop.own_banks(goal, goal.tree.guide), GUIDED_SHARE)


def _heads(goal: Goal, banks: Banks, whole: float) -> None:
    rivals = goal.workshop.operations.at(goal.type, goal.scope)
    for o, gain in zip(rivals, gains(goal.tree.guide, rivals), strict=True):
        if o.parameters and (isinstance(o.head, Invention) or gain > 0):
            share = whole * math.exp(gain - o.delay)
            goal.later(functools.partial(_scan, goal, banks, o, share), share)


def _scan(goal: Goal, banks: Banks, o: Operation, share: float) -> None:
    arguments = [banks.of(goal.scope, t) for t in o.parameters]
    goal.complete(o.sketch, arguments, nats=o.nats, share=share, steep=False)
