"""A worker process, seen from its parent.

It is one of joblib's (loky) processes, which do not run the user's script again. It has a pipe of
its own rather than a place in an executor: a unit reports as it goes and can be told to stop, and
joblib gives up on all of its work when one worker dies.
"""

from __future__ import annotations

import os
import signal
from contextlib import suppress
from multiprocessing import Pipe, resource_tracker
from typing import NamedTuple

from joblib.externals.loky.backend import resource_tracker as loky_tracker
from joblib.externals.loky.backend.process import LokyProcess

from ecsynth.runs.allotment import ONE_THREAD
from ecsynth.runs.budget import SIGNALS
from ecsynth.runs.unit import Report
from ecsynth.runs.watchdog import Calling
from ecsynth.runs.worker import serve

ENVIRONMENT = ONE_THREAD | {"PYTHONHASHSEED": "0"}
"""The fixed hash seed makes even a primitive that iterates over a set repeatable."""
STEPS_TO_RETIRE = 600_000
"""After a unit this long, freeing its objects one by one takes longer than a new process does."""


class Died(NamedTuple):
    how: str
    call: str
    """The call that the worker had announced, if any."""


class Worker:
    def __init__(self, memory: int, patience: float) -> None:
        self._call = ""
        self.connection, theirs = Pipe()
        self._process = LokyProcess(target=serve, args=(theirs, memory, patience), env=ENVIRONMENT)
        # A worker inherits the mask, so a signal to the whole group reaches the parent alone.
        # Starting a resource tracker would lift it.
        resource_tracker.ensure_running()
        loky_tracker.ensure_running()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
        try:
            self._process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            theirs.close()

    @property
    def ended(self) -> bool:
        return self.connection.closed

    def send(self, message: object) -> None:
        with suppress(ConnectionError):  # its death shows at the next read
            self.connection.send(message)

    def receive(self) -> object:
        """The next message, or None for one that concerns no one else."""
        try:
            message = self.connection.recv()
        except (EOFError, OSError):
            status = self.end()
            how = f"exit status {status}" if status >= 0 else signal.strsignal(-status)
            return Died(str(how), self._call)
        match message:
            case Calling(call):
                self._call = call
                return None
            case Report(last=True, steps=steps) if steps > STEPS_TO_RETIRE:
                self.end()
        return message

    def kill(self) -> None:
        if self._process.exitcode is None:
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, signal.SIGKILL)

    def end(self) -> int:
        """Kill the process, wait for it, and give its exit status."""
        self.kill()
        self.connection.close()
        self._process.join()
        return int(self._process.exitcode or 0)
