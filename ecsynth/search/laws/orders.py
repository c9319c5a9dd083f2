"""Finding the tests that put the values of a type in a line."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from ecsynth.language.types import BOOL, is_arrow
from ecsynth.language.values import identity
from ecsynth.search.laws.bench import Bench
from ecsynth.search.operations import Operation

T = TypeVar("T")

VALUES, LEAST_VALUES = 8, 5


def orders(operation: Operation, bench: Bench) -> bool:
    """Whether an operation tells, of any two different values, which comes first."""
    t, *others = operation.parameters
    if operation.result != BOOL or others != [t] or is_arrow(t) or operation.foreign:
        return False
    values = {identity(value): value for value in bench.inputs.draw(t, VALUES)}.values()

    def precedes(a: Any, b: Any) -> Any:
        return bench.run(operation.head, a, b)

    pairs = itertools.combinations(in_order(values, precedes), 2)
    return len(values) >= LEAST_VALUES and all(
        precedes(a, b) is True and precedes(b, a) is False for a, b in pairs
    )


def in_order(values: Iterable[T], precedes: Callable[[T, T], Any]) -> list[T]:
    def compare(a: T, b: T) -> int:
        return -(precedes(a, b) is True)

    return sorted(values, key=functools.cmp_to_key(compare))
