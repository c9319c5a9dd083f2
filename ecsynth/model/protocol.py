"""What search, sampling and the loop may ask of a model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

from ecsynth.language.program import Invention, Program
from ecsynth.language.types import Context, Type
from ecsynth.model.frontier import Frontier


class Choice(NamedTuple):
    """One way to fill a hole: a head, and a new hole for each of its arguments."""

    head: Program
    nats: float
    arguments: tuple[Type, ...]
    context: Context


class Model(Protocol):
    """A prior over programs that can learn."""

    def choices(self, request: Type, scope: tuple[Type, ...], context: Context) -> list[Choice]:
        """What fills a hole whose type is no function, where `$i` has type `scope[i]`.

        Choices compete in proportion to weights of their own; the variables share one.
        """

    def log_prior(self, program: Program, request: Type) -> float:
        """The log probability of a program, given its request."""

    def reweighted(self, frontiers: Sequence[Frontier]) -> Self:
        """The same productions, with weights under which the frontiers are no less likely."""

    def with_invention(self, invention: Invention) -> Self:
        """The model with one more production."""
