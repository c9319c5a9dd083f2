"""Carrying jobs out, each in a process of its own, here or on a node of a cluster.

A scheduler may signal every process of a job, or only the first. So the supervisor alone heeds
signals, and stops a job by closing its standard input, which also happens if the supervisor dies.
"""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import cloudpickle

from ecsynth.errors import EcsynthError
from ecsynth.runs import store
from ecsynth.runs.allotment import ONE_THREAD
from ecsynth.runs.budget import SIGNALS
from ecsynth.sweeps.job import LOG_FILE, Job

WARNINGS = (signal.SIGUSR1, signal.SIGUSR2)
TICK, INTERRUPTED = 0.05, 130


def supervise(jobs: Sequence[Job], at_once: int, say: Callable[[str], object]) -> list[int]:
    """Carry the jobs out, or have them save and stop at a signal. Gives the signals that came."""
    waiting, running = deque(jobs), dict[subprocess.Popen[bytes], Job]()
    with _noting(SIGNALS) as signals:
        try:
            while (waiting or running) and not signals:
                if waiting and len(running) < at_once:
                    job = waiting.popleft()
                    running[_start(job)] = job
                    say(f"Started {job} ({len(jobs) - len(waiting)} of {len(jobs)})")
                    continue
                time.sleep(TICK)
                for process in [p for p in running if p.poll() is not None]:
                    _release(process)
                    _account(running.pop(process), process.returncode, say)
        finally:
            for process in running:
                _release(process)
            for process in running:
                process.wait()
    return signals


@contextmanager
def _noting(numbers: Sequence[int]) -> Iterator[list[int]]:
    """A signal that is ignored, as under nohup, stays so."""
    came: list[int] = []
    main = threading.current_thread() is threading.main_thread()
    taken = [n for n in numbers if main and signal.getsignal(n) not in (signal.SIG_IGN, None)]
    before = {n: signal.signal(n, lambda number, _: came.append(number)) for n in taken}
    try:
        yield came
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _start(job: Job) -> subprocess.Popen[bytes]:
    job.write(error=None)
    order = pickle.dumps((sys.path, cloudpickle.dumps(job)))
    command = [sys.executable, "-P", "-u", "-m", __name__]
    with store.blamed(job.folder / LOG_FILE), (job.folder / LOG_FILE).open("ab") as log:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=os.environ | ONE_THREAD,
            start_new_session=True,
        )
    assert process.stdin is not None
    with suppress(BrokenPipeError):  # its death shows at the next look
        process.stdin.write(order)
        process.stdin.flush()
    return process


def _release(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin is not None
    with suppress(BrokenPipeError):
        process.stdin.close()


def _account(job: Job, status: int, say: Callable[[str], object]) -> None:
    if status not in (0, INTERRUPTED):
        how = f"exit status {status}" if status > 0 else signal.strsignal(-status)
        note = job.read()
        error = (note and note.error) or f"its process ended ({how}); see {job.folder / LOG_FILE}"
        job.write(error=error)
        say(f"Failed: {job}: {error}")


def _serve() -> int:
    """The inside of a job's process."""

    def stop_with_the_supervisor() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGINT)

    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.path[:], pickled = pickle.load(sys.stdin.buffer)
    job: Job = pickle.loads(pickled)
    try:
        threading.Thread(target=stop_with_the_supervisor, daemon=True).start()
        job.carry_out()
    except KeyboardInterrupt:
        print("Stopped.")
        return INTERRUPTED
    except EcsynthError as error:
        print(f"Error: {error}")
        job.write(error=str(error))
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(_serve())
