"""Suppose that an input were in order, and only if that helps, find out how to put it so.

An order that testing finds says what the arranged list is, so both halves have examples: the goal
on the arranged input, and the arranging. That is first tried on samples, which all tasks share.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Mapping

from ecsynth.language.program import Index, Program, apply
from ecsynth.language.sketch import Hole
from ecsynth.language.types import BOOL, Type, list_of
from ecsynth.search.goal import Goal, Specification
from ecsynth.search.operations import Operation
from ecsynth.search.workshop import Workshop

SHARE, GOAL_SHARE = 0.1, 0.1
LEAST_NATS = 20.0
"""No sorting is shorter than this, unless the banks hold it anyway."""
ELEMENT_TICKS = 100


def apply_to(goal: Goal) -> None:
    if set(goal.rules) <= {"construct"}:
        goal.later(functools.partial(_find_orders, goal), SHARE)


def _find_orders(goal: Goal) -> None:
    lawbook = goal.workshop.lawbook
    for place, t in enumerate(goal.scope):
        if getattr(t, "name", "") != "list" or goal.allowance < LEAST_NATS:
            continue
        folds = (laws.traversal for laws in lawbook.of(t) if laws.traversal)
        if any(law.accumulator is not None for law in folds):
            seen: set[Specification | None] = set()
            for laws in lawbook.of(BOOL, goal.scope):
                if laws.order and list_of(laws.operation.parameters[0]) == t:
                    _suppose(goal, place, laws.operation, seen)


def _suppose(goal: Goal, place: int, order: Operation, seen: set[Specification | None]) -> None:
    workshop, t, own = goal.workshop, goal.scope[place], [row[place] for row in goal.rows]
    variables: list[Program] = [*map(Index, range(len(goal.scope)))]
    variables[place] = apply(Hole(1), Index(place))
    sketch = apply(Hole(0), *variables[::-1])
    for reverse in False, True:
        arranged = _arranged(workshop, [*own, *workshop.samples(t)], order, reverse)
        rows = ((*row[:place], arranged[row[place]], *row[place + 1 :]) for row in goal.rows)
        holes = {
            0: Specification.of(goal.type, goal.scope, zip(rows, goal.wanted, strict=True)),
            1: _arranging(t, own, arranged),
        }
        samples = (s for s in workshop.samples(t) if _settled(workshop, arranged[s], order))
        if holes[1] not in seen:  # another test may give the same order
            seen.add(holes[1])
            common = {1: _arranging(t, samples, arranged)}
            goal.reduce("arrange", sketch, holes, nats=0.0, share=GOAL_SHARE, common=common)


def _arranging(t: Type, lists: Iterable[int], arranged: Mapping[int, int]) -> Specification | None:
    return Specification.of(t, (t,), (((old,), arranged[old]) for old in lists))


def _arranged(
    workshop: Workshop, lists: Iterable[int], order: Operation, reverse: bool
) -> dict[int, int]:
    values, test = workshop.values, functools.partial(workshop.answer, order.head)
    key = functools.cmp_to_key(lambda a, b: -(test(a, b) is True and test(b, a) is False))
    elements = {number: values.elements(number).tolist() for number in lists}
    workshop.machine.charge(ELEMENT_TICKS * sum(map(len, elements.values())))
    return {n: values.pack(sorted(own, key=key, reverse=reverse)) for n, own in elements.items()}


def _settled(workshop: Workshop, arranged: int, order: Operation) -> bool:
    """Whether the order leaves no doubt about a list: by a tie, or by having no answer."""
    test = functools.partial(workshop.answer, order.head)
    pairs = itertools.pairwise(workshop.values.elements(arranged))
    return all(len({test(a, b), test(b, a)} - {None}) == 1 + (a != b) for a, b in pairs)
