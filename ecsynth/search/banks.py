"""Banks: for each scope and type, one term for each behaviour on some probe rows.

The kernel grows them. This module says what they are grown from: productions and probes.
"""

from __future__ import annotations

import functools
import itertools
import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ecsynth.language.program import Literal
from ecsynth.language.sketch import Hole
from ecsynth.language.types import REAL, Constructor, Type, is_arrow, parts, split
from ecsynth.machine.kernel.layout import MAX_POSTPONED, OPEN_TICKS, UNDEFINED
from ecsynth.machine.machine import Machine, Row, Scan, padded
from ecsynth.model.guide import NO_GUIDE, Guide
from ecsynth.model.inputs import Inputs
from ecsynth.search.guidance import gains
from ecsynth.search.operations import Operation, Operations, Scope

LEVELS_PER_NAT = 2
PROBES, REAL_PROBES = 32, 8
RELATED = 4
"""One row in so many gives a bound variable a value from the rest of the row, and no sample."""

LAMBDA_NATS, NESTING_NATS = 1.5, 1.5
"""The delay for each function argument, and for each variable of the lambdas around it: such terms
take many times longer to evaluate, and every new scope needs banks of its own."""

FIRST_ORDER_POSTPONED = 2
"""A slow call is put off by few levels, as the terms around it are no slower for it."""

THIRD_ORDER_NATS = 6.0
"""The delay for a lambda that binds a function: its bodies are compared on arbitrary ones."""

CONSTANTS, CONSTANT_TICKS, NATS_PER_LOG_RANK = 24, 100_000, 2.5
"""Closed terms have few distinct values, so the first of these are leaves of every bank, at a cost
that grows with the logarithm of their rank and not with their size."""

STUB = 300, 900
"""The ticks and the bytes of a bank that has not been opened."""

BYTES_PER_PRODUCTION = 50


def level(nats: float) -> int:
    return max(1, round(nats * LEVELS_PER_NAT))


def probe_count(scope: Scope) -> int:
    """Reals seldom agree by chance, and each new one takes a call of Python."""
    leaves = {p for t in scope for p in parts(t) if isinstance(p, Constructor) and not p.arguments}
    return REAL_PROBES if leaves == {REAL} else PROBES


class Production(NamedTuple):
    operator: int
    level: int
    nats: float
    banks: Sequence[int] = ()
    postponed: int = 0

    @property
    def record(self) -> tuple[object, ...]:
        """As a PRODUCTION of the kernel that has taken no ticks and tried nothing."""
        ticks = tried = 0
        counts = self.operator, self.level, len(self.banks), tried, self.postponed
        return ticks, self.nats, padded(self.banks), *counts


class Probes(NamedTuple):
    matrix: int
    height: int


