"""For a filter, a count or anything else that takes a test: first find the other arguments for
which some answers would give the outputs, and only then look for a test that gives those."""

from __future__ import annotations

import functools

from ecsynth.language.types import BOOL
from ecsynth.search.goal import Goal
from ecsynth.search.jobs import Hit
from ecsynth.search.rules.traversals import Call, calls, small_rows
from ecsynth.search.sketch import GUESS, fill, renumbered

SHARE, TEST_SHARE = 0.3, 1.0


def apply(goal: Goal) -> None:
    for call in calls(goal):
        if call.law.answer == BOOL and call.law.depth is None and call.law.accumulator is None:
            sketch, found = goal.matching(call.sketch(GUESS)), functools.partial(_find_test, call)
            nats, share = call.operation.nats, SHARE * call.share
            goal.each(sketch, call.banks, small_rows(goal), found, nats=nats, share=share)


def _find_test(call: Call, hit: Hit) -> None:
    sketch = renumbered(fill(call.sketch(call.hole(0, call.bound)), hit.fillers), len(hit.fillers))
    for outer in False, True:
        bank = call.bank(call.bound, BOOL, outer=outer)
        nats, share = call.operation.nats + hit.nats, TEST_SHARE * call.share / hit.rank
        call.goal.complete(sketch, [bank], nats=nats, share=share)
