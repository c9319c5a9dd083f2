"""A seeded suite of list tasks, from one-step functions up to compositions of three.

The harder families reuse the easier ones (keeping, summing, reversing), so a library that has
learned those has less to search for.
"""

import functools
import itertools
import math
import random
from collections.abc import Callable, Iterator
from typing import Any

from ecsynth import Task

EXAMPLES = 12
CANDIDATES = 120
"""How many random inputs a task's examples are picked from."""

Numbers = list[int]
Family = dict[str, Callable[[Numbers], Any]]

CHANGES: dict[str, Callable[[int], int]] = {
    "plus 1": lambda n: n + 1,
    "minus 1": lambda n: n - 1,
    "doubled": lambda n: 2 * n,
    "squared": lambda n: n * n,
    "negated": lambda n: -n,
    "modulo 2": lambda n: n % 2,
    "plus 3": lambda n: n + 3,
    "tripled": lambda n: 3 * n,
    "modulo 3": lambda n: n % 3,
}
KINDS: dict[str, Callable[[int], bool]] = {
    "prime": lambda n: n > 1 and all(n % d for d in range(2, n)),
    "square": lambda n: math.isqrt(n) ** 2 == n,
    "equal to 2": lambda n: n == 2,
    "over 1": lambda n: n > 1,
    "even": lambda n: n % 2 == 0,
    "under 3": lambda n: n < 3,
    "over 3": lambda n: n > 3,
    "divisible by 3": lambda n: n % 3 == 0,
}
PARTS: Family = {
    "the length": len,
    "the first": lambda xs: xs[0],
    "the second": lambda xs: xs[1],
    "the third": lambda xs: xs[2],
    "the last": lambda xs: xs[-1],
    "the sum": sum,
    "the product": math.prod,
    "the largest": max,
    "the smallest": min,
}
ARRANGEMENTS: Family = {
    "drop one": lambda xs: xs[1:],
    "drop two": lambda xs: xs[2:],
    "put 0 in front": lambda xs: [0, *xs],
    "put the length in front": lambda xs: [len(xs), *xs],
    "repeat the first": lambda xs: [xs[0], *xs],
    "the positions": lambda xs: list(range(len(xs))),
    "put 1 at the end": lambda xs: [*xs, 1],
    "the list twice": lambda xs: xs + xs,
    "each item twice": lambda xs: [x for x in xs for _ in range(2)],
    "take two": lambda xs: [xs[0], xs[1]],
    "rotate left": lambda xs: [*xs[1:], xs[0]],
    "reverse": lambda xs: xs[::-1],
}
WHOLES: Family = {
    "add the first to each": lambda xs: [x + xs[0] for x in xs],
    "add its position to each": lambda xs: [x + i for i, x in enumerate(xs)],
    "subtract the smallest from each": lambda xs: [x - min(xs) for x in xs],
    "the list and its mirror image": lambda xs: xs + xs[::-1],
    "running totals": lambda xs: list(itertools.accumulate(xs)),
    "sort": sorted,
}


def families() -> Iterator[Family]:
    """Groups of related functions, easiest first."""

    def over(names: dict[str, Any], title: str, make: Callable[[Any, Numbers], Any]) -> Family:
        return {title.format(name): functools.partial(make, f) for name, f in names.items()}

    few_changes = {
        name: f for name, f in CHANGES.items() if "modulo" not in name and "3" not in name
    }
    few_kinds = {name: KINDS[name] for name in ("prime", "square", "even", "divisible by 3")}
    yield PARTS
    yield ARRANGEMENTS
    yield over(CHANGES, "each {}", lambda f, xs: [f(x) for x in xs])
    yield over(KINDS, "mark what is {}", lambda p, xs: [p(x) for x in xs])
    yield over(few_kinds, "whether the sum is {}", lambda p, xs: p(sum(xs)))
    yield over(few_changes, "sum each {}", lambda f, xs: sum(map(f, xs)))
    yield over(KINDS, "keep what is {}", lambda p, xs: list(filter(p, xs)))
    yield over(KINDS, "remove what is {}", lambda p, xs: [x for x in xs if not p(x)])
    yield over(KINDS, "count what is {}", lambda p, xs: sum(map(p, xs)))
    yield over(KINDS, "whether any is {}", lambda p, xs: any(map(p, xs)))
    yield over(few_kinds, "whether all are {}", lambda p, xs: all(map(p, xs)))
    yield over(KINDS, "sum what is {}", lambda p, xs: sum(filter(p, xs)))
    yield over(few_changes, "reverse, each {}", lambda f, xs: [f(x) for x in reversed(xs)])
    yield over(few_kinds, "the last that is {}", lambda p, xs: [*filter(p, xs)][-1])
    yield over(few_kinds, "reverse what is {}", lambda p, xs: [*filter(p, xs)][::-1])
    yield over(
        few_kinds, "double what is {}, drop the rest", lambda p, xs: [2 * x for x in filter(p, xs)]
    )
    yield over(
        few_kinds, "sum the squares of what is {}", lambda p, xs: sum(x * x for x in filter(p, xs))
    )
    yield WHOLES


def train(seed: int = 0) -> list[Task]:
    """Two thirds of each family."""
    return _part(seed, held_out=False)


def test(seed: int = 0) -> list[Task]:
    """The third of each family that `train` leaves out, given the same seed."""
    return _part(seed, held_out=True)


def _part(seed: int, held_out: bool) -> list[Task]:
    generator = random.Random(seed)
    turns = itertools.cycle((False, False, True))
    functions = {name: f for family in families() for name, f in family.items()}
    tasks = []
    for family in families():
        held = {name: next(turns) for name in generator.sample(list(family), len(family))}
        tasks += [_task(name, functions, seed) for name in family if held[name] == held_out]
    return tasks


def _task(name: str, functions: Family, seed: int) -> Task:
    """Examples with varied outputs, and one more against each other function that fits them."""
    function = functions[name]
    generator = random.Random(f"{seed} {name}")
    by_output: dict[str, list[Numbers]] = {}
    for _ in range(CANDIDATES):
        top = generator.choice((5, 17))  # small numbers often, to show where thresholds lie
        items = generator.choices(range(top), k=generator.randint(0, 7))
        if (output := _shown(function, items)) and items not in by_output.setdefault(output, []):
            by_output[output].append(items)
    in_turn = itertools.chain(*itertools.zip_longest(*by_output.values()))
    candidates = [items for items in in_turn if items is not None]
    inputs = candidates[:EXAMPLES]
    for rival in functions.values():
        telling = (xs for xs in candidates if _shown(rival, xs) != _shown(function, xs))
        if not any(_shown(rival, xs) != _shown(function, xs) for xs in inputs):
            inputs += itertools.islice(telling, 1)
    return Task(name, [((items,), function(items)) for items in inputs])


def _shown(function: Callable[[Numbers], Any], items: Numbers) -> str:
    """The output as text, which tells 1 from True. Empty where there is no output."""
    try:
        return repr(function(items))
    except (IndexError, ValueError):
        return ""
