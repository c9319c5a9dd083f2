"""A task: a type, and a log-likelihood of programs of that type."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ecsynth.errors import EcsynthError, located
from ecsynth.language.evaluation import Evaluator, Exhausted, Undefined
from ecsynth.language.program import Program
from ecsynth.language.syntax import parse_type
from ecsynth.language.types import Type, canonical, is_arrow
from ecsynth.language.values import agrees, identity
from ecsynth.model.likelihoods import Likelihood, Noisy

CERTAIN = 1e9
"""What a log-likelihood of plus infinity counts as, so that priors still rank such programs."""


class Example(NamedTuple):
    inputs: tuple[Any, ...]
    output: Any


@dataclass(frozen=True, init=False, eq=False)
class Task:
    """Either `examples`, as pairs of a tuple of inputs and an output, or a `log_likelihood`.

    The function is given the program's value, which is a Python callable when `type` is a
    function. Examples must all be met, unless `likelihood(got, expected)` gives the log-likelihood
    of each. The task is solved by a program whose log-likelihood reaches `solved_at`: by default 0,
    or what a `Likelihood`, such as `noisy`, finds plausible for the examples. `constants` are
    texts and integers that a solution may need, for a domain that has literals. `queries` are
    inputs whose outputs will be wanted: the search tells apart programs that differ on them.
    """

    name: str
    examples: tuple[Example, ...]
    type: Type | None
    log_likelihood: Callable[[Any], float] | None
    likelihood: Callable[[Any, Any], float] | None
    solved_at: float
    constants: tuple[str | int, ...]
    queries: tuple[tuple[Any, ...], ...]

    def __init__(
        self,
        name: str,
        examples: Iterable[tuple[Sequence[Any], Any]] = (),
        *,
        type: Type | str | None = None,
        log_likelihood: Callable[[Any], float] | None = None,
        likelihood: Callable[[Any, Any], float] | None = None,
        solved_at: float | None = None,
        constants: Iterable[str | int] = (),
        queries: Iterable[Sequence[Any]] = (),
    ) -> None:
        with located(f"task {name!r}"):
            if not isinstance(examples, Iterable):
                raise EcsynthError(f"examples are a list such as [((3,), 9)], not {examples!r}")
            rows = tuple(_example(i, example) for i, example in enumerate(examples, 1))
            request = None if type is None else parse_type(type)
            if bool(rows) == (log_likelihood is not None):
                raise EcsynthError(
                    "give examples or a log_likelihood, not both" if rows else "it has no examples"
                )
            if likelihood is not None and not rows:
                raise EcsynthError("a likelihood is that of each example, and there are none")
            if request is None and not rows:
                raise EcsynthError("a log_likelihood needs a type, such as type='int -> int'")
            if not all(f is None or callable(f) for f in (log_likelihood, likelihood)):
                raise EcsynthError("a likelihood is a function")
            if solved_at is not None and (not isinstance(solved_at, Real) or math.isnan(solved_at)):
                raise EcsynthError(f"solved_at is a number, not {solved_at!r}")
            queries = list(queries)
            if not all(isinstance(inputs, tuple | list) for inputs in queries):
                raise EcsynthError("each query is a tuple of inputs, as in [(3,), (4,)]")
        if solved_at is None and isinstance(likelihood, Likelihood):
            solved_at = likelihood.solved_at([output for _, output in rows])
        vars(self).update(
            name=name,
            examples=rows,
            type=None if request is None else canonical(request),
            log_likelihood=log_likelihood,
            likelihood=likelihood,
            solved_at=float(solved_at or 0.0),
            constants=tuple(constants),
            queries=tuple(map(tuple, queries)),
        )

    @property
    def request(self) -> Type:
        """The type, which `Domain.prepare` fills in where the examples determine it."""
        if self.type is None:
            raise EcsynthError(f"task {self.name!r} has no type yet: use domain.prepare(tasks)")
        return self.type

    @property
    def matches(self) -> bool:
        """Whether outputs are values for programs to match. Under another likelihood they may be
        anything, such as members of the set that a program gives."""
        return isinstance(self.likelihood, Noisy | None)

    @functools.cached_property
    def alike(self) -> list[list[int]]:
        """The positions of the examples, gathered by their inputs."""
        gathered: dict[object, list[int]] = {}
        for i, example in enumerate(self.examples):
            gathered.setdefault(identity(example.inputs), []).append(i)
        return list(gathered.values())

    def groups(self) -> list[list[Example]]:
        return [[self.examples[i] for i in group] for group in self.alike]

    def contradiction(self) -> tuple[int, int] | None:
        """The positions of two examples that must be met and cannot both be, if there are any."""
        for first, *others in self.alike if self.likelihood is None else ():
            for i in others:
                if not agrees(self.examples[i].output, self.examples[first].output):
                    return first, i
        return None

    def score(self, program: Program) -> float:
        """The log-likelihood of a program: minus infinity where it is wrong or has no value."""
        return self.score_function(Evaluator(program))

    def score_function(self, run: Callable[..., Any]) -> float:
        """As `score`, for what a program computes: `run(*inputs)` is its value or Undefined."""
        try:
            if self.log_likelihood is not None:
                score = _number(self.log_likelihood(run if is_arrow(self.request) else run()))
            elif self.likelihood is not None:
                score = 0.0
                for example in self.examples:
                    if (score := score + _weigh(self.likelihood, run, example)) == -math.inf:
                        break
            else:
                fits = all(agrees(run(*inputs), output) for inputs, output in self.examples)
                return 0.0 if fits else -math.inf
        except (Undefined, Exhausted, ArithmeticError, LookupError, ValueError):
            return -math.inf  # what a likelihood raises on an odd value, such as log(0)
        return -math.inf if math.isnan(score) else CERTAIN if score == math.inf else score


def _weigh(
    likelihood: Callable[[Any, Any], float], run: Callable[..., Any], example: Example
) -> float:
    try:
        return _number(likelihood(run(*example.inputs), example.output))
    except Undefined:
        return likelihood.miss if isinstance(likelihood, Likelihood) else -math.inf


def _number(score: Any) -> float:
    """`False` would count as 0, and so let every wrong program solve the task."""
    if score is None or isinstance(score, bool | np.bool_):
        raise TypeError(f"it gave {score}; a log-likelihood is a number, such as 0.0 or -math.inf")
    return float(score)


def _example(number: int, example: Any) -> Example:
    match example:
        case (tuple() | list() as inputs, output):
            return Example(tuple(inputs), output)
    raise EcsynthError(f"example {number} is not (inputs, output), as in ((3,), 9): {example!r}")
