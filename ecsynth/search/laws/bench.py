"""Running operations on sample arguments."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np

from ecsynth.language.evaluation import Evaluator, Plain, Undefined
from ecsynth.language.program import Program
from ecsynth.language.types import Type, split
from ecsynth.model.inputs import Inputs

SAMPLES, MAX_TRIES = 16, 5
MAX_STEPS, MAX_SIZE = 3000, 5000
RUN_TICKS, STEP_TICKS = 300, 100

FAILED = object()
"""In place of the result of a run that has none."""


class Sample(NamedTuple):
    arguments: tuple[Any, ...]
    result: Any


class Dialogue(NamedTuple):
    """A run with a function argument: what it was asked, what it said, and the result."""

    arguments: Sequence[Any]
    questions: list[tuple[Any, ...]]
    answers: list[Any]
    result: Any


class Bench:
    """`ticks` counts the work done."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.ticks = 0
        self.misfits: set[tuple[object, ...]] = set()
        """Programs, with the classes of the arguments on which they raised a TypeError."""
        self._evaluator = functools.cache(
            lambda program: Evaluator(program, max_steps=MAX_STEPS, semantics=Plain(MAX_SIZE))
        )

    def run(self, program: Program, *arguments: Any) -> Any:
        evaluator = self._evaluator(program)
        try:
            with np.errstate(all="ignore"):
                return evaluator(*arguments)
        except Undefined as error:
            if isinstance(error.__cause__, TypeError):
                self.misfits.add((program, *map(type, arguments)))
            return FAILED
        finally:
            self.ticks += RUN_TICKS * len(arguments) + STEP_TICKS * evaluator.steps

    def arguments(self, parameters: Sequence[Type]) -> list[tuple[Any, ...]]:
        """Sample tuples. In half of them the lengths go together, as many operations need."""
        columns = [self.inputs.draw(t, SAMPLES) for t in parameters]
        self.ticks += 3000 * len(columns)
        for column in columns:
            column[::2] = sorted(column[::2], key=lambda v: len(v) if isinstance(v, Sized) else 0)
        return list(zip(*columns, strict=False))

    def samples(
        self, program: Program, parameters: Sequence[Type], enough: int = 0
    ) -> Iterator[Sample]:
        """Sample runs that have a result: from a few more tries, if one gives not `enough`."""
        for _ in range(MAX_TRIES):
            for arguments in self.arguments(parameters):
                if (result := self.run(program, *arguments)) is not FAILED:
                    enough -= 1
                    yield Sample(arguments, result)
            if enough <= 0:
                return

    def dialogue(
        self,
        program: Program,
        arguments: Sequence[Any],
        position: int,
        t: Type,
        answer: Callable[[int], Any],
    ) -> Dialogue:
        """Run with a function of type `t` at `position`, whose nth answer is `answer(n)`."""
        arity = len(split(t)[0])
        questions: list[tuple[Any, ...]] = []
        answers: list[Any] = []

        def function(*given: Any) -> Any:
            if len(given) < arity:
                return lambda *more: function(*given, *more)
            questions.append(given)
            answers.append(answer(len(answers)))
            return answers[-1]

        result = self.run(program, *arguments[:position], function, *arguments[position + 1 :])
        return Dialogue(arguments, questions, answers, result)
