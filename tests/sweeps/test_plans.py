"""Reading and expanding plans. Nothing is run."""

import csv
import io
import itertools
import json
import re
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ecsynth
from ecsynth import Domain, EcsynthError, Task
from ecsynth.sweeps.plan import read_plan


def double(n: int) -> int:
    return 2 * n


DOMAIN = Domain("doubles", primitives=[double], tasks=[Task("t", [((3,), 12)])])
LOCK = threading.Lock()
LOCKED = Domain("locked", primitives=[double], tasks=DOMAIN.tasks, draw=LOCK.acquire)
PLAN = {"domains": [DOMAIN], "settings": {"steps": 100}}
TEXT = 'domains = ["lists"]\nseeds = [3, 5]\n\n[settings]\ntime = "2m"  # für jeden\n'


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@given(
    seeds=st.lists(st.integers(0, 2**40), min_size=1, max_size=3, unique=True),
    names=st.lists(st.text("./%\\ a=é", min_size=1, max_size=5), min_size=1, unique=True),
    frontiers=st.lists(st.integers(1, 9), min_size=1, max_size=3, unique=True),
)
def test_each_combination_has_one_folder_of_its_own_inside_the_sweep(seeds, names, frontiers):
    more = {"seeds": seeds, "variants": {n: {} for n in names}, "grid": {"frontier": frontiers}}
    plan = read_plan(PLAN | more, "out")
    assert [(job.variant, job.settings["frontier"], job.seed) for job in plan.jobs] == [
        (f"{n},frontier={f}", f, s) for n, f, s in itertools.product(names, frontiers, seeds)
    ]
    assert len({job.folder for job in plan.jobs}) == len(plan.jobs)
    assert {job.folder.resolve().parents[2] for job in plan.jobs} == {Path("out").resolve()}


def test_later_layers_override_earlier_ones_and_their_budget():
    plan = {
        "domains": [{"domain": DOMAIN, "frontier": 2, "iterations": 3}],
        "settings": {"time": "2m", "frontier": 1, "memory": "1G", "off": "rules"},
        "variants": {"a": {}, "b": {"command": "solve", "steps": 1e6, "frontier": 4}},
    }
    a, b = read_plan(plan, None).jobs
    both = {"memory": 2**30, "off": ["rules"]}
    assert (a.command, a.settings) == (
        "learn",
        both | {"time": 120, "frontier": 2, "iterations": 3},
    )
    assert (b.command, b.settings) == ("solve", both | {"steps": 10**6, "frontier": 4})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_file_is_read_as_editors_save_it_and_its_paths_are_beside_it(encoding, end):
    Path("sub").mkdir()
    Path("sub/t.csv").write_text("x,y\n1,2\n")
    Path("sub/p.toml").write_text(TEXT + "tasks = 't.csv'\n", encoding, newline=end)
    plan = read_plan("sub/p.toml", None)
    assert plan.out == Path("sub/runs/p").absolute()
    settings = {"time": 120, "tasks": Path("sub/t.csv").absolute()}
    assert [(job.seed, job.settings) for job in plan.jobs] == [(3, settings), (5, settings)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "no key 'seed'; did you mean 'seeds'?"),
        ({"seeds": 0}, "seeds: the list must have"),
        ({"seeds": 10**30}, "seeds: the list must have"),
        ({"seeds": [1, 1]}, "'1' is there 2 times"),
        ({"seeds": [-1]}, "a seed must be"),
        ({"seeds": True}, "seeds: Expected `int`"),
        ({"seeds": 1000, "grid": {"frontier": range(1, 1000)}}, "999,000 runs"),
        ({"domains": [DOMAIN, DOMAIN]}, "'doubles' is there 2 times"),
        ({"domains": [LOCKED]}, "cannot be sent to a worker"),
        ({"domains": ["list"]}, "no such Python file"),
        ({"domains": [{"tasks": "t.json"}]}, "needs a domain"),
        ({"variants": {"a": {}, "A": {}}}, "'a' is there 2 times"),
        (
            {"variants": {"a": {"compression": "false"}}},
            "variant 'a': compression: Expected `bool`",
        ),
        ({"variants": {"a": {"off": ["nothing"]}}}, "no rule is called 'nothing'"),
        ({"variants": {"a": {"tasks": "none.json"}}}, "none.json: cannot be read"),
        ({"variants": {"a": {"library": "l.json"}}}, "a library needs command"),
        ({"variants": {"a": {"command": "fit"}}}, "command is learn or solve"),
        ({"variants": {"": {}}}, "a name must have"),
        ({"variants": {"a\nb": {}}}, "one line"),
        ({"settings": {}}, "give a budget"),
        ({"settings": {"time": 1, "steps": 1}}, "give one budget"),
        ({"settings": {"time": "soon"}}, "settings: time: 'soon' is not"),
        ({"settings": {"steps": 0}}, "steps must be"),
        ({"settings": {"steps": 1, "seed": 2}}, "settings: no key 'seed'"),
        ({"slurm": {}}, "slurm: time: a budget of steps needs a limit"),
        ({"slurm": {"time": "90s"}}, "less than the 3 minutes"),
        ({"slurm": {"time": "1h", "memory": "4000"}}, "too little"),
        ({"slurm": {"time": "1h", "partion": "a"}}, "did you mean 'partition'?"),
        ({"slurm": {"time": "1h", "account": "a\nrm x"}}, "not one line"),
        ({"slurm": {"time": "1h", "flags": ["-q"]}}, "not a long flag"),
        ({"slurm": {"time": "1h", "flags": ["--job-name=x"]}}, "following its jobs"),
    ],
)
def test_a_bad_plan_is_refused_before_anything_is_written(change, message):
    with pytest.raises(EcsynthError, match=re.escape(message)):
        ecsynth.sweep(PLAN | change)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seeds = 1\ntime = 10m", "p.toml: not TOML: .*line 2"),
        ("a = " + "[" * 5000, "p.toml: .*nested too deeply"),
        ("a" + ".a" * 50_000 + " = 1", "p.toml: line 1 "),
        ("#\n" * 2**20, "p.toml: a plan may have"),
    ],
    ids=["syntax", "lists", "keys", "size"],
)
def test_a_bad_file_is_named(text, message):
    Path("p.toml").write_text(text)
    with pytest.raises(EcsynthError, match=message):
        ecsynth.sweep("p.toml")


