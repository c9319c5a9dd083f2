"""How a task's guide shifts the effort among rules and productions."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ecsynth.language.program import Index, Program
from ecsynth.model.guide import Guide
from ecsynth.model.library import VARIABLE
from ecsynth.model.literals import production
from ecsynth.search.operations import Operation

LEAST_FACTOR, FACTOR_PER_CHANCE = 0.1, 4.0
"""A rule that the guide rules out still gets a tenth of its effort, in case the guide is wrong."""

TEMPER, MOST_GAIN = 0.5, 6.0


def rule_factor(guide: Guide, name: str) -> float:
    chance = guide.rules.get(name)
    return 1.0 if chance is None else LEAST_FACTOR + FACTOR_PER_CHANCE * chance


def gains(guide: Guide, rivals: Sequence[Operation]) -> list[float]:
    """By how many nats each of the operations that compete for a hole comes sooner."""
    heads = (VARIABLE if isinstance(o.head, Index) else production(o.head)[0] for o in rivals)
    offsets = [_offset(guide, head) for head in heads]
    before = sum(math.exp(-o.delay) for o in rivals)
    after = sum(math.exp(offset - o.delay) for o, offset in zip(rivals, offsets, strict=True))
    return [offset - math.log(after / before) for offset in offsets]


def operation_factor(guide: Guide, operation: Operation) -> float:
    return math.exp(TEMPER * _offset(guide, operation.head))


def _offset(guide: Guide, head: Program) -> float:
    return max(min(guide.productions.get(head, 0.0), MOST_GAIN), -MOST_GAIN)
