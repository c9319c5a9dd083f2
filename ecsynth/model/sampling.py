"""Drawing programs from a model's prior."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Iterator

from ecsynth.errors import EcsynthError
from ecsynth.language.program import Program
from ecsynth.language.syntax import parse_type
from ecsynth.language.types import Context, Type, TypeMismatch
from ecsynth.model.analysis import inhabited
from ecsynth.model.holes import Filling, Hole, assemble
from ecsynth.model.protocol import Model

MAX_SIZE, MAX_DEPTH = 2000, 40
"""No draw has more leaves, or deeper applications."""

MAX_ATTEMPTS = 2000
"""After so many draws in a row are dropped, sampling gives up."""


class _TooLarge(Exception):
    """A draw passed a limit of size or depth."""


def sample_programs(
    model: Model, request: Type | str, *, seed: int = 0, max_size: int | None = None
) -> Iterator[Program]:
    """Independent draws without end, each program in proportion to its prior.

    With `max_size`, the prior is conditioned on at most that many leaves. Without it, a draw that
    outgrows MAX_SIZE or MAX_DEPTH is an error, since dropping it would silently bias the rest.
    """
    request = parse_type(request)
    if not inhabited(model, request):
        raise EcsynthError(f"no program of this type: {_dead_end(model, request)}")
    generator = random.Random(seed)
    limit = MAX_SIZE if max_size is None else min(max_size, MAX_SIZE)
    while True:
        fillings: list[Filling] = []
        for _ in range(MAX_ATTEMPTS):
            try:
                if _draw(model, request, generator, limit, fillings):
                    break
            except (_TooLarge, TypeMismatch):  # the second, where a type grew too large
                if max_size is None:
                    raise EcsynthError(
                        f"the expected size of a program of type {request} is infinite or very "
                        f"large: {_blame(fillings)}. Give max_size, or raise the weights of leaves"
                    ) from None
        else:
            raise EcsynthError(
                f"none of {MAX_ATTEMPTS} programs drawn for type {request} was complete within "
                f"{limit} leaves: {_blame(fillings)}"
            )
        yield assemble(fillings)


def _draw(
    model: Model, request: Type, generator: random.Random, limit: int, fillings: list[Filling]
) -> bool:
    """Write one draw into `fillings`. False if it reached a hole that nothing fits."""
    fillings.clear()
    wanted, context = Context().instantiate(request)
    holes = [Hole(wanted)]
    while holes:
        if len(fillings) + len(holes) > limit or holes[-1].depth >= MAX_DEPTH:
            raise _TooLarge
        hole, lambdas = holes.pop().entered(context)
        if not (choices := model.choices(hole.type, hole.scope, context)):
            return False
        (choice,) = generator.choices(choices, [math.exp(-c.nats) for c in choices])
        fillings.append(Filling(lambdas, choice.head, len(choice.arguments)))
        holes += reversed(hole.inner(choice.arguments))
        context = choice.context
    return True


def _dead_end(model: Model, request: Type) -> str:
    wanted, context = Context().instantiate(request)
    hole, _ = Hole(wanted).entered(context)
    names = ", ".join(str(choice.head) for choice in model.choices(hole.type, hole.scope, context))
    if not names:
        return f"nothing gives {hole.type}"
    return f"what gives {hole.type} ({names}) always needs an argument that cannot be built"


def _blame(fillings: list[Filling]) -> str:
    counts = Counter(str(filling.head) for filling in fillings if filling.arity)
    names = ", ".join(name for name, _ in counts.most_common(5))
    return f"holes keep being opened by {names}" if names else "a hole is left open"
