"""How a task's guide shifts the effort among rules and productions."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ecsynth.language.program import Index
from ecsynth.model.guide import Guide
from ecsynth.model.library import VARIABLE
from ecsynth.model.literals import production
from ecsynth.search.operations import Operation

TEMPER, MOST_GAIN = 0.5, 6.0
"""Effort goes by the root of the odds. That gives the least time on average, where the odds
themselves would give the least in a typical case, and far more whenever they are wrong."""

GUIDED_TICKS = 100_000
"""A task that is unsolved after so long also gets banks of its own, in its guide's order."""


def rule_factor(guide: Guide, name: str) -> float:
    return math.exp(TEMPER * _bounded(guide.rules.get(name, 0.0)))


def gains(guide: Guide, rivals: Sequence[Operation]) -> list[float]:
    """By how many nats each of the operations that compete for a hole comes sooner."""
    if not guide.productions:
        return [0.0] * len(rivals)
    heads = (VARIABLE if isinstance(o.head, Index) else production(o.head)[0] for o in rivals)
    offsets = [_bounded(guide.productions.get(head, 0.0)) for head in heads]
    before = sum(math.exp(-o.delay) for o in rivals)
    after = sum(math.exp(offset - o.delay) for o, offset in zip(rivals, offsets, strict=True))
    return [offset - math.log(after / before) for offset in offsets]


def operation_factors(guide: Guide, rivals: Sequence[Operation]) -> list[float]:
    return [math.exp(TEMPER * gain) for gain in gains(guide, rivals)]


def _bounded(offset: float) -> float:
    return max(min(offset, MOST_GAIN), -MOST_GAIN)
