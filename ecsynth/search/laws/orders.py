"""Finding the tests that put the values of a type in a line."""

from __future__ import annotations

import functools
import itertools

from ecsynth.language.types import BOOL, is_arrow
from ecsynth.language.values import identity
from ecsynth.search.laws.bench import Bench
from ecsynth.search.operations import Operation

VALUES, LEAST_VALUES, MOST_TIES = 8, 5, 0.5


def orders(operation: Operation, bench: Bench) -> bool:
    """Whether an operation tells of most pairs of values which comes first, and never in a ring."""
    t, *others = operation.parameters
    if operation.result != BOOL or others != [t] or is_arrow(t) or operation.foreign:
        return False
    values = list({identity(value): value for value in bench.inputs.draw(t, VALUES)}.values())
    holds = functools.cache(lambda i, j: bench.run(operation.head, values[i], values[j]) is True)
    places = range(len(values))
    first = {(i, j) for i, j in itertools.permutations(places, 2) if holds(i, j) > holds(j, i)}
    followers = [sum((i, j) in first for j in places) for i in places]
    enough = len(first) >= (1 - MOST_TIES) * len(values) * (len(values) - 1) / 2
    return (
        enough
        and len(values) >= LEAST_VALUES
        and all(followers[i] > followers[j] for i, j in first)
    )
