"""The time and memory of a command and of its worker processes, seen from outside."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import psutil

SAMPLE_EVERY = 1.0
"""Seconds. A sample reads every process, and so takes time from the workers."""


@dataclass
class Usage:
    class Sample(NamedTuple):
        """Seconds since the start, processor seconds until then, and resident bytes."""

        at: float
        cpu: float
        own: int
        workers: int

    seconds: float = 0.0
    own_cpu: float = 0.0
    workers_cpu: float = 0.0
    busy: list[int] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)


def watched(command: list[str], hosts: Sequence[int] = ()) -> Usage:
    """Run a command to its end. `busy` counts the searchers under the `hosts` at each sample."""
    usage, began = Usage(), time.monotonic()
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        while True:
            ended = process.status() == psutil.STATUS_ZOMBIE  # whose times can still be read
            with suppress(psutil.NoSuchProcess):
                times, children = process.cpu_times(), process.children()
                usage.seconds, usage.own_cpu = time.monotonic() - began, times.user + times.system
                living = sum(sum(child.cpu_times()[:2]) for child in children)
                usage.workers_cpu = times.children_user + times.children_system + living
                sizes = process.memory_info().rss, sum(c.memory_info().rss for c in children)
                cpu = usage.own_cpu + usage.workers_cpu
                usage.samples.append(Usage.Sample(usage.seconds, cpu, *sizes))
            usage.busy.append(sum(len(searchers(host)) for host in hosts))
            if ended:
                break
            due = time.monotonic() + SAMPLE_EVERY
            while time.monotonic() < due and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.05)
        if process.wait():
            log.seek(0)
            raise RuntimeError(f"{' '.join(command)} failed:\n{log.read()}")
    return usage


def searchers(root: int) -> list[psutil.Process]:
    """The worker processes under a process that are computing, or waiting for a core."""
    found = []
    with suppress(psutil.NoSuchProcess):
        for process in psutil.Process(root).children(recursive=True):
            if "popen_loky" in str(process.cmdline()) and process.status() == psutil.STATUS_RUNNING:
                found.append(process)
    return found