@pytest.mark.parametrize(
    ("limit", "minutes"),
    {"30": 30, "30:01": 31, "2:03:00": 123, "1-2": 1560, "1-2:03": 1563, "1-0:0:01": 1441}.items(),
)
def test_the_six_forms_of_time_in_the_manual_of_sbatch(limit, minutes):
    [command] = ecsynth.sweep(PLAN | {"slurm": {"time": limit}}, dry_run=True).commands
    assert f"--time={minutes}" in command.split()


def test_a_dry_run_shows_the_arrays_and_writes_nothing():
    slurm = {"partition": "p", "account": "a", "cores": 4, "flags": ["--qos long", "--exclusive"]}
    plan = PLAN | {"seeds": 1002, "settings": {"time": "1h"}, "slurm": slurm}
    flags = "--partition=p --account=a --time=73 --cpus-per-task=4 --mem=8704M --requeue --qos=long"
    assert ecsynth.sweep(plan, dry_run=True).commands == [
        f"sbatch --array={array} {flags} --exclusive --signal=USR2@90"
        for array in ("0-999%256", "0-1%2")
    ]
    assert list(Path().iterdir()) == []


def test_the_table_is_over_finished_seeds_and_its_names_stay_text():
    plan = PLAN | {"seeds": 4, "variants": {"=cmd()": {}, " @x": {}}}
    for job, solved in zip(read_plan(plan, None).jobs, [1, 2, 6], strict=False):
        job.write(measures={"test_solved": solved, "test_tasks": 9})
    sweep = ecsynth.sweep(plan, dry_run=True)
    some, none = csv.DictReader(io.StringIO(sweep.to_csv()))
    assert (some["variant"], none["variant"], none["test_solved_mean"]) == ("'=cmd()", "' @x", "")
    spread = [float(some[f"test_solved_{part}"]) for part in ("mean", "sd", "min", "max")]
    assert spread == pytest.approx([3, 7**0.5, 1, 6])
    assert "3 of 4" in str(sweep) and "3.0 +- 2.6 of 9" in str(sweep)
    assert json.loads(json.dumps(sweep.to_json()))["table"][0]["variant"] == "=cmd()"
