"""Sweeps through a real sbatch. `make test-slurm` starts the cluster and runs these."""

import json
import os
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(
    "ECSYNTH_TEST_CLUSTER" not in os.environ, reason="needs the cluster of `make test-slurm`"
)

DOMAIN = """
import os, time
from ecsynth import Domain, Task

PAUSE = float(os.environ.get("PAUSE", 0))  # makes a run last, and costs no work

def add(a: int, b: int) -> int:
    time.sleep(PAUSE)
    return a + b

def times(a: int, b: int) -> int:
    return a * b

def task(name, f):
    return Task(name, [((x,), f(x)) for x in range(-3, 5)])

tasks = [task(f"{a} {b}", lambda x: a * x * x + b * x + 1) for a in range(3) for b in range(4)]
tasks.append(task("out of reach", lambda x: 7**abs(x) % 1009))
domain = Domain("sums", primitives=[add, times], constants={"1": 1}, tasks=tasks)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "my sweeps").mkdir()
    monkeypatch.chdir(tmp_path / "my sweeps")
    (tmp_path / "my sweeps/sums.py").write_text(DOMAIN)
    yield
    run("scancel", "--user", "root")
    until(lambda: not queue())


def run(*command, status=0):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == status, done.stderr
    return done.stdout if status == 0 else done.stderr


def plan(text):
    with open("plan.toml", "w") as file:
        file.write(f'domains = ["sums.py"]\n{text}')


def sweep(*options, status=0):
    said = run(
        sys.executable, "-m", "ecsynth", "sweep", "plan.toml", "--json", *options, status=status
    )
    return said if status else json.loads(said)["runs"]


def states(*options):
    return [r["state"] for r in sweep(*options)]


def queue():
    return sorted(run("squeue", "--array", "--noheader", "--format=%i").split())


def shown(job):
    return run("scontrol", "show", "job", job).split()


def read(entry, name):
    path = os.path.join(entry["folder"], name)
    if not os.path.exists(path):
        return ""
    with open(path) as file:
        return file.read()


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def outcome(entry):
    result = json.loads(read(entry, "result.json"))
    return result["library"], [task["programs"] for task in result["train"]]


def test_a_requeued_job_ends_as_an_undisturbed_run_does(monkeypatch):
    monkeypatch.setenv("SBATCH_PARTITION", "main")
    plan("""
        seeds = 2
        settings = { steps = 100_000 }
        [slurm]
        partition = "other"
        account = "lab"
        time = "1h"
        memory = "3G"
        parallel = 1
        flags = ["--comment=two words", "--hold"]
        setup = ["export PAUSE=0.0002"]
    """)
    expected = list(map(outcome, sweep("--local", "--jobs", "1", "--out", "here")))
    assert states("--dry-run") == ["waiting"] * 2 and queue() == []
    assert states() == ["queued"] * 2
    first, second = jobs = queue()
    assert states() == states("--local") == ["queued"] * 2 and queue() == jobs
    passed = "Partition=other Account=lab TimeLimit=01:00:00 MinMemoryNode=3G Comment=two words"
    assert set(passed.split()) <= set(shown(first))

    entry = sweep("--status")[0]
    run("scontrol", "release", f"{first},{second}")
    until(lambda: "iteration 1:" in read(entry, "log.txt"))
    run("scontrol", "requeue", first)
    assert "Restarts=1" in shown(first)
    assert states()[0] != "finished" and set(queue()) <= set(jobs)
    runs = sweep("--wait")
    print("\n" + read(entry, "log.txt"))
    assert "Resuming" in read(entry, "log.txt")
    assert list(map(outcome, runs)) == expected
    until(lambda: not queue())
    assert states() == ["finished"] * 2 and queue() == []


def test_a_job_requeues_itself_before_its_time_limit():
    plan("""
        settings = { time = 130 }
        slurm = { time = "3m", memory = "1500M", setup = ["export PAUSE=0.002"] }
    """)
    sweep()
    [job] = queue()
    [entry] = sweep("--wait")
    print("\n" + read(entry, "log.txt"), *(w for w in shown(job) if w.startswith("Restarts")))
    assert entry["state"] == "finished" and "Resuming" in read(entry, "log.txt")
    assert "Restarts=0" not in shown(job)
    assert json.loads(read(entry, "run.json"))["settings"]["memory"] == (1500 - 512) * 2**20


def test_a_cancelled_job_saves_and_stays_out_until_the_sweep_is_given_again():
    plan('settings = { time = 20 }\nslurm = { setup = ["export PAUSE=0.002"] }')
    [entry] = sweep()
    until(lambda: "iteration 1:" in read(entry, "log.txt"))
    run("scancel", *queue())
    until(lambda: not queue())
    assert "Stopped" in read(entry, "log.txt") and states("--status") == ["failed"]
    assert states("--wait") == ["finished"] and "Resuming" in read(entry, "log.txt")


def test_a_refusal_and_a_job_that_never_reaches_its_run_are_reported():
    plan('settings = { time = 5 }\nslurm = { partition = "none" }')
    said = sweep(status=2)
    assert "invalid partition" in said and "Traceback" not in said
    plan('settings = { time = 5 }\nslurm = { setup = ["exit 3"] }')
    assert "1 run(s) failed" in sweep("--wait", status=2)
