"""A real `dask scheduler` and `dask worker` processes, which listen on loopback alone."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
"""Without a dashboard there is still a web server, which by default listens everywhere."""


class Cluster(ExitStack):
    """The processes run in an empty folder, where they find no file of the user's."""

    def __enter__(self) -> "Cluster":
        with ExitStack() as undo:
            undo.push(self)
            self._folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
            self._started = 0
            options = ["--port", "0", "--scheduler-file", "scheduler.json"]
            self.scheduler = self._start("Scheduler at", "scheduler", *options)
            while not hasattr(self, "address"):
                with suppress(OSError, ValueError):
                    self.address = json.loads((self._folder / "scheduler.json").read_text())[
                        "address"
                    ]
                time.sleep(0.02)
            undo.pop_all()
        return self

    def add_worker(self, *options: str) -> subprocess.Popen:
        """Returns once it has joined."""
        local = ["--nthreads", "1", "--local-directory", str(self._folder)]
        return self._start("Registered to", "worker", self.address, *local, *options)

    def _start(self, ready: str, *arguments: str) -> subprocess.Popen:
        self._started += 1
        log = self._folder / f"{self._started}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *PRIVATE],
                cwd=self._folder,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        self.callback(end, process)
        while ready not in log.read_text():
            if process.poll() is not None:
                raise RuntimeError(f"dask {arguments[0]} did not start:\n{log.read_text()}")
            time.sleep(0.02)
        return process


def end(process: subprocess.Popen) -> None:
    """Kill a process of the cluster with all that it started, as the loss of its machine would."""
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
