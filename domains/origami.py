"""A Lisp of 1959, in which every loop has to be made from the fixpoint `fix1`."""

import functools
import operator
import random
from collections.abc import Callable
from typing import TypeVar

from ecsynth import Domain

from . import lists, samples

A = TypeVar("A")
B = TypeVar("B")

BORROWED = "if empty cons car cdr empty? + - gt? eq? 0 1"


def fix1(argument: A, body: Callable[[Callable[[A], B], A], B]) -> B:
    def recurse(value: A) -> B:
        return body(recurse, value)

    return recurse(argument)


def count(source: random.Random) -> int:
    return source.randrange(12)


def place(source: random.Random) -> int:
    return source.randrange(5)


def numbers(source: random.Random, least: int = 0, most: int = 7) -> list[int]:
    return source.choices(range(-2, 8), k=source.randint(least, most))


def nested(source: random.Random) -> list[list[int]]:
    return [numbers(source, 1, 4) for _ in range(source.randint(0, 4))]


long = functools.partial(numbers, least=5)
filled = functools.partial(numbers, least=1)
four = functools.partial(numbers, least=4, most=4)

RECIPES: dict[str, samples.Recipe] = {
    "count the items": (len, (numbers,)),
    "add the items": (sum, (numbers,)),
    "last item": (operator.itemgetter(-1), (filled,)),
    "all but the last": (lambda xs: xs[:-1], (filled,)),
    "count the zeros": (lambda xs: xs.count(0), (numbers,)),
    "has a one": (lambda xs: 1 in xs, (numbers,)),
    "each less one": (lambda xs: [x - 1 for x in xs], (numbers,)),
    "each tripled": (lambda xs: [3 * x for x in xs], (numbers,)),
    "each plus n": (lambda n, xs: [x + n for x in xs], (count, numbers)),
    "each and a zero": (lambda xs: [y for x in xs for y in (x, 0)], (numbers,)),
    "the positive ones": (lambda xs: [x for x in xs if x > 0], (numbers,)),
    "without ones": (lambda xs: [x for x in xs if x != 1], (numbers,)),
    "append": (operator.add, (numbers, numbers)),
    "heads": (lambda rows: [row[0] for row in rows], (nested,)),
    "row totals": (lambda rows: [sum(row) for row in rows], (nested,)),
    "down to one": (lambda n: list(range(n, 0, -1)), (count,)),
    "up from one": (lambda n: list(range(1, n + 1)), (count,)),
    "n copies": (lambda n, x: [x] * n, (place, count)),
    "triangular number": (lambda n: n * (n + 1) // 2, (count,)),
    "product": (operator.mul, (count, count)),
    "drop n": (lambda n, xs: xs[n:], (place, long)),
    "item n": (lambda n, xs: xs[n], (place, long)),
    "pairwise sums": (lambda xs, ys: list(map(operator.add, xs, ys)), (four, four)),
    "pairwise gaps": (lambda xs, ys: list(map(operator.sub, ys, xs)), (four, four)),
}

domain = Domain(
    "origami",
    primitives=[*(lists.domain.primitives[name] for name in BORROWED.split()), fix1],
    tasks=functools.partial(samples.part, RECIPES, examples=12, seed=0, held_out=False),
    test=functools.partial(samples.part, RECIPES, examples=12, seed=0, held_out=True),
)
