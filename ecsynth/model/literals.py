"""Constants that a task supplies, and the productions that stand for them in a library."""

from __future__ import annotations

import itertools
import reprlib
from collections.abc import Callable, Iterable

from ecsynth.errors import EcsynthError
from ecsynth.language.program import SUPPLIERS, Literal, Primitive, Program
from ecsynth.language.types import CHAR, INT, REAL, STR, Type, list_of
from ecsynth.model.library import content_nats
from ecsynth.model.task import Task

LITERAL_TYPES: dict[Type, type] = {STR: str, list_of(CHAR): str, INT: int, REAL: float}
"""The class of a literal's content, by its type."""

MAX_LITERALS = 64


def supplier(t: Type) -> Primitive:
    if t not in LITERAL_TYPES:
        raise EcsynthError(f"literals have type {', '.join(map(str, LITERAL_TYPES))}; not {t}")
    return Primitive(SUPPLIERS[LITERAL_TYPES[t]], t)


def production(head: Program) -> tuple[Program, float]:
    """What a model chooses where a program has this head, and the nats that the head adds."""
    if isinstance(head, Literal):
        return Primitive(head.supplier, head.type), content_nats(head)
    return head, 0.0


def suggested(task: Task, t: Type, find: Callable[[Task], Iterable[str | float]]) -> list[Literal]:
    """The first of what a domain's function finds in a task."""
    place = f"task {task.name!r}: the function for literals of type {t}"
    try:
        contents = list(itertools.islice(find(task), MAX_LITERALS))
    except Exception as error:  # it is users' code
        raise EcsynthError(f"{place} raised {error!r}") from error
    for content in contents:
        if type(content) is not LITERAL_TYPES[t]:
            raise EcsynthError(f"{place} gave {reprlib.repr(content)}")
    return [Literal(content, t) for content in dict.fromkeys(contents)]
