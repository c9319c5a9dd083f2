"""Seeded tasks from Python functions, for the domains in this folder."""

import inspect
import itertools
import random
from collections.abc import Callable, Mapping
from typing import Any

from ecsynth import Task

EXAMPLES, HELD_OUT, DRAWS = 10, 30, 300

Function = Callable[..., Any]
Makers = Mapping[str, Callable[[random.Random], Any]]


def suite(
    functions: Mapping[str, Function], makers: Makers, types: Mapping[str, str] | None = None
) -> dict[str, Callable[[], list[Task]]]:
    """A domain's `tasks`, and as its `test` the same functions, in order, on other inputs.

    `makers` gives, for the name of a function's parameter, what draws a value of it. `types`
    states the types of the tasks whose values do not show them.
    """

    def part(suffix: str, chosen: slice) -> list[Task]:
        return [
            Task(
                name + suffix,
                examples(function, makers, random.Random(name))[chosen],
                type=(types or {}).get(name),
            )
            for name, function in functions.items()
        ]

    return {
        "tasks": lambda: part("", slice(EXAMPLES)),
        "test": lambda: part(", held out", slice(EXAMPLES, EXAMPLES + HELD_OUT)),
    }


def examples(function: Function, makers: Makers, generator: random.Random) -> list[Any]:
    """Examples with distinct inputs, in which the outputs take turns so that none is swamped."""
    parameters = inspect.signature(function).parameters
    drawn = ([makers[name](generator) for name in parameters] for _ in range(DRAWS))
    by_output: dict[str, list[Any]] = {}
    for inputs in {repr(inputs): inputs for inputs in drawn}.values():
        try:
            output = function(*inputs)
        except (IndexError, ValueError, ZeroDivisionError):
            continue
        by_output.setdefault(repr(output), []).append((inputs, output))
    return [row for turn in itertools.zip_longest(*by_output.values()) for row in turn if row]
