"""Find a fold's branches before its test.

Many folds either update their accumulator or leave it, depending on a test. With the test left
to guessing, few updates can give the outputs at all, and each that can has one hole left.
"""

from __future__ import annotations

import functools

from ecsynth.language.program import Index, Program
from ecsynth.language.types import BOOL
from ecsynth.search.goal import Goal
from ecsynth.search.jobs import Hit
from ecsynth.search.laws.laws import Laws
from ecsynth.search.rules.traversals import Call, calls, small_rows
from ecsynth.search.sketch import GUESS, fill, renumbered
from ecsynth.search.tune import T

SHARE, TEST_SHARE = T("BRANCHES", 0.5), T("BTEST", 0.5)
SKETCH_TICKS = 20_000
DECAY = T("BDECAY", 1.0)


def apply(goal: Goal) -> None:
    for call in calls(goal):
        if call.law.accumulator is not None and (
            choice := goal.workshop.conditional(call.law.answer)
        ):
            kept = Index(call.bound[call.law.accumulator])
            goal.later(functools.partial(_find_update, call, choice, kept), SHARE * call.share)


def _find_update(call: Call, choice: Laws, kept: Index) -> None:
    goal, update = call.goal, call.hole(0, call.bound)
    nats = call.operation.nats + 2 * choice.operation.nats  # the kept variable costs about as much
    sketch = goal.matching(call.sketch(choice.choose(GUESS, update, kept)))
    banks = [*call.banks, call.bank(call.bound, call.law.answer, outer=False)]

    def found(hit: Hit) -> None:
        share = TEST_SHARE * call.share / hit.rank**DECAY
        goal.later(functools.partial(_find_test, call, choice, kept, nats, hit, share), share)

    goal.each(
        sketch, banks, small_rows(goal), found, nats=nats, share=SHARE * call.share, steep=True
    )


def _find_test(call: Call, choice: Laws, kept: Index, nats: float, hit: Hit, share: float) -> None:
    update: Program = call.hole(0, call.bound)
    elements = [i for i in call.bound if i != kept.index]
    call.goal.machine.charge(SKETCH_TICKS)
    for variables, outer in (elements, False), (elements, True), (call.bound, False):
        test, bank = call.hole(1, variables), call.bank(variables, BOOL, outer=outer)
        for body in choice.choose(test, update, kept), choice.choose(test, kept, update):
            sketch = renumbered(fill(call.sketch(body), hit.fillers), len(hit.fillers))
            call.goal.complete(sketch, [bank], nats=nats + hit.nats, share=share)
