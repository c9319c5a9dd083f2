"""Keeping a primitive from a huge integer that it would turn into a far huger value.

A size limit on results comes too late for `2 ** n` or `text * n`. So before a primitive first gets
large integers, it is tried on smaller ones, and has no value if those already give too much.
"""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from ecsynth.language.values import MAX_SIZE, size

RUNGS = (2**7, 2**9, 2**13, 2**17)
HARMLESS = 2**11
TRIALS = 64
"""An argument is trusted once it has passed all the rungs this often, and never failed."""


def cautious(
    function: Callable[..., Any], positions: Sequence[int], *, generic: bool
) -> Callable[..., Any]:
    """`positions` are those of the integer parameters. A `generic` function's results hold values
    that it was given, and only their number is looked at."""
    left = dict.fromkeys(positions, float(TRIALS))

    def too_large(arguments: list[Any]) -> bool:
        with contextlib.suppress(Exception):
            result = function(*arguments)
            if generic:
                return type(result) is list and len(result) > MAX_SIZE
            return size(result, MAX_SIZE) > MAX_SIZE
        return False

    def climb(arguments: tuple[Any, ...], large: list[int]) -> None:
        smaller = list(arguments)
        for rung in RUNGS:
            for position in large:
                smaller[position] = max(-rung, min(arguments[position], rung))
            if all(smaller[position] == arguments[position] for position in large):
                return
            if too_large(smaller):
                left.update(dict.fromkeys(large, math.inf))
                raise OverflowError("the result would be too large")
        left.update({position: left[position] - 1 for position in large})

    @functools.wraps(function, updated=())  # the members of a class would not pickle here
    def call(*arguments: Any) -> Any:
        for position, trials in left.items():
            if trials > 0 and abs(arguments[position]) > HARMLESS:
                climb(arguments, [i for i in left if abs(arguments[i]) > RUNGS[0]])
                break
        return function(*arguments)

    return call
