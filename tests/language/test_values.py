import collections
import dataclasses
import enum
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecsynth.language.values import agrees, identity, private, size, type_of


@dataclasses.dataclass
class Cell:
    content: object


class Ordinary:
    def __init__(self, content):
        self.content = content


class Slotted:
    __slots__ = ("content",)

    def __init__(self, content):
        self.content = content


class Elementwise(Ordinary):
    def __eq__(self, other):
        return np.array([True, False])


class Labelled(collections.deque):
    def __init__(self, items=()):
        super().__init__(items)
        self.label = "same"


class Stateless:
    pass


Colour = enum.Enum("Colour", "RED GREEN")
Point = collections.namedtuple("Point", "x y")


def zoo():
    """Values that are all different, made afresh."""
    wrappers = (Cell, Ordinary, Slotted, Elementwise, collections.deque, Labelled, np.array, tuple)
    return [
        *(1, 1.0, True, "1", b"1", None, math.nan, math.inf, Fraction(1), Stateless()),
        *([], [1], [True], [[1]], {1}, {"a": 1}, {"a": True}, bytearray(b"1"), bytearray(b"2")),
        *(Colour.RED, Colour.GREEN, Point(1, 2), (1, 2), np.zeros((2, 3)), np.zeros((3, 2))),
        *(np.array([math.nan]), np.array([-1]), np.array([2**64 - 1], np.uint64)),
        *(wrap([item]) for wrap in wrappers for item in (1, 2, True)),
    ]


def test_different_values_have_different_identities():
    assert len(set(map(identity, zoo()))) == len(zoo())


@pytest.mark.parametrize("i", range(len(zoo())))
def test_a_value_made_twice_or_copied_is_one_value(i):
    for twin in (zoo()[i], private(zoo()[i])):
        assert identity(twin) == identity(zoo()[i])
        assert agrees(twin, zoo()[i]) is True


def test_different_values_disagree_except_an_integer_for_a_real():
    values = zoo()
    pairs = [(a, b) for a in values for b in values if a is not b and agrees(a, b)]
    assert [(type(a), type(b)) for a, b in pairs] == [(int, float)]


def test_rounding_error_makes_no_new_value():
    assert identity(0.1 + 0.2) == identity(0.3) != identity(0.3000001)
    assert agrees(1.0000001, 1.0) and not agrees(1.0001, 1.0)


@pytest.mark.parametrize(
    "value",
    [
        2**63,
        [[0] * 1000] * 10**6,
        "a" * 2000,
        np.zeros(2000),
        Fraction(1, 3**99),
        range(10**12),
        collections.deque(range(2000)),
        Cell([0] * 2000),
        Slotted([0] * 2000),
    ],
    ids=lambda value: type(value).__name__,
)
def test_large_values_are_seen_to_be_large(value):
    assert size(value, 1000) > 1000


def test_small_values_are_small():
    assert size([[1, 2], "ab"], 1000) == 7
    assert all(size(value, 1000) < 30 for value in zoo())


def test_a_private_copy_shares_nothing_that_can_change():
    boxed = np.empty(1, object)
    boxed[0] = [1]
    original = [Cell([1]), {"a": [1]}, boxed]
    copy = private(original)
    for items in (copy[0].content, copy[1]["a"], copy[2][0]):
        items.clear()
    assert [original[0].content, original[1]["a"], original[2][0]] == [[1]] * 3


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ([], "list(t0)"),
        ([[], [True]], "list(list(bool))"),
        ((1, "a", 2.0), "tuple(int, str, real)"),
        ({"a": []}, "dict(str, list(t0))"),
        (np.int32(1), "int"),
        (Point(1, 2), "Point"),
    ],
)
def test_the_type_that_a_value_shows(value, expected):
    assert str(type_of(value)) == expected


data = st.recursive(
    st.integers(0, 1) | st.booleans(), lambda v: st.lists(v, max_size=2), max_leaves=3
)


@given(data, data)
def test_exact_data_is_the_same_when_it_prints_the_same(a, b):
    assert (identity(a) == identity(b)) == agrees(a, b) == (repr(a) == repr(b))
