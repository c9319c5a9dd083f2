"""What the generators of tasks share: made-up cells, and a seeded split into two parts."""

import random
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ecsynth import Task

Maker = Callable[[random.Random], str]
Recipe = tuple[Callable[..., Any], tuple[Callable[[random.Random], Any], ...]]
"""A function, and what makes each of its arguments."""

FIRST = "Ada Bruno Chiara Dmitri Eve Farouk Grace Hiroshi Ines Jo Kwame Leopold Mei Noor"
LAST = "Abara Berg Castellano Diaz Eriksen Fox Gupta Haddad Ito Jovanovic Kim Lindqvist"
NOUNS = "anchor bolt cable drum easel filter gasket hinge ink jar kettle lamp magnet nut"


def first(source: random.Random) -> str:
    return source.choice(FIRST.split())


def last(source: random.Random) -> str:
    return source.choice(LAST.split())


def noun(source: random.Random) -> str:
    return source.choice(NOUNS.split())


def number(source: random.Random) -> str:
    return str(source.randrange(1, 10 ** source.randint(1, 4)))


def several(maker: Maker, separator: str = " ", least: int = 2, most: int = 4) -> Maker:
    return lambda s: separator.join(maker(s) for _ in range(s.randint(least, most)))


def form(template: str, *makers: Maker) -> Maker:
    """Fills each `{}` from a maker, and each `#` with a digit."""

    def make(source: random.Random) -> str:
        text = "".join(source.choice("0123456789") if c == "#" else c for c in template)
        return text.format(*(maker(source) for maker in makers))

    return make


def either(*makers: Maker) -> Maker:
    return lambda source: source.choice(makers)(source)


def part(recipes: Mapping[str, Recipe], examples: int, seed: int, held_out: bool) -> list[Task]:
    """A third of the recipes if `held_out`, and otherwise the rest."""
    third = set(random.Random(seed).sample(list(recipes), len(recipes) // 3))
    return [task(n, r, examples, seed) for n, r in recipes.items() if (n in third) == held_out]


def task(name: str, recipe: Recipe, examples: int, seed: int) -> Task:
    """Examples with distinct inputs, and with distinct outputs as far as there are any."""
    (function, makers), source = recipe, random.Random(f"{seed} {name}")
    rows = (tuple(make(source) for make in makers) for _ in range(10 * examples))
    drawn = list({repr(row): row for row in rows}.values())
    outputs = [function(*inputs) for inputs in drawn]
    order = sorted(range(len(outputs)), key=lambda i: outputs[:i].count(outputs[i]))
    return Task(name, [(drawn[i], outputs[i]) for i in order[:examples]])


def show(examples: Iterable[tuple[Iterable[Any], Any]]) -> str:
    """The first two examples, with lists of characters as text."""

    def cell(value: Any) -> str:
        return repr("".join(map(str, value)) if isinstance(value, list) else value)

    return "; ".join(f"{' '.join(map(cell, i))} -> {cell(o)}" for i, o in list(examples)[:2])
