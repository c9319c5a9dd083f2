"""Jobs, and the workers that do them: what every pool does, and the pool on this machine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from typing import Any, Generic, TypeVar

import cloudpickle

from ecsynth.errors import EcsynthError
from ecsynth.model.domain import Domain
from ecsynth.runs.budget import Budget
from ecsynth.runs.process import Died, Worker
from ecsynth.runs.progress import Progress
from ecsynth.runs.unit import Report, Work
from ecsynth.runs.watchdog import FROZEN, TICK, Fault, Notice
from ecsynth.runs.worker import STARTED, STOP, Compiling, Crash, Order

H = TypeVar("H")


@dataclass(eq=False)
class Job:
    """Work that was submitted, and the latest news of it. Times are the budget's `elapsed`."""

    work: Work
    submitted_at: float
    report: Report = field(default_factory=lambda: Report({}))
    started_at: float | None = None
    stopped_at: float | None = None
    repeated: bool = False
    """Its first worker died."""


class Pool(ABC, Generic[H]):
    """A running job has a handle, of type H, on whatever does it."""

    size: int
    """How many jobs can be worked on at once."""
    grace = 0.5
    """The seconds that a last report may take to arrive."""

    def __init__(self, memory: int, budget: Budget, progress: Progress) -> None:
        self._memory = memory
        self._budget = budget
        self._progress = progress
        self._waiting: dict[Job, None] = {}
        self._running: dict[Job, H] = {}

    @property
    def busy(self) -> int:
        return len(self._waiting) + len(self._running)

    def holds(self, job: Job) -> bool:
        return job in self._waiting or job in self._running

    def starting(self, job: Job) -> bool:
        """Whether the job has not begun, and is worth waiting for."""
        return job.started_at is None and self.holds(job)

    def submit(self, work: Work) -> Job:
        self._waiting[job := Job(work, self._budget.elapsed)] = None
        return job

    def stop(self, job: Job) -> None:
        """Ask for a job's last report. Call this until the job has ended: one that has not begun
        is dropped, and so is one that stays silent for longer than any call may take."""
        now = self._budget.elapsed
        grace = self.grace + (0 if self._budget.interrupted else self._budget.patience + FROZEN)
        if job in self._running and job.started_at is not None and job.stopped_at is None:
            self._ask_to_stop(self._running[job])
            job.stopped_at = now
        elif job.stopped_at is None or now > job.stopped_at + grace:
            self.drop(job)

    def drop(self, job: Job) -> None:
        """End a job without waiting for its last report."""
        self._waiting.pop(job, None)
        if job in self._running:
            self._drop(self._running.pop(job))

    def poll(self) -> list[Job]:
        """Hand out waiting jobs, take in the news of the next moment, and say whom it concerns."""
        while self._waiting and self._has_room():
            del self._waiting[job := next(iter(self._waiting))]
            order = Order(
                pickled(job.work, job.work.domain), job.report.steps if job.repeated else None
            )
            self._running[job] = self._hand_out(order)
        concerned: dict[Job, None] = {}
        for job, message in self._news():
            self._hear(job, message)
            concerned[job] = None
        return list(concerned)

    def _hear(self, job: Job, message: object) -> None:
        match message:
            case Report(steps=steps, last=last):
                if steps >= job.report.steps:  # a repeated unit has nothing new until it catches up
                    job.report = message
                if last:
                    del self._running[job]
            case Died(how, call) if job.repeated and call:
                raise EcsynthError(f"{call} froze or ended its process ({how})")
            case Died(how) if job.repeated:
                raise EcsynthError(f"a worker process died twice, outside any primitive ({how})")
            case Died(how):
                self._progress.warn(f"A worker process died ({how}). Repeating its work.")
                job.repeated = True
                self._repeat(job)
            case Notice(text, topic):
                self._progress.warn(text, topic)
            case Fault(text):
                raise EcsynthError(text)
            case Crash(traceback):
                raise RuntimeError(f"a worker process failed:\n{traceback}")
            case Compiling(kernel) if all(other.started_at is None for other in self._running):
                self._progress.compiling(kernel)
            case _ if message == STARTED:
                self._budget.resume()
                job.started_at = self._budget.elapsed

    def _repeat(self, job: Job) -> None:
        del self._running[job]
        self._waiting[job] = job.stopped_at = None

    @abstractmethod
    def start(self, count: int) -> None:
        """Have workers get ready for so many jobs."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _has_room(self) -> bool: ...

    @abstractmethod
    def _hand_out(self, order: Order) -> H: ...

    @abstractmethod
    def _news(self) -> Iterator[tuple[Job, object]]:
        """Messages about running jobs. Waits for a TICK if there are none."""

    @abstractmethod
    def _ask_to_stop(self, handle: H) -> None: ...

    @abstractmethod
    def _drop(self, handle: H) -> None: ...


AnyPool = Pool[Any]


class LocalPool(Pool[Worker]):
    """Up to `size` worker processes, started when first needed."""

    def __init__(self, size: int, memory: int, budget: Budget, progress: Progress) -> None:
        super().__init__(memory, budget, progress)
        self.size = size
        self._workers: list[Worker] = []

    def start(self, count: int) -> None:
        self._workers = [worker for worker in self._workers if not worker.ended]
        while len(self._workers) < min(count, self.size):
            self._workers.append(Worker(self._memory, self._budget.patience))

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
        for worker in self._workers:
            worker.end()

    def _has_room(self) -> bool:
        return len(self._running) < self.size

    def _hand_out(self, order: Order) -> Worker:
        self.start(len(self._running) + 1)
        taken = set(self._running.values())
        worker = next(worker for worker in self._workers if worker not in taken)
        worker.send(order)
        return worker

    def _news(self) -> Iterator[tuple[Job, object]]:
        jobs = {worker: job for job, worker in self._running.items()}
        workers = {worker.connection: worker for worker in self._workers if not worker.ended}
        ready = wait(workers, TICK)
        for worker in [w for connection, w in workers.items() if connection in ready]:
            message = worker.receive()
            if worker in jobs:
                yield jobs[worker], message

    def _ask_to_stop(self, handle: Worker) -> None:
        handle.send(STOP)

    def _drop(self, handle: Worker) -> None:
        handle.end()


def pickled(work: object, domain: Domain) -> bytes:
    try:
        return bytes(cloudpickle.dumps(work))
    except Exception as error:
        raise EcsynthError(
            f"domain {domain.name!r} or its tasks cannot be sent to a worker process: "
            f"{error}. Open files, locks and connections inside the function that uses them"
        ) from None
