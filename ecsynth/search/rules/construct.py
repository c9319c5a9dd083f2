"""Take a constructor's result apart: if every output is `cons a b`, find `a`, and then `b`."""

from __future__ import annotations

from ecsynth.language.sketch import GIVEN, applied
from ecsynth.machine.kernel.layout import UNDEFINED
from ecsynth.search.goal import Goal, Specification

SHARE = 0.6


def apply(goal: Goal) -> None:
    machine = goal.machine
    for laws in goal.laws:
        if not laws.constructs:
            continue
        operation = laws.operation
        parts = [applied(inverse.undo, GIVEN) for inverse in laws.inverses]
        if UNDEFINED in machine.run(goal.matching(operation.on(*parts)), goal.exact):
            continue
        columns = [machine.run(part, goal.given) for part in parts]
        easiest_first = sorted(enumerate(columns), key=lambda c: goal.workshop.information(c[1]))
        holes = {
            i: Specification.of(
                operation.parameters[i], goal.scope, zip(goal.rows, column, strict=True)
            )
            for i, column in easiest_first
        }
        goal.reduce("construct", operation.sketch, holes, nats=operation.nats, share=SHARE)
