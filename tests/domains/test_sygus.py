"""Reading SyGuS problems."""

import re

import pytest
from click.testing import CliRunner

from ecsynth import EcsynthError, load_domain, read_tasks
from ecsynth.cli import main

STRINGS = load_domain("strings")
OLD = """(set-logic SLIA) ; a "comment (
(synth-fun f ((name String)) String
  ((Start String (S)) (S String (name " " ";)" (str.++ S S))) (I Int (0 -1 (+ I I)))))
(declare-var name String)
(constraint (= (f "Ada King") "Ada"))
(constraint (= "Jo" (f "Jo ""J"" \\u{e9}\\n")))
(check-synth)
"""
NEW = """(set-logic SLIA)
(synth-fun g ((_arg_0 String) (_arg_1 Int)) {sort}
  ((Start {sort}) (I Int)) ((Start {sort} (true (Constant Int))) (I Int (_arg_1 (- 7)))))
{constraints}
(check-synth)
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "p.sl").write_text(text, newline="")
        return read_tasks(tmp_path / "p.sl", STRINGS)[0]

    return read


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_the_syntax_of_2017(read, end):
    task = read(OLD.replace("\n", end))
    assert task.examples == ((("Ada King",), "Ada"), (('Jo "J" é\\n',), "Jo"))
    assert (task.name, str(task.type), task.constants) == ("p", "str -> str", (" ", ";)", 0, -1))


@pytest.mark.parametrize(
    ("sort", "claim", "outputs"),
    [
        ("Int", '(and (= (g "a" 1) (- 2)) (= (g "b" (- 1)) 3))', [-2, 3]),
        ("Bool", '(and (g "a" 1) (not (g "b" -1)) (= (g "c" 0) false))', [True, False, False]),
    ],
)
def test_the_syntax_of_2019(read, sort, claim, outputs):
    task = read(NEW.format(sort=sort, constraints=f"(constraint {claim})"))
    assert [output for _, output in task.examples] == outputs
    assert task.examples[1].inputs == ("b", -1)
    assert (str(task.type), task.constants) == (f"str -> int -> {sort.lower()}", (-7,))


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ("", "no examples"),
        ('(constraint (= (g "a") 1))', "line 4: g takes 2"),
        ('(constraint (= (g "a" 1) "1"))', 'line 4: "1" is not a constant of sort Int'),
        ("(constraint (= (g x 1) 1))", "line 4: x is not a constant"),
        ('(constraint (> (g "a" 1) 1))', "line 4: .* is not an example"),
        ('(constraint (= (g "a 1) 1))', "line 4: a string is not closed"),
        ('(constraint (= (g "a" 1) 1)', "line 4: the command .* is not closed"),
        ('(constraint (= (g "\\u{fffff}" 1) 1)))', "line 4: '.' is outside"),
        ("(synth-fun h () Int)", "line 4: a second synth-fun"),
        ("(inv-constraint a b)", "line 4: .* not a command"),
        ("(" * 300, "line 4: nested"),
    ],
)
def test_a_fault_is_refused_with_its_place(read, constraints, message):
    with pytest.raises(EcsynthError, match=f"p.sl.*{message}"):
        read(NEW.format(sort="Int", constraints=constraints))


def test_another_sort_is_refused(read):
    with pytest.raises(EcsynthError, match=re.escape("the sort (_ BitVec 8) is not")):
        read(NEW.format(sort="(_ BitVec 8)", constraints=""))


def test_the_answer_is_said_to_be_in_our_primitives(read, tmp_path):
    read(OLD)
    arguments = ["solve", "strings", "--tasks", str(tmp_path), "--steps", "20000", "--jobs", "1"]
    output = CliRunner().invoke(main, arguments).stdout
    assert "1 of 1 solved" in output
    assert "not in the SyGuS file's grammar" in output


@pytest.mark.shared
@pytest.mark.parametrize("name", ["strings", "text"])
def test_the_public_problems(shared, name):
    folder = shared / "data/suites/sygus"
    tasks = read_tasks(folder, load_domain(name))
    counts = [(folder / f"{task.name}.sl").read_text().count("(constraint") for task in tasks]
    assert [len(task.examples) for task in tasks] == counts
    assert (len(tasks), sum(task.contradiction() is None for task in tasks)) == (108, 104)
