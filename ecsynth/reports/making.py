"""Making a run's exhibits while its domain is at hand, and leaving a page in its folder."""

from __future__ import annotations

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
SECONDS_PER_TASK, LARGEST_SHARE = 0.0006, 0.2
"""What a timed run keeps back for its page."""
OVERTIME, OVERTIME_SHARE, HASTE = 1.0, 0.04, 1.0
"""How long past its budget a run may go on making exhibits, and how long once it is interrupted."""


@dataclass(frozen=True)
class Demonstration:
    """Runs a library on inputs that no search has tried, which is work for a watched worker.
    Each report's answer is the Exhibits so far."""

    domain: Domain
    tasks: Sequence[Task]
    library: Library
    solutions: Sequence[Program]

    @classmethod
    def of(cls, domain: Domain, record: store.Record, tasks: Sequence[Task]) -> Demonstration:
        source = random.Random(0)
        best = [r.frontier.entries[0].program for r in record.state.results if r.frontier.solved]
        return cls(
            domain,
            source.sample(tasks, min(len(tasks), SAMPLED_TASKS)),
            record.state.model,
            source.sample(best, min(len(best), SAMPLED_SOLUTIONS)),
        )

    def load(self, compiling: Callable[[str], None]) -> None:
        pass

    def run(self, proceed: Callable[[int], bool]) -> Iterator[Report]:
        behaviour = Behaviour(self.domain, self.library, self.tasks, self.solutions)
        made = Exhibits()
        for invention in self.library.inventions:
            if proceed(0):
                made.calls[str(invention)] = behaviour.calls(invention)
                yield Report({}, answer=made)
        made.dreams = behaviour.dreams() if proceed(0) else []
        yield Report({}, last=True, answer=made)


def make(
    domain: Domain, record: store.Record, train: Sequence[Task], test: Sequence[Task]
) -> Exhibits:
    """All of them, in this process."""
    *_, last = Demonstration.of(domain, record, train).run(lambda _: True)
    return _with_tasks(last.answer, domain, record, train, test, math.inf)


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

    def leave(seconds: float, demonstrate: bool) -> None:
        deadline, made = time.monotonic() + seconds, Exhibits()
        _with_tasks(made, domain, record, train, test, deadline)
        if demonstrate:
            shown = _demonstrated(runner, Demonstration.of(domain, record, train), deadline)
            made.calls, made.dreams = shown.calls, shown.dreams
        try:
            exhibits.save(made, folder)
            view = RunView(folder.resolve().name, store.data_of(record), made)
            store.write_whole(folder / pages.FILE, pages.page([view]))
        except EcsynthError as error:
            runner.progress.warn(f"The report was not written: {error}")

    kept = min(SECONDS_PER_TASK * (len(train) + len(test)), LARGEST_SHARE * budget.total)
    budget.charge(kept if budget.timed else 0)
    try:
        yield
    except (KeyboardInterrupt, EcsynthError):
        leave(HASTE, demonstrate=False)
        raise
    spare = budget.left + kept / 3 + OVERTIME_SHARE * budget.total + OVERTIME
    leave(max(spare, OVERTIME) if budget.timed else math.inf, demonstrate=True)


def _demonstrated(runner: Runner, work: Demonstration, deadline: float) -> Exhibits:
    """As much as a worker makes in time. The run is saved by now, so a fault costs only this."""
    job = runner.pool.submit(work)
    try:
        while runner.pool.holds(job) and time.monotonic() < deadline:
            runner.pool.poll()
            if runner.budget.interrupted:
                break
    except EcsynthError as error:
        runner.progress.warn(f"The report lacks dreams: {error}")
    return job.report.answer or Exhibits()


def _with_tasks(
    made: Exhibits,
    domain: Domain,
    record: store.Record,
    train: Sequence[Task],
    test: Sequence[Task],
    deadline: float,
) -> Exhibits:
    """Programs are run here only on their own tasks' inputs, as the search has run them."""
    library, cells = record.state.model, Cells(domain, [*train, *test])
    made.names = {str(invention): name for invention, name in library.names.items()}
    parts = (
        (made.train, train, record.pending or record.state.results),
        (made.test, test, record.test),
    )
    if domain.grammar is not None:
        programs = [p for _, _, results in parts for r in results for p in _programs(r)]
        made.texts = {
            str(p): Code(library.show(p)) for p in [*programs, *record.first_solutions.values()]
        }
        made.texts |= {str(i): Code(library.show(i.body)) for i in library.inventions}
    for shown, tasks, results in parts:
        for task, result in zip(tasks, results, strict=False):
            if time.monotonic() < deadline:
                best = next(iter(_programs(result)), None)
                shown[task.name] = cells.examples(task, best, result.frontier.solved)
    return made


def _programs(result: Result) -> list[Program]:
    found = [entry.program for entry in result.frontier.entries]
    return found or ([result.closest] if result.closest else [])
