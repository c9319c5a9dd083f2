"""The cores and the memory that this process may use, and how many jobs fit into them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ecsynth.runs.settings import DEFAULT_MEMORY, LEAST_MEMORY, require_whole

MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in THREAD_POOLS}
"""An environment in which no library that is loaded later starts threads of its own."""

PARENT_MEMORY = 2**29
USEFUL_MEMORY = 2**29
"""Fewer jobs with this much do more than many with less, as each holds an interpreter."""


def cores() -> int:
    """The least that affinity, the control groups and Slurm allow."""
    from joblib import cpu_count  # slow to import; it reads no group but the root one

    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    limits = [cpu_count(), _slurm_cores(), *(-(-quota // period) for quota, period in quotas)]
    return int(min(limit for limit in limits if limit > 0))


def memory() -> int:
    """The least bytes that the machine, the control groups and Slurm allow, in use or not."""
    groups = [*_limits("", "memory.max"), *_limits("", "memory.high")]
    groups += _limits("memory", "memory.limit_in_bytes")
    limits = [
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        2**20 * _slurm("MEM_PER_NODE") // _slurm_tasks(),
        2**20 * _slurm("MEM_PER_CPU") * _slurm_cores(),
        *(limit for [limit] in groups),
    ]
    return min(limit for limit in limits if limit > 0)


def needed(jobs: int, each: int) -> int:
    """The bytes of a whole run."""
    return PARENT_MEMORY + jobs * each


def memory_of_a_job(jobs: int | None, fixed: bool) -> int:
    """The default. It is `fixed` where a repeatable result depends on it, or jobs run elsewhere."""
    if fixed:
        return DEFAULT_MEMORY
    jobs = jobs_within(USEFUL_MEMORY) if jobs is None else jobs
    require_whole("jobs", jobs, 1)
    return min(DEFAULT_MEMORY, max((memory() - PARENT_MEMORY) // jobs, LEAST_MEMORY))


def jobs_within(each: int) -> int:
    """The default: one for each core, as far as the memory goes."""
    return max(1, min(cores(), (memory() - PARENT_MEMORY) // each))


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in the files of this process's group and of those above it, all of which bind.

    Version 2 has one hierarchy, with no controller's name. A group without a limit has no such
    file, or "max" in it. A container sees only the top of the path that it is told.
    """
    lines = MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []
    for _, controllers, path in (line.split(":", 2) for line in lines):
        if controller in controllers.split(","):
            for group in (own := Path(path.lstrip("/")), *own.parents):
                with suppress(OSError, ValueError):
                    texts = [(CGROUPS / controller / group / file).read_text() for file in files]
                    yield [int(word) for text in texts for word in text.split()]


def _slurm(name: str) -> int:
    """The number that a variable starts with, as in "2(x3),1", or 0."""
    match = re.match("[0-9]{1,18}", os.environ.get(f"SLURM_{name}", ""))
    return int(match[0]) if match else 0


def _slurm_tasks() -> int:
    """How many processes srun has started on this node, to share what the job has there."""
    return _slurm("STEP_TASKS_PER_NODE") or 1


def _slurm_cores() -> int:
    on_node = _slurm("CPUS_ON_NODE")
    return _slurm("CPUS_PER_TASK") or (on_node and max(1, on_node // _slurm_tasks()))
