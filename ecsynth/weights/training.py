"""Training a template: descents from random draws, until one solves the task."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
from autograd.tracer import getval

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

    Raises Undefined if the program has no value, or no gradient, to start from.
    """
    fits: list[Fit] = []
    sloped, spent = partial(_tracked_loss, template, objective), 0
    for number in range(starts if template.weights else 1):
        try:
            arrays = _start(template, objective, rng, {} if number else given)
            if arrays:
                arrays, reached, taken = minimise(
                    sloped, arrays, steps=steps, enough=objective.enough, deadline=deadline
                )
                spent += taken
                if reached == math.inf:
                    raise Undefined("the gradient is not finite")
        except Undefined:
            if not fits:
                raise
            break
        program = template.filled(arrays)
        loss = float(objective.loss(Evaluator(program)))
        fits.append(Fit(program, loss, objective.solved(program), 0))
        if fits[-1].solved or monotonic() > deadline:
            break
    return min(fits, key=lambda fit: (not fit.solved, fit.loss))._replace(steps=spent)


def _start(
    template: Template, objective: Objective, rng: np.random.Generator, given: Mapping[str, Any]
) -> Arrays:
    """Values at which the loss is finite."""
    for _ in range(DRAWS if template.weights else 1):
        arrays = template.draw(rng) | dict(given)
        if not (fault := _fault(template, objective, arrays)):
            return arrays
    raise Undefined(fault)


def _fault(template: Template, objective: Objective, arrays: Arrays) -> str:
    """Why a plain run gives no loss at these values, if it gives none."""
    try:
        loss = objective.loss(Evaluator(template.filled(arrays)))
    except Undefined as error:
        return str(error)
    return "" if np.isfinite(loss) else "the loss is not finite"


def _tracked_loss(template: Template, objective: Objective, arrays: Arrays) -> Any:
    try:
        return objective.loss(tracked(with_values(template.program, arrays)))
    except (Undefined, TypeError, NotImplementedError) as error:
        if _fault(template, objective, {name: getval(a) for name, a in arrays.items()}):
            return math.nan
        raise untrackable(error) from error
