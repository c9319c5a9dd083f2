"""Searching a list of tasks on the workers, for a part of the budget."""

from __future__ import annotations

import functools
import math
import random
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TypeVar, cast

from ecsynth.model.domain import Domain
from ecsynth.model.frontier import Frontier
from ecsynth.model.protocol import Model
from ecsynth.model.result import Outcome, Result
from ecsynth.model.task import Task
from ecsynth.runs.allotment import jobs_within
from ecsynth.runs.budget import Budget
from ecsynth.runs.groups import deal, fixed_count
from ecsynth.runs.pool import Job, Pool
from ecsynth.runs.progress import Progress
from ecsynth.runs.settings import Settings, require_whole
from ecsynth.runs.unit import Finding, Trial, Unit

T = TypeVar("T")

SHORTEST = 0.5
"""Seconds. No search is started for less."""
TIME_TO_REPEAT = 10.0
"""Seconds past the deadline in which a dead worker's unit may still show what killed it."""


@dataclass(frozen=True)
class Runner:
    """What one command works with."""

    settings: Settings
    budget: Budget
    pool: Pool
    progress: Progress

    def check(
        self,
        check: Callable[[Domain, Sequence[Task]], T],
        domain: Domain,
        tasks: Sequence[Task],
    ) -> T:
        """Call `check` in a worker, while the others that the tasks will need start up."""
        self.pool.start(len(tasks) if self.budget.timed else fixed_count(len(tasks)))
        job = self.pool.submit(Trial(domain, tasks, check))
        self.wait()
        return cast(T, job.report.answer)

    def wait(self) -> None:
        """Until the workers are idle, or the run is interrupted."""
        while self.pool.busy:
            self.pool.poll()
            self.budget.check()


@contextmanager
def running(settings: Settings, jobs: int | None, progress: bool) -> Iterator[Runner]:
    """Start the clock and the first worker. No worker outlives the block."""
    jobs = jobs_within(settings.memory) if jobs is None else jobs
    require_whole("jobs", jobs, 1)
    budget = Budget(settings)
    with (
        budget.interruptible(),
        closing(Progress(budget, progress)) as shown,
        closing(Pool(jobs, settings.memory, budget, shown)) as pool,
    ):
        pool.start(1)
        yield Runner(settings, budget, pool, shown)


def nothing_found(task: Task) -> Result:
    return Result(Frontier(task.name, task.request, (), task.solved_at), Outcome.BUDGET_SPENT)


def combined(old: Result, new: Result, size: int) -> Result:
    """The better of everything in two results for one task, under one model."""
    frontier = old.frontier.merged(new.frontier.entries, size)
    if frontier.solved:
        return Result(frontier, Outcome.SOLVED)
    outcome = old.outcome if new.outcome is Outcome.BUDGET_SPENT else new.outcome
    near = max(new, old, key=lambda result: (result.closest_right, result.closest is not None))
    return Result(frontier, outcome, near.closest, near.closest_right)


class Exploration:
    """Tasks and the best that is known for them, which survives whatever ends a search.

    `seconds` gives, for each solved task, the time from the start to its first solution.
    """

    def __init__(self, runner: Runner, domain: Domain, tasks: Sequence[Task]) -> None:
        self.domain = domain
        self.tasks = tasks
        self.results = {task.name: nothing_found(task) for task in tasks}
        self.seconds: dict[str, float] = {}
        self._runner = runner

    def explore(self, model: Model, amount: float, label: str, most: float = 0.0) -> None:
        """Spend up to `amount` of the budget. The label is shown, and varies the seed.

        A timed search goes on beyond that, up to `most`, until its first half has solved more new
        tasks than its second: to stop before returns diminish would only throw its banks away.
        """
        budget = self._runner.budget
        search = _Round(self, self._runner, model, label)
        if budget.timed:
            search.for_seconds(amount, most)
            return
        tasks, enough = self.tasks, 0.0
        # A new search starts from nothing, so it needs more steps than the last one had.
        while tasks and amount > enough:
            jobs = search.for_steps(tasks, amount)
            amount -= sum(job.report.steps for job in jobs)
            enough = sum(job.report.steps for job in jobs if not job.report.finished)
            tasks = [t for t in tasks if self.results[t.name].outcome is Outcome.BUDGET_SPENT]
            if not enough:
                break


