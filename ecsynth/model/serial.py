"""Libraries and frontiers as JSON data in DreamCoder's form. Reading validates, and runs no code.

Two keys are ours, and DreamCoder ignores them: an invention's `name`, and a frontier's `solvedAt`.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, TypeVar

import msgspec

from ecsynth.errors import EcsynthError, located
from ecsynth.language.inference import infer_type
from ecsynth.language.program import Invention, Primitive, Program
from ecsynth.language.syntax import MAX_NESTING, parse_program, parse_type
from ecsynth.language.types import ARROW, Constructor, Type, TypeVariable, canonical
from ecsynth.model.frontier import Entry, Frontier
from ecsynth.model.library import Library

T = TypeVar("T")
Finite = Annotated[float, msgspec.Meta(ge=-1e300, le=1e300)]


class TypeData(msgspec.Struct):
    index: Annotated[int, msgspec.Meta(ge=0)] | None = None
    constructor: str | None = None
    arguments: list[TypeData] = []


class ProductionData(msgspec.Struct, rename="camel"):
    expression: str
    log_probability: Finite
    name: str | None = None


class LibraryData(msgspec.Struct, rename="camel"):
    log_variable: Finite
    productions: list[ProductionData]
    continuation_type: TypeData | str | None = None


class EntryData(msgspec.Struct, rename="camel"):
    program: str
    log_likelihood: Finite


class FrontierData(msgspec.Struct, rename="camel"):
    request: TypeData | str
    programs: list[EntryData]
    name: str = ""
    solved_at: Finite = 0.0


def validated(data: Any, shape: type[T]) -> T:
    """`data` as an instance of `shape`, or an error that gives the place where it does not fit."""
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise EcsynthError(str(error)) from None
    except RecursionError:
        raise EcsynthError(f"nested more than {MAX_NESTING} deep") from None


class _Header(msgspec.Struct):
    version: int


def versioned(data: Any, shape: type[T], newest: int, kind: str) -> T:
    """`validated`, for a stored format. The version comes first, as a later one may not fit."""
    with located(f"not {kind}"):
        version = validated(data, _Header).version
    if not 1 <= version <= newest:
        raise EcsynthError(f"it has format {version}, and this ecsynth reads 1 to {newest}")
    return validated(data, shape)


def type_to_json(t: Type) -> dict[str, Any]:
    if isinstance(t, TypeVariable):
        return {"index": t.number}
    return {"constructor": t.name, "arguments": [type_to_json(a) for a in t.arguments]}


def type_from_json(data: TypeData | str, depth: int = 0) -> Type:
    if isinstance(data, str):
        return parse_type(data)
    if depth > MAX_NESTING:
        raise EcsynthError(f"a type is nested more than {MAX_NESTING} deep")
    if data.index is not None:
        return TypeVariable(data.index)
    if data.constructor is None:
        raise EcsynthError("a type needs a constructor or an index")
    expected = {ARROW: 2, "list": 1}.get(data.constructor, len(data.arguments))
    if len(data.arguments) != expected:
        raise EcsynthError(
            f"the type {data.constructor!r} has {len(data.arguments)} arguments, not {expected}"
        )
    return Constructor(
        data.constructor, tuple(type_from_json(a, depth + 1) for a in data.arguments)
    )


def library_to_json(library: Library) -> dict[str, Any]:
    productions = []
    for production, weight in library.weights.items():
        productions.append({"expression": str(production), "logProbability": weight})
        if isinstance(production, Invention) and production in library.names:
            productions[-1]["name"] = library.names[production]
    data = {"logVariable": library.log_variable, "productions": productions}
    if library.continuation is not None:
        data["continuationType"] = type_to_json(library.continuation)
    return data


def library_from_json(
    data: Any, primitives: Mapping[str, Primitive], grammar: Library | None = None
) -> Library:
    """The library that `data` describes, or the `grammar` with its weights and inventions.

    An invention without a name is given one.
    """
    read = validated(data, LibraryData)
    weights: dict[Program, float] = {}
    names: dict[Invention, str] = {}
    for number, item in enumerate(read.productions, 1):
        with located(f"production {number}"):
            production = parse_program(item.expression, primitives)
            if not isinstance(production, Primitive | Invention):
                raise EcsynthError(f"{production} is neither a primitive nor an invention")
            if production in weights:
                raise EcsynthError(f"{production} is listed twice")
            infer_type(production)
            weights[production] = item.log_probability
            if item.name is not None and isinstance(production, Invention):
                if not item.name.isidentifier() or item.name in (*primitives, *names.values()):
                    raise EcsynthError(f"the name {item.name!r} is taken, or is no identifier")
                names[production] = item.name
    with located("continuationType"):
        continuation = (
            None if read.continuation_type is None else type_from_json(read.continuation_type)
        )
    named = Library(dict.fromkeys(primitives.values(), 0.0), names=names)
    for production in weights:
        if isinstance(production, Invention):
            named = named.with_invention(production)
    library = Library(weights, read.log_variable, continuation, named.names)
    return library if grammar is None else replace(grammar, **vars(library))


def frontier_to_json(frontier: Frontier) -> dict[str, Any]:
    programs = [
        {"program": str(entry.program), "logLikelihood": entry.log_likelihood}
        for entry in frontier.entries
    ]
    data = {"name": frontier.name, "request": type_to_json(frontier.request), "programs": programs}
    return data | ({"solvedAt": frontier.solved_at} if frontier.solved_at else {})


def frontier_from_json(
    data: Any, primitives: Mapping[str, Primitive], library: Library
) -> Frontier:
    """The frontier that `data` describes, in its order, with the priors that `library` gives."""
    read = validated(data, FrontierData)
    with located("request"):
        request = canonical(type_from_json(read.request))
    entries = []
    for number, item in enumerate(read.programs, 1):
        with located(f"program {number}"):
            program = parse_program(item.program, primitives)
            log_prior = library.log_prior(program, request)
            if log_prior == -math.inf:
                raise EcsynthError(
                    f"the library cannot generate {program}, of type {infer_type(program)}, "
                    f"for the request {request}"
                )
            entries.append(Entry(program, log_prior, item.log_likelihood))
    return Frontier(read.name, request, tuple(entries), read.solved_at)
