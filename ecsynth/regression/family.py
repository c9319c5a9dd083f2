"""The engine of a domain of formulas: a search for each task, an epoch at a time."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from ecsynth.errors import EcsynthError, located
from ecsynth.language.types import REAL, split
from ecsynth.language.values import RELATIVE_TOLERANCE
from ecsynth.model.domain import Domain
from ecsynth.model.frontier import Entry, Frontier
from ecsynth.model.library import Library
from ecsynth.model.result import Outcome, Result
from ecsynth.model.task import Task
from ecsynth.regression.algebra import attempt
from ecsynth.regression.data import given_data
from ecsynth.regression.search import FormulaSearch, compile_kernel
from ecsynth.regression.spelling import Language, applied
from ecsynth.regression.tape import predictions

__all__ = ["KERNEL", "Search", "compile_kernel"]

KERNEL = "regression"


class _Problem:
    def __init__(self, task: Task, library: Library, known: Frontier, size: int, seed: int) -> None:
        parameters, result = split(task.request)
        with located(f"task {task.name!r}"):
            if not task.examples or {result, *parameters} != {REAL}:
                raise EcsynthError("a formula needs examples, with reals as inputs and output")
            inputs, outputs = zip(*task.examples, strict=True)
            self._data = data = given_data(inputs, outputs, None)
        self._task, self._size, self._language = task, size, Language(library, len(parameters))
        self.result = Result(known, Outcome.SOLVED if known.solved else Outcome.BUDGET_SPENT)
        self.search = search = FormulaSearch(data.columns, data.target, self._language, seed)
        for entry in known.entries:
            if formula := attempt(applied, entry.program, *search.columns):
                search.judge.hear(formula)

    def review(self) -> None:
        """Offer the formula of least description length, which a mere approximation seldom is."""
        task, language, data = self._task, self._language, self._data
        best = self.search.judge.verdict(1)[0].formula
        program = language.program(language.tree(best))
        entry = Entry(
            program, language.library.log_prior(program, task.request), task.score(program)
        )
        frontier = self.result.frontier.merged([entry], self._size)
        if frontier.solved or entry.log_likelihood > -math.inf:
            self.result = Result(
                frontier, Outcome.SOLVED if frontier.solved else Outcome.BUDGET_SPENT
            )
            return
        got = predictions(best, language, data.columns)
        right = int(np.isclose(got, data.target, RELATIVE_TOLERANCE, 0).sum())
        self.result = Result(frontier, Outcome.BUDGET_SPENT, program, right)


class Search:
    """As the usual engine's `Search`, which has more options."""

    def __init__(
        self,
        domain: Domain,
        model: Library,
        tasks: Sequence[Task],
        *,
        frontier_size: int,
        seed: int,
        known: Iterable[Frontier],
        **_: object,
    ) -> None:
        self._problems = [
            _Problem(task, model, frontier.rescored(model), frontier_size, seed + i)
            for i, (task, frontier) in enumerate(zip(tasks, known, strict=True))
        ]
        self._queue = deque(sorted(self._problems, key=lambda p: p.result.frontier.solved))
        self.steps = 0
        self.solved = {p.result.frontier.name for p in self._problems if p.result.frontier.solved}

    def advance(self) -> bool:
        problem = self._queue[0]
        search, epoch, before = problem.search, problem.search.epoch, problem.search.steps
        more = search.advance()
        if not more or search.epoch > epoch:
            solved = problem.result.frontier.solved
            self._review(self._queue.popleft())
            if more and not solved:  # one further epoch may find a shorter solution
                self._queue.append(problem)
            else:
                search.close()
        self.steps += search.steps - before
        return bool(self._queue)

    def _review(self, problem: _Problem) -> None:
        problem.review()
        if problem.result.frontier.solved:
            self.solved.add(problem.result.frontier.name)

    def results(self) -> list[Result]:
        """They are as of each task's last epoch, so asking changes nothing."""
        return [problem.result for problem in self._problems]
