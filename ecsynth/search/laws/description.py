"""The laws of a library, in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ecsynth.language.readable import readable
from ecsynth.language.types import BOOL, is_arrow, parts
from ecsynth.model.domain import Domain
from ecsynth.model.inputs import Inputs, ground
from ecsynth.model.library import Library
from ecsynth.model.task import Task
from ecsynth.search.laws.bench import Bench
from ecsynth.search.laws.laws import Lawbook, Laws
from ecsynth.search.operations import Operations

PHRASES = {
    "invert": "is invertible in",
    "look up": "looks up by",
    "split": "joins the pieces in",
    "cover": "has a least solution in",
}


def describe_laws(domain: Domain, library: Library, tasks: Sequence[Task]) -> list[str]:
    """A line for each law that testing finds, at the types of the primitives and the tasks."""
    lawbook = Lawbook(
        Operations(library, [task.request for task in tasks]),
        Bench(Inputs(domain, tasks)),
        domain.laws,
    )
    mentioned = [*domain.types, *(t for task in tasks for t in parts(ground(task.request)))]
    types = tuple(t for t in dict.fromkeys(mentioned) if not is_arrow(t))
    found = [laws for t in types for laws in lawbook.of(t, types)]

    lines = (
        f"{readable(laws.operation.head, library.names)} {claim}"
        for laws in found
        for claim in _claims(laws)
    )
    return list(dict.fromkeys(lines))


def _claims(laws: Laws) -> Iterator[str]:
    if laws.constructs:
        yield "is a constructor" if len(laws.inverses) > 1 else "is invertible"
    elif any(inverse.kind == "concatenate" for inverse in laws.inverses):
        yield "is a concatenation"
    else:
        for inverse in laws.inverses:
            yield f"{PHRASES[inverse.kind]} argument {inverse.position + 1}"
    if laws.conditional:
        yield "is a conditional"
    if laws.order:
        yield "is an order"
    if laws.recursion is not None:
        yield "is a fixpoint"
    if law := laws.traversal:
        if law.depth is not None:
            yield "is element-wise"
        elif law.accumulator is not None:
            yield "is a fold"
        elif law.answer == BOOL:
            yield "selects by a test, as a filter does"
