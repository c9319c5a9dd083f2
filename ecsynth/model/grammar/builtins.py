"""The functions that every template may use, besides Python's own and those of `math`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

from ecsynth.language.values import MAX_INTEGER, MAX_SIZE


def power(base: Any, exponent: Any) -> Any:
    """What `**` means in a template. An integer too large to be a value is not worked out."""
    whole = type(base) is int and type(exponent) is int
    if whole and abs(base) > 1 and exponent >= MAX_INTEGER.bit_length():
        raise OverflowError("too large a power")
    return base**exponent


def interval(low: int, high: int) -> frozenset[int]:
    if high - low >= MAX_SIZE:
        raise OverflowError("too long an interval")
    return frozenset(range(low, high + 1))


def image(function: Callable[[Any], Any], items: Iterable[Any]) -> frozenset[Any]:
    return frozenset(map(function, items))


def select(test: Callable[[Any], Any], items: Iterable[Any]) -> frozenset[Any]:
    return frozenset(filter(test, items))


BUILTINS: dict[str, Any] = {
    **{name: value for name, value in vars(math).items() if not name.startswith("_")},
    **{function.__name__: function for function in (power, interval, image, select)},
    "plus": lambda a, b: a + b,
    "minus": lambda a, b: a - b,
    "times": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
    "xor": lambda a, b: bool(a) != bool(b),
    "iff": lambda a, b: bool(a) == bool(b),
    "nand": lambda a, b: not (a and b),
    "nor": lambda a, b: not (a or b),
    "implies": lambda a, b: bool(b or not a),
    "union": lambda a, b: frozenset(a).union(b),
    "intersection": lambda a, b: frozenset(a).intersection(b),
    "difference": lambda a, b: frozenset(a).difference(b),
    "subset": lambda a, b: frozenset(a).issubset(b),
    "exists": lambda test, items: any(map(test, items)),
    "forall": lambda test, items: all(map(test, items)),
}
