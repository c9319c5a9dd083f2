"""The work of the recognition phase: solving tasks again, and training networks."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from ecsynth.errors import EcsynthError
from ecsynth.language.program import Program
from ecsynth.language.reduction import written_out
from ecsynth.model.domain import Domain
from ecsynth.model.dreams import dream
from ecsynth.model.guide import UNLEARNED, Guide, Route
from ecsynth.model.library import Library
from ecsynth.model.task import Task
from ecsynth.recognition.features import features
from ecsynth.recognition.network import Lesson, Recogniser
from ecsynth.runs.settings import Settings
from ecsynth.runs.unit import Learned, Report, load_engine

REPLAY_WEIGHT, OPENED_WEIGHT, DREAM_WEIGHT = 2.0, 1.0, 0.3
"""A replay also counts with its inventions opened, as a new task may need what they are made of."""


class Routes(NamedTuple):
    """Those of the tasks that a search solved, by name, within the steps that it was allowed."""

    found: Mapping[str, Route]
    limit: float


@dataclass(frozen=True)
class Replaying:
    """Solves tasks afresh. A network in `guides` has the names of the tasks that it is for."""

    domain: Domain
    tasks: Sequence[Task]
    library: Library
    seed: int
    settings: Settings
    steps: float
    seconds: float = math.inf
    guides: Sequence[tuple[Recogniser, Collection[str]]] = ()

    def load(self, compiling: Callable[[str], None]) -> None:
        load_engine(self.domain, compiling)

    def run(self, proceed: Callable[[int], bool]) -> Iterator[Report]:
        from ecsynth.search.engine import Search

        deadline, limit, guides = time.monotonic() + self.seconds, self.steps, dict[str, Guide]()
        for network, names in self.guides:
            own = [task for task in self.tasks if task.name in names]
            guides |= Learned(self.library, network).guides(self.domain, own)
        search = Search(
            self.domain,
            self.library,
            self.tasks,
            seed=self.seed,
            memory=self.settings.memory,
            off=frozenset(self.settings.off),
            guides=guides,
            shorten=False,
        )
        while search.steps < limit and search.advance():
            if time.monotonic() > deadline or not proceed(search.steps):
                limit = search.steps
        yield Report({}, search.steps, last=True, answer=Routes(search.routes, limit))


@dataclass(frozen=True)
class Teaching:
    """Trains a network for each set of names in `unseen`, on the other tasks and on dreams.

    `programs` are the best solutions of the tasks.
    """

    domain: Domain
    tasks: Sequence[Task]
    library: Library
    programs: Sequence[Program]
    seed: int
    dreams: int
    trials: Sequence[Routes]
    unseen: Sequence[Collection[str]]

    def load(self, compiling: Callable[[str], None]) -> None:
        pass

    def run(self, proceed: Callable[[int], bool]) -> Iterator[Report]:
        from ecsynth.recognition.training import train  # only workers need autograd
        from ecsynth.search.rules import rule_names

        pairs, rules = zip(self.programs, self.tasks, strict=True), rule_names(self.domain)
        replays = {task.name: list(self._replayed(program, task)) for program, task in pairs}
        dreamt = dream(self.domain, self.library, self.tasks, self.dreams, self.seed)
        dreams = [
            self._lesson(program, task, features(self.domain, task), DREAM_WEIGHT)
            for program, task in dreamt
        ]
        networks = []
        for names in self.unseen:
            if not proceed(0):
                yield Report({}, last=True)
                return
            seen = [lesson for name in replays if name not in names for lesson in replays[name]]
            networks.append(train(self.library, seen + dreams, [*rules, UNLEARNED], self.seed))
        yield Report({}, last=True, answer=networks)

    def _replayed(self, program: Program, task: Task) -> Iterator[Lesson]:
        seen = features(self.domain, task)
        routes = [found[task.name] for found, _ in self.trials if task.name in found]
        yield self._lesson(program, task, seen, REPLAY_WEIGHT)._replace(routes=routes)
        with suppress(EcsynthError):  # it grew too large
            opened = written_out(program, task.request, self.library.weights)
            yield self._lesson(opened, task, seen, OPENED_WEIGHT)

    def _lesson(
        self, program: Program, task: Task, seen: Mapping[str, float], weight: float
    ) -> Lesson:
        derivation = self.library.derivation(program, task.request)
        return Lesson(seen, derivation.decisions if derivation else [], weight=weight)
