"""Programs under construction, filled from left to right: what enumeration and sampling share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ecsynth.language.program import Program, abstract, apply
from ecsynth.language.types import Context, Type, split


class Hole(NamedTuple):
    """A missing term, under `depth` applications, where `$i` has type `scope[i]`."""

    type: Type
    scope: tuple[Type, ...] = ()
    depth: int = 0

    def entered(self, context: Context) -> tuple[Hole, int]:
        """The hole inside the lambdas that a function type calls for, and their number."""
        parameters, result = split(context.resolve(self.type))
        return Hole(result, (*reversed(parameters), *self.scope), self.depth), len(parameters)

    def inner(self, arguments: Sequence[Type]) -> tuple[Hole, ...]:
        """The holes for the arguments of the head that fills this one."""
        return tuple([Hole(t, self.scope, self.depth + 1) for t in arguments])


class Filling(NamedTuple):
    """What went into a hole: lambdas, around a head that awaits `arity` arguments."""

    lambdas: int
    head: Program
    arity: int


def assemble(fillings: Sequence[Filling]) -> Program:
    """The program whose holes were filled so, from left to right."""
    terms: list[Program] = []
    for lambdas, head, arity in reversed(fillings):
        terms.append(abstract(apply(head, *[terms.pop() for _ in range(arity)]), lambdas))
    return terms.pop()
