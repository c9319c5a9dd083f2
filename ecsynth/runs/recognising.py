"""The recognition phase, as one unit of work: train the network, and test whether it helps."""

from __future__ import annotations

import math
import random
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ecsynth.language.program import Program
from ecsynth.model.domain import Domain
from ecsynth.model.dreams import dream
from ecsynth.model.guide import Guide, Route
from ecsynth.model.library import Library
from ecsynth.model.task import Task
from ecsynth.recognition.features import features
from ecsynth.recognition.network import Recogniser
from ecsynth.runs.settings import Settings
from ecsynth.runs.unit import Report, load_engine

LEAST_REPLAYS, MAX_REPLAYS = 12, 300
DREAMS, DREAMS_PER_SECOND, FOLDS = 300, 20, 4
REPLAY_WEIGHT, DREAM_WEIGHT = 2.0, 0.3
GAIN = 1.05
"""How many times faster the guided searches must be for the network to be used."""
TRIALS, TRIAL_SHARE = 4, 0.16
"""The most that an unguided trial takes of the seconds, so that the rest of the work fits in."""
BOTH_HALVES_SECONDS = 12.0
"""In less, the trials of a second half would leave no time for the training."""


class _Trial(NamedTuple):
    library: Library
    routes: Mapping[str, Route]
    steps: int
    limit: float
    """The steps that it was allowed."""


class Verdict(NamedTuple):
    """`gain` is how many times sooner tasks were solved under networks that had not seen them."""

    recogniser: Recogniser | None
    gain: float


class _Stopped(Exception):
    pass


@dataclass(frozen=True)
class Recognising:
    """`programs` are the best solutions of the tasks. Each trial search gets an equal part of the
    steps, or as many as there is time for."""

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

        def lesson(program: Program, task: Task, weight: float) -> Lesson:
            derivation = self.library.derivation(program, task.request)
            decisions = derivation.decisions if derivation else []
            return Lesson(features(self.domain, task), decisions, weight=weight)

        def trained(names: Iterable[str], trials: Sequence[_Trial]) -> Recogniser:
            if not proceed(0):
                raise _Stopped
            routed = [
                replays[name]._replace(routes=[t.routes[name] for t in trials if name in t.routes])
                for name in names
            ]
            return train(self.library, routed + dreams, rule_names(self.domain), self.seed)

        source, seconds = random.Random(self.seed), TRIAL_SHARE * self.seconds
        halves = _halves(self.library, source)[: 2 if self.seconds >= BOTH_HALVES_SECONDS else 1]
        plain = [self._trial(half, {}, proceed, self.steps / TRIALS, seconds) for half in halves]
        pairs = zip(self.programs, self.tasks, strict=True)
        replays = {task.name: lesson(program, task, REPLAY_WEIGHT) for program, task in pairs}
        count = int(min(DREAMS, DREAMS_PER_SECOND * self.seconds))
        dreamt = dream(self.domain, self.library, self.tasks, count, self.seed)
        dreams = [lesson(program, task, DREAM_WEIGHT) for program, task in dreamt]
        names = source.sample(list(replays), len(replays))
        guides: dict[str, Guide] = {}
        for fold in (names[i::FOLDS] for i in range(FOLDS)):
            blind = trained((name for name in names if name not in fold), plain)
            advice = blind.guides([replays[name].features for name in fold], self.library)
            guides.update(zip(fold, advice, strict=True))
        guided = [self._trial(trial.library, guides, proceed, trial.limit) for trial in plain]
        gain = statistics.geometric_mean(map(_gain, plain, guided))
        recogniser = trained(names, plain + guided) if gain >= GAIN else None
        return Verdict(recogniser, gain), sum(trial.steps for trial in plain + guided)

    def _trial(
        self,
        library: Library,
        guides: Mapping[str, Guide],
        proceed: Callable[[int], bool],
        steps: float,
        seconds: float = math.inf,
    ) -> _Trial:
        """Solve the tasks afresh."""
        from ecsynth.search.engine import Search

        deadline = time.monotonic() + seconds
        search = Search(
            self.domain,
            library,
            self.tasks,
            seed=self.seed,
            memory=self.settings.memory,
            off=frozenset(self.settings.off),
            guides=guides,
            shorten=False,
        )
        while search.steps < steps and search.advance():
            if not proceed(0):
                raise _Stopped
            if time.monotonic() > deadline:
                steps = search.steps
        return _Trial(library, search.routes, search.steps, steps)


def _halves(library: Library, source: random.Random) -> list[Library]:
    """The library with half of its inventions, and with the other half.

    With all of them the tasks that it was learned from are too easy to show what a new one needs.
    """
    inventions = source.sample(library.inventions, len(library.inventions))
    return [library.without(inventions[i::2]) for i in range(2 if inventions else 1)]


def _gain(plain: _Trial, guided: _Trial) -> float:
    """How many times sooner the guided trial reached each count from half of the highest on, as a
    geometric mean. A count that a trial missed takes twice the steps that it was allowed."""
    count = max(len(plain.routes), len(guided.routes), 1)

    def lateness(trial: _Trial) -> float:
        steps: list[float] = sorted(route.steps + 1 for route in trial.routes.values())
        steps += [2 * trial.limit + 1] * (count - len(steps))
        return statistics.geometric_mean(steps[count // 2 :])

    return lateness(plain) / lateness(guided)
