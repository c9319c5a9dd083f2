"""Functions on lists of integers, with DreamCoder's 22 primitives."""

import math
from collections.abc import Callable
from typing import TypeVar

from ecsynth import Domain, primitive

from . import list_tasks

A = TypeVar("A")
B = TypeVar("B")

MAX_LENGTH = 100_000


def map_(f: Callable[[A], B], items: list[A]) -> list[B]:
    return [f(item) for item in items]


def fold(items: list[A], result: B, f: Callable[[A, B], B]) -> B:
    for item in reversed(items):
        result = f(item, result)
    return result


def unfold(
    seed: A, stop: Callable[[A], bool], head: Callable[[A], B], step: Callable[[A], A]
) -> list[B]:
    items = []
    while not stop(seed):
        items.append(head(seed))
        seed = step(seed)
    return items


def range_(count: int) -> list[int]:
    if count >= MAX_LENGTH:
        raise OverflowError("too long a range")
    return list(range(count))


def index(position: int, items: list[A]) -> A:
    if position < 0:
        raise IndexError("a negative position")
    return items[position]


def length(items: list[A]) -> int:
    return len(items)


def if_(test: bool, yes: Callable[[], A], no: Callable[[], A]) -> A:
    return yes() if test else no()


def cons(head: A, tail: list[A]) -> list[A]:
    return [head, *tail]


def car(items: list[A]) -> A:
    return items[0]


def cdr(items: list[A]) -> list[A]:
    _, *tail = items
    return tail


def is_empty(items: list[A]) -> bool:
    return not items


def add(a: int, b: int) -> int:
    return a + b


def subtract(a: int, b: int) -> int:
    return a - b


def multiply(a: int, b: int) -> int:
    return a * b


def mod(a: int, b: int) -> int:
    """The remainder with the sign of `a`."""
    return a % abs(b) if a >= 0 else -(-a % abs(b))


def greater(a: int, b: int) -> bool:
    return a > b


def equal(a: int, b: int) -> bool:
    return a == b


def is_prime(n: int) -> bool:
    """Miller-Rabin, with witnesses that are known to decide every 64-bit integer."""
    witnesses = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)
    if n < 2 or math.gcd(n, math.prod(witnesses)) > 1:
        return n in witnesses
    twos = ((n - 1) & (1 - n)).bit_length() - 1
    odd = (n - 1) >> twos
    return n < 41 * 41 or all(
        pow(a, odd, n) == 1 or any(pow(a, odd << r, n) == n - 1 for r in range(twos))
        for a in witnesses
    )


def is_square(n: int) -> bool:
    return n >= 0 and math.isqrt(n) ** 2 == n


FUNCTIONS: dict[str, Callable[..., object]] = {
    "map": map_, "fold": fold, "unfold": unfold, "range": range_, "index": index,
    "length": length, "if": if_, "cons": cons, "car": car, "cdr": cdr, "empty?": is_empty,
    "+": add, "-": subtract, "*": multiply, "mod": mod, "gt?": greater, "eq?": equal,
    "is-prime": is_prime, "is-square": is_square,
}  # fmt: skip

domain = Domain(
    "lists",
    primitives=[primitive(function, name=name) for name, function in FUNCTIONS.items()],
    constants={"empty": [], "0": 0, "1": 1},
    tasks=list_tasks.train,
    test=list_tasks.test,
)
