"""`sweep`: many runs, here or on a Slurm cluster."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ecsynth.api import keeping
from ecsynth.errors import EcsynthError
from ecsynth.files.reading import PathLike
from ecsynth.runs import allotment, store
from ecsynth.runs.settings import DEFAULT_MEMORY, require_whole
from ecsynth.sweeps.job import Job
from ecsynth.sweeps.plan import read_plan
from ecsynth.sweeps.processes import supervise
from ecsynth.sweeps.results import Sweep, survey

UNFINISHED = ("waiting", "stopped", "failed")
FIRST_PAUSE, LONGEST_PAUSE = 2.0, 60.0
"""Seconds between questions to Slurm, which serves everyone else too."""


def sweep(
    plan: Mapping[str, Any] | PathLike,
    *,
    out: PathLike | None = None,
    jobs: int | None = None,
    local: bool = False,
    wait: bool = False,
    dry_run: bool = False,
    progress: bool = True,
) -> Sweep:
    """Make those runs of a plan that are neither finished nor under way, and report on all.

    plan: a TOML file, or a dict of the same form.
    out: the sweep's folder, in place of the plan's.
    jobs: the cores that the runs share here. By default those that this process may use.
    local: whether to run here although the plan has a `slurm` table.
    wait: whether to return only when Slurm has ended every run.
    dry_run: whether only to report, and to change nothing.
    progress: whether to say on standard error what is started.
    """
    read = read_plan(plan, out)
    slurm = None if local else read.slurm
    if jobs is not None:
        require_whole("jobs", jobs, 1)

    def say(line: str) -> None:
        if progress:
            print(line, file=sys.stderr)

    def standing() -> Sweep:
        return Sweep(read.out, survey(read.jobs))

    def unfinished(now: Sweep) -> list[Job]:
        return [j for j, run in zip(read.jobs, now.runs, strict=True) if run.state in UNFINISHED]

    if dry_run:
        now = standing()
        return replace(now, commands=slurm.commands(unfinished(now)) if slurm else [])
    with store.locked(read.out):
        _require_unchanged(now := standing())
        if (todo := unfinished(now)) and slurm:
            for array in slurm.submit(todo, read.out):
                say(f"Submitted Slurm job {array}")
        elif todo and _run_here(todo, jobs, say):
            with keeping(standing):
                raise KeyboardInterrupt
    now, pause = standing(), FIRST_PAUSE
    while wait and any(run.state in ("queued", "running") for run in now.runs):
        with keeping(standing):
            time.sleep(pause)
        now, pause = standing(), min(1.2 * pause, LONGEST_PAUSE)
    return now


def _require_unchanged(now: Sweep) -> None:
    if changed := [run for run in now.runs if run.state == "changed"]:
        raise EcsynthError(
            f"{changed[0].folder} holds a different run, which is left as it is; "
            f"{changed[0].reason}. Rename the variant, give another --out, or remove the "
            f"{len(changed)} folder(s) that --status shows as changed"
        )


def _run_here(todo: Sequence[Job], cores: int | None, say: Callable[[str], None]) -> list[int]:
    """A run takes all the cores, unless the plan gives it fewer: then several run at once."""
    for job in todo:
        if (note := job.read()) and note.ticket:
            job.write(ticket=None)
    if cores is not None:
        todo = [job.within(cores) for job in todo]
    each = max(job.cores or sys.maxsize for job in todo)
    memory = max(job.settings.get("memory", DEFAULT_MEMORY) for job in todo)
    fitting = allotment.memory() // allotment.needed(each, memory)
    return supervise(todo, max(1, min((cores or allotment.cores()) // each, fitting)), say)
