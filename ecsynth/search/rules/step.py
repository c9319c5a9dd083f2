"""Try the folds whose step uses only its own variables. There are far fewer of those than of all
folds, so they can be followed much further than the banks go."""

from __future__ import annotations

from ecsynth.search.goal import Goal
from ecsynth.search.rules.traversals import calls
from ecsynth.search.tune import T

SHARE = T("STEP", 0.3)


def apply(goal: Goal) -> None:
    for call in calls(goal):
        if call.law.accumulator is not None:
            banks = [*call.banks, call.bank(call.bound, call.law.answer, outer=False)]
            sketch = call.sketch(call.hole(0, call.bound))
            goal.complete(sketch, banks, nats=call.operation.nats, share=SHARE * call.share)
