"""Searching a list of tasks on the workers, for a part of the budget."""

from __future__ import annotations

import functools
import math
import random
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from threadpoolctl import threadpool_limits

from ecsynth.errors import EcsynthError
from ecsynth.model.domain import Domain
from ecsynth.model.frontier import Frontier
from ecsynth.model.result import Outcome, Result
from ecsynth.model.task import Task
from ecsynth.runs.allotment import jobs_within
from ecsynth.runs.budget import Budget
from ecsynth.runs.groups import deal, fixed_count, timed_count
from ecsynth.runs.pool import AnyPool, Job, LocalPool
from ecsynth.runs.progress import Progress
from ecsynth.runs.settings import Settings, require_whole
from ecsynth.runs.unit import Finding, Learned, Trial, Unit, Work

T = TypeVar("T")

INSTALL_DASK = "pip install distributed"

SHORTEST = 0.5
"""Seconds. No search is started for less."""
TIME_TO_REPEAT = 10.0
"""Seconds past the deadline in which a dead worker's unit may still show what killed it."""
SAVE_EVERY, WORK_PER_SAVE = 1.0, 20
"""New solutions are saved within a second, unless that takes over a twentieth of the time."""


@dataclass(frozen=True)
class Runner:
    """What one command works with."""

    settings: Settings
    budget: Budget
    pool: AnyPool
    progress: Progress

    def check(
        self,
        check: Callable[[Domain, Sequence[Task]], T],
        domain: Domain,
        tasks: Sequence[Task],
    ) -> T:
        """Call `check` in a worker, while the others that the tasks will need start up."""
        self.pool.start(len(tasks) if self.budget.timed else fixed_count(len(tasks)))
        job = self.pool.submit(Trial(domain.without_tasks(), tasks, check))
        self.wait()
        return cast(T, job.report.answer)

    def do(self, works: Sequence[Work], deadline: float) -> list[Any]:
        """The answers of works that count their steps themselves. Under a budget of time they are
        stopped once so much is spent, and then hardly waited for: a part is of no use."""
        if self.budget.timed and self.budget.spent > deadline:
            return [None] * len(works)
        jobs = [self.pool.submit(work) for work in works]
        while any(map(self.pool.holds, jobs)):
            self.pool.poll()
            self.budget.check()
            late = self.budget.spent - deadline if self.budget.timed else 0.0
            for job in filter(self.pool.holds, jobs if late > 0 else ()):
                (self.pool.drop if late > self.pool.grace else self.pool.stop)(job)
        if not self.budget.timed:
            self.budget.charge(sum(job.report.steps for job in jobs))
        return [job.report.answer for job in jobs]

    def wait(self) -> None:
        """Until the workers are idle, or the run is interrupted."""
        while self.pool.busy:
            self.pool.poll()
            self.budget.check()


@contextmanager
def running(
    settings: Settings, jobs: int | None, progress: bool, cluster: str | None = None
) -> Iterator[Runner]:
    """Start the clock and the first worker. No worker outlives the block."""
    if jobs is not None:
        require_whole("jobs", jobs, 1)
    budget = Budget(settings)
    with (
        budget.interruptible(),
        closing(Progress(budget, progress)) as shown,
        closing(_pool(cluster, jobs, settings.memory, budget, shown)) as pool,
    ):
        pool.start(1)
        with threadpool_limits(1):
            yield Runner(settings, budget, pool, shown)


