"""Take one argument of an operation from a bank, and work out what the other must be."""

from __future__ import annotations

import functools
import statistics
from collections.abc import Iterator

import numpy as np

from ecsynth.language.program import Program
from ecsynth.language.types import REAL, Type
from ecsynth.search.goal import Goal, Specification
from ecsynth.search.jobs import Hit, Hits
from ecsynth.search.kernel.layout import UNDEFINED
from ecsynth.search.laws.inverses import Inverse
from ecsynth.search.laws.undoing import ARITHMETIC
from ecsynth.search.machine.machine import Scan
from ecsynth.search.operations import Operation
from ecsynth.search.sketch import GIVEN, Hole, applied, fill, renumbered

CONCATENATE_SHARE, INVERT_SHARE, MEET_SHARE = 0.3, 0.02, 0.06
COVER_SHARE = 0.2
SPLIT_SHARE = 0.2
LOOKUP_SHARE = 0.06
LEAST_PROGRESS = 0.05
"""A remainder that is no simpler than the goal is pursued as if this part had been explained."""

REAL_PROGRESS, REAL_BOOST = 0.3, 3.0
"""Real remainders do not repeat by chance. Only those that do are pursued, and strongly."""

MEET_ROWS, MEET_BATCH, MEET_TICKS, MEET_BYTES = 10, 2000, 25, 150


def _inverses(goal: Goal, kind: str) -> Iterator[tuple[Operation, Inverse, int]]:
    for laws in goal.laws:
        for inverse in laws.inverses if not laws.constructs else ():
            if inverse.other is not None and inverse.kind == kind:
                yield laws.operation, inverse, inverse.other


def concatenate(goal: Goal) -> None:
    """A term that starts or ends every output leaves the rest as a goal."""
    for found in _inverses(goal, "concatenate"):
        _peel(goal, *found, CONCATENATE_SHARE)


def split(goal: Goal) -> None:
    """A term that occurs inside the outputs may be the separator between some pieces."""
    for found in _inverses(goal, "split"):
        _peel(goal, *found, SPLIT_SHARE)


def cover(goal: Goal) -> None:
    """A set that is part of every output, or holds it, leaves the difference as a goal."""
    for found in _inverses(goal, "cover"):
        _peel(goal, *found, COVER_SHARE)


def look_up(goal: Goal) -> None:
    """A term that holds every output leaves their positions as a goal."""
    if "look up" not in goal.rules:
        for found in _inverses(goal, "look up"):
            _peel(goal, *found, LOOKUP_SHARE)


def invert(goal: Goal) -> None:
    """The first terms of a bank each leave a goal. These mostly fit, so they prove little."""
    if "invert" not in goal.rules[-1:]:
        for found in _inverses(goal, "invert"):
            _peel(goal, *found, INVERT_SHARE)


def _peel(goal: Goal, operation: Operation, inverse: Inverse, other: int, share: float) -> None:
    workshop = goal.workshop
    whole, seen = workshop.information(goal.wanted), 0.0
    ambiguous = workshop.values.intern(None)

    def simpler(hit: Hit, progress: float) -> bool:
        """On reals every term leaves a remainder, and 0 or 1 leaves a simple one that is false."""
        if progress < REAL_PROGRESS:
            return False
        redone = fill(operation.sketch, {other: Hole(0), inverse.position: remainder})
        redone = goal.matching(fill(redone, hit.fillers))
        return UNDEFINED not in goal.machine.run(redone, goal.exact)

    def found(hit: Hit) -> None:
        nonlocal seen
        cases = [case for case in zip(goal.rows, hit.values, strict=True) if case[1] != ambiguous]
        if inverse.kind == "look up":
            progress = len(cases) / len(goal.rows)
        elif inverse.kind == "split":
            progress = statistics.fmean(len(workshop.values.elements(v)) > 1 for v in hit.values)
        else:
            progress = max(1 - workshop.information(hit.values) / whole, LEAST_PROGRESS)
        if not progress or (goal.type == REAL and not simpler(hit, progress)):
            return
        seen += progress
        rest = Specification.of(operation.parameters[inverse.position], goal.scope, cases)
        sketch = fill(operation.sketch, {other: hit.fillers[0]})
        nats, share = operation.nats + hit.nats, progress / (0.5 + seen)
        share *= REAL_BOOST if goal.type == REAL else 1
        goal.reduce(inverse.kind, sketch, {inverse.position: rest}, nats=nats, share=share)
        if inverse.kind == "cover":  # other values than the least may do as well
            bank = workshop.banks.of(goal.scope, operation.parameters[inverse.position])
            goal.complete(renumbered(sketch, inverse.position), [bank], nats=nats, share=share / 2)

    bank = workshop.banks.of(goal.scope, operation.parameters[other])
    remainder = applied(inverse.undo, GIVEN, Hole(0))
    goal.each(remainder, [bank], goal.given, found, nats=operation.nats, share=share, distinct=True)


def meet(goal: Goal) -> None:
    """Meet in the middle: look each remainder up among the values that the bank's terms have."""
    meetings: dict[Type, _Meeting] = {}
    for operation, inverse, other in _inverses(goal, "invert"):
        t = operation.parameters[inverse.position]
        if t == goal.type == REAL and str(inverse.undo) in ARITHMETIC:
            continue  # rounding keeps the ids apart, and `fit` does this with arrays
        meetings[t] = meetings.get(t) or _Meeting(goal, t)
        meetings[t].seek(operation, inverse, other)


class _Meeting:
    def __init__(self, goal: Goal, t: Type) -> None:
        self._goal = goal
        self._machine = goal.machine
        self._rows = self._machine.rows(goal.rows[:MEET_ROWS], given=goal.wanted)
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
            share=MEET_SHARE,
            batch=MEET_BATCH,
            distinct=True,
        )

    def _add(self, table: dict[bytes, int], hits: Hits, _: Scan) -> None:
        keys = np.ascontiguousarray(hits[:, 1:]).view(f"V{4 * self._rows.height}").ravel().tolist()
        new = dict(zip(keys, hits[:, 0].tolist(), strict=True))
        table.update(new)
        self._machine.charge(MEET_TICKS * len(new), MEET_BYTES * len(new))
        terms = self._machine.terms
        for operation, other, needed in self._sought:
            if table is not needed and table is not self._had:
                continue
            for key in [key for key in new if key in needed and key in self._had]:
                pair = {other: needed[key], 1 - other: self._had[key]}
                nats = operation.nats + sum(map(terms.nats, pair.values()))
                self._machine.charge(MEET_TICKS * 4)
                if nats <= self._goal.allowance:
                    fillers = {hole: terms.program(term) for hole, term in pair.items()}
                    self._goal.offer(fill(operation.sketch, fillers), nats)
