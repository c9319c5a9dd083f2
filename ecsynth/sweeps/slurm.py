"""Jobs as Slurm job arrays, through submitit, and which of them Slurm still holds."""

from __future__ import annotations

import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import uuid
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec

from ecsynth import quantities
from ecsynth.errors import EcsynthError, located, require
from ecsynth.runs import allotment
from ecsynth.runs.settings import DEFAULT_MEMORY
from ecsynth.sweeps.job import Job, Ticket
from ecsynth.sweeps.processes import WARNINGS, supervise

Positive = Annotated[int, msgspec.Meta(ge=1, le=10**6)]

FOLDER = ".slurm"
MAX_ARRAY = 1000
"""Slurm's default MaxArraySize admits no more."""
WARNING_SECONDS = 90
LEAST_MINUTES = 3
"""Slurm may send the warning a minute early, and a job must have some time before it."""
SPARE_MINUTES = 10
CLOCK = re.compile(r"(?:(\d{1,4})-)?(\d{1,5})(?::(\d\d?))?(?::(\d\d?))?")
FLAG = re.compile(r"--([a-z][a-z-]*)(?:[= ](.+))?")
OWN_FLAGS = (
    *("array", "job-name", "output", "error", "open-mode", "signal", "nodes", "ntasks"),
    *("ntasks-per-node", "clusters", "parsable", "wait", "wrap", "quiet", "test-only"),
)
WHICH_SLURM = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS")
HABITS = ("account", "partition", "qos", "constraint", "reservation")
"""SBATCH_ variables override a script's flags, so only these count, where a plan is silent."""
KEYS_OF_FLAGS = {"time": "time", "mem": "memory", "cpus-per-task": "cores"}


class Slurm(msgspec.Struct):
    """The `[slurm]` table of a plan."""

    partition: str | None = None
    account: str | None = None
    time: str | None = None
    memory: str | None = None
    cores: Positive | None = None
    parallel: Positive = 256
    requeues: Annotated[int, msgspec.Meta(ge=0)] = 20
    flags: list[str] = []
    setup: list[str] = []

    def options(self, jobs: Sequence[Job]) -> dict[str, Any]:
        """What sbatch is given, by the names of its flags. It is enough for each of the jobs."""
        cores = self.cores or max(job.cores or 1 for job in jobs)
        each = max(job.settings.get("memory", DEFAULT_MEMORY) for job in jobs)
        with located("memory"):
            memory = (
                quantities.memory(self.memory) if self.memory else allotment.needed(cores, each)
            )
            if memory < allotment.needed(1, 0):
                raise EcsynthError(f"{self.memory!r} is too little; give an amount such as 4G")
        with located("time"):
            minutes = _minutes(self.time) if self.time else _minutes_for(jobs)
        with located("flags"):
            flags = dict(map(_flag, self.flags))
        options = {
            "partition": self.partition or None,
            "account": self.account or None,
            "time": minutes,
            "cpus-per-task": cores,
            "mem": None if "mem-per-cpu" in flags else f"{math.ceil(memory / 2**20)}M",
            "requeue": None if "no-requeue" in flags else True,
        } | flags
        if bad := [text for text in map(str, options.values()) if not text.isprintable()]:
            raise EcsynthError(f"{bad[0]!r} is not one line of text")
        return {flag: value for flag, value in options.items() if value is not None}

    def commands(self, jobs: Sequence[Job]) -> list[str]:
        """The submissions as they would be typed, but for the script and its logs."""
        lines = []
        for batch in _batches(jobs):
            array = f"0-{len(batch) - 1}%{min(len(batch), self.parallel)}"
            options = ({"array": array} if batch[1:] else {}) | self.options(jobs)
            flags = [f"--{k}" if v is True else f"--{k}={v}" for k, v in options.items()]
            lines.append(shlex.join(["sbatch", *flags, f"--signal=USR2@{WARNING_SECONDS}"]))
        return lines

    def submit(self, jobs: Sequence[Job], out: Path) -> Iterator[str]:
        """Gives each array's id. A job's ticket is written first, so that it is never queued
        without its folder saying so."""
        require("submitit", "slurm")
        import submitit

        if not shutil.which("sbatch") or not shutil.which("srun"):
            raise EcsynthError("Slurm's sbatch and srun are not here; to run here, give --local")
        options = self.options(jobs)
        minutes = options.pop("time")
        names = [*WHICH_SLURM, *(f"SBATCH_{f.upper()}" for f in HABITS if f not in options)]
        kept = {name: os.environ[name] for name in names if name in os.environ}
        for batch in _batches(jobs):
            name = f"ecsynth-{uuid.uuid4().hex[:12]}"
            for index, job in enumerate(batch):
                job.write(ticket=Ticket(name, index), error=None)
            executor = submitit.SlurmExecutor(out / FOLDER / name, max_num_timeout=self.requeues)
            executor.update_parameters(
                job_name=name,
                time=minutes,
                ntasks_per_node=1,
                array_parallelism=self.parallel,
                signal_delay_s=WARNING_SECONDS,
                setup=[*self.setup, *(f"export {k}={v}" for k, v in allotment.ONE_THREAD.items())],
                stderr_to_stdout=True,
                wckey=None,
                srun_args=[f"--cpus-per-task={options['cpus-per-task']}"],  # not inherited in 22.05
                additional_parameters=options,
            )
            try:
                with submitit.helpers.clean_env():
                    os.environ.update(kept)
                    first = executor.map_array(_Requeueable(), batch)[0]
            except submitit.core.utils.FailedJobError as error:
                refusal = f"Slurm refused the job: {str(error).strip()}"
                for job in batch:
                    job.write(error=refusal)
                raise EcsynthError(refusal) from None
            yield first.job_id.partition("_")[0]


