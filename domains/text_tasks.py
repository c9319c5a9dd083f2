"""A seeded suite of text edits. Each kind comes with several separators, counts or words."""

import itertools
from collections.abc import Iterator
from functools import partial

from ecsynth import Task

from .samples import Recipe, either, first, last, noun, number, part, several

EXAMPLES = 5
word = either(first, last, noun, number)


def _with_separator(s: str) -> dict[str, Recipe]:
    fields = (several(word, s),)
    return {
        f"first field by {s!r}": (lambda x: x.split(s)[0], fields),
        f"all but the first field by {s!r}": (lambda x: x.partition(s)[2], fields),
        f"second field by {s!r}": (lambda x: x.split(s)[1], fields),
        f"last field by {s!r}": (lambda x: x.split(s)[-1], fields),
        f"remove {s!r}": (lambda x: x.replace(s, ""), fields),
        f"bracket the first field by {s!r}": (lambda x: f"({x.split(s)[0]})", fields),
        f"first characters of fields by {s!r}": (
            lambda x: "".join(field[0] for field in x.split(s)),
            fields,
        ),
        f"join with {s!r}": (lambda x, y: x + s + y, (word, word)),
        f"initial, {s!r} and a word": (lambda x, y: x[0] + s + y, (first, last)),
    }


def _with_count(n: int) -> dict[str, Recipe]:
    return {
        f"first {n}": (lambda x: x[:n], (several(last, ""),)),
        f"drop the first {n}": (lambda x: x[n:], (several(last, ""),)),
        f"drop the last {n}": (lambda x: x[:-n], (several(last, ""),)),
    }


def _with_word(w: str) -> dict[str, Recipe]:
    return {
        f"put {w!r} before": (lambda x: w + x, (word,)),
        f"put {w!r} after": (lambda x: x + w, (word,)),
        f"put {w!r} before the first word": (lambda x: w + x.split()[0], (several(word),)),
    }


def _families() -> Iterator[dict[str, Recipe]]:
    yield from map(_with_separator, " ,.-")
    yield from map(_with_count, (1, 2, 3, 4))
    yield from map(_with_word, ("Prof", "Item", "Ltd"))
    for old, new in itertools.permutations(" ,.-", 2):
        swap = partial(lambda a, b, x: x.replace(a, b), old, new)
        yield {f"replace {old!r} by {new!r}": (swap, (several(word, old),))}


RECIPES = {name: recipe for family in _families() for name, recipe in family.items()}


def train(seed: int = 0) -> list[Task]:
    return part(RECIPES, EXAMPLES, seed, held_out=False)


def test(seed: int = 0) -> list[Task]:
    return part(RECIPES, EXAMPLES, seed, held_out=True)
