"""Renaming inventions, and exporting a library."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import ecsynth
from ecsynth import EcsynthError
from ecsynth.cli import main
from ecsynth.domains.lists import domain as lists
from ecsynth.language.export import library_to_python


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_a_new_name_reaches_the_run_its_page_and_its_next_iterations(cubics, folder):
    invention = cubics.library.inventions[0]
    old = cubics.library.names[invention]
    assert command("rename", folder, f"{old}=würfel").exit_code == 0
    loaded = ecsynth.load(folder, cubics.domain)
    assert loaded.library.names[invention] == "würfel"
    assert loaded.library.weights == cubics.library.weights
    assert [t.programs for t in loaded.train] == [t.programs for t in cubics.train]
    page = (folder / "report.html").read_text("utf-8")
    assert ">würfel<" in page and f">{old}<" not in page and f"({old} " not in page

    renamed = ecsynth.rename(loaded, {"würfel": "cube"})
    assert any("cube" in task.best.readable for task in renamed.train if task.solved)
    with pytest.raises(EcsynthError, match="has changed since"):
        ecsynth.rename(loaded, {"würfel": "stale"})
    options = {"steps": 20_000, "iterations": 3, "jobs": 1, "progress": False}
    extended = ecsynth.learn(cubics.domain, out=folder, **options)
    assert len(extended.iterations) == 3 and "cube" in extended.library.names.values()


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        ("{}=add", "taken"),
        ("{}=two words", "cannot name"),
        ("{}=lambda", "cannot name"),
        ("{}=", "cannot name"),
        ("{}", "not a pair"),
        ("{}=good;nothing=better", "no invention is called 'nothing'"),
        ("{0}=one;{0}=two", "two names"),
    ],
)
def test_a_refused_name_changes_nothing(cubics, folder, pairs, cause):
    before = (folder / "run.json").read_bytes()
    done = command("rename", folder, *pairs.format(*cubics.library.names.values()).split(";"))
    assert done.exit_code == 2 and cause in done.output
    assert (folder / "run.json").read_bytes() == before


def test_names_can_be_swapped_but_not_shared():
    two, four = lists.parse("#(+ 1 1)"), lists.parse("#(+ #(+ 1 1) #(+ 1 1))")
    library = lists.library.with_invention(two).with_invention(four)
    assert library.renamed({"f1": "f2", "f2": "f1"}).show(four.body) == "(+ f2 f2)"
    with pytest.raises(EcsynthError, match="taken"):
        library.renamed({"f1": "f2"})


def test_an_exported_module_solves_the_tasks_without_the_search(cubics, tmp_path):
    module = tmp_path / "learned.py"
    assert command("export", cubics.domain.source, cubics.folder, "--out", module).exit_code == 0
    assert module.read_text() == ecsynth.export(cubics)
    script = """if True:
        import json, sys, learned
        solutions = learned.solutions | learned.test_solutions
        print(json.dumps({name: [f(x) for x in range(-2, 6)] for name, f in solutions.items()}))
        assert not {"numba", "ecsynth.search", "ecsynth.machine"} & sys.modules.keys()
    """
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    solved = {task.name for task in (*cubics.train, *cubics.test) if task.solved}
    tasks = [task for task in (*cubics.domain.tasks, *cubics.domain.test) if task.name in solved]
    assert json.loads(done.stdout) == {t.name: [output for _, output in t.examples] for t in tasks}


def test_export_spares_the_domains_file(cubics):
    with pytest.raises(EcsynthError, match="domain's own file"):
        ecsynth.export(cubics, cubics.domain.source)


NAMES = ["x", "map", "domain", "solutions", "task_a", "größe", "_", "__name__", "ﬁ", "add"]


@given(st.sampled_from(NAMES), st.lists(st.text(max_size=6) | st.sampled_from(["a", "A", "a!"])))
def test_no_name_disturbs_an_exported_module(name, tasks):
    double = lists.parse("#(lambda (+ $0 $0))")
    program = lists.parse(f"(lambda (map (lambda ({double} (+ $0 1))) $0))")
    source = library_to_python(
        {double: name}, {"solutions": dict.fromkeys(tasks, program)}, "lists"
    )
    exec(source, module := {})
    assert {task: f([1, 4]) for task, f in module["solutions"].items()} == {
        task: [4, 10] for task in tasks
    }
    if name in ("x", "map", "größe", "add"):
        assert module[name](21) == 42
