"""Try folds that start again wherever a test of the element holds.

That is how a fold finds what comes before or after a separator. Few tests pick out some of the
inputs' elements, and the update sees only its own variables, so there are few such folds.
"""

from __future__ import annotations

import functools
import itertools

from ecsynth.language.sketch import Hole, fill
from ecsynth.language.types import BOOL, list_of
from ecsynth.machine.machine import Scan
from ecsynth.search.banks import level
from ecsynth.search.goal import Goal
from ecsynth.search.laws.laws import Laws
from ecsynth.search.rules.traversals import Call, calls

SHARE, TESTS, TEST_NATS, TEST_TICKS = 0.7, 5, 9.0, 3_000_000
MAX_ELEMENTS, MAX_SEPARATORS = 64, 0.15
"""A test may hold for that part of the elements."""


def apply(goal: Goal) -> None:
    for call in calls(goal):
        law = call.law
        if law.accumulator is None or law.order is None or len(call.data) != 2:
            continue
        choice, items = goal.workshop.conditional(law.answer), call.data[law.order[0]]
        if choice and items in goal.scope and items == list_of(law.parameters[law.accumulator - 1]):
            find = functools.partial(_find_tests, call, choice, law.order[0], law.accumulator)
            goal.later(find, SHARE * call.blind_share)


def _find_tests(call: Call, choice: Laws, items: int, accumulator: int) -> None:
    goal, element = call.goal, [call.bound[accumulator - 1]]
    columns = [i for i, t in enumerate(goal.scope) if t == call.data[items]]
    lists = [goal.workshop.values.elements(row[i]) for row in goal.rows for i in columns]
    elements = list(dict.fromkeys(itertools.chain(*lists)))[:MAX_ELEMENTS]
    body = choice.choose(call.hole(1, element), Hole(1 - items), call.hole(0, call.bound))
    banks = [*call.banks, call.bank(call.bound, call.law.answer, outer=False)]
    nats = call.operation.nats + 2 * choice.operation.nats  # the start costs about as much again
    tests = _separating(call, elements, call.bank(element, BOOL, outer=False)) if elements else []
    for rank, term in enumerate(tests, 1):
        sketch = fill(call.sketch(body), {len(banks): goal.machine.terms.program(term)})
        share = SHARE * call.blind_share / rank
        goal.complete(sketch, banks, nats=nats + goal.machine.terms.nats(term), share=share)


def _separating(call: Call, elements: list[int], bank: int) -> list[int]:
    """The first tests in a bank that hold for some of the elements, and only for a few."""
    machine, found = call.goal.machine, list[list[int]]()
    scan = Scan(machine, Hole(0), [bank], machine.rows([(e,) for e in elements]), distinct=True)
    scan.limit(TEST_NATS, level(TEST_NATS))
    until = machine.state.ticks + TEST_TICKS
    while len(found) < TESTS and not scan.finished and machine.state.ticks < until:
        found += scan.advance(until - machine.state.ticks, TESTS - len(found)).tolist()
    most = MAX_SEPARATORS * len(elements)
    return [term for term, *values in found if 0 < values.count(machine.state.true) <= most]
