"""Recursion through a fixpoint: `fix x (if stop then base else step (recurse next))`.

First come the stop tests and next arguments that end on every row, one for each trail of
arguments. Then the step is an ordinary term, with the recursive result as a variable. Where the
outputs are lists that line up with a trail, what each call returns is a tail of the output, and
that gives examples for the step.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ecsynth.language.program import Function, Index, Primitive, Program, abstract, apply
from ecsynth.language.sketch import Hole, fill, renumbered
from ecsynth.language.types import BOOL, Constructor, Type, TypeVariable, arrow, list_of
from ecsynth.machine.values import Values
from ecsynth.search.goal import Goal, Specification
from ecsynth.search.jobs import Hit
from ecsynth.search.laws.laws import Laws
from ecsynth.search.rules.traversals import share_of

SHARE, STEP_SHARE, OUTER_SHARE = 0.5, 1.0, 0.3
NESTED_SHARE, DEDUCED_SHARE = 0.1, 4.0
"""The second makes up for the nats of the recursion around a step: few trails line up by chance."""
MAX_NESTING, CASE_TICKS = 2, 150

ARGUMENT, RECURSE = Index(0), Index(1)
SEED, STOP, NEXT, BASE, STEP = range(5)
REST = apply(RECURSE, apply(Hole(NEXT), ARGUMENT))

Trails = Sequence[Sequence[int]]
"""For each row, a value for each call, outermost first."""


def _visit(argument: Any, trail: list[Any]) -> list[Any]:
    return [argument, *trail]


ANY = TypeVariable(0)
VISIT = Primitive("visit", arrow(ANY, list_of(ANY), list_of(ANY)), Function(_visit))


def apply_to(goal: Goal) -> None:
    choice = goal.workshop.conditional(goal.type)
    if choice is None or goal.rules.count("recursion") >= MAX_NESTING:
        return
    for fixpoint, stop_if in itertools.product(_fixpoints(goal, goal.type), (True, False)):
        _Recursion(goal, fixpoint, choice, stop_if).find_trails()
    for (i, t), (j, other) in itertools.combinations(enumerate(goal.scope), 2):
        if t == other and _is_list(t) and "recursion" not in goal.rules:
            for fixpoint in _fixpoints(goal, goal.type, list_of(t)):
                recursion = _Recursion(goal, fixpoint, choice, True)
                goal.later(functools.partial(recursion.walk_both, j, i), SHARE)


def _fixpoints(goal: Goal, t: Type, *seed: Type) -> Iterator[Laws]:
    """Those that give `t`: from any type within reach, or from `seed`."""
    found = goal.workshop.lawbook.of(t, goal.scope)
    if seed and any(laws.recursion is not None for laws in found):
        found = goal.workshop.lawbook.of(t, (*seed, *goal.scope))
    for laws in found:
        if laws.recursion is not None and set(seed) <= set(laws.operation.parameters):
            yield laws


def _is_list(t: Type) -> bool:
    return isinstance(t, Constructor) and t.name == "list"


class _Recursion:
    def __init__(self, goal: Goal, fixpoint: Laws, choice: Laws, stop_if: bool) -> None:
        assert fixpoint.recursion is not None
        self._goal, self._choice, self._stop_if = goal, choice, stop_if
        self._operation, self._position = fixpoint.operation, fixpoint.recursion
        self._seed = self._operation.parameters[1 - self._position]
        self._nats = self._operation.nats + 2 * choice.operation.nats
        self._share = share_of(self._operation) * (1 if stop_if else 0.1)
        if "recursion" in goal.rules and _is_list(goal.type):
            self._share *= NESTED_SHARE  # it would mostly do the outer one's work again
        self._seen: set[tuple[int, ...]] = set()
        self._deduced = 0

    def _sketch(self, base: Program, step: Program) -> Program:
        branches = (base, step) if self._stop_if else (step, base)
        arguments: list[Program] = [Hole(SEED)]
        body = self._choice.choose(apply(Hole(STOP), ARGUMENT), *branches)
        arguments.insert(self._position, abstract(body, 2))
        return self._operation.on(*arguments)

    @functools.cached_property
    def _whole(self) -> Program:
        return self._sketch(apply(Hole(BASE), ARGUMENT), apply(Hole(STEP), ARGUMENT, REST))

    def find_trails(self) -> None:
        goal, of = self._goal, self._goal.workshop.banks.of
        last = goal.workshop.constant([], list_of(ANY))
        sketch = self._sketch(apply(VISIT, ARGUMENT, last), apply(VISIT, ARGUMENT, REST))
        for outer, part in ((), 1.0), (goal.scope, OUTER_SHARE):
            inner = (self._seed, *outer)
            banks = [of(goal.scope, self._seed), of(inner, BOOL), of(inner, self._seed)]
            share = SHARE * self._share * part
            goal.each(
                sketch, banks, goal.given, self._found, nats=self._nats, share=share, distinct=True
            )

    def walk_both(self, first: int, second: int) -> None:
        """The argument is a list of two inputs, and each call takes an element off both."""
        goal, values = self._goal, self._goal.workshop.values
        trails = []
        for row in goal.rows:
            lists = values.elements(row[first]).tolist(), values.elements(row[second]).tolist()
            calls = range(min(map(len, lists)) + 1)
            trails.append([values.pack([values.pack(x[i:]) for x in lists]) for i in calls])
        goal.machine.charge(CASE_TICKS * sum(map(len, trails)))
        seeds = ((row, trail[0]) for row, trail in zip(goal.rows, trails, strict=True))
        stops = (((x,), values.intern(x == trail[-1])) for trail in trails for x in trail)
        nexts = (((x,), y) for trail in trails for x, y in itertools.pairwise(trail))
        holes = {
            SEED: Specification.of(self._seed, goal.scope, seeds),
            STOP: Specification.of(BOOL, (self._seed,), stops),
            NEXT: Specification.of(self._seed, (self._seed,), nexts),
        }
        self._deduce(self._whole, trails, holes, self._nats)

    def _found(self, hit: Hit) -> None:
        goal = self._goal
        trails = [goal.workshop.values.elements(trail).tolist() for trail in hit.values]
        if max(map(len, trails)) <= 2 or tuple(hit.values) in self._seen:
            return  # so short a trail needs no recursion
        self._seen.add(tuple(hit.values))
        sketch, nats = fill(self._whole, hit.fillers), self._nats + hit.nats
        self._deduce(sketch, trails, {}, nats)
        share = STEP_SHARE * self._share / len(self._seen)
        goal.later(functools.partial(self._find_step, renumbered(sketch, BASE), nats, share), share)

    def _find_step(self, sketch: Program, nats: float, share: float) -> None:
        """The recursion gives the output, or a value of an input's type with the output in it."""
        goal, of = self._goal, self._goal.workshop.banks.of
        shapes = [(sketch, goal.type, nats)]
        for o in goal.workshop.operations.at(goal.type, goal.scope):
            for t in o.parameters if len(o.parameters) == 1 else ():
                if t in goal.scope and t != goal.type and self._also_gives(t):
                    shapes.append((o.on(sketch), t, nats + o.nats))
        for (shape, t, cost), outer in itertools.product(shapes, ((), goal.scope)):
            banks = [of((self._seed, *outer), t), of((t, self._seed, *outer), t)]
            goal.complete(shape, banks, nats=cost, share=share)

    def _also_gives(self, t: Type) -> bool:
        heads = {laws.operation.head for laws in self._goal.workshop.lawbook.of(t)}
        return {self._operation.head, self._choice.operation.head} <= heads

    def _deduce(
        self,
        sketch: Program,
        trails: Trails,
        holes: Mapping[int, Specification | None],
        nats: float,
    ) -> None:
        goal, values = self._goal, self._goal.workshop.values
        if not _is_list(goal.type):
            return
        outputs = [values.elements(wanted).tolist() for wanted in goal.wanted]
        for cuts in _alignments(trails, outputs, values):
            self._deduced += 1
            goal.machine.charge(CASE_TICKS * sum(map(len, trails)))
            results = [[values.pack(o[i:]) for i in c] for o, c in zip(outputs, cuts, strict=True)]
            for outer in (), goal.scope:
                bases, steps = [], []
                for row, trail, result in zip(goal.rows, trails, results, strict=True):
                    around = row if outer else ()
                    bases.append(((trail[-1], *around), result[-1]))
                    for argument, rest, whole in zip(trail, result[1:], result, strict=False):
                        steps.append(((rest, argument, *around), whole))
                parts = {
                    BASE: Specification.of(goal.type, (self._seed, *outer), bases),
                    STEP: Specification.of(goal.type, (goal.type, self._seed, *outer), steps),
                }
                share = DEDUCED_SHARE * (OUTER_SHARE if outer else 1) / self._deduced
                share *= 1 if holes else self._share
                goal.reduce("recursion", sketch, {**holes, **parts}, nats=nats, share=share)


def _alignments(trails: Trails, outputs: Trails, values: Values) -> Iterator[Trails]:
    """Where in the output each call's result may start: every call adds as many elements as the
    next does, or each adds its argument's first element or nothing."""
    pairs = list(zip(trails, outputs, strict=True))
    for count in 1, 2, 3:
        spare = {len(output) - count * (len(trail) - 1) for trail, output in pairs}
        if len(spare) == 1 and min(spare) >= 0:
            yield [range(0, count * len(trail), count) for trail in trails]
            return
    alignment = []
    for trail, output in pairs:
        cuts = [0]
        for argument in trail[:-1]:
            first = values.elements(argument)[:1].tolist() if argument < 0 else []
            cuts.append(cuts[-1] + len(first) * (first == output[cuts[-1] : cuts[-1] + 1]))
        if cuts[-1] != len(output):
            return
        alignment.append(cuts)
    yield alignment
