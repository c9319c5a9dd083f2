"""The pool on a Dask cluster. Dask places the jobs, and repeats those of a worker that is lost.

A job carries all that it needs, since data scattered to a worker would be lost with it. News comes
back through a queue on the scheduler, so that a job is heard from before it ends.
"""

from __future__ import annotations

import math
import pickle
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from weakref import WeakSet

from distributed import Client, Future, KilledWorker, Queue

from ecsynth.errors import EcsynthError
from ecsynth.runs.budget import Budget
from ecsynth.runs.fingerprint import versions
from ecsynth.runs.pool import Job, Pool
from ecsynth.runs.progress import Progress
from ecsynth.runs.relay import Terms, relay
from ecsynth.runs.watchdog import TICK
from ecsynth.runs.worker import STOP, Order

SECONDS_TO_CONNECT, SECONDS_TO_START, COUNT_EVERY = 10, 5.0, 1.0


@dataclass
class _Call:
    """Loading its pickle runs the relay. So ecsynth is first imported inside the task, where a
    failure is reported. As part of Dask's own message it would bring the worker down."""

    terms: Terms
    order: Order

    def __reduce__(self) -> tuple[object, ...]:
        return relay, (self.terms, self.order)


class DaskPool(Pool[Future]):
    """Every thread of the cluster is a worker, or at most `limit` of them."""

    grace = 1.0

    def __init__(
        self, address: str, limit: int | None, memory: int, budget: Budget, progress: Progress
    ) -> None:
        super().__init__(memory, budget, progress)
        self._address, self._limit = address, limit or math.inf
        self._heard = False
        self._stopping: WeakSet[Job] = WeakSet()
        with self._talking():
            self._client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
            self._queue = Queue(client=self._client)
            self._count()
        self._terms = Terms(self._queue.name, memory, budget.patience, versions())

    def start(self, count: int) -> None:
        """Dask's workers are not ours to start."""

    def starting(self, job: Job) -> bool:
        """A job may wait for long, behind those of other clients or for a worker to join."""
        return super().starting(job) and self._budget.elapsed < job.submitted_at + SECONDS_TO_START

    def stop(self, job: Job) -> None:
        """A job whose worker was lost may be waiting for another, and then never answers."""
        super().stop(job)
        if (
            job not in self._stopping
            and self._budget.elapsed > (job.stopped_at or math.inf) + self.grace
        ):
            self._running.pop(job, None)

    def close(self) -> None:
        self._queue.close()
        self._client.close()

    def _has_room(self) -> bool:
        return len(self._running) < self._limit

    def _hand_out(self, order: Order) -> Future:
        with self._talking():
            key = f"ecsynth-{uuid.uuid4().hex}"
            return self._client.submit(
                pickle.loads, pickle.dumps(_Call(self._terms, order)), key=key
            )

    def _news(self) -> Iterator[tuple[Job, object]]:
        jobs = {future.key: job for job, future in self._running.items()}
        # A task has posted all its news before it ends, so this comes before the queue is read.
        ended = {job: future for job, future in self._running.items() if future.done()}
        with self._talking():
            if self._client.status != "running":
                raise ConnectionError("the connection was lost")
            posts = self._queue.get(batch=True)
            if self._budget.elapsed > self._counted_at + COUNT_EVERY:
                self._count()
        for key, post in posts:
            self._heard = True
            if key in jobs and jobs[key] in self._running:
                if (message := pickle.loads(post)) == STOP:
                    self._stopping.add(jobs[key])
                yield jobs[key], message
        for job, future in ended.items():
            if job in self._running and job.stopped_at is None:
                self._mourn(job, future)
        late = self._budget.timed and self._budget.left < -1.5 * self.grace
        if late and not (self._threads and self._heard):
            raise EcsynthError(f"the time ran out before a worker of {self._address} was ready")
        if not posts:
            time.sleep(TICK)

    def _mourn(self, job: Job, future: Future) -> None:
        """Dask blames a task that has outlived three workers, but ours run no user's code there."""
        try:
            with suppress(KilledWorker, CancelledError):
                future.result()
        except Exception as error:
            raise EcsynthError(
                f"{self._address} could not run a job: {type(error).__name__}: {error}. Its "
                "workers need this version of ecsynth, and of Python"
            ) from None
        self._progress.warn("A Dask worker was lost. Repeating its work.")
        self._repeat(job)

    def _ask_to_stop(self, handle: Future) -> None:
        handle.release()

    def _drop(self, handle: Future) -> None:
        handle.release()

    def _count(self) -> None:
        self._threads = sum(self._client.nthreads().values())
        self.size = int(max(min(self._threads, self._limit), 1))
        self._counted_at = self._budget.elapsed
        if not self._threads:
            self._progress.warn(f"{self._address} has no workers. Waiting for one.")

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, RuntimeError, CancelledError) as error:
            raise EcsynthError(f"no Dask scheduler answers at {self._address}: {error}") from None
