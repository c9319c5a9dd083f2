"""Recognising a fixpoint, which the kernel then runs by itself."""

from __future__ import annotations

import contextlib
from typing import Any

from ecsynth.language.program import Function, Primitive, Program
from ecsynth.language.types import arrow, split


def recursion(head: Program) -> int | None:
    """If `head` takes a value and a function `body(recurse, value)`, and recurses as that asks,
    the position of the function."""
    if not isinstance(head, Primitive) or not isinstance(head.meaning, Function):
        return None
    parameters, result = split(head.type)
    for position in range(2) if len(parameters) == 2 else ():
        function = arrow(parameters[1 - position], result)
        if parameters[position] == arrow(function, function):
            with contextlib.suppress(Exception):
                if head.meaning.call(*(_body, 30)[:: -1 if position else 1]) == sum(range(31)):
                    return position
    return None


def _body(recurse: Any, *number: int) -> Any:
    if not number:
        return lambda n: _body(recurse, n)
    return number[0] and number[0] + recurse(number[0] - 1)