class Banks:
    """`anchors` gives the probe rows of some scopes. Other variables take sample values.
    `literals` are further leaves, the likeliest first. A `guide` changes their order."""

    def __init__(
        self,
        machine: Machine,
        operations: Operations,
        inputs: Inputs,
        anchors: Mapping[Scope, Sequence[Row]],
        seed: int,
        constants: Constants | None = None,
        derived: Callable[[Type], list[Operation]] | None = None,
        literals: Sequence[Literal] = (),
        guide: Guide = NO_GUIDE,
    ) -> None:
        self.machine = machine
        self.operations = operations
        self.anchors = anchors
        self._inputs = inputs
        self._random = random.Random(seed)
        self._constants, self._derived = constants, derived
        self._literals, self._guide = literals, guide
        self._numbers: dict[tuple[Scope, Type], int] = {}
        self._probes = functools.cache(self._make_probes)
        self._least = functools.cache(self._find_least)
        self._samples = functools.cache(self._draw_samples)

    def anchored(self, anchors: Mapping[Scope, Sequence[Row]], guide: Guide | None = None) -> Banks:
        """New banks that tell terms apart on exactly these rows, in this order or a guide's."""
        banks = self.with_literals(self._literals, anchors)
        banks._guide = guide or self._guide
        return banks

    def with_literals(
        self, literals: Sequence[Literal], anchors: Mapping[Scope, Sequence[Row]]
    ) -> Banks:
        seed = self._random.getrandbits(32)
        return Banks(
            self.machine,
            self.operations,
            self._inputs,
            anchors,
            seed,
            self._constants,
            self._derived,
            literals,
            self._guide,
        )

    def plain(self) -> Banks:
        """New banks, on the same probes, that keep to the order of the prior."""
        seed = self._random.getrandbits(32)
        return PlainBanks(
            self.machine, self.operations, self._inputs, self.anchors, seed, literals=self._literals
        )

    @functools.cached_property
    def bare(self) -> Banks:
        """Banks, on the same probes, whose only leaves are variables."""
        seed = self._random.getrandbits(32)
        return BareBanks(
            self.machine, self.operations, self._inputs, self.anchors, seed, derived=self._derived
        )

    def of(self, scope: Scope, t: Type) -> int:
        """The number of a bank; for a function type, that of its bodies. It is empty and costs
        next to nothing until a scan needs its terms."""
        if (number := self._numbers.get((scope, t))) is None:
            parameters, result = split(t)
            if parameters:
                number = self.of((*parameters[::-1], *scope), result)
            else:
                number = self.machine.tables.allocate("banks")
                self.machine.openers[number] = functools.partial(self._open, number, scope, t)
                self.machine.charge(*STUB)
                record = self.machine.tables.banks[number]
                record["least"] = record["complete"] = self._least(t)
            self._numbers[scope, t] = number
        return number

    def _find_least(self, t: Type) -> int:
        """A level below which no bank of a type has terms, whatever its scope."""
        return level(
            min([self.operations.least(t), *(o.delay for o in self._literal_leaves((), t))])
        )

    def _open(self, number: int, scope: Scope, t: Type) -> None:
        tables, probes = self.machine.tables, self._probes(scope)
        before = self.operations.ticks
        productions = self._productions(scope, t) if probes.height else []
        priced = self.operations.ticks - before  # pricing leaves about a byte for each tick
        first = tables.allocate("productions", len(productions))
        tables.productions[first : first + len(productions)] = [p.record for p in productions]
        record = tables.banks[number]
        record["opened"], record["cursor"] = True, tables.allocate("cursors")
        record["probes"], record["rows"], record["width"] = *probes, len(scope)
        record["first_production"] = record["production"] = first
        record["last_production"] = first + len(productions)
        self.machine.charge(OPEN_TICKS + priced, BYTES_PER_PRODUCTION * len(productions) + priced)

    def _productions(self, scope: Scope, t: Type) -> list[Production]:
        productions, rivals = [], self._operations(scope, t)
        least, nesting = self._least(t), len(scope) - len(self._anchor(scope))
        for o, gain in zip(rivals, gains(self._guide, rivals), strict=True):
            extra, postponed = self._delay(o.functions, nesting)
            delay = max(o.delay - gain, 0.0) + extra
            if o.functions and any(is_arrow(t) for p in o.parameters for t in split(p)[0]):
                delay += THIRD_ORDER_NATS
            banks = [self.of(scope, parameter) for parameter in o.parameters]
            operator = self.machine.terms.operator(o.head, o.lambdas)
            first = max(level(delay), least)
            productions.append(Production(operator, first, o.nats, banks, postponed))
        productions += self._wrapped_literals(scope, t)
        return productions + (self._constants.leaves(t) if self._constants else [])

    def _wrapped_literals(self, scope: Scope, t: Type) -> Iterator[Production]:
        """Where a function turns text into another simple type, its results on the literals are
        the task's constants of that type, and come as soon as the domain's own."""
        if not self._literals or t in self.operations.supplied or len(list(parts(t))) > 1:
            return
        machine = self.machine
        for o in self.operations.at(t, scope):
            unary = len(o.parameters) == 1 and not o.head.free
            leaves = self._literal_leaves(scope, o.parameters[0]) if unary else []
            for rank, leaf in enumerate(leaves, 1):
                [value] = machine.run(program := o.on(leaf.head), machine.rows([()]))
                if value != UNDEFINED:
                    first = level(o.delay + math.log(rank) / 2)
                    yield Production(
                        machine.terms.constant(program, value), first, o.nats + leaf.nats
                    )

    def _delay(self, functions: int, nesting: int) -> tuple[float, int]:
        """The further nats by which an operation with so many function arguments is ordered, and
        how much postponing it starts with."""
        if not functions:
            return 0.0, MAX_POSTPONED - FIRST_ORDER_POSTPONED
        return LAMBDA_NATS * functions + NESTING_NATS * nesting, 0

    def _operations(self, scope: Scope, t: Type) -> list[Operation]:
        derived = self._derived(t) if self._derived else []
        return self.operations.at(t, scope) + derived + self._literal_leaves(scope, t)

    def _literal_leaves(self, scope: Scope, t: Type) -> list[Operation]:
        own = (self.operations.literal(x, scope) for x in self._literals if x.type == t)
        return [o._replace(delay=o.delay + math.log(i)) for i, o in enumerate(own, 1) if o]

    def _anchor(self, scope: Scope) -> Scope:
        """The longest outer part of a scope that has rows of its own."""
        outer = (scope[i:] for i in range(len(scope)))
        return next((part for part in outer if part in self.anchors), ())

    def _draw_samples(self, t: Type) -> list[int]:
        numbers = map(self.machine.values.intern, self._inputs.draw(t, PROBES - PROBES // RELATED))
        return [number for number in numbers if number != UNDEFINED]

    def _make_probes(self, scope: Scope) -> Probes:
        outer = self._anchor(scope)
        rows = list(self.anchors.get(outer, [()]))
        if outer != scope:
            rows = [rows[i % len(rows)] for i in range(max(probe_count(scope), len(rows)))]
        for inner in reversed(range(len(scope) - len(outer))):
            rows = self._extended(rows, scope[inner], scope[inner + 1 :])
        rows = list(dict.fromkeys(rows))
        self.machine.charge(100 * len(rows) * len(scope))
        return Probes(self.machine.matrix([v for row in rows for v in row[::-1]]), len(rows))

    def _extended(self, rows: list[Row], t: Type, scope: Scope) -> list[Row]:
        """The rows with one more variable. Bound variables often equal another variable or one of
        its elements, which independent samples would not, so some rows are made so."""
        samples = self._samples(t)
        column = itertools.cycle(self._random.sample(samples, len(samples)))
        extended = []
        for i, row in enumerate(rows if samples else [], 1):
            related = [] if i % RELATED else self._related(row, t, scope)
            extended.append((self._random.choice(related) if related else next(column), *row))
        return extended

    def _related(self, row: Row, t: Type, scope: Scope) -> list[int]:
        related = [value for value, own in zip(row, scope, strict=True) if own == t]
        for value, own in zip(row, scope, strict=True):
            if value < 0 and isinstance(own, Constructor) and own.arguments == (t,):
                related += self.machine.values.elements(value)[:3]
        return related


class PlainBanks(Banks):
    def _delay(self, functions: int, nesting: int) -> tuple[float, int]:
        return 0.0, max(MAX_POSTPONED - 2 * functions**2, 0)


class BareBanks(Banks):
    def _operations(self, scope: Scope, t: Type) -> list[Operation]:
        return [o for o in super()._operations(scope, t) if o.parameters or o.head.free]


class Constants(Banks):
    """The closed terms that first-order operations make without any container."""

    def __init__(self, machine: Machine, operations: Operations, inputs: Inputs) -> None:
        super().__init__(machine, operations, inputs, {}, 0)
        self._leaves: dict[Type, list[Production]] = {}

    def _operations(self, scope: Scope, t: Type) -> list[Operation]:
        return [
            o
            for o in self.operations.at(t, scope)
            if all(isinstance(p, Constructor) and not p.arguments for p in (t, *o.parameters))
        ]

    def leaves(self, t: Type) -> list[Production]:
        if t not in self._leaves:
            self._leaves[t] = [] if t in self.operations.supplied else self._find(t)
        return self._leaves[t]

    def _find(self, t: Type) -> list[Production]:
        machine, found = self.machine, list[tuple[int, int]]()
        scan = Scan(machine, Hole(0), [self.of((), t)], machine.rows([()]))
        until = machine.state.ticks + CONSTANT_TICKS
        while len(found) < CONSTANTS and not scan.finished and machine.state.ticks < until:
            found += scan.advance(until - machine.state.ticks, CONSTANTS - len(found)).tolist()
        cheapest = min((o.delay for o in self.operations.at(t, ())), default=0.0)
        leaves = []
        for rank, (term, value) in enumerate(found, 1):
            record, program = machine.tables.terms[term], machine.terms.program(term)
            discounted = level(cheapest + NATS_PER_LOG_RANK * math.log(rank))
            if discounted < record["level"]:
                operator = machine.terms.constant(program, value)
                leaves.append(Production(operator, discounted, float(record["nats"])))
        return leaves
