"""The Dask task that does one job: it gives the order to a worker process, and passes its news on.

The user's code runs in that process, as it does without a cluster, and never in Dask's own. So the
watchdog, the memory limit and the hash seed hold, and a primitive cannot bring a Dask worker down.
"""

from __future__ import annotations

import math
import multiprocessing
import pickle
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from distributed import Queue, Status, get_client, get_worker

from ecsynth.runs.fingerprint import versions
from ecsynth.runs.process import Worker
from ecsynth.runs.unit import Report
from ecsynth.runs.watchdog import FROZEN, TICK, Fault, Notice
from ecsynth.runs.worker import STARTED, STOP, Crash, Order

IDLE_SECONDS = 10.0
"""How long a worker process waits for another job of its run."""


class Terms(NamedTuple):
    """What holds for every job of a run. `queue` names the run, and carries its news."""

    queue: str
    memory: int
    patience: float
    versions: dict[str, str]


_idle: dict[threading.Thread, tuple[Terms, Worker]] = {}
"""By the timer that will end them."""
_lock = threading.Lock()
_versions = versions()


def relay(terms: Terms, order: Order) -> None:
    with closing(Queue(terms.queue, get_client())) as queue:
        key = get_worker().get_current_task()
        for message in _mismatches(terms.versions):
            queue.put([key, pickle.dumps(message)])
        with _engaged(terms) as worker:
            for message in _follow(worker, order, terms.patience):
                queue.put([key, pickle.dumps(message)])


def _mismatches(wanted: dict[str, str]) -> Iterator[object]:
    for name, own in _versions.items():
        if own != wanted[name]:
            text = f"Dask worker {get_worker().address} has {name} {own}, not {wanted[name]}"
            yield Fault(text) if name == "ecsynth" else Notice(f"{text}: results may differ", name)


def _follow(worker: Worker, order: Order, patience: float) -> Iterator[object]:
    """The messages of one job. Unless it ends with a last report, its process is ended too.

    Dask cannot interrupt a task. It marks it as cancelled once no client wants it, and that is the
    sign to stop, whether the coordinator asked or was killed.
    """
    host = get_worker()
    task = host.state.tasks[host.get_current_task()]
    started, deadline = False, math.inf
    worker.send(order)
    while not worker.ended:
        if task.state == "cancelled" and deadline == math.inf:
            worker.send(STOP)
            yield STOP
            deadline = time.monotonic() + (patience + 2 * FROZEN if started else 0)
        if time.monotonic() > deadline or host.status in (Status.closing, Status.closed):
            worker.end()
        elif worker.connection.poll(TICK) and (message := worker.receive()) is not None:
            yield message
            started = started or message == STARTED
            if isinstance(message, Report) and message.last:
                return
            if isinstance(message, Fault | Crash):
                worker.end()


@contextmanager
def _engaged(terms: Terms) -> Iterator[Worker]:
    """A process that has worked for this run and is idle, or a new one."""
    with _lock:
        if timer := next((timer for timer, idle in _idle.items() if idle[0] == terms), None):
            _, worker = _idle.pop(timer)
        else:
            # A nanny makes Dask's process a daemon, which multiprocessing allows no children, for
            # fear of orphans. Ours exit with their parent.
            multiprocessing.current_process().daemon = False
            worker = Worker(terms.memory, terms.patience)
    try:
        yield worker
    except BaseException:
        worker.end()
        raise
    if not worker.ended:
        with _lock:
            _idle[timer := threading.Timer(IDLE_SECONDS, _dismiss)] = terms, worker
        timer.start()


def _dismiss() -> None:
    with _lock:
        if idle := _idle.pop(threading.current_thread(), None):
            idle[1].end()
