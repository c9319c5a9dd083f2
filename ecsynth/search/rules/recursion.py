"""Recursion through a fixpoint: `fix x (if stop then base else step (recurse next))`.

First come the stop tests and next arguments that end on every row, one for each trail of
arguments. Then the step is an ordinary term, with the recursive result as a variable.
"""

from __future__ import annotations

import functools
from typing import Any

from ecsynth.language.program import Function, Index, Primitive, Program, abstract, apply
from ecsynth.language.types import BOOL, TypeVariable, arrow, list_of
from ecsynth.search.goal import Goal
from ecsynth.search.jobs import Hit
from ecsynth.search.laws.laws import Laws
from ecsynth.search.rules.traversals import share_of
from ecsynth.search.sketch import Hole, fill, renumbered

SHARE, STEP_SHARE = 0.5, 1.0
ARGUMENT, RECURSE = Index(0), Index(1)
SEED, STOP, NEXT = 0, 1, 2


def _visit(argument: Any, trail: list[Any]) -> list[Any]:
    return [argument, *trail]


ANY = TypeVariable(0)
VISIT = Primitive("visit", arrow(ANY, list_of(ANY), list_of(ANY)), Function(_visit))


def apply_to(goal: Goal) -> None:
    laws = goal.laws
    choice = goal.workshop.conditional(goal.type)
    for fixpoint in laws if choice and "recursion" not in goal.rules else ():
        for stop_if in (True, False) if fixpoint.recursion is not None else ():
            assert choice is not None
            _Recursion(goal, fixpoint, choice, stop_if).find_trails()


class _Recursion:
    def __init__(self, goal: Goal, fixpoint: Laws, choice: Laws, stop_if: bool) -> None:
        assert fixpoint.recursion is not None
        self._goal, self._choice, self._stop_if = goal, choice, stop_if
        self._operation, self._position = fixpoint.operation, fixpoint.recursion
        self._seed = self._operation.parameters[1 - self._position]
        self._nats = self._operation.nats + 2 * choice.operation.nats
        self._share = share_of(self._operation) * (1 if stop_if else 0.5)
        self._rank = 0

    def _sketch(self, base: Program, step: Program) -> Program:
        branches = (base, step) if self._stop_if else (step, base)
        arguments: list[Program] = [Hole(SEED)]
        body = self._choice.choose(apply(Hole(STOP), ARGUMENT), *branches)
        arguments.insert(self._position, abstract(body, 2))
        return self._operation.on(*arguments)

    def find_trails(self) -> None:
        goal, of = self._goal, self._goal.workshop.banks.of
        inner = (self._seed, *goal.scope)
        banks = [of(goal.scope, self._seed), of(inner, BOOL), of(inner, self._seed)]
        rest = apply(RECURSE, apply(Hole(NEXT), ARGUMENT))
        last = goal.workshop.constant([], list_of(ANY))
        sketch = self._sketch(apply(VISIT, ARGUMENT, last), apply(VISIT, ARGUMENT, rest))
        share = SHARE * self._share
        goal.each(
            sketch, banks, goal.given, self._found, nats=self._nats, share=share, distinct=True
        )

    def _found(self, hit: Hit) -> None:
        lengths = {len(self._goal.workshop.values.elements(trail)) for trail in hit.values}
        if max(lengths) > 2:  # a shorter trail needs no recursion
            self._rank += 1
            share = STEP_SHARE * self._share / self._rank
            self._goal.later(functools.partial(self._find_step, hit, share), share)

    def _find_step(self, hit: Hit, share: float) -> None:
        goal, of = self._goal, self._goal.workshop.banks.of
        rest = apply(RECURSE, apply(Hole(NEXT), ARGUMENT))
        sketch = self._sketch(apply(Hole(3), ARGUMENT), apply(Hole(4), ARGUMENT, rest))
        sketch = renumbered(fill(sketch, hit.fillers), 3)
        for outer in (), goal.scope:
            banks = [
                of((self._seed, *outer), goal.type),
                of((goal.type, self._seed, *outer), goal.type),
            ]
            goal.complete(sketch, banks, nats=self._nats + hit.nats, share=share)
