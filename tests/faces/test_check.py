# ruff: noqa: F821
import random
import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import NewType, TypeVar

import numpy as np
import pytest

from ecsynth import Domain, EcsynthError, Task, check_domain, constant, load_domain, parse_type
from ecsynth.check import preflight
from ecsynth.files.domains import installed_domains
from ecsynth.language.program import Primitive

A = TypeVar("A")
Step = NewType("Step", Callable[[int], int])


def misspelt(n: int) -> int:
    return m + 1


def misspelt_in_loop(items: list[int]) -> list[int]:
    return [itme for item in items]


def wrong_method(words: list[str]) -> list[str]:
    return [word.uper() for word in words]


def wrong_operand(n: int) -> str:
    return "#" + n


def pushes(items: list[A], item: A) -> list[A]:
    items.append(item)
    return items


def zeroes(grid: np.ndarray) -> np.ndarray:
    grid[0] = 0
    return grid


def coin() -> bool:
    return random.random() < 0.5


def forgets(n: int) -> int:
    if n > 0:
        return n
    return None


def halves(n: int) -> int:
    return n / 2


def as_tuple(n: int) -> list[int]:
    return (n, n)


def divide(a: int, b: int) -> int:
    return a // b


def rare(n: int) -> int:
    return {123456: 1}[n]


def year(text: str) -> str:
    return re.match(r"in (\d{4})", text).group(1)


def last(items: list[int]) -> int:
    for item in items:
        found = item
    return found


def picky(n: int) -> int:
    raise TypeError("not that one")


def size(value: A) -> int:
    return len(value)


def calculate(text: str) -> int:
    return int(eval(text, {}))


def forever(n: int, go_on: Callable[[int], bool], step: Callable[[int], int]) -> int:
    while go_on(n):
        n = step(n)
    return n


def fix(x: int, body: Callable[[Callable[[int], int], int], int]) -> int:
    return body(lambda y: fix(y, body), x)


def adder(n: int) -> Step:
    return lambda x: x + n


def whole(x: float) -> float:
    return round(x)


def mean(grid: np.ndarray) -> float:
    return grid.mean()


def tally(items: list[A]) -> dict[A, int]:
    return Counter(items)


class Square:
    def __init__(self, side):
        self.side = side

    @cached_property
    def area(self):
        return self.side**2


def area(square: Square) -> int:
    return square.area


def domain_of(*functions):
    return Domain(
        "d", primitives=functions, probes={"ndarray": [np.array([1, 2, 3])], "Square": [Square(2)]}
    )


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (misspelt, r"(?s)Traceback.*test_check.py.*return m \+ 1.*NameError"),
        (misspelt_in_loop, "NameError: name 'itme'"),
        (wrong_method, "AttributeError"),
        (wrong_operand, "TypeError"),
        (pushes, "changes its argument"),
        (zeroes, "changes its argument"),
        (coin, "is random"),
        (forgets, "returns None"),
        (halves, "annotation says int"),
        (as_tuple, r"annotation says list\(int\)"),
    ],
)
def test_faulty_primitives_are_refused(function, message):
    with pytest.raises(EcsynthError, match=message) as caught:
        preflight(domain_of(divide, function), [])
    assert f"primitive {function.__name__} " in str(caught.value)


@pytest.mark.parametrize(
    "function",
    [
        divide,
        rare,
        year,
        last,
        picky,
        size,
        calculate,
        forever,
        fix,
        adder,
        whole,
        mean,
        tally,
        area,
    ],
)
def test_partial_and_unusual_primitives_pass(function):
    assert preflight(domain_of(function), []) is None


def test_a_constant_must_have_its_type():
    with pytest.raises(EcsynthError, match="constant one: '1' is not of type int"):
        preflight(domain_of(constant("one", "1", type="int")), [])


def test_likelihoods():
    domain = domain_of(divide)
    preflight(domain, [Task("odd", type="int -> int", log_likelihood=lambda f: f(1) / 0)])
    for broken, error in (lambda f: -abs(f(3) - targte), "NameError"), (print, "TypeError"):
        with pytest.raises(EcsynthError, match=f"(?s)task 'near'.*{error}"):
            preflight(domain, [Task("near", type="int -> int", log_likelihood=broken)])
    each = Task("each", [((1,), 2)], likelihood=lambda got, wanted: -abs(got - wnated))
    with pytest.raises(EcsynthError, match=r"(?s)task 'each'.*NameError"):
        preflight(domain, domain.prepare([each]))


def test_signatures_alone_cannot_be_searched():
    with pytest.raises(EcsynthError, match="cannot be searched"):
        preflight(domain_of(Primitive("inc", parse_type("int -> int"))), [])


@pytest.mark.parametrize("name", sorted(installed_domains()))
def test_bundled_domains_pass(name):
    domain = load_domain(name)
    found = check_domain(domain)
    assert found.warnings == [] or not domain.tasks
    assert all("cannot be searched" in error and not domain.tasks for error in found.errors)


def test_warnings():
    def from_real(x: float) -> int:
        return int(x)

    def to_text(n: int) -> str:
        return str(n)

    tasks = [
        Task("torn", [((1,), 1), ((2,), 2), ((1,), 3)]),
        Task("no way", [((1,), True)]),
        Task("fine", [((1,), 1), ((1,), 1)]),
    ]
    found = check_domain(domain_of(divide, rare, from_real, to_text), tasks)
    expected = [
        "primitive rare gave no value",
        "task 'torn': examples 1 and 3 are contradictory",
        "task 'no way': no program has its type, int -> bool",
        "no program can use from_real: nothing gives the real",
        "no program can use to_text: nothing needs the str",
    ]
    assert found.errors == []
    assert [w[: len(e)] for w, e in zip(found.warnings, expected, strict=True)] == expected


def test_a_primitive_that_never_returns_is_named():
    def spin(n: int) -> int:
        while True:
            pass

    with pytest.raises(
        EcsynthError, match=r"primitive spin, called with \(-?\d+\), did not return"
    ):
        check_domain(domain_of(spin))
