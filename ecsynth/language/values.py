"""What the core knows about Python values: their type, size, identity and agreement."""

from __future__ import annotations

import copy
import dataclasses
import enum
import itertools
import math
from collections.abc import Hashable, Iterable, Sized
from fractions import Fraction
from typing import Any

import numpy as np

from ecsynth.language.types import BOOL, INT, REAL, STR, Constructor, Context, Type, canonical

MAX_INTEGER = 2**63
"""Integers are exact below this magnitude, and undefined from it on."""

MAX_SIZE = 100_000
"""The most items and characters that a value may hold."""

RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-6, 1e-9
"""How near a real must be to the one that an example expects."""

SCALARS = {int: INT, bool: BOOL, float: REAL, str: STR}

_ROUNDER = 2.0**14 + 1
_SEQUENCES, _OWN_KEYS = (list, tuple), frozenset({int, str})
_CONTAINERS = (*_SEQUENCES, set, frozenset)
_IMMUTABLE = frozenset({int, bool, float, str, bytes, complex, type(None), object})


def plain(value: Any) -> Any:
    """A numpy scalar as the Python scalar that it stands for; anything else unchanged."""
    return value.item() if isinstance(value, np.generic) else value


def type_of(value: Any) -> Type:
    """The most general type that a value shows. That of `[]` is `list(t0)`."""
    context = Context()

    def common(items: Iterable[Any]) -> Type:
        nonlocal context
        element, context = context.fresh()
        for t in dict.fromkeys(map(visit, items)):
            if (unified := context.unify(element, t)) is None:
                return Constructor("object")
            context = unified
        return element

    def visit(item: Any) -> Type:
        kind = type(plain(item))
        if kind is tuple:
            return Constructor("tuple", tuple(map(visit, item)))
        if kind is dict:
            return Constructor("dict", (common(item), common(item.values())))
        if kind in _CONTAINERS:
            return Constructor(kind.__name__, (common(item),))
        return SCALARS.get(kind, Constructor(kind.__name__))

    found = visit(value)
    return canonical(context.resolve(found))


def state(value: Any) -> tuple[Any, ...] | None:
    """The state of an instance of a user's class, or None if it does not show any."""
    if type(value) in _IMMUTABLE or isinstance(value, enum.Enum) or callable(value):
        return None
    if dataclasses.is_dataclass(value):
        return tuple([getattr(value, f.name) for f in dataclasses.fields(value) if f.compare])
    if isinstance(value, Hashable) and type(value).__hash__ is not object.__hash__:
        return None  # the class says itself when two instances are one
    try:
        recipe = value.__reduce_ex__(4)  # what a copy is made from
    except TypeError:
        return None
    if isinstance(recipe, str):
        return None
    return (*recipe[1:3], *[list(items or ()) for items in recipe[3:5]])


def rounded(value: float) -> float | str:
    """A real to 39 bits, or as text if it is not finite or nearly so."""
    scaled = value * _ROUNDER
    return scaled - (scaled - value) if math.isfinite(scaled) else repr(value)


def identity(value: Any) -> Hashable:
    """A key that two values share when no program can tell them apart.

    `1`, `1.0` and `True` get three keys, NaN gets one, and reals are rounded to 39 bits so that
    rounding error alone does not make a new value.
    """
    kind: Any = type(value)
    if kind is int or kind is str:
        return value  # type: ignore[no-any-return]
    if kind is float:
        return kind, rounded(value)
    if isinstance(value, _SEQUENCES):
        simple = _OWN_KEYS.issuperset(map(type, value))
        return kind, *(value if simple else map(identity, value))
    if isinstance(value, set | frozenset):
        return kind, frozenset(map(identity, value))
    if isinstance(value, dict):
        return kind, *map(identity, value.items())
    if isinstance(value, np.generic):
        return identity(value.item())
    if isinstance(value, np.ndarray):
        exact = np.can_cast(value.dtype, np.int64)
        content = value.astype(np.int64).tobytes() if exact else identity(value.ravel().tolist())
        return kind, value.dtype.kind == "b", value.shape, content
    if (fields := state(value)) is not None:
        return kind, identity(fields)
    return kind, value if isinstance(value, Hashable) else repr(value)


def size(value: Any, limit: int) -> int:
    """How many items and characters a value holds, counted no further than just past `limit`."""
    kind = type(value)
    if kind is int:
        return 1 if -MAX_INTEGER < value < MAX_INTEGER else limit + 1
    if kind is bool or kind is float:
        return 1
    if kind is list and (flat := _flat_size(value)):
        return flat
    if kind is str or isinstance(value, str | bytes):
        return len(value) + 1
    if isinstance(value, np.ndarray):
        return int(value.size) + 1
    if isinstance(value, dict):
        items: Iterable[Any] = value.items()
    elif isinstance(value, _CONTAINERS):
        items = value
    elif isinstance(value, Fraction):
        items = value.as_integer_ratio()
    elif isinstance(value, Sized) and not isinstance(value, type) and len(value) > limit:
        return limit + 1
    elif (fields := state(value)) is not None:
        items = fields
    else:
        return 1 + len(value) if isinstance(value, Sized) and not isinstance(value, type) else 1
    total = 1
    for item in items:
        if total > limit:
            break
        total += size(item, limit - total)
    return total


def _flat_size(items: list[Any]) -> int | None:
    """The size of a list of texts or of integers in range, which takes no loop in Python."""
    kinds = set(map(type, items))
    if kinds <= {str}:
        return 1 + len(items) + sum(map(len, items))
    in_range = kinds == {int} and min(items) > -MAX_INTEGER and max(items) < MAX_INTEGER
    return 1 + len(items) if in_range else None


def private(value: Any) -> Any:
    """A value that a primitive may change in place without changing `value`."""
    kind = type(value)
    if kind in _IMMUTABLE or kind is frozenset:
        return value
    if kind is list or kind is tuple:
        return kind(value if _IMMUTABLE.issuperset(map(type, value)) else map(private, value))
    if kind is set or (kind is np.ndarray and not value.dtype.hasobject):
        return value.copy()
    return copy.deepcopy(value)


def agrees(got: Any, expected: Any) -> bool:
    """Whether a program's value is the one that an example expects.

    A class may decide that for its instances, with a method `expected.met_by(got)`.
    """
    got, expected = plain(got), plain(expected)
    if type(expected) is float:
        return type(got) in (float, int) and (
            math.isclose(got, expected, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
            or (math.isnan(got) and math.isnan(expected))
        )
    if type(got) is not type(expected):
        return False
    if type(expected) in _IMMUTABLE:
        return bool(got == expected)
    if hasattr(expected, "met_by"):
        return bool(expected.met_by(got))
    if isinstance(expected, _SEQUENCES):
        if _OWN_KEYS.issuperset(map(type, itertools.chain(got, expected))):
            return list(got) == list(expected)
        return len(got) == len(expected) and all(map(agrees, got, expected))
    if isinstance(expected, np.ndarray):
        return got.shape == expected.shape and agrees(got.tolist(), expected.tolist())
    if isinstance(expected, dict):
        return got.keys() == expected.keys() and all(agrees(got[k], expected[k]) for k in got)
    if not isinstance(expected, set | frozenset) and (fields := state(expected)) is not None:
        return agrees(state(got), fields)
    return identity(got) == identity(expected)
