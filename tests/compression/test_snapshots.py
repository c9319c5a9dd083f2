"""Snapshots, through `ecsynth.compress` and the command."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

import ecsynth
from ecsynth.cli import main
from ecsynth.compression import Settings, objective
from ecsynth.files.snapshots import snapshot_from_json

DOMAIN = """
from ecsynth import Domain

def step(n: int) -> int: return n + 1
def join(a: int, b: int) -> int: return a * b

domain = Domain("mine", primitives=[step, join], constants={"zero": 0})
"""


def snapshot(names, request, programs):
    productions = [{"expression": name, "logProbability": 0.0} for name in names.split()]
    frontiers = [
        {"name": f"task {i}", "request": request, "programs": [{"program": p, "logLikelihood": 0}]}
        for i, p in enumerate(programs)
    ]
    return {"DSL": {"logVariable": 0.0, "productions": productions}, "frontiers": frontiers}


def towers():
    wall = "(lambda (tower_loopM {} (lambda (lambda (3x1 (moveHand 6 (1x3 $0))))) $0))"
    names = "2 3 4 6 tower_loopM moveHand 3x1 1x3"
    return snapshot(names, "tower -> tower", [wall.format(n) for n in (2, 3, 4)])


def run(tmp_path, data, *options):
    (tmp_path / "in.json").write_text(json.dumps(data))
    return CliRunner().invoke(main, ["compress", str(tmp_path / "in.json"), *options])


def test_the_output_is_a_snapshot_that_can_be_compressed_again(tmp_path):
    output = json.loads(run(tmp_path, towers() | {"topK": 2}, "--json").stdout)
    assert output["topK"] == 2
    assert [(i["name"], i["type"], i["uses"]) for i in output["inventions"]] == [
        ("f1", "int -> tower -> tower", 3)
    ]
    again = ecsynth.compress(output)
    assert again.before == pytest.approx(output["after"]) == again.after
    assert again.to_json()["DSL"] == output["DSL"]


def test_the_tables_for_people(tmp_path):
    assert "int -> tower -> tower" in run(tmp_path, towers()).stdout
    corpus = [f"(f a b c {x} d)" for x in "xyz"]
    assert "(f a b c #0 d)" in run(tmp_path, corpus, "--inventions", "1", "--arity", "1").stdout


def test_no_inventions_asked_for(tmp_path):
    output = json.loads(run(tmp_path, towers(), "--json", "--inventions", "0").stdout)
    assert {key: output[key] for key in ("DSL", "frontiers")} == towers()


def test_types_from_a_users_domain(tmp_path):
    (tmp_path / "mine.py").write_text(DOMAIN)
    programs = [f"(lambda (join (step (step (step (step zero)))) {x}))" for x in ("$0", "zero") * 4]
    data = snapshot("step join zero", "int -> int", programs)
    unknown = run(tmp_path, data)
    assert unknown.exit_code == 2
    assert "'step'" in unknown.stderr
    assert "--domain" in unknown.stderr
    known = run(tmp_path, data, "--domain", str(tmp_path / "mine.py"), "--json")
    assert json.loads(known.stdout)["inventions"]


def with_program(text):
    data = towers()
    data["frontiers"][1]["programs"][0]["program"] = text
    return data


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (with_program("(lambda (3x1 $0)"), [], "frontier 2 ('task 1'): program 1: program"),
        (with_program("(lambda (3x1 2))"), [], "frontier 2 ('task 1'): program 1: type error"),
        ({"frontiers": []}, [], "DSL"),
        (towers() | {"pseudoCounts": 0}, [], "pseudo_counts must be above 0"),
        (towers(), ["--domain", "lists"], "production 1"),
        (["(a b)", "(a"], [], "program 2"),
        (["(a b)"], ["--domain", "lists"], "untyped"),
        (3, [], "expected a list of programs"),
    ],
)
def test_bad_input_is_named(tmp_path, data, options, message):
    result = run(tmp_path, data, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "in.json" in result.stderr
    assert message in result.stderr


def test_the_hash_seed_changes_nothing(tmp_path):
    data = towers()
    data["frontiers"] += with_program("(lambda (1x3 (3x1 (moveHand 6 (1x3 $0)))))")["frontiers"]
    (tmp_path / "in.json").write_text(json.dumps(data))
    command, outputs = [sys.executable, "-m", "ecsynth", "compress", "in.json", "--json"], []
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        printed = subprocess.check_output(command, cwd=tmp_path, env=environment)
        outputs.append(json.loads(printed) | {"seconds": 0})
    assert outputs[0] == outputs[1]


def public(shared, name):
    return json.loads((shared / f"data/compression/{name}").read_text())


@pytest.mark.shared
def test_the_objective_is_the_independent_one(shared):
    for name, record in public(shared, "dreamcoder-results.json").items():
        library, frontiers, settings = snapshot_from_json(public(shared, f"snapshots/{name}"))
        ours = objective(library, frontiers, Settings(**settings))
        assert ours == pytest.approx(record["objective_before"], abs=1e-4), name


@pytest.mark.shared
@pytest.mark.parametrize("name", ["lists-01", "text-01", "logo-00", "towers-01", "physics-00"])
def test_the_result_scores_at_least_what_dreamcoders_did(shared, prior, name):
    data = public(shared, f"snapshots/{name}.json")
    output = ecsynth.compress(data, effort=1).to_json()
    score = prior.objective(output["DSL"], output["frontiers"], data)
    assert score == pytest.approx(output["after"])
    assert (
        score >= public(shared, "dreamcoder-results.json")[f"{name}.json"]["dreamcoder_objective"]
    )


@pytest.mark.shared
def test_origami_yields_a_fold_and_an_unfold(shared, reference):
    output = ecsynth.compress(public(shared, "snapshots/origami-00.json"), effort=1).to_json()
    texts = {p.get("name"): p["expression"] for p in output["DSL"]["productions"]}
    typed = {i["type"]: reference.parse(texts[i["name"]]) for i in output["inventions"]}
    fold = typed["list(t0) -> t1 -> (t1 -> t0 -> t1) -> t1"]
    assert reference.run(fold, ["a", "b"], "!", lambda rest: lambda x: x + rest) == "ab!"
    unfold = typed["t0 -> (t0 -> bool) -> (t0 -> t1) -> (t0 -> t0) -> list(t1)"]
    assert reference.run(unfold, 1, lambda n: n > 4, str, lambda n: 2 * n) == ["1", "2", "4"]
    suite = json.loads((shared / "data/suites/origami.json").read_text())
    tasks = {task["name"]: task for task in suite}
    for frontier in output["frontiers"]:
        assert all(
            reference.solves(p["program"], tasks[frontier["name"]]) for p in frontier["programs"]
        )
