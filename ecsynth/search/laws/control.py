"""Finding the operations that choose between values, or take a function through a collection."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ecsynth.language.types import BOOL, Type, is_arrow, split
from ecsynth.language.values import agrees, identity
from ecsynth.search.laws.bench import FAILED, SAMPLES, Bench, Dialogue
from ecsynth.search.operations import Operation


class Conditional(NamedTuple):
    """The positions of the test and of the two branches."""

    test: int
    yes: int
    no: int


class Traversal(NamedTuple):
    """The function at `position` is called on parts of the other arguments.

    If `elementwise`, its answers are the result's elements, `depth` collections down. If it has an
    `accumulator`, that argument of each call is the answer before, and the last is the result.
    `order` says which of the other arguments it takes the elements of, and in which direction.
    """

    position: int
    parameters: tuple[Type, ...]
    answer: Type
    depth: int | None
    accumulator: int | None
    order: tuple[int, int] | None


def may_choose(operation: Operation) -> bool:
    return sorted(operation.parameters) == sorted([BOOL, operation.result, operation.result])


def conditional(operation: Operation, bench: Bench) -> Conditional | None:
    if not may_choose(operation):
        return None
    samples = list(bench.samples(operation.head, operation.parameters))
    for law in itertools.starmap(Conditional, itertools.permutations(range(3))):
        if operation.parameters[law.test] != BOOL:
            continue
        holds = all(agrees(r, a[law.yes if a[law.test] else law.no]) for a, r in samples)
        if holds and len(samples) == SAMPLES:
            return law
    return None


def traversal(operation: Operation, bench: Bench) -> Traversal | None:
    """What an operation does with its function argument, if it has exactly one."""
    positions = [i for i, t in enumerate(operation.parameters) if is_arrow(t)]
    if len(positions) != 1:
        return None
    position = positions[0]
    t = operation.parameters[position]
    parameters, answer = split(t)
    answers = bench.inputs.draw(answer, SAMPLES)
    if not answers or any(map(is_arrow, parameters)):
        return None
    dialogues = [
        bench.dialogue(operation.head, a, position, t, lambda n: answers[n % len(answers)])
        for a in bench.arguments(operation.parameters)[: SAMPLES // 2 + 2]
    ]
    dialogues = [d for d in dialogues if d.result is not FAILED and d.questions]
    if not dialogues:
        return None
    depths = (n for n in (1, 2, 3) if all(_lists_answers(d, n) for d in dialogues))
    accumulators = (
        i
        for i, parameter in enumerate(parameters)
        if parameter == answer and all(_accumulates(d, i) for d in dialogues)
    )
    orders = (
        (i - (i > position), direction)
        for i, direction in itertools.product(range(len(operation.parameters)), (1, -1))
        if all(_visits(d, i, direction) for d in dialogues)
    )
    return Traversal(
        position,
        parameters,
        answer,
        next(depths, None),
        next(accumulators, None),
        next(orders, None),
    )


def elements(value: Any, depth: int) -> Iterator[Any]:
    """What lies `depth` collections down in a value. Raises TypeError if it is not that deep."""
    if depth == 0:
        yield value
    elif isinstance(value, list | tuple | str | np.ndarray):
        for element in value:
            yield from elements(element, depth - 1)
    else:
        raise TypeError("not a sequence")


def _lists_answers(dialogue: Dialogue, depth: int) -> bool:
    try:
        found = list(elements(dialogue.result, depth))
    except TypeError:
        return False
    return list(map(identity, found)) == list(map(identity, dialogue.answers))


def _visits(dialogue: Dialogue, position: int, direction: int) -> bool:
    items = dialogue.arguments[position]
    asked = zip(*dialogue.questions, strict=True)
    return isinstance(items, list) and any(agrees(list(c), items[::direction]) for c in asked)


def _accumulates(dialogue: Dialogue, position: int) -> bool:
    passed_on = [question[position] for question in dialogue.questions[1:]]
    return agrees([*passed_on, dialogue.result], dialogue.answers)
