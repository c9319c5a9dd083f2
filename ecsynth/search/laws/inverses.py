"""Finding the arguments of an operation that can be worked out from its result."""

from __future__ import annotations

import copy
import inspect
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ecsynth.language.program import (
    Abstraction,
    Function,
    Index,
    Primitive,
    Program,
    abstract,
    apply,
)
from ecsynth.language.types import arrow, is_arrow
from ecsynth.language.values import agrees, identity
from ecsynth.model.knowledge import Inverse as Declared
from ecsynth.search.laws.bench import FAILED, Bench, Sample
from ecsynth.search.laws.undoing import (
    CONCATENATIONS,
    COVERS,
    FROM_RESULT,
    FROM_RESULT_AND_OTHER,
    LOOKUP,
    SPLIT,
    helper,
)
from ecsynth.search.operations import Operation, Operations

MIN_RECOVERED = 5
"""An inverse must get this many arguments back, not all alike. It may fail as often, and be wrong
now and then: `range` forgets a negative count."""

MAX_ORDER = 4

PRIMITIVE_DOUBT, COMPOUND_DOUBT = 4, 1
"""A candidate is dropped once its failures, and twice its errors, pass its successes by more than
this. Those that are made of others are many and slow, and seldom invert only in part."""

KINDS = {
    **dict.fromkeys(CONCATENATIONS, "concatenate"),
    **dict.fromkeys(COVERS, "cover"),
    LOOKUP: "look up",
    SPLIT: "split",
}


class Inverse(NamedTuple):
    """`undo` gives argument `position` from the result, and the `other` argument if it needs it."""

    position: int
    other: int | None
    undo: Program

    @property
    def kind(self) -> str:
        return KINDS.get(str(self.undo), "invert")


def inverses(
    operation: Operation, operations: Operations, bench: Bench, declared: Sequence[Declared]
) -> list[Inverse]:
    """At most one inverse for each argument of a first-order operation."""
    if any(map(is_arrow, operation.parameters)):
        return []
    # Most candidates fall at the first samples, so these are run only as they are needed.
    [samples] = itertools.tee(
        bench.samples(operation.head, operation.parameters, enough=2 * MIN_RECOVERED), 1
    )
    found = []
    for position in range(len(operation.parameters)):
        candidates = _candidates(operation, position, operations)
        tested = (c for c in candidates if _recovers(operation, c, copy.copy(samples), bench))
        if inverse := next(itertools.chain(_declared(operation, position, declared), tested), None):
            found.append(inverse)
    return found


def _declared(operation: Operation, position: int, laws: Sequence[Declared]) -> Iterator[Inverse]:
    for law in laws:
        if (law.primitive, law.argument) == (str(operation.head), position):
            alone = (
                len(operation.parameters) != 2 or len(inspect.signature(law.undo).parameters) == 1
            )
            other = None if alone else 1 - position
            known = [operation.result] + ([] if other is None else [operation.parameters[other]])
            t = arrow(*known, operation.parameters[position])
            yield Inverse(position, other, Primitive("declared", t, Function(law.undo)))


def _candidates(operation: Operation, position: int, operations: Operations) -> Iterator[Inverse]:
    result, wanted = operation.result, operation.parameters[position]
    own = operations.at(wanted, ())
    for name in FROM_RESULT:
        yield Inverse(position, None, helper(name, (result,), wanted))
    yield from (Inverse(position, None, o.head) for o in own if o.parameters == (result,))
    if operation.parameters == (result,):
        body: Program = apply(operation.head, Index(0))
        for _ in range(2, MAX_ORDER):
            body = apply(operation.head, body)
            yield Inverse(position, None, Abstraction(body))
    if len(operation.parameters) == 2:
        other = 1 - position
        known = result, operation.parameters[other]
        for name in FROM_RESULT_AND_OTHER:
            yield Inverse(position, other, helper(name, known, wanted))
        for o in own:
            if o.parameters == known:
                yield Inverse(position, other, o.head)
            if o.parameters == known[::-1]:
                yield Inverse(position, other, abstract(apply(o.head, Index(0), Index(1)), 2))


def _recovers(
    operation: Operation, inverse: Inverse, samples: Iterable[Sample], bench: Bench
) -> bool:
    recovered, failed, wrong = [], 0, 0
    doubt = PRIMITIVE_DOUBT if isinstance(inverse.undo, Primitive) else COMPOUND_DOUBT
    for arguments, result in samples:
        known = [result] if inverse.other is None else [result, arguments[inverse.other]]
        misfit = (inverse.undo, *map(type, known)) in bench.misfits  # as most helpers are
        guess = FAILED if misfit else bench.run(inverse.undo, *known)
        positioned = inverse.kind == "look up" and type(guess) is int  # -1 may name it as well
        if positioned or inverse.kind in ("cover", "split"):  # any argument that gives it will do
            again = [guess if i == inverse.position else a for i, a in enumerate(arguments)]
            if guess is FAILED or not agrees(bench.run(operation.head, *again), result):
                return False
            arguments = tuple(again)
        if guess is FAILED:
            failed += 1
        elif guess is not None and agrees(guess, arguments[inverse.position]):
            recovered.append(identity(guess))
        elif guess is not None:
            wrong += 1
        if failed + 2 * wrong > doubt + len(recovered):
            return False
    return len(recovered) >= max(MIN_RECOVERED, failed, 3 * wrong) and len(set(recovered)) > 2
