"""The laws of the operations that give a type, found when they are first asked for."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ecsynth.language.program import Abstraction, Index, Program, abstract, apply
from ecsynth.language.types import Type
from ecsynth.machine.fixpoints import recursion
from ecsynth.model.knowledge import Inverse as Declared
from ecsynth.search.laws.bench import Bench
from ecsynth.search.laws.control import Conditional, Traversal, conditional, may_choose, traversal
from ecsynth.search.laws.inverses import Inverse, inverses
from ecsynth.search.laws.orders import orders
from ecsynth.search.laws.vectors import Vectors
from ecsynth.search.operations import Operation, Operations, Scope


class Laws(NamedTuple):
    operation: Operation
    inverses: list[Inverse]
    conditional: Conditional | None
    traversal: Traversal | None
    recursion: int | None
    order: bool

    @property
    def constructs(self) -> bool:
        """Whether the result alone determines every argument."""
        alone = [inverse for inverse in self.inverses if inverse.other is None]
        return len(alone) == len(self.operation.parameters)

    def choose(self, test: Program, yes: Program, no: Program) -> Program:
        """The operation, which is a conditional, on its arguments in its own order."""
        assert self.conditional is not None
        placed = sorted(zip(self.conditional, (test, yes, no), strict=True))
        return self.operation.on(*(argument for _, argument in placed))


class Lawbook:
    def __init__(self, operations: Operations, bench: Bench, declared: Sequence[Declared]) -> None:
        self.operations, self.bench = operations, bench
        self._declared = declared
        self.vectors = Vectors(operations, bench)
        self.conditionals = functools.cache(self._conditionals)
        self._tested: dict[tuple[Program, tuple[Type, ...], Type, bool], Laws] = {}
        self._found: dict[tuple[Type, frozenset[Type]], list[Laws]] = {}
        self._billed = 0

    @property
    def ticks(self) -> int:
        """The work done, but for what `study` has billed."""
        return self.bench.ticks + self.operations.ticks - self._billed

    def study(self, t: Type, scope: Scope) -> int:
        """Do a little of the work of `of`, and give the ticks to pay: none once it is done."""
        before = self.ticks
        for o in () if (t, frozenset(scope)) in self._found else self._testable(t, scope):
            self._test(o)
            if self.ticks > before:
                break
        self._billed += (bill := self.ticks - before)
        return bill

    def of(self, t: Type, scope: Scope = ()) -> list[Laws]:
        """The operations that give `t` and have a law, at the types within reach of a scope."""
        if (key := (t, frozenset(scope))) not in self._found:
            found = list(map(self._test, self._testable(t, scope)))
            if not _concatenations(found):
                found += _concatenations(map(self._test, _folded_constructors(found)))[:1]
            self._found[key] = [laws for laws in found if any(laws[1:]) or laws.recursion == 0]
        return self._found[key]

    def _testable(self, t: Type, scope: Scope) -> list[Operation]:
        operations = self.operations.at(t, tuple(dict.fromkeys(scope)))
        return [o for o in operations if o.parameters and not o.head.free]

    def _conditionals(self, t: Type) -> list[Laws]:
        """Those among `of(t)`, without the tests of all the other operations."""
        tested = map(self._test, filter(may_choose, self.operations.at(t, ())))
        return [laws for laws in tested if laws.conditional]

    def derived(self, t: Type) -> list[Operation]:
        """The operations that are no productions, but were put together from some."""
        found = (
            self.of(t) if t in self.operations.native and getattr(t, "name", "") == "list" else []
        )
        operations = [*(laws.operation for laws in found), self.vectors.sum(t)]
        return [o for o in operations if o and isinstance(o.head, Abstraction)]

    def _test(self, o: Operation) -> Laws:
        if (key := (o.head, o.parameters, o.result, o.foreign)) not in self._tested:
            bench = self.bench
            found = [] if o.foreign else inverses(o, self.operations, bench, self._declared)
            self._tested[key] = Laws(
                o,
                found,
                conditional(o, bench),
                traversal(o, bench),
                recursion(o.head),
                orders(o, bench),
            )
        return self._tested[key]._replace(operation=o)


def _concatenations(found: Iterable[Laws]) -> list[Laws]:
    return [
        laws for laws in found if any(inverse.kind == "concatenate" for inverse in laws.inverses)
    ]


def _folded_constructors(found: list[Laws]) -> Iterator[Operation]:
    """Each fold over each constructor. In a library with no concatenation, one of these is."""
    folds = [f for f in found if f.traversal and f.traversal.accumulator is not None]
    constructors = [c.operation for c in found if c.constructs]
    for laws, constructor in itertools.product(folds, constructors):
        fold, law = laws.operation, laws.traversal
        assert law is not None
        if len(fold.parameters) != 3 or len(constructor.parameters) != 2:
            continue
        for variables in (1, 0), (0, 1):
            if law.parameters[:: variables[0] - variables[1]] == constructor.parameters:
                arguments: list[Program] = [Index(1), Index(0)]
                step = abstract(apply(constructor.head, *map(Index, variables)), 2)
                arguments.insert(law.position, step)
                parameters = tuple(t for i, t in enumerate(fold.parameters) if i != law.position)
                nats, delay = fold.nats + 3 * constructor.nats, fold.delay + constructor.delay
                head = abstract(apply(fold.head, *arguments), 2)
                yield Operation(head, parameters, fold.result, nats, delay)
