"""The recognition phase: try the tasks again, train a network, and test whether it helps."""

from __future__ import annotations

import functools
import math
import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ecsynth.language.program import Program
from ecsynth.model.domain import Domain
from ecsynth.model.library import Library
from ecsynth.model.task import Task
from ecsynth.recognition.network import Recogniser
from ecsynth.runs.lessons import Replaying, Routes, Teaching
from ecsynth.runs.settings import Settings
from ecsynth.runs.unit import Work

LEAST_REPLAYS, MAX_REPLAYS = 12, 300
DREAMS, DREAMS_PER_SECOND, FOLDS = 300, 20, 4
GAIN = 1.05
"""How many times faster the guided searches must be for the network to be used."""

TRAINING_SECONDS, TRAINING_SHARE = 2.0, 0.3
"""Both are kept back for the training. The trials with half of the inventions get the rest."""
GUIDED_SHARE, WHOLE_SHARE = 0.4, 0.1
"""The part of that rest which is for the guided trials, and the part of the phase which the trial
with all inventions may take."""
ROOMY_SECONDS = 12.0
"""In less, a second half needs a second worker, and there is no trial with all inventions."""
LEAST_TRIAL_SECONDS, STEPS_PER_SECOND = 0.5, 60_000

Do = Callable[[Sequence[Work]], list[Any]]
"""Does the works side by side, and gives their answers: None for one that ran out of time."""


class Verdict(NamedTuple):
    """`gain` is how many times sooner tasks were solved under networks that had not seen them."""

    recogniser: Recogniser | None
    gain: float


@dataclass(frozen=True)
class Recognising:
    """`programs` are the best solutions of the tasks. Under a budget of steps, `seconds` only
    says how large the phase is, and no clock is read."""

    domain: Domain
    tasks: Sequence[Task]
    library: Library
    programs: Sequence[Program]
    seed: int
    settings: Settings
    seconds: float
    parallel: bool

    def verdict(self, do: Do, left: Callable[[], float] = lambda: math.inf) -> Verdict | None:
        """None if there was too little time for one. `left` tells the seconds that remain."""
        source = random.Random(self.seed)
        halves, whole = self._libraries(source)
        each = (1 - TRAINING_SHARE) * self.seconds - TRAINING_SECONDS
        if not self.parallel:
            each = (each - WHOLE_SHARE * self.seconds * len(whole)) / len(halves)
        if each < LEAST_TRIAL_SECONDS:
            return None
        trials = [self._trial(half, (1 - GUIDED_SHARE) * each) for half in halves]
        if None in (plain := do(trials)):
            return None
        names = source.sample([task.name for task in self.tasks], len(self.tasks))
        folds = [frozenset(names[i::FOLDS]) for i in range(FOLDS)]
        beside = [self._trial(library, WHOLE_SHARE * self.seconds) for library in whole]
        before = left()
        blind, *more = do([self._teaching(plain, folds), *beside])
        seconds = GUIDED_SHARE * each
        if before < math.inf:  # on a slow machine, the last training may take as long as that one
            spare = left() - (before - left())
            seconds = min(seconds, spare if self.parallel else spare / len(halves))
        if blind is None or seconds <= 0:
            return None
        guiding = functools.partial(replace, guides=list(zip(blind, folds, strict=True)))
        guided = do([guiding(self._trial(half, seconds)) for half in halves])
        if None in guided:
            return None
        if (gain := statistics.geometric_mean(map(_gain, plain, guided))) < GAIN:
            return Verdict(None, gain)
        [networks] = do([self._teaching([*plain, *filter(None, more)], [frozenset()])])
        return Verdict(networks[0], gain) if networks else None

    def _libraries(self, source: random.Random) -> tuple[list[Library], list[Library]]:
        """Those to try: with a half of the inventions each, and with all.

        With all, the tasks that the library was learned from are too easy to show what a new one
        needs, or whether a guide helps it. But they show what an easy one cannot do without.
        """
        if not (inventions := self.library.inventions):
            return [self.library], []
        source.shuffle(inventions)
        halves = [self.library.without(inventions[i::2]) for i in (0, 1)]
        if self.seconds >= ROOMY_SECONDS:
            return halves, [self.library]
        return halves if self.parallel else halves[:1], []

    def _trial(self, library: Library, seconds: float) -> Replaying:
        steps, clock = STEPS_PER_SECOND * seconds, seconds if self.settings.time else math.inf
        return Replaying(self.domain, self.tasks, library, self.seed, self.settings, steps, clock)

    def _teaching(self, trials: Sequence[Routes], unseen: Sequence[frozenset[str]]) -> Teaching:
        dreams = int(min(DREAMS, DREAMS_PER_SECOND * self.seconds))
        return Teaching(
            self.domain, self.tasks, self.library, self.programs, self.seed, dreams, trials, unseen
        )


def _gain(plain: Routes, guided: Routes) -> float:
    """How many times sooner the guided trial reached each count from half of the highest on, as a
    geometric mean. Both count as far as the shorter went, and a miss as twice that."""
    limit = min(plain.limit, guided.limit)
    arrivals: list[list[float]] = [
        sorted(route.steps + 1 for route in trial.found.values() if route.steps <= limit)
        for trial in (plain, guided)
    ]
    count = max(*map(len, arrivals), 1)
    before, after = (
        statistics.geometric_mean((steps + [2 * limit + 1] * count)[count // 2 : count])
        for steps in arrivals
    )
    return before / after
