"""Take one argument of an operation from a bank, and work out what the other must be."""

from __future__ import annotations

import statistics
from collections.abc import Iterator

from ecsynth.language.sketch import GIVEN, Hole, applied, fill, renumbered
from ecsynth.search.goal import Goal, Specification
from ecsynth.search.jobs import Hit
from ecsynth.search.laws.inverses import Inverse
from ecsynth.search.operations import Operation

CONCATENATE_SHARE, SPLIT_SHARE, COVER_SHARE, LOOKUP_SHARE = 0.3, 0.2, 0.2, 0.06
LEAST_PROGRESS = 0.05
"""A remainder that is no simpler than the goal is pursued as if this part had been explained."""


def inverses_of(goal: Goal, kind: str) -> Iterator[tuple[Operation, Inverse, int]]:
    for laws in goal.laws:
        for inverse in laws.inverses if not laws.constructs else ():
            if inverse.other is not None and inverse.kind == kind:
                yield laws.operation, inverse, inverse.other


def concatenate(goal: Goal) -> None:
    """A term that starts or ends every output leaves the rest as a goal."""
    for found in inverses_of(goal, "concatenate"):
        _peel(goal, *found, CONCATENATE_SHARE)


def split(goal: Goal) -> None:
    """A term that occurs inside the outputs may be the separator between some pieces."""
    for found in inverses_of(goal, "split"):
        _peel(goal, *found, SPLIT_SHARE)


def cover(goal: Goal) -> None:
    """A set that is part of every output, or holds it, leaves the difference as a goal."""
    for found in inverses_of(goal, "cover"):
        _peel(goal, *found, COVER_SHARE)


def look_up(goal: Goal) -> None:
    """A term that holds every output leaves their positions as a goal."""
    if "look up" not in goal.rules:
        for found in inverses_of(goal, "look up"):
            _peel(goal, *found, LOOKUP_SHARE)


def _peel(goal: Goal, operation: Operation, inverse: Inverse, other: int, share: float) -> None:
    workshop = goal.workshop
    whole, seen = workshop.information(goal.wanted), 0.0
    ambiguous = workshop.values.intern(None)

    def found(hit: Hit) -> None:
        nonlocal seen
        cases = [case for case in zip(goal.rows, hit.values, strict=True) if case[1] != ambiguous]
        if inverse.kind == "look up":
            progress = len(cases) / len(goal.rows)
        elif inverse.kind == "split":
            progress = statistics.fmean(len(workshop.values.elements(v)) > 1 for v in hit.values)
        else:
            progress = max(1 - workshop.information(hit.values) / whole, LEAST_PROGRESS)
        if not progress:
            return
        seen += progress
        rest = Specification.of(operation.parameters[inverse.position], goal.scope, cases)
        sketch = fill(operation.sketch, {other: hit.fillers[0]})
        nats, share = operation.nats + hit.nats, progress / (0.5 + seen)
        goal.reduce(inverse.kind, sketch, {inverse.position: rest}, nats=nats, share=share)
        if inverse.kind == "cover":  # other values than the least may do as well
            bank = workshop.banks.of(goal.scope, operation.parameters[inverse.position])
            goal.complete(renumbered(sketch, inverse.position), [bank], nats=nats, share=share / 2)

    bank = workshop.banks.of(goal.scope, operation.parameters[other])
    remainder = applied(inverse.undo, GIVEN, Hole(0))
    goal.each(remainder, [bank], goal.given, found, nats=operation.nats, share=share, distinct=True)
