"""Take a Boolean connective apart: one operand settles some rows, and the others are a goal."""

from __future__ import annotations

import itertools

import numpy as np

from ecsynth.language.sketch import Hole, fill
from ecsynth.language.types import BOOL
from ecsynth.machine.machine import Scan
from ecsynth.search.goal import Goal, Specification
from ecsynth.search.jobs import Hits
from ecsynth.search.operations import Operation

SHARE, REST_SHARE, BATCH, BATCH_TICKS, SPLIT_TICKS = 0.5, 2.0, 256, 5000, 3000
MIN_ROWS, LEAST_SETTLED = 6, 0.2
"""An operand that settles a smaller part of the rows may do so by chance."""


def apply(goal: Goal) -> None:
    if goal.type == BOOL and len(goal.rows) >= MIN_ROWS:
        operations = goal.workshop.operations.at(BOOL, goal.scope)
        binary = [o for o in operations if o.parameters == (BOOL, BOOL) and not o.head.free]
        if connectives := [c for o in binary for c in _connectives(goal, o)]:
            splitter, bank = _Splitter(goal, connectives), goal.workshop.banks.of(goal.scope, BOOL)
            goal.scan(
                Hole(0), [bank], goal.given, splitter, share=SHARE, batch=BATCH, distinct=True
            )


Connective = tuple[Operation, bool, bool, bool]
"""An operation; the first operand that settles it; the result then; and otherwise, whether it
negates its second operand."""


def _connectives(goal: Goal, operation: Operation) -> list[Connective]:
    run, truths = goal.workshop.bench.run, (False, True)
    table = {(a, b): run(operation.head, a, b) for a, b in itertools.product(truths, truths)}
    return [
        (operation, a, table[a, False], table[not a, False])
        for a in truths
        if table[a, False] is table[a, True]
        and {table[not a, False], table[not a, True]} == set(truths)
    ]


class _Splitter:
    def __init__(self, goal: Goal, connectives: list[Connective]) -> None:
        self._goal, self._connectives = goal, connectives
        self._wanted = np.array(goal.wanted) == goal.machine.state.true
        self._most = dict.fromkeys(connectives, LEAST_SETTLED * len(goal.rows))

    def __call__(self, hits: Hits, _: Scan) -> None:
        """Pursue each operand that settles more rows than any before it, and none wrongly."""
        values = hits[:, 1:] == self._goal.machine.state.true
        for connective in self._connectives:
            self._goal.machine.charge(BATCH_TICKS)
            settled = values == connective[1]
            counts = settled.sum(axis=1) * ~(settled & (self._wanted != connective[2])).any(axis=1)
            for i in np.flatnonzero(counts > self._most[connective]).tolist():
                if counts[i] > self._most[connective]:
                    self._most[connective] = counts[i]
                    self._split(connective, int(hits[i, 0]), settled[i].tolist())

    def _split(self, connective: Connective, term: int, settled: list[bool]) -> None:
        goal, (operation, _, _, negates) = self._goal, connective
        rows = zip(goal.rows, (self._wanted != negates).tolist(), settled, strict=True)
        rest = [(row, goal.workshop.values.intern(truth)) for row, truth, done in rows if not done]
        goal.machine.charge(SPLIT_TICKS)
        goal.reduce(
            "settle",
            fill(operation.sketch, {0: goal.machine.terms.program(term)}),
            {1: Specification.of(BOOL, goal.scope, rest)},
            nats=operation.nats + goal.machine.terms.nats(term),
            share=REST_SHARE * sum(settled) / len(settled),
        )
