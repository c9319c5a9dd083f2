"""What recognition tells a search about one task, and what a search can tell recognition."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from ecsynth.language.program import Program

TEMPER = 0.5
"""Effort goes by the root of the odds. That gives the least time on average, where the odds
themselves would give the least in a typical case, and far more whenever they are wrong."""

UNLEARNED = "unlearned"
"""The search that hedges against the library. Guides and routes name it among the rules."""


class Guide(NamedTuple):
    """It changes the order of a search, and never the prior of what is found."""

    productions: Mapping[Program, float] = MappingProxyType({})
    """What to add to the library's log weights. `$0` stands for all variables."""
    rules: Mapping[str, float] = MappingProxyType({})
    """The log odds in favour of each rule."""


NO_GUIDE = Guide()


class Route(NamedTuple):
    """How a task was first solved: after how many steps of its search, and by which rules."""

    steps: int
    rules: frozenset[str]
    effort: Mapping[frozenset[str], float]
    """How the ticks until then would have gone, with no guide, to each combination of rules. An
    approach that had to start again counts only from then."""
