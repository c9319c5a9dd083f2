"""Learning under a budget of steps: repeatable, saved, and resumed."""

import errno
import json
import math
import os
import shutil
import signal
from pathlib import Path
from unittest.mock import Mock

import pytest

import ecsynth
from ecsynth import Domain, EcsynthError, Task, primitive
from ecsynth.api import Interrupted
from ecsynth.recognition.features import features
from ecsynth.runs import store
from ecsynth.runs.learning import Learning

OPTIONS = {"steps": 20_000, "iterations": 2}


def timeless(run):
    data = run.to_json()
    for task in data["train"] + data["test"]:
        del task["seconds"]
    return data


@pytest.fixture(scope="module")
def finished(arithmetic, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    return folder, ecsynth.learn(arithmetic, out=folder, jobs=2, **OPTIONS)


@pytest.fixture
def moved(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "moved")


def test_solutions_are_right_after_rewriting(arithmetic, finished):
    run = finished[1]
    assert run.library.inventions and run.train.solved == run.iterations[-1].solved > 9
    for task, found in zip(
        arithmetic.tasks + arithmetic.test, [*run.train, *run.test], strict=True
    ):
        for program in found.programs:
            assert all(program(*inputs) == output for inputs, output in task.examples)
            assert program.log_prior == pytest.approx(
                run.library.log_prior(program.program, found.type)
            )


def test_a_moved_run_loads_and_solves_new_tasks(arithmetic, finished, moved, task_of):
    assert ecsynth.load(moved, arithmetic).to_json() == finished[1].to_json()
    results = ecsynth.solve(
        arithmetic, task_of("cube", lambda x: x**3), library=moved, steps=20_000
    )
    assert results.library == finished[1].library and results[0].best(10) == 1000


def test_a_run_records_its_phases_versions_and_first_solutions(arithmetic, finished):
    run = ecsynth.load(finished[0], arithmetic)
    record, tasks = run.record, {task.name: task for task in arithmetic.tasks}
    assert record == finished[1].record and {"ecsynth", "python"} < set(record.versions)
    assert {"start-up", "search", "compression", "test"} <= set(record.seconds)
    assert record.timings[-1].inventions == len(run.library.inventions)
    elapsed = sum(sum(timing.seconds.values()) for timing in record.timings)
    assert record.timings[-1].elapsed == pytest.approx(elapsed)
    assert set(record.first_solutions) == {task.name for task in run.train if task.solved}
    assert all(tasks[name].score(first) == 0 for name, first in record.first_solutions.items())
    assert any("#" not in str(first) for first in record.first_solutions.values())


def test_a_run_of_format_1_opens_whole_and_is_extended(arithmetic, tmp_path):
    path = shutil.copy(Path(__file__).with_name("format-1.json"), tmp_path / "run.json")
    old, run = json.loads(path.read_text()), ecsynth.load(tmp_path, arithmetic)
    assert old["version"] == 1 and run.to_json()["library"] == old["DSL"]
    for saved, task in zip(old["frontiers"] + old["test"], [*run.train, *run.test], strict=True):
        assert [p["program"] for p in saved["programs"]] == [str(p.program) for p in task.programs]
    ecsynth.learn(arithmetic, out=tmp_path, steps=5_000, iterations=3, frontier=2, jobs=1)
    longer = ecsynth.load(tmp_path, arithmetic)
    assert longer.iterations[:2] == run.iterations
    assert [timing is None for timing in longer.record.timings] == [True, True, False]


def test_a_network_of_format_2_keeps_its_advice_and_is_converted_once(arithmetic, tmp_path):
    shutil.copy(Path(__file__).with_name("format-2.json"), tmp_path / "run.json")
    [task] = arithmetic.prepare([t for t in arithmetic.tasks if t.name == "2x^2 + 3x + 1"])
    for _ in range(2):
        record = store.read(tmp_path, arithmetic)
        [guide] = record.recogniser.guides([features(arithmetic, task)], record.state.model)
        assert guide.productions[arithmetic.parse("times")] == pytest.approx(-2.154438)
        assert guide.rules["meet"] == pytest.approx(0.2 * math.log(0.775726 / 0.224274), 1e-4)
        store.save(record, tmp_path)


def test_test_tasks_do_not_influence_learning(arithmetic, finished):
    alone = timeless(ecsynth.learn(arithmetic, test=[], **OPTIONS))
    assert alone == timeless(finished[1]) | {"test": []}


@pytest.mark.parametrize("phase", ["explore", "compress"])
def test_an_interrupted_run_resumes_to_the_same_result(arithmetic, finished, tmp_path, phase):
    original = getattr(Learning, f"_{phase}")

    def interrupted(self, *arguments):
        if self.record.state.history:
            signal.raise_signal(signal.SIGINT)
        return original(self, *arguments)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Interrupted) as stop:
        patch.setattr(Learning, f"_{phase}", interrupted)
        ecsynth.learn(arithmetic, out=tmp_path, **OPTIONS)
    assert len(stop.value.result.iterations) == 1
    assert ecsynth.load(tmp_path, arithmetic).to_json() == stop.value.result.to_json()
    resumed = ecsynth.learn(arithmetic, out=tmp_path, jobs=1, **OPTIONS)
    assert timeless(resumed) == timeless(finished[1])


