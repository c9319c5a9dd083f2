"""The recognition phase, as one unit of work: train the network, and test whether it helps."""

from __future__ import annotations

import math
import random
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ecsynth.language.program import Program
from ecsynth.model.domain import Domain
from ecsynth.model.dreams import dream
from ecsynth.model.guide import CALL, Guide, Route
from ecsynth.model.library import Library
from ecsynth.model.task import Task
from ecsynth.recognition.features import features
from ecsynth.recognition.network import Recogniser
from ecsynth.runs.settings import Settings
from ecsynth.runs.unit import Report, load_engine

if TYPE_CHECKING:
    from ecsynth.search.engine import Search

LEAST_REPLAYS, MAX_REPLAYS = 12, 300
DREAMS, DREAMS_PER_SECOND, DREAM_WEIGHT, FOLDS = 300, 25, 0.3, 2
GAIN = 1.1
"""How many times faster the guided search must be for the network to be used."""
TRIAL_SHARE = 0.17
"""The most that the first search takes of the seconds, so that the rest of the work fits in."""


class Verdict(NamedTuple):
    """`gain` is how many times sooner tasks were solved under networks that had not seen them."""

    recogniser: Recogniser | None
    gain: float


class _Stopped(Exception):
    pass


@dataclass(frozen=True)
class Recognising:
    """`programs` are the best solutions of the tasks. Each of two searches gets half the steps, or
    as many as the first has time for."""

    domain: Domain
    tasks: Sequence[Task]
    library: Library
    programs: Sequence[Program]
    steps: float
    seed: int
    settings: Settings
    seconds: float = math.inf

    def load(self, compiling: Callable[[str], None]) -> None:
        load_engine(self.domain, compiling)

    def run(self, proceed: Callable[[int], bool]) -> Iterator[Report]:
        try:
            verdict, steps = self._judge(proceed)
        except _Stopped:
            yield Report({}, last=True)
        else:
            yield Report({}, steps, last=True, answer=verdict)

    def _judge(self, proceed: Callable[[int], bool]) -> tuple[Verdict, int]:
        from ecsynth.recognition.training import Lesson, train  # only workers need autograd
        from ecsynth.search.rules import rule_names

        def lesson(program: Program, task: Task, route: Route | None, weight: float) -> Lesson:
            decisions = self.library.derivation(program, task.request)
            rules = None if route is None else route.rules or frozenset({CALL})
            seen = features(self.domain, task)
            return Lesson(seen, decisions.decisions if decisions else [], rules, weight)

        def trained(replays: Sequence[Lesson]) -> Recogniser:
            if not proceed(0):
                raise _Stopped
            return train(self.library, [*replays, *dreams], rule_names(self.domain), self.seed)

        deadline = time.monotonic() + TRIAL_SHARE * self.seconds
        plain = self._search({}, proceed, self.steps / 2, deadline)
        steps = plain.steps if time.monotonic() > deadline else self.steps / 2
        pairs = zip(self.programs, self.tasks, strict=True)
        replays = {t.name: lesson(p, t, plain.routes.get(t.name), 1.0) for p, t in pairs}
        count = int(min(DREAMS, DREAMS_PER_SECOND * self.seconds))
        dreamt = dream(self.domain, self.library, self.tasks, count, self.seed)
        dreams = [lesson(program, task, None, DREAM_WEIGHT) for program, task in dreamt]
        names = random.Random(self.seed).sample(list(replays), len(replays))
        guides: dict[str, Guide] = {}
        for fold in (names[i::FOLDS] for i in range(FOLDS)):
            blind = trained([replay for name, replay in replays.items() if name not in fold])
            advice = blind.guides([replays[name].features for name in fold], self.library)
            guides.update(zip(fold, advice, strict=True))
        guided = self._search(guides, proceed, steps)
        gain = self._lateness(plain, 2 * steps) / self._lateness(guided, 2 * steps)
        recogniser = trained(list(replays.values())) if gain >= GAIN else None
        return Verdict(recogniser, gain), plain.steps + guided.steps

    def _search(
        self,
        guides: Mapping[str, Guide],
        proceed: Callable[[int], bool],
        steps: float,
        deadline: float = math.inf,
    ) -> Search:
        """Solve the tasks afresh."""
        from ecsynth.search.engine import Search

        search = Search(
            self.domain,
            self.library,
            self.tasks,
            seed=self.seed,
            memory=self.settings.memory,
            off=frozenset(self.settings.off),
            guides=guides,
        )
        while len(search.solved) < len(self.tasks) and search.steps < steps:
            if not proceed(0):
                raise _Stopped
            if not search.advance() or time.monotonic() > deadline:
                break
        return search

    def _lateness(self, search: Search, never: float) -> float:
        """The mean steps until a task was solved, where one that was not counts as `never`."""
        missed = len(self.tasks) - len(search.routes)
        steps = [route.steps for route in search.routes.values()]
        return statistics.fmean([*steps, *[never] * missed]) + 1
