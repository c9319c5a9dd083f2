"""Guess a fold's accumulators, where the outputs are made of the elements of an input.

What the fold had before it met an element is then likely to be what it has after, less that
element. That gives examples for its step and for its start.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence

from ecsynth.language.program import Index
from ecsynth.language.types import list_of
from ecsynth.search.goal import Goal, Specification
from ecsynth.search.machine.machine import Row
from ecsynth.search.rules.traversals import Call, calls
from ecsynth.search.sketch import fill
from ecsynth.search.tune import T

SHARE, GOAL_SHARE = T("UNWIND", 0.3), T("UNWINDG", 0.7)
MAX_NESTING = 2
CASE_TICKS = 150


def apply(goal: Goal) -> None:
    if goal.rules.count("unwind") >= MAX_NESTING:
        return
    for call in calls(goal):
        if call.law.accumulator is None or len(call.bound) != 2 or len(call.data) != 2:
            continue
        t = list_of(call.law.parameters[1 - call.law.accumulator])
        if call.data == [t, t] and call.law.order is not None:
            for source in (i for i, own in enumerate(goal.scope) if own == t):
                goal.later(functools.partial(_unwind, call, source), SHARE * call.share)


def _unwind(call: Call, source: int) -> None:
    goal, elements = call.goal, call.goal.workshop.values.elements
    assert call.law.order is not None
    position, direction = call.law.order
    pairs = [
        (elements(row[source]).tolist()[::-direction], elements(wanted).tolist())
        for row, wanted in zip(goal.rows, goal.wanted, strict=True)
    ]
    if not all(set(items) <= set(output) for items, output in pairs):
        return
    ratios = (output.count(item) // items.count(item) for items, output in pairs for item in items)
    copies = max(min(ratios, default=1), 1)
    sketch = fill(call.sketch(call.hole(0, call.bound)), {position: Index(source)})
    tried = []
    for from_end in False, True:
        steps: list[tuple[Row, int, int, int]] = []
        starts = []
        for row, (items, output) in zip(goal.rows, pairs, strict=True):
            trail = list(
                map(goal.workshop.values.pack, _accumulators(items, output, from_end, copies))
            )
            goal.workshop.machine.charge(CASE_TICKS * len(trail))
            starts.append((row, trail[-1]))
            steps += [(row, *step) for step in zip(items, trail[1:], trail, strict=False)]
        if steps in tried:
            return
        tried.append(steps)
        for outer in False, True:
            cases = ((_row(call, x, acc, row if outer else ()), new) for row, x, acc, new in steps)
            holes = {
                1 - position: Specification.of(goal.type, goal.scope, starts),
                2: Specification.of(goal.type, call.scope(call.bound, outer=outer), cases),
            }
            share = GOAL_SHARE * call.share * (T("UNWINDO", 0.2) if outer else 1)
            goal.reduce("unwind", sketch, holes, nats=2 * call.operation.nats, share=share)


def _row(call: Call, element: int, accumulator: int, outer: Row) -> Row:
    return (*((accumulator, element) if call.law.accumulator else (element, accumulator)), *outer)


def _accumulators(
    items: Sequence[int], output: list[int], from_end: bool, copies: int
) -> Iterator[list[int]]:
    """The output, and what is left of it as each item takes out its copies. If items occur more
    often than their copies do, the last of them takes those out."""
    left = output[::-1] if from_end else output[:]
    yield output
    for i, item in enumerate(items):
        spare = left.count(item) - copies * items[i + 1 :].count(item)
        for _ in range(min(copies, spare)):
            left.remove(item)
        yield left[::-1] if from_end else left[:]
