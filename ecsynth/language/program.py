"""Lambda terms with de Bruijn indices: the one representation of programs."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ecsynth.errors import EcsynthError
from ecsynth.language.notebook import listing
from ecsynth.language.types import CHAR, Type, list_of


class Program:
    """An immutable term. `str` gives DreamCoder's syntax."""

    __slots__ = ("_hash", "_key", "free")

    free: int
    """How many enclosing lambdas the term needs: 0 if it is closed."""

    def _identify(self, free: int, *key: object) -> None:
        self.free = free
        self._key = key
        self._hash = hash(key)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            type(other) is type(self) and self._hash == other._hash and self._key == other._key
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._key  # hashes differ between processes, so none is stored

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from ecsynth.language.readable import readable  # which imports this module

        return listing(str(self) if self.free else readable(self))


class Index(Program):
    """A variable: 0 is bound by the innermost lambda."""

    __slots__ = __match_args__ = ("index",)

    def __init__(self, index: int) -> None:
        self.index = index
        self._identify(index + 1, index)

    def __str__(self) -> str:
        return f"${self.index}"


class Abstraction(Program):
    __slots__ = __match_args__ = ("body",)

    def __init__(self, body: Program) -> None:
        self.body = body
        self._identify(max(body.free - 1, 0), body)

    def __str__(self) -> str:
        return "(lambda " + self.body.__str__() + ")"


class Application(Program):
    __slots__ = ("argument", "function")
    __match_args__ = ("function", "argument")

    def __init__(self, function: Program, argument: Program) -> None:
        self.function = function
        self.argument = argument
        self._identify(max(function.free, argument.free), function, argument)

    def __str__(self) -> str:
        head, arguments = spine(self)
        return "(" + " ".join([part.__str__() for part in (head, *arguments)]) + ")"


class Invention(Program):
    """A closed term that a library treats as one production."""

    __slots__ = ("_text", "body")
    __match_args__ = ("body",)

    def __init__(self, body: Program) -> None:
        self.body = body
        self._text = ""
        self._identify(0, body)

    def __str__(self) -> str:
        self._text = self._text or f"#{self.body}"
        return self._text


@dataclass(frozen=True, eq=False)
class Constant:
    """The meaning of a primitive that is a value."""

    value: Any


@dataclass(frozen=True, eq=False)
class Function:
    """The meaning of a primitive that is a Python function of all its arguments at once.

    The arguments at the `lazy` positions arrive as functions of nothing. `classes` gives the
    annotation behind each type that the signature names, for reading and making values.
    `callbacks` gives, by position, how many arguments each Callable parameter takes at once.
    """

    call: Callable[..., Any]
    lazy: frozenset[int] = frozenset()
    classes: Mapping[str, Any] = field(default_factory=dict)
    callbacks: Mapping[int, int] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Recursion(Function):
    """A function of `body(recurse, *inputs)` and the inputs, with calls nested `depth` deep."""

    depth: int = 0


class Primitive(Program):
    """A named production of a domain.

    It carries its meaning, and meanings are compared by identity, so two domains may each have a
    `+`. One without a meaning can be typed, scored and compressed, but not run: a bare signature,
    or a production such as `STRING` that stands for literals.
    """

    __slots__ = __match_args__ = ("name", "type", "meaning")

    def __init__(self, name: str, type: Type, meaning: Constant | Function | None = None) -> None:
        self.name = name
        self.type = type
        self.meaning = meaning
        self._identify(0, name, type, meaning)

    def __str__(self) -> str:
        return self.name


class Literal(Program):
    """A constant written out: text or a number that a task supplied or a fit found."""

    __slots__ = __match_args__ = ("content", "type")

    def __init__(self, content: str | int | float, type: Type) -> None:
        self.content = content
        self.type = type
        self._identify(0, content, type)

    @property
    def value(self) -> Any:
        return list(str(self.content)) if self.type == list_of(CHAR) else self.content

    @property
    def supplier(self) -> str:
        """The name of the production that stands for this literal in a library."""
        return "CHAR" if self.type == CHAR else SUPPLIERS[type(self.content)]

    def __str__(self) -> str:
        if self.type == CHAR:
            return f"'{self.content}'"
        return json.dumps(self.content, ensure_ascii=False)


SUPPLIERS = {str: "STRING", float: "REAL", int: "INT"}


def required_program(given: object) -> Program:
    if not isinstance(given, Program):
        raise EcsynthError(
            f"expected a program, not a {type(given).__name__}: a result has one as `.program`, "
            "and `domain.parse` reads one from text"
        )
    return given


def apply(function: Program, *arguments: Program) -> Program:
    for argument in arguments:
        function = Application(function, argument)
    return function


def abstract(body: Program, count: int) -> Program:
    for _ in range(count):
        body = Abstraction(body)
    return body


def spine(program: Program) -> tuple[Program, list[Program]]:
    """The head and the arguments of a term: the inverse of `apply`."""
    arguments = []
    while isinstance(program, Application):
        arguments.append(program.argument)
        program = program.function
    arguments.reverse()
    return program, arguments


def unwrap(program: Program) -> tuple[Program, int]:
    """The body under the outer lambdas, and their number: the inverse of `abstract`."""
    count = 0
    while isinstance(program, Abstraction):
        program, count = program.body, count + 1
    return program, count


def leaves(program: Program) -> Iterator[Program]:
    """Variables, primitives, literals and inventions, from left to right."""
    pending = [program]
    while pending:
        match term := pending.pop():
            case Application(function, argument):
                pending += argument, function
            case Abstraction(body):
                pending.append(body)
            case _:
                yield term
