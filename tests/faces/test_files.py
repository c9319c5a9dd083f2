import json
import subprocess
import sys

import cloudpickle
import pytest

from ecsynth import (
    Domain,
    EcsynthError,
    check_domain,
    evaluate,
    load_domain,
    read_library,
    read_tasks,
)
from ecsynth.domains.lists import domain as lists


def repeat(text: str, count: int) -> str:
    return text * count


def half(x: float) -> float:
    return x / 2


def upper(text: str) -> str:
    return text.upper()


MIXED = Domain("mixed", primitives=[repeat, half])
TEXT = Domain("text", primitives=[upper])

EXAMPLES = [{"inputs": [[1, 2]], "output": 3}, {"inputs": [[]], "output": 0}]
TASK = {"name": "sum", "type": "list(int) -> int", "examples": EXAMPLES}
DREAMCODER = {
    "name": "sum",
    "type": {"input": "list-of-int", "output": "int"},
    "examples": [{"i": [1, 2], "o": 3}, {"i": [], "o": 0}],
}


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", [TASK]),
        ("a.JSON", TASK),
        ("a.json", {"tasks": [{key.title(): value for key, value in TASK.items()}]}),
        ("a.json", [DREAMCODER]),
        ("sum.json", [{"examples": EXAMPLES}]),
        ("sum.json", EXAMPLES),
        ("a.jsonl", json.dumps(TASK) + "\n\n"),
        ("sum.jsonl", "\r\n".join(map(json.dumps, EXAMPLES))),
        ("sum.csv", 'items,total\n"[1, 2]",3\n[],0\n'),
        ("sum.tsv", "[1, 2]\t3\n[]\t0"),
    ],
)
def test_every_format_gives_the_same_task(write, name, content, encoding):
    [task] = read_tasks(write(name, content, encoding), lists)
    assert (task.name, str(task.type)) == ("sum", "list(int) -> int")
    assert task.examples == ((([1, 2],), 3), (([],), 0))


@pytest.mark.parametrize(
    "text",
    [
        "code,price,name\n007,1.5,Zoë\n12,-2,Bo\n",
        "code,price,name\r\n007,1.5,Zoë\r\n12,\N{MINUS SIGN}2,Bo\r\n",
        "sep=;\ncode;price;name\n007;1,5;Zoë\n12;-2;Bo\n",
        "Our prices\n\ncode,price,name\n007,1.5,Zoë\n,,\n12,-2,Bo\n\n",
        "Our prices,,\ncode,price,name,\n007,1.5,Zoë,\n12,-2,Bo,\n",
        "code, price, name\n007, 1.5, Zoë\n12, -2, Bo\n",
        ",code,price,name\n0,007,1.5,Zoë\n1,12,-2,Bo\n",
        "code,price,name\n007,1.5,Zoë\n99,3,\n12,-2,Bo\n",
    ],
)
def test_tables_as_people_save_them(write, text):
    [task] = read_tasks(write("t.csv", text), MIXED)
    assert str(task.type) == "str -> real -> str"
    assert task.examples == ((("007", 1.5), "Zoë"), (("12", -2.0), "Bo"))


def test_numbers_stay_text_where_text_is_wanted(write):
    for header, domain in ("a,b", TEXT), ("a: text,b: text", MIXED):
        [task] = read_tasks(write("t.csv", f"{header}\n1.50,12\n"), domain)
        assert task.examples == ((("1.50",), "12"),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\nn/a,3\n4,5\n", "line 3, column 'a': 'n/a'"),
        ('a,b\n"1,200",2\n', "line 2, column 'a': '1,200'"),
        ("a;b\n1.200;2\n", "decimal or a thousands point"),
        ("a,b\n1,2\n1,2,3\n", "line 3 has 3 cells"),
        ('a,b\n1,2\n"1,2\n', "line 3: .* check the quotes"),
        ("group,,other\na,b,c\n1,2,3\n", "line 1: column 2 needs a name"),
        ("a,b\n$1.5,2\n$3,4\n", "line 2, column 'a': .*or call the column 'a: text'"),
        ("a;b\n1.200,50 €;2\n;3\n", "line 2, column 'a'"),
        ("a,b\n2,15%\n", "line 2, column 'b'"),
        ("a,b\n", "no row has an output"),
        ("a\n1\n", "two columns"),
    ],
)
def test_doubtful_tables_are_refused(write, text, message):
    with pytest.raises(EcsynthError, match=f"t.csv: .*{message}"):
        read_tasks(write("t.csv", text), MIXED)


