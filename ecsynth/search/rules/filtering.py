"""Push the examples through a filter: its test holds of the elements that are in the output.

The filter is an operation that takes a test, or a fold with a conditional.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ecsynth.language.program import Function, Index, Primitive, Program, apply
from ecsynth.language.sketch import GIVEN, fill
from ecsynth.language.types import BOOL, Constructor, Type, TypeVariable, arrow, list_of
from ecsynth.model.inputs import parts_of
from ecsynth.search.goal import Goal, Specification
from ecsynth.search.jobs import Hit
from ecsynth.search.rules.traversals import Call, calls

SHARE, TEST_SHARE = 0.1, 0.6
ELEMENT_TICKS = 100

Body = Callable[[Program], Program]
"""Makes the body of the function from a test."""


def _among(element: Any, elements: Any) -> bool:
    return element in elements


@functools.cache
def _membership(t: Constructor) -> Primitive:
    generic = t.name == "list"
    element: Type = TypeVariable(0) if generic else t.arguments[0]
    return Primitive(
        "among", arrow(element, list_of(element) if generic else t, BOOL), Function(_among)
    )


def apply_to(goal: Goal) -> None:
    if not isinstance(goal.type, Constructor) or len(goal.type.arguments) != 1:
        return
    for call in calls(goal):
        law, choice = call.law, goal.workshop.conditional(goal.type)
        elements = [i for i in range(len(call.bound)) if i != law.accumulator]
        if [law.parameters[i] for i in elements] != list(goal.type.arguments):
            continue
        element, banks = call.bound[elements[0]], call.banks
        if law.answer == BOOL and law.depth is None:
            bodies: dict[bool, Body] = {True: lambda test: test}
        elif law.accumulator is not None and choice:
            update, kept = call.hole(0, call.bound), Index(call.bound[law.accumulator])
            banks.append(call.bank(call.bound, goal.type, outer=False))
            bodies = {
                True: functools.partial(choice.choose, yes=update, no=kept),
                False: functools.partial(choice.choose, yes=kept, no=update),
            }
        else:
            continue
        test = apply(_membership(goal.type), Index(element), GIVEN)
        found = functools.partial(_found, call, element, bodies)
        sketch, share = call.sketch(bodies[True](test)), SHARE * call.share
        goal.each(
            sketch, banks, goal.exact, found, nats=call.operation.nats, share=share, steep=True
        )


def _found(call: Call, element: int, bodies: dict[bool, Body], hit: Hit) -> None:
    goal, values = call.goal, call.goal.workshop.values
    assert isinstance(goal.type, Constructor)
    place = call.law.order[0] if call.law.order else 0
    if call.data[place] != goal.type:
        return

    def members(number: int) -> list[int]:
        return [values.intern(value) for _, value in parts_of(goal.type, values.value(number))]

    sources = goal.machine.run(hit.fillers[place], goal.given)
    cases = [
        ((member, *row), member in output)
        for row, source, output in zip(goal.rows, sources, map(members, goal.wanted), strict=True)
        for member in members(source)
    ]
    goal.machine.charge(ELEMENT_TICKS * len(cases))
    hole = call.hole(len(hit.fillers) - len(call.data), [element])
    for holds, body in bodies.items():
        answers = ((row, values.intern(kept == holds)) for row, kept in cases)
        test = Specification.of(BOOL, call.scope([element], outer=True), answers)
        sketch, share = fill(call.sketch(body(hole)), hit.fillers), TEST_SHARE / hit.rank**2
        nats = (
            2 * len(bodies) - 1
        ) * call.operation.nats + hit.nats  # a conditional adds two choices
        goal.reduce("filter", sketch, {len(hit.fillers): test}, nats=nats, share=share * call.share)
