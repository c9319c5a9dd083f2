import json
import math
import os
import runpy
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

from ecsynth import evaluate, load_domain
from ecsynth.cli import main

PROGRAM = [sys.executable, "-m", "ecsynth"]
QUICK = ["--steps", "20000", "--jobs", "1"]
HEAD = "from ecsynth import Domain, Task\n"
TAIL = "\ndomain = Domain('d', primitives=[f], tasks=[Task('t', [((1,), 5), ((2,), 6)])])\n"


def task(name="t", *pairs, **more):
    examples = [{"inputs": [x], "output": y} for x, y in pairs or [(1, 2)]]
    return {"name": name, "examples": examples, **more}


def library(*expressions):
    productions = [{"expression": e, "logProbability": 0} for e in expressions]
    return {"logVariable": 0, "productions": productions}


@pytest.fixture(autouse=True)
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return name

    return write


def run(*arguments):
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout) if "--json" in arguments else done.stdout


def refused(*arguments):
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert (done.exit_code, done.stdout) == (2, "")
    assert "Traceback" not in done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("[]", "no tasks"),
        ("3", "expected a list of tasks"),
        ('[{"name": "a",\n}]', "line 2, column 1: not JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("[" + "9" * 5000 + "]", "thousands of digits"),
        ('{"name": "a", "name": "b"}', "the key 'name' twice"),
        ([3], "task 1: expected an object"),
        ([{"name": "a"}], "task 'a': it needs \"examples\""),
        ([{"name": "a", "examples": []}], "task 'a': it has no examples"),
        ([{"name": "a", "examples": [{"inputs": 1, "output": 1}]}], 'example 1: "inputs" is a'),
        ([{"name": "a", "examples": [{"inputs": [1]}]}], "example 1: it has the keys"),
        ([task(["a"])], "a name is text"),
        ([task("a"), task("a")], "two tasks are called 'a'"),
        ([task("a", (1, 1), (2, [1]))], "task 'a': example 2, output"),
        ([task("a", type="int ->")], "task 'a': type 'int ->'"),
        ([task("a", type=7)], "task 'a': a type is text"),
        ([task("a", (1, 10**30))], "task 'a': example 1: a value is too large"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_task_files(write, content, message):
    said = refused("solve", "lists", "--tasks", write("bad.json", content))
    assert said.startswith("Error: bad.json: ") and message in said and said.count("\n") == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "not JSON"),
        ([], "Expected `object`"),
        ({"productions": []}, "logVariable"),
        (library("map", "nope"), "production 2"),
        (library("#(+ empty)"), "type error"),
    ],
)
def test_bad_libraries(write, content, message):
    said = refused("enumerate", "lists", "--type", "int", "--library", write("bad.json", content))
    assert said.startswith("Error: bad.json: ") and message in said


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x = 1\ndef f(:\n", "line 2: SyntaxError"),
        ("\n\nimport no_such_module\n", "line 3: ModuleNotFoundError"),
        ("import sys\nsys.exit(3)\n", "line 2: SystemExit"),
        ("domain = 3\n", "must define `domain"),
        (HEAD + "def f(n): return n" + TAIL, "line 3: primitive f: parameter 'n' has no type"),
        (HEAD + "domain = Domain('d', primitives=[3])", "line 2"),
        (HEAD + "domain = Domain('d', tasks=lambda: 1 / 0)", "ZeroDivisionError"),
    ],
)
def test_bad_domains(write, content, message):
    assert message in refused("check", write("bad.py", content))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["solve", "lsits"], "installed: "),
        (["solve", "lists", "--tasks", "none.json"], "none.json: cannot be read"),
        (["solve", "lists", "--tasks", "."], "no task files"),
        (["solve", "lists", "--library", "."], "run.json"),
        (["solve", "lists", "--time", "soon"], "90s, 10m or 1h"),
        (["solve", "lists", "--time", "0"], "not a positive"),
        (["solve", "lists", "--time", "5", "--steps", "5"], "one budget"),
        (["solve", "lists", "--memory", "2 parsecs"], "500M or 2G"),
        (["solve", "lists", "--jobs", "0"], "--jobs"),
        (["solve", "lists", "--python", f"{os.devnull}/x"], "cannot be written"),
        (["score", "lists", "(lambda ($0 $0))"], "type error"),
        (["score", "lists", "(+ 1"], "ends too early"),
        (["score", "lists", "(plus 1 1)"], "unknown name 'plus'"),
        (["score", "lists", "(" * 5000], "nested more than"),
        (["score", "lists", "1", "--type", "bool"], "not bool"),
        (["enumerate", "lists", "--type", "list(int"], "ends too early"),
        (["enumerate", "lists", "--type", "int", "--nats", "nan"], "--nats"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_bad_arguments(arguments, message):
    assert message in refused(*arguments)


def test_a_typo_stops_the_search_with_its_traceback(write):
    name = write("typo.py", HEAD + "def f(n: int) -> int:\n    return m" + TAIL)
    for command in "solve", "check":
        done = CliRunner().invoke(main, [command, name])
        assert done.exit_code == 2
        assert 'File "typo.py", line 3, in f\n    return m\nNameError' in done.stderr
        assert "watchdog" not in done.stderr


def test_score_and_enumerate(write):
    options = ["--type", "int", "--library", write("l.json", library("0", "1", "+")), "--json"]
    scored = run("score", "lists", "(+ 0 1)", *options)
    assert (scored["type"], scored["log_prior"]) == ("int", pytest.approx(-3 * math.log(3)))
    assert run("score", "lists", "(* 0 1)", *options)["log_prior"] is None
    listed = run("enumerate", "lists", "--depth", "2", *options)
    assert {"program": "(+ 0 1)", "log_prior": pytest.approx(-3 * math.log(3))} in listed[
        "programs"
    ]
    assert len(run("enumerate", "lists", "--depth", "2", *options[:-1]).splitlines()) == 6
    assert run("enumerate", "lists", "--depth", "3", "--count", *options[:-1]) == "38\n"


def test_solve_reports_each_task_and_exports_python(write, tmp_path):
    tasks = [
        task("../double\n", (1, 2), (5, 10), (7, 14)),
        task("=double", (2, 4), (4, 8), (9, 18)),
        task("torn", (1, 1), (1, 2)),
        task("hard", (1, 2), (2, 3), (3, 4), (4, 987654321987), (5, -123456789123)),
    ]
    text = run("solve", "lists", "--tasks", write("t.json", tasks), "--python", "py", *QUICK)
    for part in "examples contradictory", "budget spent", "not a solution", "2 of 4 solved":
        assert part in text
    modules = sorted(tmp_path.rglob("*.py"))
    assert [m.parent.name for m in modules] == ["py", "py"]
    assert [runpy.run_path(str(m))["program"](21) for m in modules] == [42, 42]


def test_learn_saves_a_run_that_solve_can_use(write, tmp_path):
    train = write("a.json", [task("double", (1, 2), (5, 10), (7, 14))])
    test = write("b.json", [task("square", (3, 9), (5, 25), (7, 49))])
    options = ["--json", *QUICK]
    learned = run("learn", "lists", "--tasks", train, "--test", test, "--no-recognition", *options)
    assert learned.keys() >= {"train", "test", "library", "iterations"}
    assert learned["iterations"][-1]["solved"] == 1 and learned["test"][0]["solved"]
    [folder] = (tmp_path / "runs").iterdir()
    [found] = run("solve", "lists", "--tasks", test, "--library", str(folder), *options)["tasks"]
    best = found["programs"][0]
    assert evaluate(load_domain("lists").parse(best["program"]), 11) == 121
    scored = run("score", "lists", best["program"], "--library", str(folder), "--json")
    assert scored["log_prior"] == pytest.approx(best["log_prior"])


def test_json_is_alone_on_standard_output(write):
    source = (
        "import os\nprint('loading')\nos.write(1, b'raw')\n"
        "def f(n: int) -> int:\n    print('called')\n    return n + 2\n"
        "near = Task('near', type='int -> int', log_likelihood=lambda g: -abs(g(3) - 9))\n"
        "domain = Domain('d', primitives=[f], tasks=[near])"
    )
    command = [*PROGRAM, "solve", write("noisy.py", HEAD + source), "--json", *QUICK]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    [found] = json.loads(done.stdout)["tasks"]
    assert found["programs"][0]["program"] == "(lambda (f (f (f $0))))"
    assert "loading" in done.stderr


def test_ctrl_c_gives_130_and_a_saved_run(tmp_path):
    command = [*PROGRAM, "learn", "lists", "--time", "40s", "--jobs", "1", "--out", "run", "--json"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if line.startswith("iteration 1"))
        process.send_signal(signal.SIGINT)
        out, said = process.communicate()
    assert process.returncode == 130 and "--out run" in said
    assert any(t["solved"] for t in json.loads(out)["train"])
    assert (tmp_path / "run/run.json").is_file()


def test_names_that_the_terminal_cannot_show(write):
    command = [*PROGRAM, "check", "lists", "--tasks", write("t.json", [task("é", (1, 1), (1, 2))])]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert done.returncode == 0 and b"contradictory" in done.stdout


def test_enumerate_ends_in_time_although_no_program_is_near(write):
    parameters = ", ".join(f"a{i}: int" for i in range(40))
    domain = "domain = Domain('d', primitives=[f], constants={'0': 0, '1': 1})"
    write("wide.py", f"{HEAD}def f({parameters}) -> str: return ''\n{domain}")
    options = ["--type", "str", "--time", "0.1", "--no-pruning", "--count", "--json"]
    done = CliRunner().invoke(main, ["enumerate", "wide.py", *options])
    assert json.loads(done.stdout) == {"count": 0, "complete": False}
