"""Lemmas: the solutions of hard tasks, lent as productions to the search for unsolved ones.

Compression invents only what two solutions share, so it cannot make the first of them reachable
from the second. A lemma can. It is written out in whatever is found with it, and so enters the
library only if compression then finds that it pays.
"""

from __future__ import annotations

import random
import statistics
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from ecsynth.errors import EcsynthError
from ecsynth.language.program import Invention, Program
from ecsynth.language.reduction import written_out
from ecsynth.model.frontier import Entry, Frontier
from ecsynth.model.library import VARIABLE, Library
from ecsynth.model.result import Outcome, Result
from ecsynth.model.task import Task

MAX_LEMMAS, LEAST_NATS = 12, 12.0
"""Shorter programs are soon found in the banks."""


def choose(frontiers: Iterable[Frontier], source: random.Random) -> tuple[Invention, ...]:
    """Some of the best solutions, the longer the likelier."""
    best = (entry for frontier in frontiers for entry in frontier.solutions().entries[:1])
    nats = {Invention(e.program): -e.log_prior for e in best if -e.log_prior > LEAST_NATS}
    return tuple(sorted(nats, key=lambda p: source.expovariate(nats[p] ** 3))[:MAX_LEMMAS])


def lent(library: Library, lemmas: Iterable[Invention]) -> Library:
    """The library with the lemmas, at the weight of an ordinary production."""
    weights = {VARIABLE: library.log_variable, **library.weights}
    ordinary = statistics.median(weights.values())
    for lemma in lemmas:
        library = library.with_invention(lemma)
        weights.setdefault(lemma, ordinary)
    return library.with_weights(weights)


def returned(result: Result, task: Task, library: Library, lemmas: Collection[Invention]) -> Result:
    """A result that was found with lemmas, in the library's own terms."""
    borrowed = set(lemmas) - library.weights.keys()

    def plain(programs: Iterable[Program]) -> Iterator[Program]:
        for program in programs:
            with suppress(EcsynthError):  # it grew too large
                yield written_out(program, task.request, borrowed)

    # An argument that is written out several times can use up the steps, so each is run again.
    entries = [
        Entry(program, library.log_prior(program, task.request), task.score(program))
        for program in plain(entry.program for entry in result.frontier.entries)
    ]
    frontier = replace(result.frontier, entries=()).merged(entries, len(entries))
    if result.frontier.solved:
        return Result(frontier, Outcome.SOLVED if frontier.solved else Outcome.BUDGET_SPENT)
    closest = next(plain(filter(None, [result.closest])), None)
    return Result(frontier, result.outcome, closest, result.closest_right if closest else 0)
