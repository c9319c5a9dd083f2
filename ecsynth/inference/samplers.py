"""The methods of inference. Each can be stepped, iterated, and asked for its posterior so far."""

from __future__ import annotations

import heapq
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ecsynth.inference.kernel import entry
from ecsynth.inference.kernel.layout import Command, Move
from ecsynth.inference.posterior import ROUNDING, Chain, Hypothesis, Posterior, normalised
from ecsynth.inference.settings import Settings
from ecsynth.inference.space import Space, prior_term, rows_of
from ecsynth.language.program import Program
from ecsynth.model.enumeration import enumerate_programs
from ecsynth.model.library import Library
from ecsynth.model.likelihoods import Likelihood
from ecsynth.model.task import Task


class Sampler(ABC):
    """Iterating gives a hypothesis after every `stride` steps, until nothing is left to gain."""

    stride = 1

    def __init__(self, model: Library, task: Task, settings: Settings) -> None:
        self.model, self.task, self.settings = model, task, settings
        self.steps = 0
        self.finished = False

    @staticmethod
    def compile_kernel(announce: Callable[[], object]) -> None:
        """Load what the method needs, and call `announce` first if that must be compiled."""
        entry.compile_kernel(announce)

    @abstractmethod
    def advance(self, until: int) -> None:
        """Work briefly, and not past step `until`."""

    @abstractmethod
    def current(self) -> Hypothesis: ...

    @abstractmethod
    def posterior(self) -> Posterior: ...

    def run(self, until: int, proceed: Callable[[], bool] = lambda: True) -> None:
        """Work up to step `until`, while there is something to gain and `proceed` holds."""
        while self.steps < until and not self.finished:
            self.advance(until)
            if not proceed():
                break

    def __iter__(self) -> Iterator[Hypothesis]:
        while not self.finished:
            start = self.steps
            self.run((start // self.stride + 1) * self.stride)
            if self.steps > start:
                yield self.current()

    @cached_property
    def ceiling(self) -> float | None:
        """The highest log-likelihood that there can be, if that is known."""
        if isinstance(likelihood := self.task.likelihood, Likelihood):
            return sum(likelihood.ceiling([e.output for e in g]) for g in self.task.groups())
        return 0.0 if self.task.examples and self.task.likelihood is None else None


class Enumeration(Sampler):
    """Every program in order of prior. One step is one program."""

    def __init__(self, model: Library, task: Task, settings: Settings) -> None:
        super().__init__(model, task, settings)
        self._programs = enumerate_programs(model, task.request)
        self._best: list[tuple[float, int, Hypothesis]] = []
        self._prior_seen, self._log_evidence, self._bounded = 0.0, -math.inf, True
        self._rows = [part for _, part in rows_of(task)]
        self._closest: Hypothesis | None = None
        self._fewest = math.inf

    @staticmethod
    def compile_kernel(announce: Callable[[], object]) -> None:
        pass

    def advance(self, until: int) -> None:
        if (following := next(self._programs, None)) is None:
            self.finished = True
            return
        program, log_prior = following
        term, score = (
            prior_term(self.settings, program, log_prior, self.model),
            self.task.score(program),
        )
        h = self._last = Hypothesis(
            program, log_prior + term, score, self.model, math.nan, 1, self.steps
        )
        self.steps += 1
        self._prior_seen += math.exp(log_prior)
        if math.isfinite(h.log_joint):
            self._bounded &= term + score <= (self.ceiling or 0.0) + ROUNDING
            self._log_evidence = float(np.logaddexp(self._log_evidence, h.log_joint))
            add = heapq.heappush if len(self._best) < self.settings.keep else heapq.heappushpop
            add(self._best, (round(h.log_joint, 9), -self.steps, h))
        elif not self._best:
            misses = sum(part.score(program) == -math.inf for part in self._rows)
            if misses < self._fewest:
                self._closest, self._fewest = h, misses

    def current(self) -> Hypothesis:
        return self._last

    def posterior(self) -> Posterior:
        """At worst all the prior that is left has the highest likelihood."""
        left = max(1 - self._prior_seen, 0.0) + 1e-15
        log_unseen = math.log(left) + (self.ceiling or 0.0)
        bound = math.exp(log_unseen - np.logaddexp(log_unseen, self._log_evidence))
        best = normalised(h for _, _, h in sorted(self._best, reverse=True))
        unseen = 0.0 if self.finished else bound if self._bounded else 1.0
        closest = None if best else self._closest
        return Posterior(self.task, best, self.steps, self.steps, closest, unseen=unseen)


class PriorSampling(Sampler):
    """Independent draws. It is also what the other compiled methods have in common."""

    command = Command.PRIOR

    def __init__(
        self, model: Library, task: Task, settings: Settings, seats: int = 1, chains: int = 0
    ) -> None:
        super().__init__(model, task, settings)
        self._saved: dict[Program, tuple[tuple[float, ...], Hypothesis]] = {}
        self._forgotten = 0
        self.space = Space(model, task, settings, 1 + seats, chains, self._save)

    def advance(self, until: int) -> None:
        self.space.advance(self.command, until)
        self.steps, self.finished = (
            int(self.space.state["steps"]),
            bool(self.space.state["finished"]),
        )

    def current(self) -> Hypothesis:
        return self.space.seated(1)

    def _merit(self, records: Any) -> Any:
        return records["log_prior"] + records["log_likelihood"]

    def _ranked(self) -> dict[Program, tuple[tuple[float, ...], Hypothesis]]:
        """The best hypotheses by their rank, or the closest one if all are impossible."""
        records = self.space.records
        keys = np.array(
            [records["misses"], -self._merit(records).round(9), -records["log_prior"].round(9)]
        )
        numbers = np.flatnonzero(keys[0] == keys[0].min(initial=math.inf))
        count = 1 if len(numbers) and keys[0, numbers[0]] else self.settings.keep
        if len(numbers) > count:
            numbers = numbers[keys[1, numbers] <= np.partition(keys[1, numbers], count)[count]]
        found = dict(self._saved)
        for number in numbers[np.lexsort(keys[::-1, numbers])][:count]:
            h = self.space.hypothesis(number)
            if h.program in found:
                _, earlier = found[h.program]
                h = replace(earlier, visits=earlier.visits + h.visits)
            found[h.program] = tuple(keys[:, number].tolist()), h
        return dict(sorted(found.items(), key=lambda item: item[1][0])[: self.settings.keep])

    def _save(self) -> None:
        self._saved = self._ranked()
        self._forgotten += len(self.space.records)

    def posterior(self) -> Posterior:
        ranked = [h for _, h in self._ranked().values()]
        possible = normalised(h for h in ranked if h.log_likelihood > -math.inf)
        closest = ranked[0] if ranked and not possible else None
        distinct = self._forgotten + len(self.space.records)
        return Posterior(self.task, possible, self.steps, distinct, closest)


class MetropolisHastings(PriorSampling):
    """One step is one proposal for one chain. Iterating gives the cold chains' states in turn."""

    command = Command.MH

    def __init__(self, model: Library, task: Task, settings: Settings) -> None:
        ladder = [1 / t for t in sorted(settings.temperatures, reverse=True)]
        self.stride, count = len(ladder), len(ladder) * settings.chains
        super().__init__(model, task, settings, count, count)
        self._ladders = self.space.tables["chains"].reshape(-1, len(ladder))
        self._ladders["coldness"] = ladder
        self.space.set(rungs=len(ladder), burn_in=settings.burn_in)

    def current(self) -> Hypothesis:
        return self.space.seated(int(self.space.state["cursor"]) or self._ladders.size)

    def posterior(self) -> Posterior:
        return replace(super().posterior(), chains=tuple(map(_summary, self._ladders)))


def _summary(ladder: Any) -> Chain:
    cold, rungs = ladder[-1], {move: ladder if move == Move.SWAP else ladder[-1:] for move in Move}
    accepted, proposed = (
        {move.name.lower(): int(chains[field][:, move].sum()) for move, chains in rungs.items()}
        for field in ("accepted", "proposed")
    )
    return Chain(
        accepted, proposed, int(cold["count"]), float(cold["mean"]), float(cold["scatter"])
    )


class Evolution(PriorSampling):
    """One step is one child. Iterating gives each generation's fittest, until one is perfect."""

    command = Command.EVOLVE

    def __init__(self, model: Library, task: Task, settings: Settings) -> None:
        super().__init__(model, task, settings, 2 * settings.population)
        self.stride = settings.population
        known = self.ceiling is not None and settings.prior is None
        names = ("population", "tournament", "elite", "patience", "crossover")
        self.space.set(**{name: getattr(settings, name) for name in names})
        self.space.set(goal=(self.ceiling or 0.0) - ROUNDING if known else math.inf)

    def _merit(self, records: Any) -> Any:
        return records["fitness"]


SAMPLERS: dict[str, type[Sampler]] = {
    "mh": MetropolisHastings,
    "enumerate": Enumeration,
    "prior": PriorSampling,
    "evolve": Evolution,
}
