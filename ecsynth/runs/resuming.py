"""Whether a saved run is the one that a command describes."""

from __future__ import annotations

from collections.abc import Callable

from ecsynth.language.program import Program
from ecsynth.runs.fingerprint import differences, some
from ecsynth.runs.store import Record

FIXED_SETTINGS = ("seed", "compression", "recognition", "frontier", "off")
"""A run is resumed only with these unchanged."""

Score = Callable[[str, Program], float]
"""The log-likelihood of a program for the training task of that name."""


def objections(saved: Record, given: Record, score: Score) -> list[str]:
    """All that speaks against going on from `saved`."""
    found = differences("primitives", saved.primitives, given.primitives)
    found += differences("tasks", saved.train_tasks, given.train_tasks)
    if saved.test_tasks:
        found += differences("test tasks", saved.test_tasks, given.test_tasks)
    for name in FIXED_SETTINGS:
        if (old := getattr(saved.settings, name)) != (new := getattr(given.settings, name)):
            found.append(f"{name} was {old}, and is now {new}")
    return found or _changes_of_meaning(saved, score)


def _changes_of_meaning(saved: Record, score: Score) -> list[str]:
    """Code has no stable fingerprint, so the saved solutions are run again instead."""
    broken = [
        frontier.name
        for frontier in (result.frontier.solutions() for result in saved.state.results)
        for entry in frontier.entries[:1]
        if score(frontier.name, entry.program) < frontier.solved_at
    ]
    cause = "a primitive or a likelihood has changed, and no longer solves"
    return [f"{cause} {some(broken)}"] if broken else []