@pytest.mark.parametrize(
    "text",
    [
        "ada,ADA\nbo,BO\n",
        "Ada McKing,McKing\nBo Li,Li\n",
        "Ada;King;Ada King\nBo;Li;Bo Li\n",
        "ada king,A.K\nbo li,B.L\n",
        "ada@x.org,one\nbo@y.de,two\n",
        "cat,cats\ndog,dogs\n",
        "ada,3\nbo,2\n",
        "ada,yes\nbo,no\ncy,yes\ndi,yes\n",
    ],
)
def test_a_first_example_is_not_lost_as_a_header(write, text):
    with pytest.raises(EcsynthError, match=r"t\.csv: line 1 looks like an example"):
        read_tasks(write("t.csv", text), TEXT)
    delimiter = ";" if ";" in text else ","
    width = text.partition("\n")[0].count(delimiter)
    for names in ("input", "output"), ("Full Name", "Last Name"), ("x", "y"), ("a: text", "a"):
        header = delimiter.join([names[0]] * width + [names[1]])
        [task] = read_tasks(write("t.csv", f"{header}\n{text}"), TEXT)
        assert len(task.examples) == text.count("\n")


def test_money_is_text_where_the_domain_has_no_such_number(write):
    [task] = read_tasks(write("t.csv", "a,b\n$1.5,15%\n"), TEXT)
    assert task.examples == ((("$1.5",), "15%"),)


def test_a_domain_file_without_its_ending_is_pointed_out(write):
    with pytest.raises(EcsynthError, match=r"did you mean .*mine\.py"):
        load_domain(write("mine.py", "").with_suffix(""))


def test_another_encoding_is_named(write):
    with pytest.raises(EcsynthError, match="line 2 is not UTF-8"):
        read_tasks(write("t.csv", "a,b\nZoë,x\n", "cp1252"), TEXT)


def test_a_folder(write, tmp_path):
    write("b.csv", "x,y\n1,2\n")
    write("a.json", [TASK])
    write("notes.txt", "no tasks here")
    assert [task.name for task in read_tasks(tmp_path, lists)] == ["sum", "b"]
    write("c.json", [TASK])
    with pytest.raises(EcsynthError, match=r"c.json: .*a.json also has a task called 'sum'"):
        read_tasks(tmp_path, lists)


@pytest.mark.parametrize("key", [None, "DSL", "library"])
def test_a_library_alone_or_inside_another_file(write, key):
    data = {"logVariable": -0.4, "productions": [{"expression": "map", "logProbability": -0.8}]}
    library = read_library(write("l.json", {key: data} if key else data, "utf-8-sig"), lists)
    assert (library.weights, library.log_variable) == ({lists.primitives["map"]: -0.8}, -0.4)


@pytest.mark.shared
def test_the_public_list_suites_agree_across_formats(shared):
    theirs = {t.name: t for t in read_tasks(shared / "data/suites/list_tasks.json", lists)}
    ours = read_tasks(shared / "data/suites/lists-train.json", lists)
    common = [task for task in ours if task.name in theirs]
    assert (len(theirs), len(ours)) == (217, 109) and len(common) > 90
    assert all(task.type == theirs[task.name].type for task in common)


DOMAIN_FILE = """
from __future__ import annotations
import dataclasses, enum, functools
from typing import NewType
from ecsynth import Domain
from faces_neighbour import OFFSET, triple

Metres = NewType("Metres", int)

class Side(enum.Enum):
    LEFT = 0

@dataclasses.dataclass(frozen=True)
class Box:
    width: Metres

    @functools.cached_property
    def across(self):
        return self.width

@functools.cache
def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)

def box(n: int) -> Box:
    return Box(Metres(triple(n) + OFFSET))

def width(box: Box, side: Side) -> Metres:
    return box.across

domain = Domain("boxes", primitives=[fib, box, width], constants={"left": Side.LEFT})
"""


