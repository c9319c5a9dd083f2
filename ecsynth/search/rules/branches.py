"""Find a fold's branches before its test.

Many folds update their accumulator if a test holds, and otherwise keep it or start afresh. With
the test left to guessing, few updates can give the outputs at all, and each that can has one hole.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

from ecsynth.language.program import Index, Program
from ecsynth.language.sketch import GUESS, Hole, fill, renumbered
from ecsynth.language.types import BOOL
from ecsynth.search.goal import Goal
from ecsynth.search.jobs import Hit
from ecsynth.search.laws.laws import Laws
from ecsynth.search.rules.traversals import Call, calls, small_rows

SHARE, TEST_SHARE = 0.6, 0.6
AFRESH_SHARE = 0.3
SKETCH_TICKS = 20_000
DECAY = 1.0


def apply(goal: Goal) -> None:
    for call in calls(goal):
        if call.law.accumulator is None or not (choice := goal.workshop.conditional(goal.type)):
            continue
        others: dict[Program, float] = {Index(call.bound[call.law.accumulator]): call.blind_share}
        for i, t in enumerate(call.data):
            if t == goal.type and call.law.order and call.law.order[0] != i:
                others[Hole(i)] = call.blind_share * AFRESH_SHARE
        for other, share in others.items():
            goal.later(_Branches(call, choice, other, share).find_updates, SHARE * share)


class _Branches(NamedTuple):
    """`other` is the branch that makes no update."""

    call: Call
    choice: Laws
    other: Program
    share: float

    @property
    def nats(self) -> float:
        """Those of the sketch, where the other branch costs about what the conditional does."""
        return self.call.operation.nats + 2 * self.choice.operation.nats

    def find_updates(self) -> None:
        call, goal = self.call, self.call.goal
        body = self.choice.choose(GUESS, call.hole(0, call.bound), self.other)
        banks = [*call.banks, call.bank(call.bound, goal.type, outer=False)]
        sketch, share = goal.matching(call.sketch(body)), SHARE * self.share
        goal.each(
            sketch, banks, small_rows(goal), self._found, nats=self.nats, share=share, steep=True
        )

    def _found(self, hit: Hit) -> None:
        share = TEST_SHARE * self.share / hit.rank**DECAY
        self.call.goal.later(functools.partial(self._find_test, hit, share), share, SKETCH_TICKS)

    def _find_test(self, hit: Hit, share: float) -> None:
        call, update = self.call, self.call.hole(0, self.call.bound)
        elements = [i for place, i in enumerate(call.bound) if place != call.law.accumulator]
        call.goal.machine.charge(SKETCH_TICKS)
        for variables, outer in (elements, False), (elements, True), (call.bound, False):
            test, bank = call.hole(1, variables), call.bank(variables, BOOL, outer=outer)
            for branches in (update, self.other), (self.other, update):
                sketch = fill(call.sketch(self.choice.choose(test, *branches)), hit.fillers)
                sketch = renumbered(sketch, len(hit.fillers))
                call.goal.complete(sketch, [bank], nats=self.nats + hit.nats, share=share)
