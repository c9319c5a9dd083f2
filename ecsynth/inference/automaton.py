"""A model's choices, tabulated for the kernel as it asks for them: see kernel/layout.py."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any

from ecsynth.inference.kernel.layout import DEAD, DEAD_END, ROOT, UNKNOWN, UNOPENED
from ecsynth.language.program import Program
from ecsynth.language.types import (
    Constructor,
    Context,
    Type,
    TypeMismatch,
    TypeVariable,
    is_arrow,
    parts,
    split,
    substitute,
)
from ecsynth.model.holes import Hole
from ecsynth.model.protocol import Choice, Model

Types = tuple[Type, ...]
Symbol = tuple[Program, tuple[int, ...]]


class Full(Exception):
    """A table has no more room."""


class Automaton:
    """A situation is a hole's type followed by its scope. A frame is that of its own hole, and the
    types of the arguments to come. Their variables are numbered in order, so equal ones are one."""

    def __init__(
        self,
        model: Model,
        request: Type,
        tables: Mapping[str, Any],
        number: Callable[[Symbol], int],
    ) -> None:
        self._model, self._number = model, number
        self._tables = {name: tables[name] for name in ("situations", "options", "frames")}
        self._situations: list[Types] = []
        self._frames: list[tuple[Types, Types]] = [((), ())] * (DEAD_END + 1)
        self._choices: list[Choice] = []
        self._numbers: dict[object, int] = {}
        self._write("frames", DEAD_END, DEAD, 1, DEAD_END)
        self._situation(request, ())

    def _write(self, table: str, at: int, *fields: float) -> None:
        if at >= len(self._tables[table]):
            raise Full
        self._tables[table][at] = fields

    def _situation(self, t: Type, scope: Types) -> int:
        hole, _ = Hole(t, scope).entered(Context())
        key = _renumbered((hole.type, *hole.scope), Context())
        if key not in self._numbers:
            self._write("situations", len(self._situations), 0, UNOPENED, True)
            self._numbers[key] = len(self._situations)
            self._situations.append(key)
        return self._numbers[key]

    def _frame(self, own: Types, arguments: Types, context: Context) -> int:
        try:
            both = _renumbered((*own, *arguments), context)
        except TypeMismatch:  # a type has grown too large
            return DEAD_END
        key = own, arguments = both[: len(own)], both[len(own) :]
        if (number := self._numbers.get((key, None))) is None:
            situation = self._situation(arguments[0] if arguments else own[0], own[1:])
            self._write("frames", len(self._frames), situation, len(arguments), UNKNOWN)
            number = self._numbers[key, None] = len(self._frames)
            self._frames.append(key)
        return number

    def open(self, situation: int, _: int) -> int:
        own, first = self._situations[situation], len(self._choices)
        choices = self._model.choices(own[0], own[1:], Context({}, _count(own)))
        totals = itertools.accumulate(math.exp(-choice.nats) for choice in choices)
        for at, (choice, total) in enumerate(zip(choices, totals, strict=True), first):
            lambdas = tuple([len(split(t)[0]) for t in choice.arguments])
            self._write(
                "options", at, choice.nats, total, self._number((choice.head, lambdas)), UNKNOWN
            )
        self._choices += choices
        free = situation == ROOT or len(choices) > 1 or any(c.arguments for c in choices)
        self._write("situations", situation, first, len(choices), free)
        return 0

    def enter(self, situation: int, option: int) -> int:
        choice = self._choices[option]
        return self._frame(self._situations[situation], choice.arguments, choice.context)

    def resume(self, frame: int, situation: int) -> int:
        own, (argument, *rest) = self._frames[frame]
        start = Context({}, _count((*own, argument, *rest)))
        hole, _ = Hole(argument, own[1:]).entered(start)
        learned, start = start.instantiate(Constructor("", self._situations[situation]))
        context = start.unify(Constructor("", (hole.type, *hole.scope)), learned)
        # A symbol has fixed its lambdas, so no later argument may turn out to be a function.
        if context is None or any(is_arrow(context.resolve(split(t)[1])) for t in rest):
            return DEAD_END
        return self._frame(own, tuple(rest), context)


def _variables(types: Types) -> dict[TypeVariable, None]:
    return {part: None for t in types for part in parts(t) if isinstance(part, TypeVariable)}


def _count(types: Types) -> int:
    return len(_variables(types))


def _renumbered(types: Types, context: Context) -> Types:
    types = tuple(map(context.resolve, types))
    renaming = {v: TypeVariable(i) for i, v in enumerate(_variables(types))}
    return tuple([substitute(t, renaming) for t in types]) if renaming else types
