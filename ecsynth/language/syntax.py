"""Reading types, and programs as `str` (in DreamCoder's syntax) or `readable` writes them."""

from __future__ import annotations

import itertools
import json
import math
import re
from collections.abc import Mapping
from typing import NoReturn

from ecsynth.errors import EcsynthError
from ecsynth.language import types
from ecsynth.language.program import (
    Abstraction,
    Application,
    Index,
    Invention,
    Literal,
    Primitive,
    Program,
)
from ecsynth.language.types import Constructor, Type, TypeVariable

MAX_NESTING = 200
"""Deeper text is refused, so that every recursive walk stays inside Python's stack."""

MAX_LEAVES = 10_000
"""Inferring a type takes time that grows with the square of this."""

MAX_DIGITS = 100

PROGRAM_TOKEN = re.compile(r"""'.'|"(?:[^"\\]|\\.)*"|[#()]|[^\s()]+""", re.DOTALL)
PARAMETERS = re.compile(r"\(\s*[^\W\d][\w\s]*+\)\s*[^)\s]")
"""After `lambda`, names in brackets are its parameters if a body follows, and else its body."""
TYPE_TOKEN = re.compile(r"->|\w+|\S")
INTEGER = re.compile(r"-?[0-9]+")
NUMBER = re.compile(r"-?[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?")
TYPE_ALIASES = {"float": "real"}


class Tokens:
    """A cursor over the tokens of a text, which knows where it is when something is wrong."""

    def __init__(self, text: str, pattern: re.Pattern[str], kind: str) -> None:
        self.text = text
        self.kind = kind
        self.matches = pattern.finditer(text)
        self.next = next(self.matches, None)
        self.position = 0

    def peek(self) -> str:
        return self.next.group() if self.next else ""

    def take(self) -> str:
        if not self.next:
            self.position = len(self.text)
            self.fail(f"the {self.kind} ends too early")
        token, self.next = self.next, next(self.matches, None)
        self.position = token.start()
        return token.group()

    def skip(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())

    def at(self, pattern: re.Pattern[str]) -> bool:
        return bool(self.next and pattern.match(self.text, self.next.start()))

    def expect(self, token: str) -> None:
        if (found := self.take()) != token:
            self.fail(f"expected {token!r}, found {found!r}")

    def descend(self, depth: int) -> None:
        if depth > MAX_NESTING:
            self.fail(f"nested more than {MAX_NESTING} deep")

    def finish(self) -> None:
        if self.next:
            self.fail(f"{self.take()[:60]!r} comes after the end of the {self.kind}")

    def fail(self, cause: str) -> NoReturn:
        start, end = max(self.position - 40, 0), self.position + 40
        excerpt = "..." * (start > 0) + self.text[start:end] + "..." * (end < len(self.text))
        raise EcsynthError(f"{self.kind} {excerpt!r}, character {self.position + 1}: {cause}")


def parse_type(text: str | Type) -> Type:
    """Read a type such as `(t0 -> t1) -> list(t0) -> list(t1)`. A type stands for itself."""
    if isinstance(text, Type):
        return text
    if not isinstance(text, str):
        raise EcsynthError(f"a type is text such as 'list(int) -> int', not {text!r}")
    tokens = Tokens(text, TYPE_TOKEN, "type")

    def function(depth: int) -> Type:
        tokens.descend(depth)
        left = simple(depth)
        return types.arrow(left, function(depth + 1)) if tokens.skip("->") else left

    def simple(depth: int) -> Type:
        name = tokens.take()
        if name == "(":
            inner = function(depth + 1)
            tokens.expect(")")
            return inner
        if not name.isidentifier():
            tokens.fail(f"expected a type, found {name!r}")
        if re.fullmatch(r"t[0-9]{1,9}", name):
            return TypeVariable(int(name[1:]))
        if tokens.peek() == "[":
            tokens.fail(f"types have round brackets, as in {name}(int)")
        arguments = []
        if tokens.skip("("):
            arguments.append(function(depth + 1))
            while tokens.skip(","):
                arguments.append(function(depth + 1))
            tokens.expect(")")
        if name == "list" and len(arguments) != 1:
            tokens.fail("a list has one element type, as in list(int)")
        return Constructor(TYPE_ALIASES.get(name, name), tuple(arguments))

    result = function(0)
    tokens.finish()
    return result