def _pool(
    cluster: str | None, jobs: int | None, memory: int, budget: Budget, progress: Progress
) -> AnyPool:
    if cluster is None:
        return LocalPool(jobs or jobs_within(memory), memory, budget, progress)
    if not isinstance(cluster, str) or not cluster.strip():
        raise EcsynthError(f"cluster is a Dask scheduler's address, not {cluster!r}")
    try:
        from ecsynth.runs.cluster import DaskPool
    except ModuleNotFoundError as error:
        raise EcsynthError(f"a cluster needs Dask ({error}): {INSTALL_DASK}") from None
    return DaskPool(cluster, jobs, memory, budget, progress)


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
    `save` is called during a search, soon after tasks are solved.
    """

    def __init__(
        self,
        runner: Runner,
        domain: Domain,
        tasks: Sequence[Task],
        save: Callable[[], None] = lambda: None,
    ) -> None:
        self.domain = domain.without_tasks()
        self.save = save
        self.early: dict[str, Result] = {}
        """First solutions from units that are still running. They stay out of `results`, which
        must not depend on when a unit reports."""
        self.tasks = tasks
        self.results = {task.name: nothing_found(task) for task in tasks}
        self.seconds: dict[str, float] = {}
        self._runner = runner

    def best(self) -> list[Result]:
        """All that is known, in the tasks' order."""
        return [self.early.get(name, result) for name, result in self.results.items()]

    def explore(
        self,
        learned: Learned,
        amount: float,
        label: str,
        most: float = 0.0,
        tasks: Sequence[Task] | None = None,
    ) -> None:
        """Spend up to `amount` of the budget on `tasks`, or on all. The label varies the seed.

        A timed search goes on beyond that, up to `most`, until its first half has solved more new
        tasks than its second: to stop before returns diminish would only throw its banks away.
        """
        budget = self._runner.budget
        search, tasks = _Round(self, self._runner, learned, label), tasks or self.tasks
        if budget.timed:
            search.for_seconds(tasks, amount, most)
            return
        enough = 0.0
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

    def __init__(self, board: Exploration, runner: Runner, learned: Learned, label: str) -> None:
        self._board = board
        self._runner = runner
        self._learned = learned
        self._label = label
        self._seeds = random.Random(f"{runner.settings.seed} {label}")
        self._solved = {name for name, r in board.results.items() if r.frontier.solved}
        self._arrivals: list[float] = []
        self._parse = functools.cache(board.domain.parse)
        self._steps: dict[Job, int] = {}
        self._active: dict[Job, int] = {}
        """The jobs that have not ended, each with the number of turns that its worker has left."""
        self._shared: dict[Job, set[str]] = {}
        self._cut_short: deque[Job] = deque()
        self._unsaved, self._save_at = False, 0.0

    def for_steps(self, tasks: Sequence[Task], steps: float) -> list[Job]:
        groups = deal(tasks, self._solved, fixed_count(len(tasks)))
        jobs = [self._submit(group, steps * len(group) / len(tasks)) for group in groups]
        for _ in self._polls():
            pass
        self._runner.budget.charge(sum(job.report.steps for job in jobs))
        self._steps.clear()
        return jobs

    def for_seconds(self, tasks: Sequence[Task], seconds: float, most: float) -> None:
        """Groups that outnumber the workers take equal turns, in an order that varies, since the
        time may not reach to the last of them."""
        budget, pool = self._runner.budget, self._runner.pool
        groups = deal(tasks, self._solved, timed_count(len(tasks), pool.size, seconds))
        if len(groups) > pool.size:
            self._seeds.shuffle(groups)
        self._occupy(groups)
        start = deadline = math.inf
        for _ in self._polls():
            now = budget.elapsed
            if start == math.inf and not any(map(pool.starting, self._active)):
                start, seconds = now, max(min(seconds, budget.left), SHORTEST)
            if start < math.inf:
                median = self._arrivals[len(self._arrivals) // 2] if self._arrivals else math.inf
                overtime = most if any(map(self._unsolved, self._active)) else 0
                deadline = start + max(seconds, min(2 * (median - start), overtime))
            for job, turns in self._active.items():
                end = deadline + TIME_TO_REPEAT * job.repeated
                if turns > 1 and job.started_at is not None and not job.repeated:
                    turn = max((start + seconds - job.started_at) / turns, SHORTEST)
                    end = min(end, job.started_at + turn)
                if now > end or (job in self._shared and not self._unsolved(job)):
                    pool.stop(job)
            if now + SHORTEST < deadline:
                self._occupy(groups)
                while deadline < math.inf and pool.busy < pool.size and (spare := self._spare()):
                    self._submit(spare, math.inf)

    def _occupy(self, groups: list[list[Task]]) -> None:
        pool = self._runner.pool
        while groups and pool.busy < pool.size:
            turns = math.ceil(len(groups) / pool.size)
            self._submit(groups.pop(0), math.inf, turns)

    def _spare(self) -> list[Task]:
        """Tasks for an idle worker: those whose turn ended before they were solved, or else half of
        the unsolved tasks of the unit that has most. That unit keeps its banks and goes on, until
        none of its tasks is unsolved."""
        while self._cut_short:
            if tasks := self._unsolved(self._cut_short.popleft()):
                return tasks
        spare = {
            job: [t for t in self._unsolved(job) if t.name not in self._shared.get(job, ())]
            for job in self._active
        }
        job = max(spare, key=lambda job: len(spare[job]), default=None)
        if job is None or not (half := spare[job][1::2]):
            return []
        self._shared.setdefault(job, set()).update(task.name for task in half)
        return half

    def _unsolved(self, job: Job) -> list[Task]:
        findings = job.report.findings
        return [
            task
            for task in job.work.tasks
            if task.name not in self._solved
            and (task.name not in findings or findings[task.name].outcome is Outcome.BUDGET_SPENT)
        ]

    def _submit(self, tasks: Sequence[Task], steps: float, turns: int = 1) -> Job:
        known = [Finding.of(self._board.results[task.name]) for task in tasks]
        seed, settings = self._seeds.getrandbits(31), self._runner.settings
        unit = Unit(self._board.domain, tasks, self._learned, known, steps, seed, settings)
        self._active[job := self._runner.pool.submit(unit)] = turns
        return job

    def _polls(self) -> Iterator[None]:
        """Follow the jobs to their end, and keep what they found however it comes."""
        budget, pool = self._runner.budget, self._runner.pool
        try:
            while pool.busy:
                for job in pool.poll():
                    self._take_news(job)
                for job in [job for job in self._active if not pool.holds(job)]:
                    self._gather(job)
                self._tell()
                if budget.interrupted:
                    for job in self._active:
                        pool.stop(job)
                else:
                    yield
            budget.check()
        finally:
            for job in list(self._active):
                self._take_news(job)
                self._gather(job)
            self._board.early.clear()

    def _take_news(self, job: Job) -> None:
        now, board = self._runner.budget.elapsed, self._board
        self._steps[job] = job.report.steps
        # When a cluster has lost workers, their units wait for as many others to make way.
        excess = self._runner.pool.busy - self._runner.pool.size if self._runner.budget.timed else 0
        if excess > 0 and excess > sum(turns > 1 for turns in self._active.values()):
            self._active[job] = max(self._active[job], 2)
        new = set(job.report.solved) - self._solved
        for task in (task for task in job.work.tasks if task.name in new):
            self._solved.add(task.name)
            self._arrivals.append(now)
            board.seconds.setdefault(task.name, now)
            board.early[task.name] = job.report.findings[task.name].result(task, self._parse)
            self._unsaved = True

    def _gather(self, job: Job) -> None:
        results, size = self._board.results, self._runner.settings.frontier
        for task in job.work.tasks:
            if found := job.report.findings.get(task.name):
                new = found.result(task, self._parse)
                results[task.name] = combined(results[task.name], new, size)
                if new.frontier.solved:
                    self._board.early.pop(task.name, None)
        if self._active.pop(job) > 1 and not job.report.finished:
            self._cut_short.append(job)

    def _tell(self) -> None:
        """Show the progress, and save new solutions."""
        budget = self._runner.budget
        status = f"{self._label}: {len(self._solved)} of {len(self._board.tasks)} solved"
        self._runner.progress.show(status, 0 if budget.timed else sum(self._steps.values()))
        if self._unsaved and (began := budget.elapsed) >= self._save_at:
            self._board.save()
            rest = max(SAVE_EVERY, WORK_PER_SAVE * (budget.elapsed - began))
            self._unsaved, self._save_at = False, began + rest
