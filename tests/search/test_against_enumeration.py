"""The engine against the exact enumerator: it loses no behaviour, and no shortest program."""

import functools
import math
from collections.abc import Callable

import pytest
from searching import LISTS, chop, glue, keep, letters, lists_with, never, search, shout, weighted

from ecsynth import Task, Undefined, enumerate_programs, evaluate, parse_type
from ecsynth.language.values import identity


def times(count: int, f: Callable[[str], str], text: str) -> str:
    for _ in range(min(count, 3)):
        text = f(text)
    return text


def words(text: str) -> list[str]:
    return text.split()


def both(text: str, count: int) -> tuple[str, int]:
    return text, count


PHRASES = lists_with(
    "map car length if gt? 1", glue, shout, chop, letters, words, times, keep, both
)
INVENTED = PHRASES.library
for text in "#(lambda (glue $0 (shout $0)))", "#(lambda (lambda (map $1 (words $0))))":
    INVENTED = INVENTED.with_invention(PHRASES.parse(text))
SKEWED = weighted(
    LISTS.library, {p: -(i * 7 % 5) / 2 for i, p in enumerate(LISTS.primitives.values())}
)

NUMBERS = [([3, 1, 4, 1, 5],), ([2, 7],), ([9, 0, 6, 8],), ([0, 0, 2, 11, 4, 3],), ([1, 2, 0],)]
PAIRS = [("to be or", 2), ("a", 0), ("not to be", 1), ("xy zzz", 5), ("so it is said", 3)]
SPACES = {
    "lists to lists": (LISTS, LISTS.library, "list(int) -> list(int)", NUMBERS, 14.5),
    "lists to numbers": (LISTS, LISTS.library, "list(int) -> int", NUMBERS, 13),
    "lists to tests": (LISTS, LISTS.library, "list(int) -> list(bool)", NUMBERS, 14),
    "weights": (LISTS, SKEWED, "list(int) -> list(int)", NUMBERS, 13.5),
    "phrases": (PHRASES, PHRASES.library, "str -> int -> str", PAIRS, 10),
    "tuples": (PHRASES, PHRASES.library, "str -> int -> tuple(str, int)", PAIRS, 10.5),
    "inventions": (PHRASES, INVENTED, "str -> int -> list(str)", PAIRS, 10.5),
}


@functools.cache
def behaviours(space):
    """A task for each behaviour in a space, with the best log prior that gives it."""
    _, library, request, inputs, nats = SPACES[space]
    found = {}
    for program, log_prior in enumerate_programs(library, parse_type(request), nats=nats):
        try:
            outputs = [evaluate(program, *row, max_steps=500) for row in inputs]
        except Undefined:
            continue
        task = Task(str(program), zip(inputs, outputs, strict=True), type=request)
        found.setdefault(identity(outputs), (task, log_prior))
    return dict(found.values())


def gaps(engine, best):
    """For each task whose best program is not the enumerator's, by how many nats."""
    found = (max([-math.inf, *(e.log_prior for e in r.frontier.entries)]) for r in engine.results())
    differences = {task.name: best[task] - own for task, own in zip(best, found, strict=True)}
    return {name: nats for name, nats in differences.items() if abs(nats) > 1e-6}


@pytest.mark.parametrize("space", SPACES)
def test_every_behaviour_is_found(space):
    (domain, library, *_), best = SPACES[space], behaviours(space)
    engine = search(domain, best, 600_000, model=library)
    assert len(engine.solved) == len(best) >= 25
    for task, result in zip(best, engine.results(), strict=True):
        assert all(task.score(entry.program) == 0 for entry in result.frontier.entries)


@pytest.mark.parametrize("space", ["phrases", "tuples", "inventions"])
def test_banks_alone_reach_the_best_prior(space):
    (domain, library, *_), best = SPACES[space], behaviours(space)
    assert (
        gaps(search(domain, best, 100_000, until=never, model=library, off=["rules"]), best) == {}
    )


@pytest.mark.parametrize("space", ["lists to tests", "weights"])
def test_banks_alone_come_within_a_nat_where_types_stay_open(space):
    (domain, library, *_), best = SPACES[space], behaviours(space)
    engine = search(domain, best, 100_000, until=never, model=library, off=["rules"])
    assert max(gaps(engine, best).values(), default=0) < 1


@pytest.mark.parametrize("space", ["lists to numbers", "inventions"])
def test_rules_do_not_hide_the_best_prior(space):
    (domain, library, *_), best = SPACES[space], behaviours(space)
    engine = search(domain, best, 200_000, until=lambda e: not gaps(e, best), model=library)
    assert gaps(engine, best) == {}
