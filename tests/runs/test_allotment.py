"""Keeping to the cores and the memory that were allotted."""

import os
import subprocess
import sys

import pytest
import threadpoolctl
from hypothesis import given
from hypothesis import strategies as st

from ecsynth.runs import allotment
from ecsynth.runs.exploration import running
from ecsynth.runs.settings import Settings

M, G = 2**20, 2**30


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """64 cores and 256G, with the control groups' files and Slurm's variables as given."""

    def machine(membership="", files=(), **slurm):
        for name, text in {"membership": membership, **dict(files)}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text and f"{text}\n")
        monkeypatch.setattr(os, "environ", {f"SLURM_{k}": v for k, v in slurm.items()})
        return allotment.cores(), allotment.memory()

    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 64 * M, "SC_PAGE_SIZE": 4096}.get)
    monkeypatch.setattr(allotment, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(allotment, "CGROUPS", tmp_path)
    return machine


def test_a_limit_on_a_group_above_binds(machine):
    files = {"job/memory.max": 3 * G, "job/step/memory.max": "max", "other/memory.max": G}
    files |= {"job/cpu.max": "250000 100000", "job/step/cpu.max": "max 100000"}
    assert machine("0::/job/step", files) == (3, 3 * G)


def test_version_one_in_a_container(machine):
    membership = "4:memory:/docker/a\n3:cpuset:/\n2:cpu,cpuacct:/docker/a\n0::/"
    files = {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100_000}
    files["memory/memory.limit_in_bytes"] = 2**63 - 4096
    assert machine(membership, files) == (64, 256 * G)
    files |= {"cpu/cpu.cfs_quota_us": 50_000, "memory/memory.limit_in_bytes": G}
    assert machine(membership, files) == (1, G)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"CPUS_PER_TASK": "4", "CPUS_ON_NODE": "6", "MEM_PER_NODE": "4096"}, (4, 4 * G)),
        ({"CPUS_ON_NODE": "6", "MEM_PER_CPU": "1024"}, (6, 6 * G)),
        ({"CPUS_ON_NODE": "6", "STEP_TASKS_PER_NODE": "2(x3),1", "MEM_PER_NODE": "2048"}, (3, G)),
        ({"CPUS_PER_TASK": "", "MEM_PER_NODE": "0"}, (64, 256 * G)),
    ],
)
def test_what_slurm_allots(machine, variables, expected):
    assert machine(**variables) == expected


@given(cores=st.integers(1, 300), memory=st.integers(3 * G, 999 * G), repeatable=st.booleans())
def test_the_defaults_fit_and_a_repeatable_run_has_the_same_memory_anywhere(
    cores, memory, repeatable
):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(allotment, "cores", lambda: cores)
        patch.setattr(allotment, "memory", lambda: memory)
        each = allotment.memory_of_a_job(None, repeatable)
        jobs = allotment.jobs_within(each)
    assert 1 <= jobs <= cores and 512 * M + jobs * each <= memory
    assert jobs == cores or 512 * M + (jobs + 1) * each > memory
    assert each == 2 * G if repeatable else 512 * M <= each <= 2 * G


@pytest.mark.skipif(sys.platform != "linux", reason="sets the affinity")
def test_affinity(start):
    source = """
        import os
        from ecsynth.runs import allotment
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        print(allotment.cores())
    """
    assert start(source).communicate()[0] == "1\n"


def test_a_command_starts_no_blas_threads(tmp_path):
    (tmp_path / "d.py").write_text(
        "import numpy, threadpoolctl\n"
        "raise SystemExit({pool['num_threads'] for pool in threadpoolctl.threadpool_info()} - {1})"
    )
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    command = [sys.executable, "-m", "ecsynth", "check", tmp_path / "d.py"]
    said = subprocess.run(command, env=environment, capture_output=True, text=True).stderr
    assert "SystemExit: set()" in said


def test_a_run_from_python_limits_blas_only_while_it_lasts():
    def threads():
        return {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}

    with threadpoolctl.threadpool_limits(2):
        before = threads()
        with running(Settings(steps=1), 1, False):
            assert threads() <= {1}
        assert threads() == before
