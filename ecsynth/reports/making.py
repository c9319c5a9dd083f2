"""Making a run's exhibits while its domain is at hand, and leaving a page in its folder."""

from __future__ import annotations

import itertools
import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ecsynth.errors import EcsynthError
from ecsynth.language.program import Program
from ecsynth.model.domain import Domain
from ecsynth.model.library import Library
from ecsynth.model.result import Result
from ecsynth.model.task import Task
from ecsynth.reports import exhibits, pages
from ecsynth.reports.behaviour import Behaviour
from ecsynth.reports.cells import Cells
from ecsynth.reports.exhibits import Code, Exhibits
from ecsynth.reports.view import RunView
from ecsynth.runs import store
from ecsynth.runs.exploration import Runner
from ecsynth.runs.unit import Report

SAMPLED_TASKS, SAMPLED_SOLUTIONS = 60, 500
SECONDS_PER_TASK, LARGEST_SHARE, WRITING = 0.0008, 0.2, 0.8
"""What a timed run keeps back for its page, and the part of that which writing it takes."""
OVERTIME, OVERTIME_SHARE, HASTE = 1.0, 0.04, 1.0
"""How long past its budget a run may go on making exhibits, and how long once it is interrupted."""


@dataclass(frozen=True)
class Demonstration:
    """Runs a library on inputs that no search has tried, which is work for a watched worker.
    Each report's answer is the calls and the dreams so far."""

    domain: Domain
    tasks: Sequence[Task]
    library: Library
    solutions: Sequence[Program]

    @classmethod
    def of(cls, domain: Domain, record: store.Record, tasks: Sequence[Task]) -> Demonstration:
        source = random.Random(0)
        best = [r.frontier.entries[0].program for r in record.state.results if r.frontier.solved]
        return cls(
            domain.without_tasks(),
            source.sample(tasks, min(len(tasks), SAMPLED_TASKS)),
            record.state.model,
            source.sample(best, min(len(best), SAMPLED_SOLUTIONS)),
        )

    def load(self, compiling: Callable[[str], None]) -> None:
        pass

    def run(self, proceed: Callable[[int], bool]) -> Iterator[Report]:
        behaviour = Behaviour(self.domain, self.library, self.tasks, self.solutions)
        calls = {}
        for invention in self.library.inventions:
            calls[str(invention)] = behaviour.calls(invention)
            yield Report({}, answer=(calls, []))
        yield Report({}, last=True, answer=(calls, behaviour.dreams()))


def make(
    domain: Domain, record: store.Record, train: Sequence[Task], test: Sequence[Task]
) -> Exhibits:
    """All of them, in this process."""
    *_, last = Demonstration.of(domain, record, train).run(lambda _: True)
    made = _of_tasks(domain, record, train, test, math.inf, run_programs=True)
    made.calls, made.dreams = last.answer
    return made


@contextmanager
def leaving_page(
    runner: Runner,
    domain: Domain,
    record: store.Record,
    folder: Path | None,
    train: Sequence[Task],
    test: Sequence[Task],
) -> Iterator[None]:
    """Keep back time from the block, in which the run learns, and afterwards write its page."""
    if folder is None:
        yield
        return
    budget = runner.budget
    kept = min(SECONDS_PER_TASK * (len(train) + len(test)), LARGEST_SHARE * budget.total)
    budget.charge(kept if budget.timed else 0)
    try:
        yield
    except (KeyboardInterrupt, EcsynthError):
        made = _of_tasks(domain, record, train, test, time.monotonic() + HASTE, run_programs=False)
        _leave(runner, record, made, folder)
        raise
    spare = budget.left - WRITING * kept + OVERTIME_SHARE * budget.total + OVERTIME
    deadline = time.monotonic() + (max(spare, HASTE) if budget.timed else math.inf)
    job = runner.pool.submit(Demonstration.of(domain, record, train))
    made = Exhibits()
    try:
        try:
            runner.pool.poll()  # hands the job out, for the worker to get on with meanwhile
        finally:
            made = _of_tasks(domain, record, train, test, deadline, run_programs=True)
        while runner.pool.holds(job) and not budget.interrupted:
            if not runner.pool.poll() and time.monotonic() > deadline:
                break
    except (EcsynthError, RuntimeError) as error:  # the run is saved, so this costs only dreams
        runner.progress.warn(f"The report has no dreams: {error}")
    made.calls, made.dreams = job.report.answer or ({}, [])
    _leave(runner, record, made, folder)


def _leave(runner: Runner, record: store.Record, made: Exhibits, folder: Path) -> None:
    try:
        exhibits.save(made, folder)
        if not pages.is_free(page := folder / pages.FILE):
            raise EcsynthError(f"{page} is not a page of ecsynth's, and is left alone")
        view = RunView(folder.resolve().name, store.data_of(record), made)
        store.write_whole(page, pages.page([view]))
    except EcsynthError as error:
        runner.progress.warn(f"The report was not written: {error}")


def _of_tasks(
    domain: Domain,
    record: store.Record,
    train: Sequence[Task],
    test: Sequence[Task],
    deadline: float,
    *,
    run_programs: bool,
) -> Exhibits:
    """Programs are run here only on their own tasks' inputs, as the search has run them."""
    library, cells = record.state.model, Cells(domain, [*train, *test])
    made = Exhibits(names={str(invention): name for invention, name in library.names.items()})
    trained = record.pending or record.state.results
    if domain.grammar is not None:
        programs = [program for result in (*trained, *record.test) for program in _programs(result)]
        programs += [*record.first_solutions.values(), *(i.body for i in library.inventions)]
        made.texts = {str(program): Code(library.show(program)) for program in programs}
    for shown, tasks, results in (made.train, train, trained), (made.test, test, record.test):
        by_name = {result.frontier.name: result for result in results}
        for task in itertools.takewhile(lambda _: time.monotonic() < deadline, tasks):
            result = by_name[task.name]
            best = next(iter(_programs(result)), None) if run_programs else None
            shown[task.name] = cells.examples(task, best, result.frontier.solved)
    return made


def _programs(result: Result) -> list[Program]:
    found = [entry.program for entry in result.frontier.entries]
    return found or ([result.closest] if result.closest else [])
