"""The exact enumerator: every program of a type, in order of prior.

It is A* over partial programs, and the definition against which faster searches are tested.
"""

from __future__ import annotations

import functools
import heapq
import math
from collections.abc import Iterator

from ecsynth.language.program import Program
from ecsynth.language.types import Context, Type, variables
from ecsynth.model.analysis import inhabited
from ecsynth.model.holes import Filling, Hole, assemble
from ecsynth.model.protocol import Model

DEFAULT_DEPTH = 40
LOOKAHEAD = 3
"""How many levels of a hole's cheapest filling count towards its lower bound."""


def enumerate_programs(
    model: Model,
    request: Type,
    *,
    nats: float = math.inf,
    depth: int = DEFAULT_DEPTH,
    pruning: bool = True,
) -> Iterator[tuple[Program, float]]:
    """Each eta-long program that costs less than `nats`, with its log prior, likeliest first.

    A leaf has depth 1, an application is one deeper than its arguments, and lambdas are free.
    `pruning` drops partial programs whose open holes cannot be filled within `nats`. It changes
    only the time: the programs and their order are the same without it.
    """
    if not inhabited(model, request):
        return
    least = _LowerBound(model) if pruning else lambda hole, context: 0.0
    wanted, start = Context().instantiate(request)
    # The path of choices breaks ties, so that the order does not depend on the lower bound.
    queue: list[
        tuple[float, tuple[int, ...], float, tuple[Filling, ...], tuple[Hole, ...], Context]
    ] = [(0.0, (), 0.0, (), (Hole(wanted),), start)]
    while queue:
        _, path, spent, fillings, holes, context = heapq.heappop(queue)
        if not holes:
            yield assemble(fillings), -spent
            continue
        (hole, lambdas), later = holes[0].entered(context), holes[1:]
        reserved = sum(least(h, context) for h in later)
        for i, choice in enumerate(model.choices(hole.type, hole.scope, context)):
            cost = spent + choice.nats
            if cost + reserved >= nats or hole.depth + bool(choice.arguments) >= depth:
                continue
            opened = hole.inner(choice.arguments)
            estimate = round(cost + reserved + sum(least(h, choice.context) for h in opened), 9)
            if estimate < nats:
                filled = (*fillings, Filling(lambdas, choice.head, len(opened)))
                state = (estimate, (*path, i), cost, filled, opened + later, choice.context)
                heapq.heappush(queue, state)


class _LowerBound:
    """No more than the nats that filling a hole will take.

    It is 0 while the hole's type or scope has a type variable: binding that variable may remove
    competitors, and so make any choice cheaper.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.cheapest = functools.cache(self._cheapest)

    def __call__(self, hole: Hole, context: Context, levels: int = LOOKAHEAD) -> float:
        if levels == 0:
            return 0.0
        inside, _ = hole.entered(context)
        return self.cheapest(inside.type, tuple(map(context.resolve, inside.scope)), levels)

    def _cheapest(self, wanted: Type, scope: tuple[Type, ...], levels: int) -> float:
        if any(map(variables, (wanted, *scope))):
            return 0.0
        best = math.inf
        for c in sorted(self.model.choices(wanted, scope, Context()), key=lambda c: c.nats):
            if c.nats < best:
                below = sum(self(Hole(t, scope), c.context, levels - 1) for t in c.arguments)
                best = min(best, c.nats + below)
        return best