class _Round:
    """The units of one call of `explore`."""

    def __init__(self, board: Exploration, runner: Runner, model: Model, label: str) -> None:
        self._board = board
        self._runner = runner
        self._model = model
        self._label = label
        self._seeds = random.Random(f"{runner.settings.seed} {label}")
        self._solved = {name for name, r in board.results.items() if r.frontier.solved}
        self._arrivals: list[float] = []
        self._jobs: list[Job] = []
        self._shared: dict[Job, set[str]] = {}

    def for_steps(self, tasks: Sequence[Task], steps: float) -> list[Job]:
        self._jobs = []
        for group in deal(tasks, self._solved, fixed_count(len(tasks))):
            self._submit(group, steps * len(group) / len(tasks))
        for _ in self._polls():
            pass
        self._runner.budget.charge(sum(job.report.steps for job in self._jobs))
        return self._jobs

    def for_seconds(self, seconds: float, most: float) -> None:
        budget, pool = self._runner.budget, self._runner.pool
        for group in deal(self._board.tasks, self._solved, pool.size):
            self._submit(group, math.inf)
        start = deadline = math.inf
        for _ in self._polls():
            if start == math.inf and all(job.started for job in self._jobs):
                start, seconds = budget.spent, max(min(seconds, budget.left), SHORTEST)
            if start < math.inf:
                median = statistics.median_high(self._arrivals or [math.inf])
                overtime = most if any(map(self._unsolved, self._jobs)) else 0
                deadline = start + max(seconds, min(2 * (median - start), overtime))
            for job in self._jobs:
                late = budget.spent > deadline + TIME_TO_REPEAT * job.repeated
                if late or (job in self._shared and not self._unsolved(job)):
                    pool.stop(job)
            if pool.busy < pool.size and budget.spent + SHORTEST < deadline < math.inf:
                self._share_out()

    def _share_out(self) -> None:
        """Give an idle worker half of the unsolved tasks of the unit that has most. That unit
        keeps its banks and goes on, until none of its tasks is unsolved."""
        spare = {
            job: [t for t in self._unsolved(job) if t.name not in self._shared.get(job, ())]
            for job in self._jobs
            if not job.report.last
        }
        job = max(spare, key=lambda job: len(spare[job]), default=None)
        if job is not None and (half := spare[job][1::2]):
            self._shared.setdefault(job, set()).update(task.name for task in half)
            self._submit(half, math.inf)

    def _unsolved(self, job: Job) -> list[Task]:
        findings = job.report.findings
        return [
            task
            for task in job.work.tasks
            if task.name not in self._solved
            and (task.name not in findings or findings[task.name].outcome is Outcome.BUDGET_SPENT)
        ]

    def _submit(self, tasks: Sequence[Task], steps: float) -> None:
        known = [Finding.of(self._board.results[task.name]) for task in tasks]
        seed, settings = self._seeds.getrandbits(31), self._runner.settings
        unit = Unit(self._board.domain, tasks, self._model, known, steps, seed, settings)
        self._jobs.append(self._runner.pool.submit(unit))

    def _polls(self) -> Iterator[None]:
        """Follow the jobs to their end, and keep what they found however it comes."""
        budget, pool = self._runner.budget, self._runner.pool
        try:
            while pool.busy:
                pool.poll()
                self._take_news()
                if budget.interrupted:
                    for job in self._jobs:
                        pool.stop(job)
                else:
                    yield
            budget.check()
        finally:
            self._gather()

    def _take_news(self) -> None:
        budget = self._runner.budget
        for job in self._jobs:
            for name in sorted(set(job.report.solved) - self._solved):
                self._solved.add(name)
                self._arrivals.append(budget.spent)
                self._board.seconds.setdefault(name, budget.elapsed)
        steps = 0 if budget.timed else sum(job.report.steps for job in self._jobs)
        status = f"{self._label}: {len(self._solved)} of {len(self._board.tasks)} solved"
        self._runner.progress.show(status, steps)

    def _gather(self) -> None:
        results, size = self._board.results, self._runner.settings.frontier
        parse = functools.cache(self._board.domain.parse)
        for job in self._jobs:
            for task in job.work.tasks:
                if found := job.report.findings.get(task.name):
                    new = found.result(task, parse)
                    results[task.name] = combined(results[task.name], new, size)
