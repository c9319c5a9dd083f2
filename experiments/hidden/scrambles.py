"""A domain whose tasks are built from a hidden library of three levels.

No primitive is one-to-one and none obeys a useful law, so a search cannot work backwards from the
outputs: a long program is found only with a library that makes it short. A concept of level 1 has
five leaves. One of a higher level chains three concepts of the level below. A task is a concept
with one more primitive applied to its result. Written out, since a concept uses its argument twice,
the tasks of the three levels have 6, 30 and over 2,000 leaves.
"""

import random
from collections.abc import Callable

from ecsynth import Domain, Task

MODULUS = 1009
LEVELS, CONCEPTS_PER_LEVEL, EXAMPLES = 3, 4, 8

Function = Callable[[int], int]


def square(x: int) -> int:
    return (x * x + 1) % MODULUS


def cubic(x: int) -> int:
    return (x**3 + 5 * x + 2) % MODULUS


def quartic(x: int) -> int:
    return (x**4 + 3 * x + 7) % MODULUS


def stir(x: int) -> int:
    return (x * (x ^ 341) + 11) % MODULUS


def churn(x: int) -> int:
    return (x * (x // 3 + 17) + 4) % MODULUS


def blend(a: int, b: int) -> int:
    return (a * a + 3 * a * b + 7 * b * b + 5) % MODULUS


def knead(a: int, b: int) -> int:
    return ((a ^ b) * (a + 2 * b) + a * a + 9) % MODULUS


UNARY, BINARY = [square, cubic, quartic, stir, churn], [blend, knead]


def chain(*functions: Function) -> Function:
    def chained(x: int) -> int:
        for function in functions:
            x = function(x)
        return x

    return chained


def first_level_concept(rng: random.Random) -> Function:
    join, (f, g) = rng.choice(BINARY), rng.sample(UNARY, 2)
    return lambda x: join(f(x), g(x))


def make_task(name: str, function: Function, rng: random.Random, likelihood: bool) -> Task:
    rows = [(x, function(x)) for x in rng.sample(range(MODULUS), EXAMPLES)]
    if likelihood:
        return Task(
            name, type="int -> int", log_likelihood=lambda f: -sum(f(x) != y for x, y in rows)
        )
    return Task(name, [((x,), y) for x, y in rows])


def make_domain(seed: int = 0, *, likelihoods: bool = False) -> Domain:
    rng = random.Random(seed)
    concepts = [first_level_concept(rng) for _ in range(CONCEPTS_PER_LEVEL)]
    tasks = []
    for level in range(1, LEVELS + 1):
        functions = [chain(concept, last) for concept in concepts for last in UNARY]
        for number, function in enumerate(functions, 1):
            tasks.append(make_task(f"level {level}, task {number}", function, rng, likelihoods))
        concepts = [chain(*rng.sample(concepts, 3)) for _ in range(CONCEPTS_PER_LEVEL)]
    rng.shuffle(tasks)
    return Domain("scrambles", primitives=[*UNARY, *BINARY], tasks=tasks)


domain = make_domain()
