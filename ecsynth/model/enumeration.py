"""The exact enumerator: every program of a type, in order of prior.

It is A* over partial programs, and the definition against which faster searches are tested.
"""

from __future__ import annotations

import functools
import heapq
import math
from collections.abc import Callable, Iterator

from ecsynth.language.program import Index, Program
from ecsynth.language.syntax import parse_type
from ecsynth.language.types import (
    Constructor,
    Context,
    Type,
    TypeVariable,
    arrow,
    canonical,
    variables,
)
from ecsynth.model.analysis import inhabited
from ecsynth.model.frontier import log_sum
from ecsynth.model.holes import Filling, Hole, assemble
from ecsynth.model.protocol import Choice, Model

DEFAULT_DEPTH = 40
LOOKAHEAD = 3
"""How many levels of a hole's cheapest filling count towards its lower bound."""


def enumerate_programs(
    model: Model,
    request: Type | str,
    *,
    nats: float = math.inf,
    depth: int = DEFAULT_DEPTH,
    pruning: bool = True,
    until: Callable[[], bool] = bool,
) -> Iterator[tuple[Program, float]]:
    """Each eta-long program that costs less than `nats`, with its log prior, likeliest first.

    A leaf has depth 1, an application is one deeper than its arguments, and lambdas are free.
    `pruning` drops partial programs whose open holes cannot be filled within `nats`. It changes
    only the time: the programs and their order are the same without it. `until` ends the
    enumeration once it is true, even where the next program is far off.
    """
    request = parse_type(request)
    if not inhabited(model, request):
        return
    least = _LowerBound(model) if pruning else lambda hole, context: 0.0
    wanted, start = Context().instantiate(request)
    # The path of choices breaks ties, so that the order does not depend on the lower bound.
    queue: list[
        tuple[float, tuple[int, ...], float, tuple[Filling, ...], tuple[Hole, ...], Context]
    ] = [(0.0, (), 0.0, (), (Hole(wanted),), start)]
    while queue and not until():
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
            estimate = cost + reserved
            for h in opened:
                estimate += least(h, choice.context) if estimate < nats else 0.0
            if estimate < nats:
                filled = (*fillings, Filling(lambdas, choice.head, len(opened)))
                state = (
                    round(estimate, 9),
                    (*path, i),
                    cost,
                    filled,
                    opened + later,
                    choice.context,
                )
                heapq.heappush(queue, state)


class _LowerBound:
    """No more than the nats that filling a hole will take, however its type variables get bound.

    Binding a variable removes competitors, which makes the rest cheaper. So a choice is weighed
    only against those that are sure to stay: the ones that fit when each variable is a new type.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.cheapest = functools.cache(self._cheapest)

    def __call__(self, hole: Hole, context: Context, levels: int = LOOKAHEAD) -> float:
        if levels == 0:
            return 0.0
        whole = context.resolve(arrow(*reversed(hole.scope), hole.type))
        return self.cheapest(canonical(whole), levels)

    def _cheapest(self, whole: Type, levels: int) -> float:
        """The bound for the body of a closed function of type `whole`."""
        start = Context({}, len(variables(whole)))
        hole, _ = Hole(whole).entered(start)
        if isinstance(hole.type, TypeVariable):
            return 0.0
        choices = self.model.choices(hole.type, hole.scope, start)
        rigid = Context({v: Constructor(f" {v}") for v in variables(whole)}, start.used)
        sure = {c.head for c in self.model.choices(hole.type, hole.scope, rigid)}
        best = math.inf
        for choice, nats in zip(choices, _least_nats(choices, sure), strict=True):
            if nats < best:
                opened = hole.inner(choice.arguments)
                best = min(best, nats + sum(self(h, choice.context, levels - 1) for h in opened))
        return best


def _least_nats(choices: list[Choice], sure: set[Program]) -> Iterator[float]:
    """What each choice costs if no others stay than the `sure` ones."""
    if len(sure) == len(choices):
        yield from (choice.nats for choice in choices)
        return
    # Variables share one weight, so any one of them may come to have it all.
    pooled = log_sum(-c.nats for c in choices if isinstance(c.head, Index))
    weights = [pooled if isinstance(c.head, Index) else -c.nats for c in choices]
    rivals = {_rival(c.head): w for c, w in zip(choices, weights, strict=True) if c.head in sure}
    for choice, weight in zip(choices, weights, strict=True):
        yield log_sum({**rivals, _rival(choice.head): weight}.values()) - weight


def _rival(head: Program) -> Program | None:
    return None if isinstance(head, Index) else head
