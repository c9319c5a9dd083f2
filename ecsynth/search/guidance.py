"""How a task's guide shifts the effort among rules and productions."""

from __future__ import annotations

import math
import operator
import statistics
from collections.abc import Sequence

from ecsynth.language.program import Index, Program
from ecsynth.model.guide import TEMPER, Guide
from ecsynth.model.library import VARIABLE
from ecsynth.model.literals import production
from ecsynth.search.operations import Operation

MOST_GAIN = 6.0

LIBRARY_SHARE = 0.3
"""So much of each choice stays with the library, which bounds what a wrong guide can delay it."""

COMMON_TEMPER = 0.75
"""A wrong order of the shared banks delays every task, so they follow the guides only so far."""

GUIDED_TICKS = 100_000
"""A task that is unsolved after so long also gets banks of its own, in its guide's order."""


def rule_factor(guide: Guide, name: str) -> float:
    return math.exp(TEMPER * _bounded(guide.rules.get(name, 0.0)))


def common(guides: Sequence[Guide]) -> Guide:
    """For banks that some tasks share: a production that any of them needs comes early."""

    def offset(head: Program) -> float:
        odds = [math.exp(_bounded(guide.productions.get(head, 0.0))) for guide in guides]
        return COMMON_TEMPER * math.log(statistics.fmean(odds))

    heads = dict.fromkeys(head for guide in guides for head in guide.productions)
    return Guide({head: offset(head) for head in heads})


def gains(guide: Guide, rivals: Sequence[Operation]) -> list[float]:
    """By how many nats each of the operations that compete for a hole comes sooner."""
    if not guide.productions:
        return [0.0] * len(rivals)
    heads = (VARIABLE if isinstance(o.head, Index) else production(o.head)[0] for o in rivals)
    odds = [math.exp(_bounded(guide.productions.get(head, 0.0))) for head in heads]
    chances = [math.exp(-o.delay) for o in rivals]
    scale = sum(chances) / (sum(map(operator.mul, odds, chances)) or 1)
    return [math.log(LIBRARY_SHARE + (1 - LIBRARY_SHARE) * scale * own) for own in odds]


def operation_factors(guide: Guide, rivals: Sequence[Operation]) -> list[float]:
    return [math.exp(TEMPER * gain) for gain in gains(guide, rivals)]


def _bounded(offset: float) -> float:
    return max(min(offset, MOST_GAIN), -MOST_GAIN)
