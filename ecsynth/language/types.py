"""Hindley-Milner types and their unification."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ecsynth.errors import EcsynthError


class TypeVariable(NamedTuple):
    number: int

    def __repr__(self) -> str:
        return f"t{self.number}"


class Constructor(NamedTuple):
    name: str
    arguments: tuple[Type, ...] = ()

    def __repr__(self) -> str:
        if self.name == ARROW:
            left, right = self.arguments
            return f"({left}) -> {right}" if is_arrow(left) else f"{left} -> {right}"
        if self.arguments:
            return f"{self.name}({', '.join(map(str, self.arguments))})"
        return self.name


Type = TypeVariable | Constructor

ARROW = "->"
INT, BOOL, REAL, STR, CHAR = map(Constructor, ("int", "bool", "real", "str", "char"))

MAX_TYPE_SIZE = 200
"""Inference gives up on a type with more parts: they can double with each application."""


class TypeMismatch(EcsynthError):
    """A program is ill typed, or does not have the requested type."""


def arrow(*types: Type) -> Type:
    """The curried function type from all but the last of `types` to the last."""
    result = types[-1]
    for parameter in reversed(types[:-1]):
        result = Constructor(ARROW, (parameter, result))
    return result


def list_of(element: Type) -> Type:
    return Constructor("list", (element,))


def is_arrow(t: Type) -> bool:
    return isinstance(t, Constructor) and t.name == ARROW


def split(t: Type) -> tuple[tuple[Type, ...], Type]:
    """The parameters and the final result of a type: the inverse of `arrow`."""
    parameters = []
    while isinstance(t, Constructor) and t.name == ARROW:
        parameter, t = t.arguments
        parameters.append(parameter)
    return tuple(parameters), t


def parts(t: Type) -> Iterator[Type]:
    """The type and every type inside it, outermost first."""
    yield t
    if isinstance(t, Constructor):
        for argument in t.arguments:
            yield from parts(argument)


def variables(t: Type) -> list[TypeVariable]:
    return list(dict.fromkeys(part for part in parts(t) if isinstance(part, TypeVariable)))


def substitute(t: Type, replacements: Mapping[TypeVariable, Type]) -> Type:
    """Replace variables all at once; a replacement is not looked at again."""
    if isinstance(t, TypeVariable):
        return replacements.get(t, t)
    if not t.arguments:
        return t
    return Constructor(t.name, tuple([substitute(a, replacements) for a in t.arguments]))


def canonical(t: Type) -> Type:
    """The same type with its variables numbered from 0 in order of appearance."""
    return Context().instantiate(t)[0]


class Context(NamedTuple):
    """What unification has found so far. Immutable, so a search backtracks by dropping one."""

    bindings: Mapping[TypeVariable, Type] = {}
    used: int = 0

    def fresh(self) -> tuple[TypeVariable, Context]:
        return TypeVariable(self.used), Context(self.bindings, self.used + 1)

    def instantiate(self, t: Type) -> tuple[Type, Context]:
        """A copy of `t` whose variables are new to this context."""
        renaming = {v: TypeVariable(self.used + i) for i, v in enumerate(variables(t))}
        if not renaming:
            return t, self
        return substitute(t, renaming), Context(self.bindings, self.used + len(renaming))

    def resolve(self, t: Type) -> Type:
        """`t` with all that is known of its variables put in."""
        if not self.bindings or (isinstance(t, Constructor) and not t.arguments):
            return t
        return _resolve(t, self.bindings, itertools.count(1))

    def unify(self, a: Type, b: Type) -> Context | None:
        """The context in which `a` and `b` are one type, or None if there is none."""
        if isinstance(a, TypeVariable) and a in self.bindings:
            a = self.resolve(a)
        if isinstance(b, TypeVariable) and b in self.bindings:
            b = self.resolve(b)
        if a == b:
            return self
        if isinstance(a, TypeVariable):
            return self._bind(a, b)
        if isinstance(b, TypeVariable):
            return self._bind(b, a)
        if a.name != b.name or len(a.arguments) != len(b.arguments):
            return None
        context = self
        for x, y in zip(a.arguments, b.arguments, strict=True):
            if (unified := context.unify(x, y)) is None:
                return None
            context = unified
        return context

    def _bind(self, variable: TypeVariable, t: Type) -> Context | None:
        t = self.resolve(t)
        if variable in parts(t):  # the occurs check
            return None
        return Context({**self.bindings, variable: t}, self.used)


def _resolve(t: Type, bindings: Mapping[TypeVariable, Type], visited: Iterator[int]) -> Type:
    while isinstance(t, TypeVariable) and t in bindings:
        t = bindings[t]
    if next(visited) > MAX_TYPE_SIZE:
        raise TypeMismatch(f"a type has more than {MAX_TYPE_SIZE} parts")
    if isinstance(t, TypeVariable) or not t.arguments:
        return t
    return Constructor(t.name, tuple([_resolve(a, bindings, visited) for a in t.arguments]))
