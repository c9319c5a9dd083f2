"""What a domain may tell the search, beyond what testing its primitives shows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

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


Rule = Callable[[Task], Iterable[Reduction]]
"""Is given each goal as a task. Its results are checked, so it may guess."""
