"""Push the examples through a map or a zip: each element of an output is an example for the
function. The other arguments are whatever terms make a result of the output's shape."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ecsynth.language.sketch import fill
from ecsynth.language.types import REAL
from ecsynth.machine.kernel.layout import UNDEFINED
from ecsynth.machine.machine import Row
from ecsynth.search.goal import Goal, Specification
from ecsynth.search.jobs import Hit
from ecsynth.search.laws.control import elements
from ecsynth.search.rules.traversals import Call, calls

SHARE = 0.3
ALONE_SHARE, FULL_SHARE = 2.0, 2.0
"""For the goal that sees only the function's own variables, and the one that sees all."""
DECAY = 1.0
TWICE_SHARE = 0.03
"""For a zip of a term with itself."""
REAL_ALONE_SHARE, REAL_TAIL_SHARE, REAL_DECAY = 0.2, 0.1, 1.8
"""Reals do not repeat, so no table of them contradicts itself and every wrong guess is pursued."""


def apply(goal: Goal) -> None:
    for call in calls(goal):
        if call.law.depth is not None:
            goal.later(functools.partial(_find_arguments, call, call.law.depth), SHARE * call.share)


def _find_arguments(call: Call, depth: int) -> None:
    goal, workshop = call.goal, call.goal.workshop
    outputs = [workshop.values.value(value) for value in goal.wanted]
    answers = [list(elements(output, depth)) for output in outputs]
    filler = next((column[0] for column in answers if column), None)
    if filler is None:
        return
    filler = filler.item() if isinstance(filler, np.generic) else filler
    blanks = [workshop.values.intern(_blank(output, depth, filler)) for output in outputs]
    wanted = [list(map(workshop.values.intern, column)) for column in answers]
    constant = workshop.constant(filler, call.law.answer)
    seen: set[tuple[tuple[int, ...], ...]] = set()

    ranks = itertools.count(1)
    reals = call.law.answer == REAL
    decay = REAL_DECAY if reals else DECAY
    share = call.share * (REAL_TAIL_SHARE if reals and goal.rules[-1:] == ("construct",) else 1)

    def found(hit: Hit) -> None:
        columns = tuple(tuple(workshop.machine.run(f, goal.given)) for f in hit.fillers.values())
        if (unordered := tuple(sorted(columns))) not in seen:
            seen.add(unordered)
            table: dict[tuple[Row, Row], int] = {}
            for own, row, answer in _cases(call, columns, wanted, filler):
                if table.setdefault((own, row), answer) != answer:
                    return
            part = 1 / next(ranks) ** decay if len(set(columns)) == len(columns) else TWICE_SHARE
            _pursue(call, hit, table, share * part)

    rows = workshop.machine.rows(goal.rows, blanks)
    nats = call.operation.nats
    goal.each(call.sketch(constant), call.banks, rows, found, nats=nats, share=SHARE * share)


def _blank(value: Any, depth: int, filler: Any) -> Any:
    """A value of the same shape, all of whose elements are `filler`."""
    if depth == 0:
        return filler
    blanks = [_blank(element, depth - 1, filler) for element in value]
    if isinstance(value, np.ndarray):
        return np.array(blanks)
    return "".join(blanks) if isinstance(value, str) else type(value)(blanks)


def _cases(
    call: Call, columns: tuple[tuple[int, ...], ...], wanted: list[list[int]], filler: Any
) -> Iterator[tuple[Row, Row, int]]:
    """For each call of the function: its arguments, the row around it, and the answer wanted."""
    workshop, position = call.goal.workshop, call.law.position
    for i, row in enumerate(call.goal.rows):
        arguments = [workshop.values.value(column[i]) for column in columns]
        arguments.insert(position, None)
        t = call.operation.parameters[position]
        dialogue = workshop.bench.dialogue(
            call.operation.head, arguments, position, t, lambda _: filler
        )
        workshop.machine.charge(600 + 100 * len(dialogue.questions))
        for question, answer in zip(dialogue.questions, wanted[i], strict=False):
            own = tuple(map(workshop.values.intern, reversed(question)))
            yield own, row, UNDEFINED if UNDEFINED in own else answer


def _pursue(call: Call, hit: Hit, table: dict[tuple[Row, Row], int], share: float) -> None:
    sketch = fill(call.sketch(call.hole(0, call.bound)), hit.fillers)
    alone = REAL_ALONE_SHARE if call.law.answer == REAL else ALONE_SHARE
    for outer, part in (False, alone), (True, FULL_SHARE):
        rows = ((own + row if outer else own, answer) for (own, row), answer in table.items())
        body = Specification.of(call.law.answer, call.scope(call.bound, outer=outer), rows)
        nats = call.operation.nats + hit.nats
        call.goal.reduce(
            "elementwise", sketch, {len(call.data): body}, nats=nats, share=share * part
        )
