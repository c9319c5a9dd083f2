"""Inference on the workers: tasks side by side, and a task's chains if workers are to spare."""

from __future__ import annotations

import io
import math
import pickle
import random
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, cast

from ecsynth.inference.posterior import Posterior, pooled
from ecsynth.inference.settings import ENDLESS, Settings
from ecsynth.model.analysis import inhabited
from ecsynth.model.domain import Domain
from ecsynth.model.library import Library
from ecsynth.model.task import Task
from ecsynth.runs.compilation import load_kernel
from ecsynth.runs.exploration import SHORTEST, TIME_TO_REPEAT, Runner
from ecsynth.runs.pool import Job
from ecsynth.runs.unit import Report, spare_the_collector


@dataclass(frozen=True)
class Sampling:
    """One method on one task, for so many steps or seconds. With no steps, it only loads."""

    domain: Domain
    model: Library
    task: Task
    settings: Settings
    steps: int = ENDLESS
    seconds: float = math.inf

    @property
    def tasks(self) -> Sequence[Task]:
        return [self.task]

    def load(self, compiling: Callable[[str], None]) -> None:
        from ecsynth.inference.samplers import SAMPLERS  # only workers need numba

        compile_kernel = SAMPLERS[self.settings.method].compile_kernel
        load_kernel("inference", compile_kernel, lambda: compiling("inference"))
        spare_the_collector()

    def run(self, proceed: Callable[[int], bool]) -> Iterator[Report]:
        from ecsynth.inference.samplers import SAMPLERS

        if not self.steps:
            yield Report({}, last=True)
            return
        deadline = time.monotonic() + self.seconds
        sampler = SAMPLERS[self.settings.method](self.model, self.task, self.settings)
        with suppress(KeyboardInterrupt):  # how a slow step is cut short at a deadline
            sampler.run(self.steps, lambda: proceed(0) and time.monotonic() < deadline)
        yield Report({}, last=True, answer=self._pack(sampler.posterior()))

    @property
    def _held(self) -> list[object]:
        """What both processes have. It travels by position, since a copy would not be their own."""
        return [self.task, self.model, *self.domain.primitives.values()]

    def _pack(self, posterior: Posterior) -> bytes:
        positions = {id(item): position for position, item in enumerate(self._held)}

        class Packer(pickle.Pickler):
            def persistent_id(self, item: Any) -> int | None:
                return positions.get(id(item))

        Packer(packed := io.BytesIO()).dump(posterior)
        return packed.getvalue()

    def unpack(self, packed: bytes) -> Posterior:
        held = self._held

        class Unpacker(pickle.Unpickler):
            def persistent_load(self, position: int) -> object:
                return held[position]

        return cast(Posterior, Unpacker(io.BytesIO(packed)).load())


class Inference:
    """Tasks that share a budget equally, and their posteriors, which survive whatever ends it."""

    def __init__(
        self,
        runner: Runner,
        domain: Domain,
        model: Library,
        tasks: Sequence[Task],
        settings: Settings,
    ) -> None:
        self._runner, self._tasks, self._keep = runner, tasks, settings.keep
        possible = {t: inhabited(model, t) for t in {task.request for task in tasks}}
        for task in tasks:
            if not possible[task.request]:
                runner.progress.warn(f"Task {task.name!r}: no program of this type: {task.request}")
        tasks, budget = [task for task in tasks if possible[task.request]], runner.budget
        steps = [ENDLESS] * len(tasks) if budget.timed else _shares(int(budget.total), len(tasks))
        workers = runner.pool.size // max(len(tasks), 1) if budget.timed else 1
        self._waiting = deque(
            Sampling(domain, model, task, part, share)
            for task, share in zip(tasks, steps, strict=True)
            for part in _parts(settings, workers)
            if share
        )
        runner.pool.start(len(self._waiting))
        self._jobs: dict[Job, tuple[Sampling, float]] = {}
        self._overruns: list[float] = []
        """The seconds that each job took beyond its own, to be sent out and gathered."""
        self._found: dict[str, list[Posterior]] = {task.name: [] for task in self._tasks}

    def run(self) -> None:
        budget, pool = self._runner.budget, self._runner.pool
        for work in islice(self._waiting, pool.size):  # so that no task's share goes on loading
            pool.submit(replace(work, steps=0))
        self._runner.wait()
        deadline = budget.spent + max(budget.left, SHORTEST) if budget.timed else math.inf
        while self._jobs or self._waiting:
            if budget.interrupted or budget.spent > deadline:
                self._waiting.clear()
            while self._waiting and pool.busy < pool.size:
                self._submit(deadline)
            pool.poll()
            for job in list(self._jobs):
                if budget.interrupted or budget.spent > deadline + TIME_TO_REPEAT * job.repeated:
                    pool.stop(job)
                if not pool.holds(job):
                    self._gather(job)
        budget.check()

    def _submit(self, deadline: float) -> None:
        budget, pool = self._runner.budget, self._runner.pool
        rounds = math.ceil((len(self._waiting) + pool.busy) / pool.size)
        work = self._waiting.popleft()
        if budget.timed and rounds > 1:
            share = (deadline - budget.spent) / rounds
            overrun = statistics.fmean(self._overruns or [share / 5])
            work = replace(work, seconds=max(share - overrun, 0.0))
        self._jobs[pool.submit(work)] = work, budget.elapsed + work.seconds

    def _gather(self, job: Job) -> None:
        budget, (work, due) = self._runner.budget, self._jobs.pop(job)
        if job.report.answer is not None:
            self._found[work.task.name].append(found := work.unpack(job.report.answer))
            budget.charge(0 if budget.timed else found.steps)
        self._overruns.append(max(budget.elapsed - due, 0.0))
        done = sum(map(bool, self._found.values()))
        self._runner.progress.show(f"inferring: {done} of {len(self._tasks)} tasks")

    def posteriors(self) -> list[Posterior]:
        return [pooled(task, self._found[task.name], self._keep) for task in self._tasks]


def _shares(total: int, count: int) -> list[int]:
    return [(total + later) // count for later in reversed(range(count))]


def _parts(settings: Settings, workers: int) -> list[Settings]:
    """The chains, dealt to up to so many workers."""
    if settings.method != "mh" or workers < 2:
        return [settings]
    draw, shares = random.Random(settings.seed), _shares(settings.chains, workers)
    return [replace(settings, chains=n, seed=draw.getrandbits(59)) for n in shares if n]
