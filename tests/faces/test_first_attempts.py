"""What newcomers write: it works, or is refused in words that say what to write instead."""

import dataclasses
import enum
import functools
import json
import math
from collections.abc import Mapping
from typing import Literal, NamedTuple, Self

import numpy as np
import pytest

import ecsynth
from ecsynth import Domain, EcsynthError, Task, primitive


def add(a: int, b: int) -> int:
    return a + b


@dataclasses.dataclass(frozen=True)
class Point:
    x: int
    y: int

    def flip(self) -> Self:
        return Point(self.y, self.x)


class Span(NamedTuple):
    start: int
    width: float


class Tag:
    def __init__(self, text: str) -> None:
        self.text = text


def taking(annotation, name="f"):
    def function(value):
        return 0

    function.__annotations__ = {"value": annotation, "return": int}
    return primitive(function, name=name)


SUMS = Domain("sums", primitives=[add], constants={"1": 1})
ODD = Task("odd", [((1,), 3), ((2,), 5)])
QUICK = {"steps": 20_000, "jobs": 1, "progress": False}


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        (primitive(Point), "int -> int -> Point"),
        (primitive(Span), "int -> real -> Span"),
        (primitive(Tag), "str -> Tag"),
        (primitive(Point.flip), "Point -> Point"),
        (primitive(functools.partial(add, 1), name="next"), "int -> int"),
        (taking(np.int64), "int -> int"),
        (taking(np.float64), "real -> int"),
        (taking(Mapping[str, int]), "dict(str, int) -> int"),
    ],
)
def test_types_of_primitives(made, expected):
    assert str(made.type) == repr(made.type) == expected


def test_a_class_and_its_method_are_searched():
    task = Task("diagonal", [((Point(1, 2), 5), Point(2, 1)), ((Point(7, 3), 4), Point(3, 7))])
    build = Task("build", [((2,), Point(4, 2)), ((5,), Point(10, 5))])
    domain = Domain("points", primitives=[Point, Point.flip, add])
    found = ecsynth.solve(domain, [task, build], **QUICK)
    assert "build" in found and "other" not in found
    assert found["diagonal"].best(Point(8, 9), 0) == Point(9, 8)
    assert found["build"].best(6) == Point(12, 6)


def test_members_of_an_enum_do_not_spell_an_array():
    Level = enum.IntEnum("Level", ["LOW", "HIGH"])
    domain = Domain("levels", primitives=[taking(Level), taking(np.ndarray, "g")])
    (task,) = domain.prepare([Task("t", [((Level.LOW,), [Level.LOW, Level.HIGH])])])
    assert str(task.type) == "Level -> list(Level)"


def test_the_sum_of_an_empty_array_is_no_fault():
    def total(items: np.ndarray) -> int:
        return items.sum()

    def mean(items: np.ndarray) -> int:
        return items.sum() / 2

    probes = {"ndarray": [np.array([]), np.array([1, 2])]}
    (error,) = ecsynth.check_domain(Domain("d", primitives=[total, mean], probes=probes)).errors
    assert error.startswith("primitive mean returns 1.5")


def test_one_task_a_name_and_the_text_of_a_type_will_do(tmp_path):
    assert Domain("one", primitives=[add], tasks=ODD).tasks == [ODD]
    assert ecsynth.check_domain(SUMS, ODD).tasks == {"odd": "int -> int"}
    (path := tmp_path / "t.csv").write_text("x,y\n1,2\n")
    assert ecsynth.read_tasks(path, "lists")[0].examples == (((1,), 2),)
    one, log_prior = next(ecsynth.enumerate_programs(SUMS.library, "int"))
    assert log_prior == SUMS.library.log_prior(one, "int") == pytest.approx(-math.log(2))
    assert next(ecsynth.sample_programs(SUMS.library, "int", max_size=1)) == one


def test_a_likelihood_of_plus_infinity_is_learned_from_and_saved(tmp_path):
    task = Task("sure", type="int", log_likelihood=lambda n: math.inf if n == 3 else -math.inf)
    ecsynth.learn(SUMS, task, out=tmp_path, compression=False, **QUICK)
    run = ecsynth.load(tmp_path, SUMS)
    assert run.train["sure"].best() == 3
    json.dumps(run.to_json(), allow_nan=False)


def scored(log_likelihood):
    return ecsynth.solve(SUMS, Task("t", type="int", log_likelihood=log_likelihood), **QUICK)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Domain("d", primitives=add), "primitives is a list"),
        (lambda: Domain("d", primitives={"plus": add}), "name one with primitive"),
        (lambda: Domain("d", primitives=[add, 1]), "values go in `constants`"),
        (lambda: Domain("d", constants=[0, 1]), "constants is a dict"),
        (lambda: Domain("d", constants={"plus": add}), "among the primitives"),
        (lambda: Domain("d", tasks="tasks.json"), "give files with --tasks"),
        (lambda: Domain("d", laws=[add]), "a law is an Inverse"),
        (lambda: Domain("d", readers={Point: Point}), "a type is text"),
        (lambda: Domain("d", probes={int: [1]}), "a type is text"),
        (
            lambda: Domain("d", primitives=[Point, taking(type("Point", (), {}))]),
            "two classes called Point",
        ),
        (lambda: taking(Literal["a"]), "use an Enum"),
        (lambda: Task("t", None), "task 't': examples are a list"),
        (lambda: Task("t", type=int, log_likelihood=abs), "task 't': a type is text"),
        (lambda: Task("t", type="list[int]", log_likelihood=abs), "round brackets"),
        (lambda: Task("t", type="int", log_likelihood=0), "is a function"),
        (lambda: Task("t", type="int", log_likelihood=abs, solved_at="0"), "is a number"),
        (lambda: Task("t", ODD.examples, queries=[3]), "a tuple of inputs"),
        (lambda: scored(lambda n: n == 3), "a log-likelihood is a number"),
        (lambda: scored(lambda n: None), "it gave None"),
        (lambda: ecsynth.solve([add], ODD), "a domain is a Domain"),
        (lambda: ecsynth.solve(SUMS, 3), "not a Task but 3"),
        (lambda: ecsynth.solve(SUMS, ODD, library={}), "library is a Library"),
        (lambda: ecsynth.evaluate("(add 1 1)"), "domain.parse"),
        (lambda: ecsynth.to_python("(add 1 1)"), "domain.parse"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(EcsynthError, match=message):
        attempt()
