"""Sums and components of vectors, put together from operations that testing shows to serve.

Reals seldom repeat, so their banks grow slowly, and would reach little that is built on these.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from ecsynth.language.program import Abstraction, Index, Program, abstract
from ecsynth.language.types import REAL, Type, is_arrow, list_of
from ecsynth.language.values import agrees
from ecsynth.search.laws.bench import Bench, Sample
from ecsynth.search.laws.control import traversal
from ecsynth.search.operations import Operation, Operations
from ecsynth.search.parts import parts

VECTOR = list_of(REAL)
BOTH = Index(1), Index(0)


class Vectors:
    def __init__(self, operations: Operations, bench: Bench) -> None:
        self._operations, self._bench = operations, bench
        self.sum = functools.cache(self._sum)
        self.ends = functools.cache(self._ends)

    def _ends(self, t: Type) -> tuple[Operation, Operation] | None:
        """The operations that give the first element of a list, and the others."""
        first = self._like(operator.itemgetter(0), [list_of(t)], t)
        rest = self._like(operator.itemgetter(slice(1, None)), [list_of(t)], list_of(t))
        return (first, rest) if first and rest else None

    def _sum(self, t: Type) -> Operation | None:
        """The operation that adds up a list of reals, or one of vectors."""
        if t not in (REAL, VECTOR) or list_of(t) not in self._operations.native:
            return None
        if t == REAL and (own := self._like(sum, [VECTOR], REAL)):
            return own
        add = self._like(operator.add, [REAL, REAL], REAL)
        step = add.on(*BOTH) if add else None
        if t == VECTOR:
            step = self._traverse(VECTOR, [VECTOR, VECTOR], BOTH, step)
        zero = self._like(float, [], t)
        if zero:
            data = [Index(0), zero.head]
        elif ends := self.ends(t):
            first, rest = ends
            data = [rest.on(Index(0)), first.on(Index(0))]
        else:
            return None
        if (body := self._traverse(t, [list_of(t), t], data, step)) is None:
            return None
        found = parts(self._operations.model, body, t, (list_of(t),))
        nats = found[-1].nats - found[0].nats
        return Operation(Abstraction(body), (list_of(t),), t, nats, add.delay if add else nats)

    def _like(self, function: Callable[..., Any], given: list[Type], t: Type) -> Operation | None:
        """An operation that computes what a function does."""
        for o in self._operations.at(t, (VECTOR, *given)):
            if list(o.parameters) == given and not o.head.free:
                runs = list(self._bench.samples(o.head, given))
                runs = runs or [Sample((), self._bench.run(o.head))]
                if all(len(a) == len(given) and _gives(function, a, r) for a, r in runs):
                    return o
        return None

    def _traverse(
        self, t: Type, given: list[Type], data: Sequence[Program], body: Program | None
    ) -> Program | None:
        """A fold or a zip of some data with a function of two variables."""
        if body is None:
            return None
        for o in self._operations.at(t, tuple(given)):
            others = [p for p in o.parameters if not is_arrow(p)]
            law = traversal(o, self._bench) if others in (given, given[::-1]) else None
            if law is None or law.parameters != (law.answer,) * 2:
                continue
            if law.depth == 1 if len(set(given)) == 1 else law.accumulator is not None:
                arguments = list(data if others == given else data[::-1])
                arguments.insert(law.position, abstract(body, 2))
                return o.on(*arguments)
        return None


def _gives(function: Callable[..., Any], arguments: Sequence[Any], result: Any) -> bool:
    try:
        return agrees(function(*arguments), result)
    except IndexError:
        return False
