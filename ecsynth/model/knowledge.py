"""What a domain may tell the search, beyond what testing its primitives shows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from ecsynth.language.program import Program
from ecsynth.language.types import Type
from ecsynth.model.task import Task


@dataclass(frozen=True)
class Inverse:
    """A law: `undo` gives argument number `argument` of the primitive called `primitive`.

    It takes the result and, if it has a second parameter, the primitive's other argument. It
    raises where there is no such argument.
    """

    primitive: str
    undo: Callable[..., Any]
    argument: int = 0


@dataclass(frozen=True)
class Reduction:
    """What a rule makes of a goal: the body of a program, with holes `?0`, `?1`, ...

    `holes[i]` are the examples for `?i`. Their inputs are those of the goal, followed by the
    variables of the sketch's lambdas around the hole. `share` is the part of the goal's effort
    that the holes deserve.
    """

    sketch: str
    holes: Sequence[Sequence[tuple[Sequence[Any], Any]]] = ()
    share: float = 1.0


class Production(NamedTuple):
    """A primitive or an invention, and its nats under the library's weights."""

    head: Program
    parameters: tuple[Type, ...]
    nats: float


class Term(NamedTuple):
    """A closed program, and its value on each of the inputs that were asked about."""

    program: Program
    nats: float
    values: Sequence[Any]


class Stock(Protocol):
    """What all the goals of a search may build with. A rule can keep its tables in `notes`."""

    notes: dict[Any, Any]

    def productions(self, type: str) -> list[Production]:
        """What gives a type, where a variable of that type competes."""

    def terms(self, type: str, count: int, inputs: Sequence[Sequence[Any]] = ((),)) -> list[Term]:
        """The first terms in the banks that have values on all the inputs, no two the same."""


class Goal(Task):
    """A task, or a part of one, as a rule sees it.

    `allowance()` is the most nats that a useful solution can have. It falls as they are found.
    """

    stock: Stock
    allowance: Callable[[], float]


Rule = Callable[[Goal], Iterable[Reduction | None]]
"""Its results are checked, so it may guess. One that works for long yields None about every
0.2 ms, to let others have their turn. Its attribute `share`, 1 if it has none, is the effort that
it gets beside that of the banks."""
