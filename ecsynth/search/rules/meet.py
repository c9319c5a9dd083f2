"""Meet in the middle: look up what an inverse leaves among the values that a bank's terms have."""

from __future__ import annotations

import functools
import heapq

import numpy as np

from ecsynth.language.program import Program
from ecsynth.language.sketch import GIVEN, Hole, applied, fill
from ecsynth.language.types import REAL, Type
from ecsynth.machine.machine import Scan
from ecsynth.search.goal import Goal
from ecsynth.search.jobs import Hits
from ecsynth.search.laws.inverses import Inverse
from ecsynth.search.laws.undoing import ARITHMETIC
from ecsynth.search.operations import Operation
from ecsynth.search.rules.peeling import inverses_of

SHARE, ROWS, BATCH, TICKS, BYTES = 0.06, 10, 2000, 25, 150
OFFERS = 3
"""Of each batch. Where the rows say little, hundreds of pairs meet by chance."""


def apply(goal: Goal) -> None:
    meetings: dict[Type, _Meeting] = {}
    for operation, inverse, other in inverses_of(goal, "invert"):
        t = operation.parameters[inverse.position]
        if t == goal.type == REAL and str(inverse.undo) in ARITHMETIC:
            continue  # rounding keeps the ids apart, and `fit` does this with arrays
        meetings[t] = meetings.get(t) or _Meeting(goal, t)
        meetings[t].seek(operation, inverse, other)


class _Meeting:
    def __init__(self, goal: Goal, t: Type) -> None:
        self._goal = goal
        self._machine = goal.machine
        self._rows = self._machine.rows(goal.rows[:ROWS], given=goal.wanted)
        self._had: dict[bytes, int] = {}
        self._sought: list[tuple[Operation, int, dict[bytes, int]]] = []
        self._collect(Hole(0), t, self._had)

    def seek(self, operation: Operation, inverse: Inverse, other: int) -> None:
        needed: dict[bytes, int] = {}
        self._sought.append((operation, other, needed))
        self._collect(applied(inverse.undo, GIVEN, Hole(0)), operation.parameters[other], needed)

    def _collect(self, sketch: Program, t: Type, table: dict[bytes, int]) -> None:
        goal = self._goal
        found = functools.partial(self._add, table)
        bank = goal.workshop.banks.of(goal.scope, t)
        goal.scan(
            sketch,
            [bank],
            self._rows,
            found,
            nats=0.0,
            share=SHARE,
            batch=BATCH,
            distinct=True,
        )

    def _add(self, table: dict[bytes, int], hits: Hits, _: Scan) -> None:
        keys = np.ascontiguousarray(hits[:, 1:]).view(f"V{4 * self._rows.height}").ravel().tolist()
        new = dict(zip(keys, hits[:, 0].tolist(), strict=True))
        table.update(new)
        self._machine.charge(TICKS * len(new), BYTES * len(new))
        terms = self._machine.terms
        for operation, other, needed in self._sought:
            if table is not needed and table is not self._had:
                continue
            pairs = [
                (needed[key], self._had[key]) for key in new if key in needed and key in self._had
            ]
            self._machine.charge(TICKS * len(pairs))
            for nats, pair in heapq.nsmallest(
                OFFERS, ((sum(map(terms.nats, p)), p) for p in pairs)
            ):
                if operation.nats + nats <= self._goal.allowance:
                    fillers = dict(zip((other, 1 - other), map(terms.program, pair), strict=True))
                    self._goal.offer(fill(operation.sketch, fillers), operation.nats + nats)
