"""A value that never varies needs no variable, and there are far fewer terms without any."""

from __future__ import annotations

from ecsynth.language.sketch import Hole
from ecsynth.search.goal import Goal, Specification

SHARE, LEAST_ROWS = 1.0, 4


def apply(goal: Goal) -> None:
    wanted = goal.specification.wanted
    if goal.scope and len(wanted) >= LEAST_ROWS and len(set(wanted)) == 1:
        closed = Specification.of(goal.type, (), [((), wanted[0])])
        goal.reduce("constant", Hole(0), {0: closed}, nats=0.0, share=SHARE, common={0: closed})
