import dataclasses
import datetime
import enum
from typing import NamedTuple, NewType

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.typing import NDArray

from ecsynth import Domain, EcsynthError, Task
from ecsynth.domains.lists import domain as lists
from ecsynth.language.types import variables
from ecsynth.language.values import identity

Char = NewType("char", str)
Grid = NewType("Grid", tuple[tuple[int, ...], ...])
Signal = NewType("Signal", NDArray[np.float64])
Word, Line = NewType("Word", str), NewType("Line", str)


@dataclasses.dataclass(frozen=True)
class Point:
    x: int
    y: int


@dataclasses.dataclass(frozen=True)
class Tree:
    at: Point
    rest: "Tree | None" = None


class Pair(NamedTuple):
    left: float
    right: tuple[int, ...]


class Colour(enum.Enum):
    RED = 1
    GREEN = 2


def domain_of(*annotations, **options):
    def same(number, annotation):
        def function(value):
            return value

        function.__name__ = f"same{number}"
        function.__annotations__ = {"value": annotation, "return": annotation}
        return function

    return Domain("test", primitives=[same(*pair) for pair in enumerate(annotations)], **options)


def prepared(domain, *pairs, type=None):
    return domain.prepare([Task("t", [((x,), y) for x, y in pairs], type=type)])[0]


@pytest.mark.parametrize(
    ("annotation", "data", "name", "value"),
    [
        (float, 3, "real", 3.0),
        (int, 3.0, "int", 3),
        (list[float], [1, 2.5], "list(real)", [1.0, 2.5]),
        (Char, "ab", "list(char)", ["a", "b"]),
        (Char, "a", "list(char)", ["a"]),
        (Char, ["ab", "c"], "list(list(char))", [["a", "b"], ["c"]]),
        (tuple[int, str], [1, "a"], "tuple(int, str)", (1, "a")),
        (tuple[int, int], [[1, 2]], "list(tuple(int, int))", [(1, 2)]),
        (frozenset[int], [2, 1], "frozenset(int)", frozenset({1, 2})),
        (set[int], [], "set(int)", set()),
        (dict[int, bool], {"1": True}, "dict(int, bool)", {1: True}),
        (tuple, [[1], [2]], "tuple", ((1,), (2,))),
        (Grid, [[1, 2], [3, 4]], "Grid", ((1, 2), (3, 4))),
        (np.ndarray, [[1, 2]], "ndarray", np.array([[1, 2]])),
        (Signal, [1, 2], "Signal", np.array([1.0, 2.0])),
        (Point, {"x": 1, "y": 2}, "Point", Point(1, 2)),
        (Point, [[1, 2]], "list(Point)", [Point(1, 2)]),
        (Point, Point(1, 2), "Point", Point(1, 2)),
        (
            Tree,
            [[1, 2], {"at": [3, 4], "rest": None}],
            "Tree",
            Tree(Point(1, 2), Tree(Point(3, 4))),
        ),
        (Pair, [1, [2]], "Pair", Pair(1.0, (2,))),
        (Colour, "red", "Colour", Colour.RED),
        (Colour, 2, "Colour", Colour.GREEN),
        (datetime.date, "2024-02-29", "date", datetime.date(2024, 2, 29)),
        (Word, "a", "Word", "a"),
    ],
)
def test_data_becomes_the_value_that_primitives_expect(annotation, data, name, value):
    task = prepared(domain_of(annotation), (data, data))
    assert str(task.type) == f"{name} -> {name}"
    assert identity(task.examples[0].output) == identity(value)
    assert identity(task.examples[0].inputs) == identity((value,))


@pytest.mark.parametrize(
    ("pairs", "stated", "expected"),
    [
        ([([], []), ([True], [])], None, "list(bool) -> list(bool)"),
        ([([], 0)], None, "list(int) -> int"),
        ([([[]], [[], [1]])], None, "list(list(int)) -> list(list(int))"),
        ([([True], True)], "list(t0) -> t0", "list(bool) -> bool"),
        ([([], 0)], "list(t0) -> int", "list(int) -> int"),
        ([(1, 1), (1, 2)], None, "int -> int"),  # the search reports contradictions
    ],
)
def test_types_are_ground(pairs, stated, expected):
    assert str(prepared(lists, *pairs, type=stated).type) == expected


def test_a_reader_runs_once():
    domain = domain_of(Word, readers={"Word": lambda text: text + "!"})
    once = prepared(domain, ("a", "b"))
    assert domain.prepare([once])[0].examples == once.examples == ((("a!",), "b!"),)


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("pairs", "stated", "message"),
    [
        ([(1, 1), (2, True)], None, "example 2, output: True is not of type int"),
        ([([1], 1), ([2, "a"], 1)], None, "example 2, input 1: 'a' is not of type int"),
        ([(1.5, 1)], "int -> int", "example 1, input 1: 1.5 is not of type int"),
        ([(1, 1)], "int -> itn", "1 is not of type itn"),
        ([(1, 1)], "int -> int -> int", r"example 1 has 1 input\(s\); type .* takes 2"),
        ([([1], True)], "list(t0) -> t0", "example 1, output"),
        ([(1, None)], None, "null has no type"),
        ([(1, 1), (2, 2**63)], None, "example 2: a value is too large"),
        ([([0] * 200_000, 1)], None, "too large"),
        ([(nested(40), 1)], None, "nested more than 32"),
        ([(nested(5000), 1)], None, "nested more than 32"),
    ],
)
def test_bad_examples_are_named(pairs, stated, message):
    with pytest.raises(EcsynthError, match=f"task 't': .*{message}"):
        prepared(lists, *pairs, type=stated)


def test_other_refusals():
    with pytest.raises(EcsynthError, match="two tasks are called 'a'"):
        lists.prepare([Task("a", [((1,), 1)]), Task("a", [((1,), 2)])])
    with pytest.raises(EcsynthError, match="example 2 has 2 input"):
        lists.prepare([Task("a", [((1,), 1), ((1, 2), 1)])])
    with pytest.raises(EcsynthError, match="fit Word and Line alike"):
        prepared(domain_of(Word, Line), ("a", "b"))
    with pytest.raises(EcsynthError, match="missing a required argument: 'y'"):
        prepared(domain_of(Point), ({"x": 1}, [1, 2]), type="Point -> Point")


DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xy"), inner),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.tuples(DATA, DATA), min_size=1, max_size=2))
def test_any_data_is_refused_or_gets_a_type_that_it_keeps(pairs):
    for domain in lists, domain_of(Point, Char, set[float], Signal):
        try:
            task = prepared(domain, *pairs)
        except EcsynthError:
            continue
        again = domain.prepare([Task("t", task.examples, type=task.type)])[0]
        assert not variables(task.type)
        assert identity(again.examples) == identity(task.examples)