def parse_program(
    text: str, primitives: Mapping[str, Primitive], inventions: Mapping[str, Invention] = {}
) -> Program:
    """Read a closed program whose names are its variables, literals, or those given."""
    tokens = Tokens(text, PROGRAM_TOKEN, "program")
    leaves = itertools.count(1)

    def term(depth: int, bound: tuple[str, ...]) -> tuple[Program, int]:
        """The next term, and its height. Each further argument puts the earlier ones deeper."""
        tokens.descend(depth)
        token = tokens.take()
        if token == "#":
            body, height = term(depth + 1, ())
            return Invention(body), height + 1
        if token != "(":
            return leaf(token, bound), 0
        if tokens.skip("lambda"):
            names = parameters(depth) if tokens.at(PARAMETERS) else ("",)
            body, height = term(depth + len(names), (*reversed(names), *bound))
            tokens.expect(")")
            for _ in names:
                body = Abstraction(body)
            return body, height + len(names)
        result, height = term(depth + 1, bound)
        while not tokens.skip(")"):
            argument, argument_height = term(depth + 1, bound)
            result, height = Application(result, argument), max(height, argument_height) + 1
            tokens.descend(depth + height)
        return result, height

    def parameters(depth: int) -> tuple[str, ...]:
        tokens.expect("(")
        names: tuple[str, ...] = ()
        while not tokens.skip(")"):
            names += (tokens.take(),)
            tokens.descend(depth + len(names))
            if not names[-1].isidentifier():
                tokens.fail(f"{names[-1][:60]!r} cannot name a variable")
        return names

    def leaf(token: str, bound: tuple[str, ...]) -> Program:
        if next(leaves) > MAX_LEAVES:
            tokens.fail(f"a program has at most {MAX_LEAVES:,} leaves")
        if token in bound:
            return Index(bound.index(token))
        if (known := primitives.get(token) or inventions.get(token)) is not None:
            return known
        if re.fullmatch(r"\$[0-9]{1,9}", token):
            if int(token[1:]) >= len(bound):
                tokens.fail(f"no lambda binds {token}")
            return Index(int(token[1:]))
        if (literal := _literal(token, primitives)) is None:
            tokens.fail(
                "expected a term, found ')'" if token == ")" else f"unknown name {token[:60]!r}"
            )
        return primitives.get(str(literal), literal)  # `01` is written back as `1`

    result, _ = term(0, ())
    tokens.finish()
    return result


def _literal(token: str, primitives: Mapping[str, Primitive]) -> Literal | None:
    if re.fullmatch(r"'.'", token, re.DOTALL):
        return Literal(token[1], types.CHAR)
    if INTEGER.fullmatch(token):
        return Literal(int(token), types.INT) if len(token) <= MAX_DIGITS else None
    if NUMBER.fullmatch(token) and math.isfinite(float(token)):
        return Literal(float(token), types.REAL)
    if token.startswith('"'):
        try:
            content = json.loads(token)
        except ValueError:
            return None
        return Literal(content, primitives["STRING"].type if "STRING" in primitives else types.STR)
    return None


def is_name(text: str) -> bool:
    """Whether a primitive called `text` would be read back as itself."""
    if re.fullmatch(r"'.'", text, re.DOTALL):
        return True
    reserved = text in ("lambda", "#", "(", ")") or text.startswith(("$", "'", '"'))
    return not reserved and PROGRAM_TOKEN.findall(text) == [text]
