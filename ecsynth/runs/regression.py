"""One table's search in this process, and under a budget of time others beside it on workers."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from ecsynth.model.domain import Domain
from ecsynth.model.library import Library
from ecsynth.model.task import Task
from ecsynth.regression.data import Data
from ecsynth.regression.front import Regression
from ecsynth.regression.operators import Reals
from ecsynth.regression.search import FormulaSearch, compile_kernel
from ecsynth.regression.spelling import Language
from ecsynth.runs.allotment import jobs_within
from ecsynth.runs.budget import Budget
from ecsynth.runs.compilation import load_kernel
from ecsynth.runs.progress import Progress
from ecsynth.runs.unit import Report

HEAD_START, LEAST_LEFT, NEWS_EVERY = 1.0, 3.0, 0.7
"""Seconds. Most tables need no workers, which take a second or two to start."""
ISLAND_MEMORY = 2**29


@dataclass(frozen=True)
class Island:
    """A search with a seed of its own. Its reports hold its best formulas."""

    domain: Domain
    library: Library
    columns: Reals
    target: Reals
    seed: int
    tasks: Sequence[Task] = ()

    def load(self, compiling: Callable[[str], None]) -> None:
        """The parent has compiled the kernel."""

    def run(self, proceed: Callable[[int], bool]) -> Iterator[Report]:
        language, due = Language(self.library, len(self.columns)), 0.0
        search = FormulaSearch(self.columns, self.target, language, self.seed)
        while proceed(0) and search.advance():
            if time.monotonic() > due:
                yield Report({}, answer=search.judge.elite())
                due = time.monotonic() + NEWS_EVERY
        yield Report({}, last=True, answer=search.judge.elite())


class Islands:
    def __init__(
        self,
        domain: Domain,
        library: Library,
        data: Data,
        seed: int,
        budget: Budget,
        progress: Progress,
    ) -> None:
        self._domain, self._data, self._seed = domain, data, seed
        self._budget, self._progress = budget, progress
        load_kernel("regression", compile_kernel, lambda: progress.compiling("regression"))
        budget.resume()
        self._language = Language(library, len(data.names))
        self._search = FormulaSearch(data.columns, data.target, self._language, seed)
        self._start = budget.elapsed

    def result(self) -> Regression:
        judge, steps = self._search.judge, self._search.steps
        return Regression(self._data, self._language, judge.verdict(), judge.relative, steps)

    def run(self, jobs: int | None) -> None:
        budget, search = self._budget, self._search
        if not self._advance(self._start + HEAD_START):
            return
        others = (jobs or jobs_within(ISLAND_MEMORY)) - 1
        if not (others and budget.timed and budget.left > LEAST_LEFT):
            self._advance(float("inf"))
            return
        from ecsynth.runs.pool import LocalPool  # joblib is slow to import

        with closing(LocalPool(others, ISLAND_MEMORY, budget, self._progress)) as pool:
            rows, library = search.judge.samples[0], self._language.library
            pool.start(others)
            for seed in range(self._seed + 1, self._seed + others + 1):
                pool.submit(Island(self._domain, library, rows.columns, rows.target, seed))
            more, heard = True, set[object]()
            while more:
                for job in pool.poll():
                    for formula in sorted(set(job.report.answer or ()) - heard):
                        heard.add(formula)
                        search.judge.hear(formula)
                more = self._advance(budget.elapsed + NEWS_EVERY)

    def _advance(self, until: float) -> bool:
        """Search until that moment. False once the budget is spent, or nothing is left to gain."""
        budget, search = self._budget, self._search
        while budget.elapsed < until:
            budget.check()
            steps = 0 if budget.timed else search.steps
            self._progress.show("fitting", steps)
            overdue = budget.left <= steps and (search.opened or not budget.timed)
            if overdue or not search.advance():
                return False
        return True
