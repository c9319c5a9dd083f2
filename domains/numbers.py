"""The number game: which set of numbers from 1 to 100 were the examples drawn from?"""

import math
from collections.abc import Callable

from ecsynth import Domain, Grammar, Task, size_principle

NUMBERS = range(1, 101)
ALPHA = 0.99

Concept = frozenset[int]
EVERYTHING: Concept = frozenset(NUMBERS)


def between(low: int, high: int) -> Concept:
    return frozenset(range(max(low, NUMBERS.start), min(high + 1, NUMBERS.stop)))


def mapped(function: Callable[[int], int], concept: Concept) -> Concept:
    return EVERYTHING.intersection(map(function, sorted(concept)))


def power(base: int, exponent: int) -> int:
    """Powers level off far outside the game, so that one large member cannot spoil a whole set."""
    if exponent < 0:
        raise ValueError("not a whole number")
    if abs(base) > 1 and exponent * math.log2(abs(base)) > 30:
        return 2**30 * (-1 if base < 0 and exponent % 2 else 1)
    return int(base**exponent)


grammar = Grammar("SET")
for operation in ("union", "difference", "intersection"):
    grammar.add("SET", operation + "({}, {})", ["SET", "SET"], 0.5)
grammar.add("SET", between, ["EXPR", "EXPR"], 5.0, name="range")
grammar.add("SET", lambda: EVERYTHING, [], 6.0, name="everything", text="range(1, 100)")
grammar.add("SET", mapped, ["FUNC", "SET"], 1.0, name="map")
grammar.bind("FUNC", body="EXPR", variable="EXPR", weight=2.0)
for operator in "+-*":
    grammar.add("EXPR", f"({{}} {operator} {{}})", ["EXPR", "EXPR"], 0.5)
grammar.add("EXPR", power, ["EXPR", "EXPR"], 0.5, text="({} ** {})")
for digit in range(10):
    grammar.add("EXPR", str(digit))

likelihood = size_principle(ALPHA, len(NUMBERS))


def task(*numbers: int) -> Task:
    """The task whose examples are these members of the concept."""
    return Task(" ".join(map(str, numbers)), [((), n) for n in numbers], likelihood=likelihood)


def tasks() -> list[Task]:
    data = [(16,), (2, 8, 16, 32, 64), (60, 80, 10, 30), (16, 23, 19, 20), (81, 25, 4, 36)]
    return [task(*numbers) for numbers in data]


domain = Domain("numbers", grammar=grammar, tasks=tasks, likelihood=likelihood)
