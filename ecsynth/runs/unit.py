"""A unit of work: a pure function of a domain, a model, a group of tasks, steps and a seed.

The clock only chooses when to report. Programs travel as text, because a copy of a primitive that
came back from another process would not be the domain's own.
"""

from __future__ import annotations

import functools
import gc
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from ecsynth.language.program import Invention, Program
from ecsynth.model.domain import Domain
from ecsynth.model.frontier import Entry, Frontier
from ecsynth.model.guide import Guide
from ecsynth.model.lemmas import lent, returned
from ecsynth.model.library import Library
from ecsynth.model.result import Outcome, Result
from ecsynth.model.task import Task
from ecsynth.recognition.features import features
from ecsynth.recognition.network import Recogniser
from ecsynth.runs.compilation import load_kernel
from ecsynth.runs.settings import Settings

REPORT_EVERY = 1.0
"""Seconds between reports. A first solution is reported sooner."""
WORK_PER_REPORT = 30
"""How many times as long as the last report took the search runs before the next."""


class Finding(NamedTuple):
    """A Result, as text."""

    entries: list[tuple[str, float, float]]
    outcome: Outcome
    closest: str | None
    closest_right: int

    @classmethod
    def of(cls, result: Result) -> Finding:
        entries = [(str(p), prior, likelihood) for p, prior, likelihood in result.frontier.entries]
        closest = None if result.closest is None else str(result.closest)
        return cls(entries, result.outcome, closest, result.closest_right)

    def result(self, task: Task, parse: Callable[[str], Program]) -> Result:
        entries = tuple(Entry(parse(text), *scores) for text, *scores in self.entries)
        frontier = Frontier(task.name, task.request, entries, task.solved_at)
        closest = None if self.closest is None else parse(self.closest)
        return Result(frontier, self.outcome, closest, self.closest_right)


class Report(NamedTuple):
    """All that a unit has found so far, by task. `finished`: nothing was left to gain."""

    findings: dict[str, Finding]
    steps: int = 0
    last: bool = False
    finished: bool = False
    answer: Any = None
    """The result of work that is no search."""

    @property
    def solved(self) -> list[str]:
        return [name for name, found in self.findings.items() if found.outcome is Outcome.SOLVED]


class Work(Protocol):
    """What a worker does while it watches the calls of a domain and its tasks."""

    @property
    def domain(self) -> Domain: ...

    @property
    def tasks(self) -> Sequence[Task]: ...

    def load(self, compiling: Callable[[str], None]) -> None:
        """Load the kernel that it needs. If that must be compiled, give its name first."""

    def run(self, proceed: Callable[[int], bool]) -> Iterator[Report]: ...


def _engine(domain: Domain) -> Any:
    """Only workers need it, and it is slow to import."""
    if domain.engine:
        return domain.engine()
    from ecsynth.search import engine

    return engine


@functools.cache
def spare_the_collector() -> None:
    """A worker collects after each job, and a pass over numba's objects outlasts a short one."""
    gc.freeze()


def load_engine(domain: Domain, compiling: Callable[[str], None]) -> None:
    engine = _engine(domain)
    load_kernel(engine.KERNEL, engine.compile_kernel, lambda: compiling(engine.KERNEL))
    spare_the_collector()


class Learned(NamedTuple):
    """All that a search is given of what has been learned."""

    library: Library
    recogniser: Recogniser | None = None
    lemmas: tuple[Invention, ...] = ()

    def guides(self, domain: Domain, tasks: Sequence[Task]) -> dict[str, Guide]:
        if self.recogniser is None:
            return {}
        advice = self.recogniser.guides([features(domain, task) for task in tasks], self.library)
        return {task.name: guide for task, guide in zip(tasks, advice, strict=True)}


@dataclass(frozen=True)
class Unit:
    domain: Domain
    tasks: Sequence[Task]
    learned: Learned
    known: Sequence[Finding]
    steps: float
    seed: int
    settings: Settings

    def load(self, compiling: Callable[[str], None]) -> None:
        load_engine(self.domain, compiling)

    def run(self, proceed: Callable[[int], bool]) -> Iterator[Report]:
        """Search until the steps are spent, nothing is left to gain, or `proceed(steps)` fails."""
        library, _, lemmas = self.learned
        known = zip(self.tasks, self.known, strict=True)
        search = _engine(self.domain).Search(
            self.domain,
            lent(library, lemmas) if lemmas else library,
            self.tasks,
            frontier_size=self.settings.frontier,
            seed=self.seed,
            memory=self.settings.memory,
            known=[found.result(task, self.domain.parse).frontier for task, found in known],
            off=frozenset(self.settings.off),
            guides=self.learned.guides(self.domain, self.tasks),
        )

        @functools.lru_cache(maxsize=2 * len(self.tasks))  # few change between two reports
        def finding(task: Task, result: Result) -> Finding:
            return Finding.of(returned(result, task, library, lemmas) if lemmas else result)

        def findings() -> dict[str, Finding]:
            pairs = zip(self.tasks, search.results(), strict=True)
            return {task.name: finding(task, result) for task, result in pairs}

        more, reported, rested, due = True, 0, 0.0, 0.0
        with suppress(KeyboardInterrupt):  # how a slow `advance` is cut short at a deadline
            while (
                proceed(search.steps) and (more := search.advance()) and search.steps < self.steps
            ):
                now = time.monotonic()
                if now >= rested and (now >= due or len(search.solved) > reported):
                    yield Report(findings(), search.steps)
                    reported, due = len(search.solved), now + REPORT_EVERY
                    rested = now + WORK_PER_REPORT * (time.monotonic() - now)
        yield Report(findings(), search.steps, last=True, finished=not more)


@dataclass(frozen=True)
class Trial:
    """A check that calls the user's code, and so belongs in a worker as much as a search does."""

    domain: Domain
    tasks: Sequence[Task]
    check: Callable[[Domain, Sequence[Task]], object]

    def load(self, compiling: Callable[[str], None]) -> None:
        pass

    def run(self, proceed: Callable[[int], bool]) -> Iterator[Report]:
        yield Report({}, last=True, answer=self.check(self.domain, self.tasks))
