"""Sweeps on this machine."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import ecsynth
from ecsynth.cli import main
from ecsynth.sweeps.job import Ticket
from ecsynth.sweeps.plan import read_plan

DOMAIN = """
from ecsynth import Domain, Task
from beside import FACTOR

def scale(n: int) -> int:
    return FACTOR * n

tasks, test = [Task("twice", [((1,), FACTOR**2)])], [Task("thrice", [((1,), 8)])]
domain = Domain("d", primitives=[scale], tasks=tasks, test=test)
"""
ALONE = {"command": "solve", "steps": 3000, "jobs": 1}


@pytest.fixture(autouse=True)
def domains(tmp_path, monkeypatch):
    """Two domain files of one name, each with its own module of one name beside it."""
    monkeypatch.chdir(tmp_path)
    for name, factor in {"two": 2, "three": 3}.items():
        Path(name).mkdir()
        Path(name, "d.py").write_text(DOMAIN)
        Path(name, "beside.py").write_text(f"FACTOR = {factor}\n")


def states(plan, **options):
    return [run.state for run in ecsynth.sweep(plan, **options).runs]


def test_a_sweep_gives_what_learn_gives_and_does_only_what_is_unfinished(capsys):
    domains = [{"domain": f"{name}/d.py", "name": name} for name in ("two", "three")]
    plan = {"domains": domains, "seeds": [7], "settings": ALONE, "variants": {"alone": {}}}
    assert [row["test_solved_mean"] for row in ecsynth.sweep(plan).table] == [1, 0]
    capsys.readouterr()

    plan |= {"domains": domains[:1], "variants": {"alone": {}, "full": {"command": "learn"}}}
    sweep = ecsynth.sweep(plan)
    assert capsys.readouterr().err == "Started two, full, seed 7 (1 of 1)\n"
    direct = ecsynth.learn("two/d.py", steps=3000, seed=7, jobs=1, progress=False)
    assert sweep.runs[1].result()["library"] == direct.to_json()["library"]
    assert ecsynth.load(sweep.runs[1].folder, "two/d.py").record.settings.seed == 7


def test_a_finished_run_of_other_settings_or_tasks_is_neither_shown_nor_overwritten():
    Path("t.csv").write_text("x,y\n1,2\n")
    plan = {"domains": ["lists"], "settings": {"steps": 10, "tasks": "t.csv"}}
    read_plan(plan, None).jobs[0].write(measures={"train_solved": 1})
    assert states(plan | {"grid": {}, "settings": plan["settings"] | {"jobs": 3}}) == ["finished"]
    with pytest.raises(ecsynth.EcsynthError, match="differs in steps"):
        ecsynth.sweep(plan | {"settings": plan["settings"] | {"steps": 11}})
    Path("t.csv").write_text("x,y\n1,3\n")
    sweep = ecsynth.sweep(plan, dry_run=True)
    assert sweep.runs[0].reason.endswith("in tasks") and sweep.table[0]["finished"] == 0
    Path("t.csv").write_text("x,y\n1,2\n")
    assert states(plan) == ["finished"]


def test_a_failed_run_gives_its_reason_and_is_tried_again():
    Path("two/d.py").write_text(DOMAIN.replace("FACTOR * n", "FACTR * n"))
    Path("p.toml").write_text('domains = "two/d.py"\nsettings = {command = "solve", steps = 3000}')
    done = CliRunner().invoke(main, ["sweep", "p.toml", "--jobs", "1", "--json"])
    [run] = json.loads(done.stdout)["runs"]
    assert (done.exit_code, run["state"]) == (2, "failed") and "FACTR" in run["reason"]
    Path("two/d.py").write_text(DOMAIN)
    done = CliRunner().invoke(main, ["sweep", "p.toml", "--jobs", "1", "--csv", "t.csv"])
    assert done.exit_code == 0 and "\nd,default,1,1," in Path("t.csv").read_text()


@pytest.mark.parametrize("number", [signal.SIGUSR2, signal.SIGKILL], ids=lambda n: n.name)
def test_its_runs_save_and_stop_with_the_sweep(number):
    Path("t.csv").write_text("x,y\n1,2\n2,977\n3,-5\n4,31\n5,12345\n")
    Path("p.toml").write_text(
        'domains = "lists"\nseeds = 2\n[settings]\ntime = 99\ntasks = "t.csv"'
    )
    command = ["nohup", sys.executable, "-m", "ecsynth", "sweep", "p.toml", "--jobs", "1"]
    with subprocess.Popen(command, start_new_session=True) as process:
        while not Path("runs/p/lists/default/seed-0/run.json").exists():
            assert process.poll() is None
            time.sleep(0.05)
        try:
            os.killpg(process.pid, signal.SIGHUP)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(2)
            assert states("p.toml", dry_run=True) == ["running", "waiting"]
            with pytest.raises(ecsynth.EcsynthError, match="another run is using"):
                ecsynth.sweep("p.toml")
        finally:
            os.killpg(process.pid, number)
    assert process.returncode == (-number if number == signal.SIGKILL else 130)
    while (now := states("p.toml", dry_run=True))[0] == "running":
        assert number == signal.SIGKILL
        time.sleep(0.2)
    assert now == ["stopped", "waiting"]


def test_nothing_that_may_be_queued_is_started(monkeypatch):
    """With a stand-in for squeue. tests/slurm has the real one."""
    plan = {"domains": ["lists"], "seeds": 2, "settings": {"steps": 10}}
    for index, job in enumerate(read_plan(plan, None).jobs):
        job.write(ticket=Ticket("array", index))
    monkeypatch.setenv("PATH", str(Path.cwd()))
    Path("squeue").touch(0o755)
    Path("squeue").write_text("#!/bin/sh\necho array 1")
    assert states(plan, dry_run=True) == ["failed", "queued"]
    Path("squeue").write_text("#!/bin/sh\necho timed out >&2; exit 1")
    with pytest.raises(ecsynth.EcsynthError, match=r"squeue cannot say .*timed out"):
        ecsynth.sweep(plan)
