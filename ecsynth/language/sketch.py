"""Sketches: programs with holes."""

from __future__ import annotations

from collections.abc import Mapping

from ecsynth.language.program import Abstraction, Index, Program, abstract, apply, spine
from ecsynth.language.reduction import beta_reduce, replace_free


class Hole(Program):
    """A place for a term. Applied to variables, it takes a term whose innermost variables are
    those, the last being `$0`; the term's other variables are those around the whole sketch."""

    __slots__ = ("number",)

    def __init__(self, number: int) -> None:
        self.number = number
        self._identify(0, number)

    def __str__(self) -> str:
        return f"?{self.number}"


GIVEN = Hole(-1)
"""A value that comes with each row."""

GUESS = Hole(-2)
"""A test whose answer is whatever leads to the wanted value."""


def applied(function: Program, *arguments: Program) -> Program:
    """A head on its arguments, or the body of a lambda with them put in."""
    term = apply(function, *arguments)
    return beta_reduce(term) if isinstance(function, Abstraction) else term


def function_hole(number: int, arity: int) -> Program:
    """A lambda of `arity` variables whose body is a hole that sees them all."""
    return abstract(apply(Hole(number), *map(Index, reversed(range(arity)))), arity)


def fill(sketch: Program, fillers: Mapping[int, Program], depth: int = 0) -> Program:
    """The sketch with terms in some of its holes."""
    if isinstance(sketch, Abstraction):
        return Abstraction(fill(sketch.body, fillers, depth + 1))
    head, arguments = spine(sketch)
    arguments = [fill(argument, fillers, depth) for argument in arguments]
    if not isinstance(head, Hole) or head.number not in fillers:
        return apply(head, *arguments)
    count = len(arguments)
    return replace_free(
        fillers[head.number], lambda i: arguments[-1 - i] if i < count else Index(i - count + depth)
    )


def renumbered(sketch: Program, first: int) -> Program:
    """A sketch whose holes below `first` have been filled, with the others numbered from 0."""
    if isinstance(sketch, Abstraction):
        return Abstraction(renumbered(sketch.body, first))
    head, arguments = spine(sketch)
    head = Hole(head.number - first) if isinstance(head, Hole) else head
    return apply(head, *[renumbered(argument, first) for argument in arguments])