def test_a_domain_file_travels_by_value(write, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    neighbour = write("faces_neighbour.py", "OFFSET = 1\ndef triple(n): return 3 * n\n")
    domain = load_domain(path := write("my boxes.py", DOMAIN_FILE))
    [task] = read_tasks(write("t.json", [{"inputs": [{"width": 2}], "output": 2}]), domain)
    assert str(task.type) == "Box -> int"
    sent = cloudpickle.dumps(domain)
    neighbour.unlink()
    path.unlink()
    code = (
        "import sys, pickle, ecsynth; domain = pickle.load(sys.stdin.buffer);"
        "print(ecsynth.evaluate(domain.parse('(lambda (width (box (fib $0)) left))'), 10))"
    )
    done = subprocess.run([sys.executable, "-c", code], input=sent, capture_output=True)
    assert done.stdout.split() == [b"166"], done.stderr.decode()


ALIASES = """
from collections.abc import Callable
from typing import NewType
import numpy as np
from numpy.typing import NDArray
from ecsynth import Domain

type Row = list[int]
type Step[A, B] = Callable[[B, A], A]
type Reals = NDArray[np.float64]
Signal = NewType("Signal", Reals)

def fold[A, B](f: Step[A, B], start: A, items: list[B]) -> A:
    for item in items:
        start = f(item, start)
    return start

def push(n: int, row: Row) -> Row:
    return [n, *row]

def level(signal: Signal) -> float:
    return signal[0]

domain = Domain("aliases", primitives=[fold, push, level], constants={"nil": []})
"""


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the type statement is new in 3.12")
def test_aliases_mean_what_they_stand_for_here_and_on_a_worker(write):
    path = write("aliases.py", ALIASES)
    domain = load_domain(path)
    assert str(domain.primitives["fold"].type) == "(t0 -> t1 -> t1) -> t1 -> list(t0) -> t1"
    reverse = domain.parse("(lambda (fold (lambda (lambda (push $1 $0))) nil $0))")
    assert evaluate(reverse, [1, 2]) == [2, 1]
    tasks = write("t.json", {"type": "Signal -> real", "examples": [{"i": [1], "o": 1}]})
    assert read_tasks(tasks, domain)[0].examples[0].inputs[0].dtype == float
    assert check_domain(path, tasks).errors == []


PAIRS = [json.dumps(example) for example in EXAMPLES]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sum.json", "\n".join(PAIRS)),
        ("sum.jsonl", "\n".join(json.dumps(example, indent=2) for example in EXAMPLES)),
        ("sum.jsonl", "".join(f"\ufeff{pair}\r\n" for pair in PAIRS)),
        ("sum.csv", '\ufeffx,y\n"[1, 2]",3\n\ufeffx,y\n[],0\n'),
        ("sum.csv", "| x      | y |\r\n|:-------|---|\r\n| [1, 2] | 3 |\r\n| []     | 0 |\r\n"),
    ],
)
def test_files_that_were_joined_misnamed_or_pasted(write, name, content):
    [task] = read_tasks(write(name, content), lists)
    assert task.examples == ((([1, 2],), 3), (([],), 0))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.json",
            b'[\r{"inputs": [1],\r"output": two}\r]',
            "line 3, column 11: not JSON at 'two}'",
        ),
        ("a.jsonl", b'{"i": 1, "o": 2}\n\n{"i": 1 "o": 2}', "line 3, column 9"),
        ("a.csv", b"x,y\r1,2\r\x8e,3", "line 3 is not UTF-8"),
        ("a.xlsx", b"PK\x03\x04\x14\x00\x00\x00\x9c", "save a workbook as CSV"),
        ("a.txt", b"x\ty\n1\t2\n", r"read as JSON, not \.csv"),
        ("a.csv", b"1," * 3000 + b"1", "3,000 inputs, and the limit is 199"),
        ("a.json", b"[" * 10**6, "nested too deeply"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_the_cause_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(EcsynthError, match=message):
        read_tasks(tmp_path / name, lists)


@pytest.mark.parametrize("path", ["a\0b", "x" * 5000], ids=["nul", "long"])
def test_a_path_that_no_file_can_have(path):
    for read in read_tasks, read_library, lambda path, _: load_domain(path):
        with pytest.raises(EcsynthError, match=r"cannot be read|no such Python file"):
            read(path, lists)


def test_a_folder_loses_no_task_and_reads_no_lock_file(write, tmp_path):
    write("b.csv", "x,y\n1,2\n")
    write("~$b.csv", "\x03Ann")
    assert [task.name for task in read_tasks(tmp_path, lists)] == ["b"]
    (tmp_path / "c.json").symlink_to("moved.json")
    with pytest.raises(EcsynthError, match=r"c\.json: cannot be read"):
        read_tasks(tmp_path, lists)
