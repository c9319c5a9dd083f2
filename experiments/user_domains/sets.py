"""Queries on sets of integers."""

import random
from collections.abc import Callable

from drawing import suite

from ecsynth import Domain

Numbers = frozenset[int]


def union(a: Numbers, b: Numbers) -> Numbers:
    return a | b


def common(a: Numbers, b: Numbers) -> Numbers:
    return a & b


def without(a: Numbers, b: Numbers) -> Numbers:
    return a - b


def single(n: int) -> Numbers:
    return frozenset({n})


def span(low: int, high: int) -> Numbers:
    if high - low > 1000:
        raise ValueError("too wide a span")
    return frozenset(range(low, high + 1))


def where(a: Numbers, test: Callable[[int], bool]) -> Numbers:
    return frozenset(filter(test, a))


def image(a: Numbers, f: Callable[[int], int]) -> Numbers:
    return frozenset(map(f, a))


def least(a: Numbers) -> int:
    return min(a)


def greatest(a: Numbers) -> int:
    return max(a)


def size(a: Numbers) -> int:
    return len(a)


def total(a: Numbers) -> int:
    return sum(a)


def has(a: Numbers, n: int) -> bool:
    return n in a


def subset(a: Numbers, b: Numbers) -> bool:
    return a <= b


def plus(m: int, n: int) -> int:
    return m + n


def minus(m: int, n: int) -> int:
    return m - n


def times(m: int, n: int) -> int:
    return m * n


def below(m: int, n: int) -> bool:
    return m < n


def even(n: int) -> bool:
    return n % 2 == 0


def negate(test: bool) -> bool:
    return not test


FUNCTIONS = {
    "overlap": lambda a, b: len(a & b),
    "largest of both": lambda a, b: max(a | b),
    "add a member": lambda a, n: a | {n},
    "evens": lambda a: where(a, even),
    "spread": lambda a: max(a) - min(a),
    "drop the least": lambda a: a - {min(a)},
    "shift": lambda a: image(a, lambda x: x + 1),
    "squares": lambda a: image(a, lambda x: x * x),
    "under a limit": lambda a, n: where(a, lambda x: x < n),
    "second largest": lambda a: max(a - {max(a)}),
    "sum of odds": lambda a: sum(x for x in a if x % 2),
    "in just one": lambda a, b: a ^ b,
    "gaps": lambda a: span(min(a), max(a)) - a,
    "both ends": lambda a: frozenset({min(a), max(a)}),
    "start at zero": lambda a: image(a, lambda x: x - min(a)),
    "disjoint": lambda a, b: not a & b,
    "unbroken": lambda a: span(min(a), max(a)) <= a,
    "has a successor": lambda a: where(a, lambda x: x + 1 in a),
    "double and add one": lambda a: image(a, lambda x: 2 * x + 1),
    "evens less odds": lambda a: len(where(a, even)) - len(where(a, lambda x: x % 2)),
    "toggle a member": lambda a, n: a ^ {n},
    "interior": lambda a: a - {min(a), max(a)},
    "above the mean": lambda a: where(a, lambda x: x * len(a) > sum(a)),
    "reflect": lambda a: image(a, lambda x: min(a) + max(a) - x),
    "ranks": lambda a, b: image(a, lambda x: sum(y < x for y in b)),
    "next after": lambda a, n: min(x for x in a if x > n),
    "doubled evens and the rest": lambda a, b: image(where(a, even), lambda x: 2 * x) | (b - a),
    "pairs that make a sum": lambda a, n: where(a, lambda x: n - x in a),
    "neighbours": lambda a: frozenset(x + d for x in a for d in (-1, 1)) - a,
    "beyond the other's ends": lambda a, b: where(a, lambda x: not min(b) <= x <= max(b)),
    "starts of runs, shifted": lambda a, n: frozenset(x + n for x in a if x - 1 not in a),
    "sum of squares of the shared": lambda a, b: sum(x * x for x in a & b) + len(a | b),
}


def some_set(generator: random.Random) -> Numbers:
    return frozenset(generator.sample(range(generator.choice((8, 16))), generator.randint(1, 7)))


domain = Domain(
    "sets",
    primitives=[
        *(union, common, without, single, span, where, image, least, greatest, size, total),
        *(has, subset, plus, minus, times, below, even, negate),
    ],
    constants={"nothing": frozenset(), "0": 0, "1": 1, "2": 2},
    **suite(FUNCTIONS, {"a": some_set, "b": some_set, "n": lambda r: r.randrange(12)}),
)
