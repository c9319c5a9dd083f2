"""Running programs on values that carry gradients, and the loss of a program on a task."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd.tracer import isbox
from numpy.typing import NDArray

from ecsynth.errors import EcsynthError, located
from ecsynth.language.evaluation import Evaluator, Undefined, called
from ecsynth.language.program import Primitive, Program
from ecsynth.language.types import is_arrow
from ecsynth.language.values import private
from ecsynth.model.likelihoods import Gaussian, Likelihood
from ecsynth.model.task import Task

PRECISION = 1e-12
"""The error, relative to the outputs, at which a descent stops. It is far below what solves a
task, because a recursion that is run further than it was trained multiplies its errors."""


class Tracked:
    """The semantics of autograd's values. It measures no sizes, so a plain run comes first."""

    def constant(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(self.constant, value))
        return value if isbox(value) else private(value)

    def call(self, primitive: Primitive, arguments: Sequence[Any]) -> Any:
        return called(primitive, arguments)


def tracked(program: Program) -> Evaluator:
    return Evaluator(program, semantics=Tracked())


def untrackable(error: Exception) -> EcsynthError:
    """For an error that tracked values met, and plain ones did not."""
    return EcsynthError(
        f"autograd cannot follow the program: {error}. Write what handles weights with "
        "autograd.numpy, and without float(), math or assignment to an array's items"
    )


def reals(value: Any) -> NDArray[np.float64]:
    """A number, or a regular nest of lists of numbers, as an array."""
    try:
        return np.asarray(value).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise EcsynthError(f"{reprlib.repr(value)} is not a number or an array of them") from None


class Objective:
    """What training lowers: the mean squared error, or minus a user's own log-likelihood."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.squared = bool(task.examples) and isinstance(task.likelihood, Gaussian | None)
        self.enough = -math.inf
        if self.squared:
            self._outputs = []
            for number, (_, output) in enumerate(task.examples, 1):
                with located(f"example {number}"):
                    self._outputs.append(expected := reals(output))
                    if not np.isfinite(expected).all():
                        raise EcsynthError("the output is not finite")
            self.wanted = np.concatenate(self._outputs, axis=None)
            self.enough = PRECISION**2 * float(np.mean(self.wanted**2) if self.wanted.any() else 1)
        elif isinstance(task.likelihood, Likelihood):
            raise EcsynthError("its likelihood has no gradient: use `gaussian`, or your own")

    def outputs(self, run: Callable[..., Any]) -> NDArray[np.float64]:
        """All the numbers that a plain run gives for the examples, in the order of `wanted`."""
        return np.concatenate([got for got, _ in self._pairs(run)], axis=None, dtype=float)

    def _pairs(self, run: Callable[..., Any]) -> Iterator[tuple[Any, NDArray[np.float64]]]:
        for i, (example, wanted) in enumerate(zip(self.task.examples, self._outputs, strict=True)):
            got = run(*example.inputs)
            try:
                array = got if isbox(got) else anp.array(got)
            except ValueError:  # a ragged list
                array = np.array(None)
            if array.shape != wanted.shape or array.dtype.kind not in "biuf":
                raise Undefined(
                    f"example {i + 1} wants numbers of shape {wanted.shape}, and the program "
                    f"gives {reprlib.repr(got)}, of shape {array.shape}"
                )
            yield array, wanted

    def loss(self, run: Callable[..., Any]) -> Any:
        """Raises Undefined where the program or the likelihood has no value."""
        task = self.task
        if self.squared:
            squares = (anp.sum((got - wanted) ** 2) for got, wanted in self._pairs(run))
            return sum(squares) / max(len(self.wanted), 1)
        try:
            if task.log_likelihood is not None:
                return -task.log_likelihood(run if is_arrow(task.request) else run())
            assert task.likelihood is not None
            return -sum(task.likelihood(run(*inputs), output) for inputs, output in task.examples)
        except (ArithmeticError, LookupError, ValueError) as error:
            raise Undefined(f"the likelihood raised {error!r}") from error

    def solved(self, program: Program) -> bool:
        """By the task's own standard, with each number of an output as one example."""
        if not self.squared:
            return self.task.score(program) >= self.task.solved_at
        got = self.outputs(Evaluator(program)).tolist()
        pairs = zip(got, self.wanted.tolist(), strict=True)
        numbers = Task("", [((g,), w) for g, w in pairs], likelihood=self.task.likelihood)
        bar = self.task.solved_at if len(got) == len(self._outputs) else numbers.solved_at
        return numbers.score_function(float) >= bar
