"""Finding a program and its weights together: the enumerator proposes, and descent judges."""

from __future__ import annotations

import math
from collections.abc import Hashable
from time import monotonic

import numpy as np
from numpy.typing import NDArray

from ecsynth.language.evaluation import Evaluator, Undefined
from ecsynth.language.program import Primitive, Program, leaves
from ecsynth.language.values import identity
from ecsynth.language.weights import Weight
from ecsynth.model.enumeration import enumerate_programs
from ecsynth.model.protocol import Model
from ecsynth.weights.gradients import Objective
from ecsynth.weights.training import Fit, Template, fit

STARTS, STEPS = 3, 200
"""The descents that one template is given, and the gradients of each."""

PROBES = 3
"""The draws of weights on which templates are compared before any is trained."""


def find(
    model: Model, objective: Objective, seed: int, steps: float, deadline: float, pruning: bool
) -> Fit | None:
    """The likeliest template that training makes a solution, or else the one of least loss.

    A step is a template tried, or a gradient. `pruning` passes over a template that behaves as an
    earlier one did, or that cannot tell enough examples apart to beat the best so far.
    """
    best, spent = None, 0
    seen: set[Hashable] = set()

    def over() -> bool:
        return spent >= steps or monotonic() > deadline

    for program, _ in enumerate_programs(model, objective.task.request, until=over):
        spent += 1
        template, least = Template(program), best.loss if best else math.inf
        try:
            if _lacks_literals(template.program):
                continue
            if pruning and objective.squared and _is_hopeless(template, objective, least, seen):
                continue
            share, rng = int(min(STEPS, (steps - spent) / STARTS)), np.random.default_rng(seed)
            found = fit(template, objective, rng, starts=STARTS, steps=share, deadline=deadline)
        except Undefined:
            continue
        spent += found.steps
        best = found if found.solved or found.loss < least else best
        if found.solved:
            break
    return best and best._replace(steps=spent)


def _lacks_literals(program: Program) -> bool:
    """STRING and INT stand for constants that no gradient finds."""
    bare = (leaf for leaf in leaves(program) if isinstance(leaf, Primitive) and not leaf.meaning)
    return not all(isinstance(leaf, Weight) for leaf in bare)


def _is_hopeless(
    template: Template, objective: Objective, least: float, seen: set[Hashable]
) -> bool:
    """Outputs that are equal at several random draws are taken to be equal at all."""
    rng = np.random.default_rng(0)
    weights = sorted(template.weights.items())  # one that starts at zero does not stay there
    draws = [{n: rng.normal(0, w.scale or 1, w.shape) for n, w in weights} for _ in range(PROBES)]
    runs = [Evaluator(template.filled(arrays)) for arrays in draws]
    try:
        outputs = np.column_stack([objective.outputs(run) for run in runs])
    except Undefined:
        return False
    if not np.isfinite(outputs).all():
        return False
    if (behaviour := (bool(template.weights), identity(outputs))) in seen:
        return True
    seen.add(behaviour)
    return _floor(outputs, objective.wanted) >= least * (1 - 1e-6)


def _floor(outputs: NDArray[np.float64], wanted: NDArray[np.float64]) -> float:
    """The least squared error of anything that gives one value wherever these rows are equal."""
    groups = np.unique(outputs, axis=0, return_inverse=True)[1].ravel()
    means = np.bincount(groups, wanted) / np.bincount(groups)
    return float(np.mean((wanted - means[groups]) ** 2))