def test_a_finished_run_is_shown_again_or_extended(arithmetic, tmp_path):
    first = ecsynth.learn(arithmetic, out=tmp_path, steps=2_000, iterations=1)
    again = ecsynth.learn(arithmetic, out=tmp_path, steps=2_000, iterations=1)
    longer = ecsynth.learn(arithmetic, out=tmp_path, steps=10_000, iterations=2)
    assert again.to_json() == first.to_json()
    assert longer.iterations[0] == first.iterations[0] and len(longer.iterations) == 2


def test_a_smaller_budget_keeps_what_an_unfinished_iteration_found(arithmetic, tmp_path):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Interrupted) as stop:
        patch.setattr(Learning, "_compress", Mock(side_effect=KeyboardInterrupt))
        ecsynth.learn(arithmetic, out=tmp_path, jobs=1, **OPTIONS)
    run = ecsynth.learn(arithmetic, out=tmp_path, jobs=1, steps=10, iterations=1)
    assert run.iterations[0].solved == stop.value.result.train.solved > 9


def test_an_extension_keeps_the_solutions_of_test_tasks(arithmetic, finished, moved):
    run = ecsynth.learn(arithmetic, out=moved, jobs=1, steps=10, iterations=3)
    assert run.test.solved == finished[1].test.solved > 0


def test_a_different_run_is_refused_and_nothing_is_overwritten(arithmetic, moved):
    def wrong(a: int, b: int) -> int:
        return a - b

    def with_primitive(name):
        primitives = arithmetic.primitives | {name: primitive(wrong, name=name)}
        return Domain("d", primitives=primitives.values(), tasks=tasks, test=arithmetic.test)

    before, tasks = (moved / "run.json").read_bytes(), arithmetic.tasks
    changed = [Task(tasks[0].name, [((1,), 5)]), *tasks[2:]]
    for domain, options, message in [
        (
            arithmetic,
            {"tasks": changed},
            r"missing tasks: '0x\^2 \+ 1x.*changed tasks: '0x\^2 \+ 0x",
        ),
        (with_primitive("minus"), {"seed": 1}, "new primitives: 'minus'; seed was 0"),
        (with_primitive("add"), {}, "a primitive or a likelihood has changed"),
    ]:
        with pytest.raises(EcsynthError, match=message):
            ecsynth.learn(domain, out=moved, **OPTIONS | options)
    with store.locked(moved), pytest.raises(EcsynthError, match="another run is using"):
        ecsynth.learn(arithmetic, out=moved, **OPTIONS)
    with pytest.raises(EcsynthError, match="missing primitives: 'add', 'times'"):
        ecsynth.load(moved, Domain("ones", constants={"1": 1}))
    assert (moved / "run.json").read_bytes() == before


def test_a_full_disk_leaves_the_last_state(arithmetic, finished, moved, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    record = store.read(moved, arithmetic)
    record.train_seconds.clear()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(EcsynthError, match=r"run\.json: No space"):
        store.save(record, moved)
    assert ecsynth.load(moved, arithmetic).to_json() == finished[1].to_json()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: json.dumps(data)[:999], "not JSON"),
        (lambda data: "[" * 100_000, "not JSON"),
        (lambda data: json.dumps(data["DSL"]), "not a saved run"),
        (lambda data: json.dumps(data | {"version": 99}), "format 99"),
        (lambda data: json.dumps(data | {"spent": "much"}), r"\$\.spent"),
        (lambda data: json.dumps(data | {"frontiers": data["test"]}), "not those of the run"),
    ],
)
def test_a_damaged_run_is_refused(arithmetic, moved, damage, message):
    path = moved / "run.json"
    path.write_text(damage(json.loads(path.read_text())))
    with pytest.raises(EcsynthError, match=rf"run\.json: .*{message}"):
        ecsynth.load(moved, arithmetic)
