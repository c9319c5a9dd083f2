"""Try long functions on short arguments, wherever the examples cannot be pushed into a function.

There are far fewer such calls than all calls, the more so if the function uses only its own
variables, so they can be followed much further than the banks go.
"""

from __future__ import annotations

from ecsynth.search.goal import Goal
from ecsynth.search.rules.traversals import calls

ALONE_SHARE, OUTER_SHARE = 0.3, 0.15


def apply(goal: Goal) -> None:
    for call in calls(goal):
        if call.law.depth is None:
            sketch = call.sketch(call.hole(0, call.bound))
            for outer, share in (False, ALONE_SHARE), (True, OUTER_SHARE):
                banks = [*call.banks, call.bank(call.bound, call.law.answer, outer=outer)]
                goal.complete(
                    sketch, banks, nats=call.operation.nats, share=share * call.blind_share
                )
