"""Suppose that an input were in order, and only if that helps, find out how to put it so.

An order that testing finds says what the arranged list is, so both halves have examples: the goal
on the arranged input, and the arranging, which is the same for every task.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable

from ecsynth.language.program import Index, Program, apply
from ecsynth.language.sketch import Hole
from ecsynth.language.types import BOOL, list_of
from ecsynth.search.goal import Goal, Specification
from ecsynth.search.laws.orders import in_order
from ecsynth.search.operations import Operation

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
            orders = (laws.operation for laws in lawbook.of(BOOL, goal.scope) if laws.order)
            if order := next((o for o in orders if list_of(o.parameters[0]) == t), None):
                _suppose(goal, place, order)


def _suppose(goal: Goal, place: int, order: Operation) -> None:
    t, samples = goal.scope[place], goal.workshop.samples(goal.scope[place])
    ordered = _ordered(goal, [*samples, *(row[place] for row in goal.rows)], order)
    variables: list[Program] = [*map(Index, range(len(goal.scope)))]
    variables[place] = apply(Hole(1), Index(place))
    sketch = apply(Hole(0), *variables[::-1])
    for direction in 1, -1:
        arranged = {
            old: goal.workshop.values.pack(new[::direction]) for old, new in ordered.items()
        }
        rows = ((*row[:place], arranged[row[place]], *row[place + 1 :]) for row in goal.rows)
        holes = {
            0: Specification.of(goal.type, goal.scope, zip(rows, goal.wanted, strict=True)),
            1: Specification.of(t, (t,), (((old,), arranged[old]) for old in samples)),
        }
        goal.reduce("arrange", sketch, holes, nats=0.0, share=GOAL_SHARE, common=[1])


def _ordered(goal: Goal, lists: Iterable[int], order: Operation) -> dict[int, list[int]]:
    machine, test = goal.machine, order.on(Index(1), Index(0))
    elements = {number: machine.values.elements(number).tolist() for number in lists}
    known = goal.workshop.stock.notes.setdefault(order.head, {})

    def precedes(a: int, b: int) -> bool:
        if (a, b) not in known:
            known[a, b] = machine.run(test, machine.rows([(b, a)])) == [machine.state.true]
        return bool(known[a, b])

    goal.machine.charge(ELEMENT_TICKS * sum(map(len, elements.values())))
    return {number: in_order(own, precedes) for number, own in elements.items()}