class _Requeueable:
    """What a node runs. At the warning the run is saved, and then submitit's handler requeues."""

    def __call__(self, job: Job) -> None:
        signals = supervise([job], 1, print)
        if (note := job.read()) and note.measures is not None:
            return
        if set(signals) & set(WARNINGS):
            signal.raise_signal(signal.SIGUSR2)
        sys.exit(1)

    def checkpoint(self, job: Job) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, job)


def held(tickets: Collection[Ticket]) -> set[Ticket]:
    """Those that are pending, running or on their way out. submitit would ask sacct, which needs
    an accounting database and may lag behind."""
    if not tickets or not shutil.which("squeue"):
        return set()
    names = ",".join({ticket.name for ticket in tickets})
    command = ["squeue", "--all", "--array", "--noheader", f"--name={names}", "--format=%j %K"]
    unfiltered = {k: v for k, v in os.environ.items() if not k.startswith("SQUEUE_")}
    answer = subprocess.run(command, capture_output=True, text=True, env=unfiltered)
    if answer.returncode:
        raise EcsynthError(f"squeue cannot say which runs are queued: {answer.stderr.strip()}")
    rows = map(str.split, answer.stdout.splitlines())
    return {Ticket(name, int(index) if index.isdigit() else 0) for name, index in rows}


def _batches(jobs: Sequence[Job]) -> list[Sequence[Job]]:
    return [jobs[start : start + MAX_ARRAY] for start in range(0, len(jobs), MAX_ARRAY)]


def _flag(text: str) -> tuple[str, str | bool]:
    if not (match := FLAG.fullmatch(text)):
        raise EcsynthError(f"{text!r} is not a long flag of sbatch, such as '--qos=long'")
    if match[1] in KEYS_OF_FLAGS:
        raise EcsynthError(f"give --{match[1]} as the key {KEYS_OF_FLAGS[match[1]]!r}")
    if match[1] in OWN_FLAGS:
        raise EcsynthError(f"--{match[1]} would keep the sweep from following its jobs")
    return match[1], match[2] or True


def _minutes(text: str) -> int:
    """A limit in one of sbatch's six forms, or with a unit."""
    if match := CLOCK.fullmatch(text):
        days, first, second, third = (int(part or 0) for part in match.groups())
        from_hours = 1440 * days + 60 * first + second + third / 60
        minutes = from_hours if match[1] or match[4] else first + second / 60
    else:
        minutes = quantities.duration(text) / 60
    if minutes < LEAST_MINUTES:
        raise EcsynthError(f"{text!r} is less than the {LEAST_MINUTES} minutes that a job needs")
    return math.ceil(minutes)


def _minutes_for(jobs: Sequence[Job]) -> int:
    if any("steps" in job.settings for job in jobs):
        raise EcsynthError('a budget of steps needs a limit for Slurm, such as time = "2h"')
    return int(math.ceil(1.05 * max(job.settings["time"] for job in jobs) / 60) + SPARE_MINUTES)
