"""Training a template: descents from random draws, until one solves the task."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from ecsynth.language.evaluation import Evaluator, Undefined
from ecsynth.language.program import SUPPLIERS, Literal, Primitive, Program
from ecsynth.language.types import REAL
from ecsynth.language.weights import Weight, replace_leaves, weights_of, with_values
from ecsynth.model.descent import Arrays, minimise
from ecsynth.weights.gradients import Objective, tracked, untrackable

DRAWS = 8
"""How many draws in a row may leave a program without a value before it is given up."""

UNNAMED = "$"
"""Starts the name of the weight that stands for a REAL. No primitive's name starts so."""


class Fit(NamedTuple):
    program: Program
    loss: float
    solved: bool
    steps: int


class Template:
    """A program that is ready for values. Each REAL in it is a scalar weight of its own."""

    def __init__(self, program: Program) -> None:
        numbers = itertools.count()

        def named(leaf: Program) -> Program:
            if leaf == Primitive(SUPPLIERS[float], REAL):
                return Weight(f"{UNNAMED}{next(numbers)}", REAL, (), 1.0)
            return leaf

        self.program = replace_leaves(program, named)
        self.weights = weights_of(self.program)

    def draw(self, rng: np.random.Generator) -> Arrays:
        return {name: self.weights[name].draw(rng) for name in sorted(self.weights)}

    def filled(self, arrays: Arrays) -> Program:
        """The ordinary program with these values: a REAL becomes a literal."""

        def fill(leaf: Program) -> Program:
            if not isinstance(leaf, Weight):
                return leaf
            value = arrays[leaf.name].copy() if leaf.shape else float(arrays[leaf.name])
            unnamed = leaf.name.startswith(UNNAMED)
            return Literal(float(value), REAL) if unnamed else leaf.holding(value)

        return replace_leaves(self.program, fill)


def fit(
    template: Template,
    objective: Objective,
    rng: np.random.Generator,
    *,
    starts: int,
    steps: int,
    deadline: float = math.inf,
    given: Mapping[str, Any] = {},
) -> Fit:
    """The best of up to `starts` descents, each of `steps`. The first is from what is `given`.

    Raises Undefined if the program has no value to start from.
    """
    best, spent = Fit(template.program, math.inf, False, 0), 0
    for number in range(starts if template.weights else 1):
        try:
            arrays = _start(template, objective, rng, {} if number else given)
        except Undefined:
            if not number:
                raise
            continue
        if arrays:
            resumed = bool(given) and not number
            easier = [] if resumed else objective.easier(template.filled(arrays))
            end = spent + steps
            for stage in [*easier, objective]:
                share = end - spent if stage is objective else steps // (2 * len(easier))
                arrays, _, taken = _descend(template, stage, arrays, share, deadline)
                spent += taken
        program = template.filled(arrays)
        loss = float(objective.loss(Evaluator(program)))
        if (solved := objective.solved(program)) or loss < best.loss:
            best = Fit(program, loss, solved, 0)
        if solved or monotonic() > deadline:
            break
    return best._replace(steps=spent)


def _start(
    template: Template, objective: Objective, rng: np.random.Generator, given: Mapping[str, Any]
) -> Arrays:
    """Values at which the loss is finite."""
    for _ in range(DRAWS if template.weights else 1):
        arrays = template.draw(rng) | dict(given)
        try:
            if np.isfinite(objective.loss(Evaluator(template.filled(arrays)))):
                return arrays
            failure = Undefined("the loss is not finite")
        except Undefined as error:
            failure = error
    raise failure


def _descend(
    template: Template, objective: Objective, start: Arrays, steps: int, deadline: float
) -> tuple[Arrays, float, int]:
    moved = False

    def loss(arrays: Arrays) -> Any:
        nonlocal moved
        try:
            value = objective.loss(tracked(with_values(template.program, arrays)))
        except (Undefined, TypeError) as error:
            if not moved:  # a plain run has had a value here
                raise untrackable(error) from error
            value = math.nan
        moved = True
        return value

    try:
        return minimise(loss, start, steps=steps, enough=objective.enough, deadline=deadline)
    except NotImplementedError as error:  # a function of numpy's whose gradient is not defined
        raise untrackable(error) from error
