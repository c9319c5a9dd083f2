"""Mend a term that is nearly right: where its own value passes a short test, give a constant.

That is how a value is clamped, defaulted or replaced. Such a test is beyond the banks, as it holds
the whole term. The wrong rows must be several and all want the same, and the test so short that
it would hardly pick out just those by chance.
"""

from __future__ import annotations

import functools
import math
from collections import Counter
from typing import NamedTuple

from ecsynth.language.program import Program, apply
from ecsynth.language.sketch import Hole, fill
from ecsynth.language.types import BOOL
from ecsynth.machine.kernel.layout import UNDEFINED
from ecsynth.machine.machine import Machine
from ecsynth.search.goal import BITS_PER_NAT, Goal, Specification
from ecsynth.search.jobs import Decoder, Hit, ScanJob
from ecsynth.search.laws.laws import Laws

SHARE, TEST_SHARE = 0.1, 1.0
LEAST_WRONG, LEAST_VALUES = 2, 4
"""The rows on which the term is right must want that many different values."""
TEST_NATS, CHANCE = 16.0, 0.1


class _Short(NamedTuple):
    machine: Machine
    allowance: float


def apply_to(goal: Goal) -> None:
    choice, wanted = goal.workshop.conditional(goal.type), goal.specification.wanted
    varied, repeated = len(set(wanted)) >= LEAST_VALUES, len(set(wanted)) < len(wanted)
    if choice and varied and repeated and not {"exception", "conditional"} & set(goal.rules):
        found = functools.partial(_nearly_right, goal, choice)
        bank, wrong = goal.workshop.banks.of(goal.scope, goal.type), len(wanted) // 3
        sketch, options = goal.matching(Hole(0)), {"tolerated": wrong, "distinct": True}
        goal.each(sketch, [bank], goal.exact, found, share=SHARE, **options)


def _nearly_right(goal: Goal, choice: Laws, hit: Hit) -> None:
    missed = [w for w, value in zip(goal.wanted, hit.values, strict=True) if value == UNDEFINED]
    right = set(hit.values) - {UNDEFINED}
    if len(missed) < LEAST_WRONG or len(set(missed)) > 1 or len(right) < LEAST_VALUES:
        return
    machine, values = goal.machine, goal.machine.run(hit.fillers[0], goal.given)
    if UNDEFINED in values:
        return
    wrong = Counter(v for v, got in zip(values, hit.values, strict=True) if got == UNDEFINED)
    bits = math.log2(CHANCE * math.comb(len(values), len(missed)))
    bits += sum(
        (count - 1) * goal.workshop.bits(v) for v, count in wrong.items()
    )  # no slip repeats
    short = _Short(machine, min(bits / BITS_PER_NAT, TEST_NATS))
    for holds in True, False:
        answers = (machine.values.intern((v == UNDEFINED) == holds) for v in hit.values)
        if test := Specification.of(BOOL, (goal.type,), zip(zip(values), answers, strict=True)):
            found = Decoder(functools.partial(_mend, goal, choice, hit, holds, missed[0]))
            bank, rows = goal.workshop.banks.of(test.scope, BOOL), machine.rows(*test[2:])
            job = ScanJob(short, Hole(0), [bank], rows, found, distinct=True)
            goal.schedule(job, TEST_SHARE)


def _mend(goal: Goal, choice: Laws, near: Hit, holds: bool, value: int, test: Hit) -> None:
    term = near.fillers[0]
    branches: tuple[Program, ...] = (Hole(0), term) if holds else (term, Hole(0))
    sketch = choice.choose(fill(apply(Hole(0), term), test.fillers), *branches)
    closed = Specification.of(goal.type, (), [((), value)])
    nats = choice.operation.nats + test.nats + 2 * near.nats
    goal.reduce("exception", sketch, {0: closed}, nats=nats, share=1.0, common={0: closed})
