"""Worker processes, seen from the parent.

They are joblib's (loky) processes, which do not run the user's script again. Each has a pipe of its
own rather than a place in an executor: a unit reports as it goes and can be told to stop, and one
worker's death does not end the others.
"""

from __future__ import annotations

import os
import signal
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing import Pipe, resource_tracker
from multiprocessing.connection import Connection, wait

import cloudpickle
from joblib.externals.loky.backend import resource_tracker as loky_tracker
from joblib.externals.loky.backend.process import LokyProcess

from ecsynth.errors import EcsynthError
from ecsynth.runs.budget import Budget
from ecsynth.runs.progress import Progress
from ecsynth.runs.unit import Report, Work
from ecsynth.runs.watchdog import TICK, Calling, Fault, Notice
from ecsynth.runs.worker import STARTED, STOP, Compiling, Crash, Order, serve

THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
ENVIRONMENT = {f"{name}_NUM_THREADS": "1" for name in THREAD_POOLS} | {"PYTHONHASHSEED": "0"}
"""The fixed hash seed makes even a primitive that iterates over a set repeatable."""
GRACE = 0.5
STEPS_TO_RETIRE = 600_000
"""After a unit this long, freeing its objects one by one takes longer than a new process does."""


@dataclass(eq=False)
class Job:
    """Work that was submitted, and the latest news of it."""

    work: Work
    report: Report = field(default_factory=lambda: Report({}))
    started: bool = False
    stopped_at: float | None = None
    repeated: bool = False
    """Its first worker died."""


class Worker:
    def __init__(self, memory: int, patience: float) -> None:
        self.job: Job | None = None
        self.call = ""
        self.connection, theirs = Pipe()
        self._process = LokyProcess(target=serve, args=(theirs, memory, patience), env=ENVIRONMENT)
        # A worker inherits the mask, so a signal to the whole group reaches the parent alone.
        # Starting a resource tracker would lift it.
        resource_tracker.ensure_running()
        loky_tracker.ensure_running()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
        try:
            self._process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            theirs.close()

    def send(self, message: object) -> None:
        with suppress(ConnectionError):  # its death shows at the next read
            self.connection.send(message)

    def kill(self) -> None:
        if self._process.exitcode is None:
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, signal.SIGKILL)

    def bury(self) -> int:
        """Wait for the end of the process, and give its exit status."""
        self.connection.close()
        self._process.join()
        return int(self._process.exitcode or 0)


class Pool:
    """Up to `size` workers, started when first needed."""

    def __init__(self, size: int, memory: int, budget: Budget, progress: Progress) -> None:
        self.size = size
        self._memory = memory
        self._budget = budget
        self._progress = progress
        self._workers: dict[Connection, Worker] = {}
        self._waiting: deque[Job] = deque()

    @property
    def busy(self) -> int:
        return len(self._waiting) + sum(w.job is not None for w in self._workers.values())

    def holds(self, job: Job) -> bool:
        return job in self._waiting or any(w.job is job for w in self._workers.values())

    def start(self, count: int) -> None:
        while len(self._workers) < min(count, self.size):
            worker = Worker(self._memory, self._budget.patience)
            self._workers[worker.connection] = worker

    def submit(self, work: Work) -> Job:
        self._waiting.append(job := Job(work))
        return job

    def stop(self, job: Job) -> None:
        """Ask for a job's last report. Call this until the job has ended: one that has not begun
        is dropped, and so is one that stays silent for longer than any call may take."""
        now = self._budget.elapsed
        grace = GRACE + (0 if self._budget.interrupted else self._budget.patience)
        if job in self._waiting:
            self._waiting.remove(job)
        for worker in [w for w in self._workers.values() if w.job is job]:
            if job.started and job.stopped_at is None:
                worker.send(STOP)
                job.stopped_at = now
            elif job.stopped_at is None or now > job.stopped_at + grace:
                self._remove(worker)

    def poll(self) -> None:
        """Hand out waiting jobs, and take in the news of the next moment."""
        self.start(self.busy)
        for worker in self._workers.values():
            if worker.job is None and self._waiting:
                worker.job = job = self._waiting.popleft()
                worker.send(Order(_pickled(job.work), job.report.steps if job.repeated else None))
        ready = wait(self._workers, TICK)
        for worker in [w for connection, w in self._workers.items() if connection in ready]:
            try:
                message = worker.connection.recv()
            except (EOFError, OSError):
                self._mourn(worker)
            else:
                self._hear(worker, message)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.kill()
        while self._workers:
            self._workers.popitem()[1].bury()

    def _hear(self, worker: Worker, message: object) -> None:
        job = worker.job
        assert job is not None
        match message:
            case Report(steps=steps, last=last):
                if steps >= job.report.steps:  # a repeated unit has nothing new until it catches up
                    job.report = message
                if last:
                    worker.job = None
                if last and steps > STEPS_TO_RETIRE:
                    self._remove(worker)
            case Calling(call):
                worker.call = call
            case Notice(text, topic):
                self._progress.warn(text, topic)
            case Fault(text):
                raise EcsynthError(text)
            case Crash(traceback):
                raise RuntimeError(f"a worker process failed:\n{traceback}")
            case Compiling(kernel):
                self._progress.compiling(kernel)
            case _ if message == STARTED:
                self._budget.resume()
                job.started = True

    def _remove(self, worker: Worker) -> int:
        worker.kill()
        return self._workers.pop(worker.connection).bury()

    def _mourn(self, worker: Worker) -> None:
        status = self._remove(worker)
        how = f"exit status {status}" if status >= 0 else signal.strsignal(-status)
        if (job := worker.job) is None:
            return
        if job.repeated and worker.call:
            raise EcsynthError(f"{worker.call} froze or ended its process ({how})")
        if job.repeated:
            raise EcsynthError(f"a worker process died twice, outside any primitive ({how})")
        self._progress.warn(f"A worker process died ({how}). Repeating its work.")
        job.repeated, job.stopped_at = True, None
        self._waiting.append(job)


def _pickled(work: Work) -> bytes:
    try:
        return bytes(cloudpickle.dumps(work))
    except Exception as error:
        raise EcsynthError(
            f"domain {work.domain.name!r} or its tasks cannot be sent to a worker process: "
            f"{error}. Open files, locks and connections inside the function that uses them"
        ) from None
