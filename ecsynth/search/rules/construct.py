"""Take a constructor's result apart: if every output is `cons a b`, find `a`, and then `b`."""

from __future__ import annotations

from ecsynth.language.sketch import GIVEN, applied
from ecsynth.search.goal import Goal, Specification

SHARE, ENOUGH = 0.6, 0.15
"""Taking off less than that part of what there is to explain earns less: a long text can be taken
apart a character at a time for as long as one likes."""


def apply(goal: Goal) -> None:
    machine = goal.machine
    for laws in goal.laws:
        if not laws.constructs:
            continue
        operation = laws.operation
        parts = [applied(inverse.undo, GIVEN) for inverse in laws.inverses]
        if not machine.meets(goal.matching(operation.on(*parts)), goal.exact):
            continue
        columns = [machine.run(part, goal.given) for part in parts]
        bits = list(map(goal.workshop.information, columns))
        easiest_first = sorted(enumerate(columns), key=lambda c: bits[c[0]])
        varying = len(columns) > 1 and all(len(set(column)) > 1 for column in columns)
        share = SHARE * (min((1 - max(bits) / sum(bits)) / ENOUGH, 1.0) if varying else 1.0)
        holes = {
            i: Specification.of(
                operation.parameters[i], goal.scope, zip(goal.rows, column, strict=True)
            )
            for i, column in easiest_first
        }
        goal.reduce("construct", operation.sketch, holes, nats=operation.nats, share=share)
