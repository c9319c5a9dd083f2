"""Guess a fold's accumulators, and so get examples for its step and for its start.

Where the outputs are made of an input's elements, what the fold had before it met an element is
likely to be what it has after, less that element. Where they grow evenly with the input, it is
likely to be the same less its first few elements, or its last few.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence

from ecsynth.language.program import Index
from ecsynth.language.sketch import fill
from ecsynth.language.types import REAL, Constructor, list_of
from ecsynth.machine.machine import Row
from ecsynth.search.goal import Goal, Specification
from ecsynth.search.rules.traversals import Call, calls

SHARE, GOAL_SHARE, OUTER_SHARE = 0.3, 0.7, 0.2
EVEN_SHARE = 0.15
MAX_NESTING, MAX_ITEMS = 2, 60
"""Longer inputs are left out, as their accumulators together grow with the square."""
CASE_TICKS = 150

Guess = Callable[[list[int], list[int]], Iterator[list[int]]]
"""From the items, last met first, and the output: the accumulator before each item."""


def apply(goal: Goal) -> None:
    is_list = isinstance(goal.type, Constructor) and goal.type.name == "list"
    for call in calls(goal) if is_list and goal.rules.count("unwind") < MAX_NESTING else ():
        law = call.law
        if law.accumulator is None or law.order is None or len(call.bound) != 2:
            continue
        t, position = list_of(law.parameters[1 - law.accumulator]), law.order[0]
        if (
            len(call.data) == 2
            and call.data[position] == t
            and call.data[1 - position] == goal.type
        ):
            for source in (i for i, own in enumerate(goal.scope) if own == t):
                goal.later(functools.partial(_unwind, call, source, *law.order), SHARE * call.share)


def _unwind(call: Call, source: int, position: int, direction: int) -> None:
    goal, values = call.goal, call.goal.workshop.values
    cases = {
        row: (values.elements(row[source]).tolist()[::-direction], values.elements(wanted).tolist())
        for row, wanted in zip(goal.rows, goal.wanted, strict=True)
        if len(values.elements(row[source])) <= MAX_ITEMS
    }
    rows, pairs = list(cases), list(cases.values())
    sketch = fill(call.sketch(call.hole(0, call.bound)), {position: Index(source)})
    tried = []
    for guess, share in _guesses(pairs, evenly=goal.type != list_of(REAL)):
        for end in 1, -1:
            trails = [
                [values.pack(output), *(values.pack(a[::end]) for a in guess(items, output[::end]))]
                for items, output in pairs
            ]
            goal.machine.charge(CASE_TICKS * sum(map(len, trails)))
            if trails in tried:
                continue
            tried.append(trails)
            starts = [(row, trail[-1]) for row, trail in zip(rows, trails, strict=True)]
            for outer in False, True:
                steps = (
                    (_row(call, item, old, row if outer else ()), new)
                    for row, (items, _), trail in zip(rows, pairs, trails, strict=True)
                    for item, old, new in zip(items, trail[1:], trail, strict=False)
                )
                holes = {
                    1 - position: Specification.of(goal.type, goal.scope, starts),
                    2: Specification.of(goal.type, call.scope(call.bound, outer=outer), steps),
                }
                part = share * call.share * (OUTER_SHARE if outer else 1)
                goal.reduce("unwind", sketch, holes, nats=2 * call.operation.nats, share=part)


def _row(call: Call, item: int, accumulator: int, outer: Row) -> Row:
    return (*((accumulator, item) if call.law.accumulator else (item, accumulator)), *outer)


def _guesses(
    pairs: Sequence[tuple[list[int], list[int]]], *, evenly: bool
) -> Iterator[tuple[Guess, float]]:
    """Reals do not repeat, so nothing would refute a wrong guess that they grow `evenly`."""
    if all(set(items) <= set(output) for items, output in pairs):
        ratios = (output.count(i) // items.count(i) for items, output in pairs for i in items)
        yield functools.partial(_without_each, max(min(ratios, default=1), 1)), GOAL_SHARE
    for count in (1, 2, 3) if evenly else ():
        spare = {len(output) - count * len(items) for items, output in pairs}
        if len(spare) == 1 and min(spare) >= 0:
            yield functools.partial(_without_first, count), EVEN_SHARE


def _without_each(copies: int, items: list[int], output: list[int]) -> Iterator[list[int]]:
    """If an item occurs more often than its copies do, the first that was met brought those."""
    left = output[:]
    for i, item in enumerate(items):
        spare = left.count(item) - copies * items[i + 1 :].count(item)
        for _ in range(min(copies, spare)):
            left.remove(item)
        yield left


def _without_first(count: int, items: list[int], output: list[int]) -> Iterator[list[int]]:
    return (output[count * i :] for i in range(1, len(items) + 1))
