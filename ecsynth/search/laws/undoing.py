"""Ways to get an argument back from a result, to be tried on every operation.

They are used to work out what a subgoal must give, and never appear in programs.
"""

from __future__ import annotations

import dataclasses
import functools
import math
import operator
from collections.abc import Callable, Set
from typing import Any

import numpy as np

from ecsynth.language.program import Function, Primitive
from ecsynth.language.types import Constructor, Type, TypeVariable, arrow, list_of
from ecsynth.language.values import agrees


def quotient(a: Any, b: Any) -> Any:
    if type(a) is not int:
        return a / b
    whole, remainder = divmod(a, b)
    if remainder:
        raise ValueError("not a multiple")
    return whole


def _real(value: Any) -> Any:
    if not isinstance(value, float | np.ndarray):
        raise TypeError("not a real")
    return value


def _same(a: Any, b: Any) -> bool:
    return agrees(a, b) if isinstance(a, np.ndarray) else bool(a == b)


def after(whole: Any, start: Any) -> Any:
    if len(start) > len(whole) or not _same(whole[: len(start)], start):
        raise ValueError("not a prefix")
    return whole[len(start) :]


def before(whole: Any, end: Any) -> Any:
    cut = len(whole) - len(end)
    if cut < 0 or not _same(whole[cut:], end):
        raise ValueError("not a suffix")
    return whole[:cut]


def _by_row(undo: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def rows(whole: Any, part: Any) -> Any:
        undone = [undo(a, b) for a, b in zip(whole, part, strict=True)]
        return np.array(undone) if isinstance(whole, np.ndarray) else type(whole)(undone)

    return rows


def position(element: Any, items: Any) -> int | None:
    """None, where the element occurs more than once, leaves that row out of the subgoal."""
    found = [i for i, item in enumerate(items) if item == element]
    return found[0] if len(found) < 2 else None


def uncovered(whole: Set[Any], part: Set[Any]) -> Set[Any]:
    if not isinstance(whole, Set):
        raise TypeError("not a set")
    if not part <= whole:
        raise ValueError("not a subset")
    return whole - part


def pieces(whole: str, separator: str) -> list[str]:
    return whole.split(separator) if separator else list(whole)


def _part(position: int, whole: Any) -> Any:
    if dataclasses.is_dataclass(whole):
        return getattr(whole, dataclasses.fields(whole)[position].name)
    return whole[position]


CONCATENATIONS = ("after", "before", "after, in each row", "before, in each row")
COVERS: dict[str, Callable[[Any, Any], Any]] = {
    "not covered by": uncovered,
    "left out of": lambda result, other: uncovered(other, result),
    "kept from": lambda result, other: other - uncovered(other, result),
}
"""For sets, where many arguments give the same result. These give the least."""

LOOKUP, SPLIT = "position in", "split at"

FROM_RESULT: dict[str, Callable[[Any], Any]] = {
    **{f"part {i}": functools.partial(_part, i) for i in (0, 1, 2, -1)},
    "all but the first": operator.itemgetter(slice(1, None)),
    "all but the last": operator.itemgetter(slice(None, -1)),
    "length": len,
    "characters": list,
    "words": str.split,
    "number": int,
    "squared": lambda result: _real(result) ** 2,
    "exponential": lambda result: math.exp(_real(result)),
    "natural logarithm": lambda result: math.log(_real(result)),
}

ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "minus": operator.sub,
    "plus": operator.add,
    "taken from": lambda result, other: other - result,
    "divided by": quotient,
    "divided into": lambda result, other: quotient(other, result),
    "times": lambda result, other: _real(result) * other,
    "root": lambda result, other: np.power(_real(result), 1 / other),
    "logarithm": lambda result, other: np.log(_real(result)) / np.log(other),
}
"""These also work on arrays of reals."""

FROM_RESULT_AND_OTHER: dict[str, Callable[[Any, Any], Any]] = {
    **dict(zip(CONCATENATIONS, (after, before, _by_row(after), _by_row(before)), strict=True)),
    **COVERS,
    LOOKUP: position,
    SPLIT: pieces,
    **ARITHMETIC,
    "exclusive or": operator.xor,
}


@functools.cache
def helper(name: str, parameters: tuple[Type, ...], result: Type) -> Primitive:
    """One of the above as a primitive: a generic one on lists, which the kernel then traces."""
    function = FROM_RESULT.get(name) or FROM_RESULT_AND_OTHER[name]
    if name in CONCATENATIONS[:2] and isinstance(result, Constructor) and result.name == "list":
        result = list_of(TypeVariable(0))
        parameters = result, result
    if name == LOOKUP and parameters[1] == list_of(parameters[0]):
        parameters = TypeVariable(0), list_of(TypeVariable(0))
    return Primitive(name, arrow(*parameters, result), Function(function))
