"""Rules as a user writes them, and the productions that they become."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ecsynth.errors import EcsynthError
from ecsynth.language.program import Constant, Function, Primitive, Recursion
from ecsynth.language.syntax import is_name
from ecsynth.language.types import Type, arrow, is_arrow, split
from ecsynth.model.grammar.templates import Code, Pieces, code_of, filled


@dataclass(frozen=True, eq=False)
class Rule:
    """`function` is the meaning. Without one, the text is Python, in which `names` are defined."""

    nonterminal: str
    name: str
    pieces: Pieces
    children: tuple[str, ...]
    function: Callable[..., Any] | None = None
    names: Mapping[str, Any] = field(default_factory=dict)
    depth: int = 0
    """If positive, the rule is the top of a recursive program, and its meaning the fixpoint."""
    made: dict[Type, Primitive] = field(default_factory=dict)
    """A program outlives later changes to its grammar, as its primitives are made only once."""

    def __str__(self) -> str:
        return f"{self.nonterminal} -> {filled(self.pieces, self.children.__getitem__)}"

    def primitive(self, type_of: Callable[[str], Type], arguments: Sequence[str]) -> Primitive:
        """Raises EcsynthError if the rule cannot be run."""
        signature = self.signature(type_of)
        if self.depth and signature not in self.made:
            fixpoint, callbacks = partial(_recursively, self.depth), {0: len(self.children)}
            recursion = Recursion(fixpoint, callbacks=callbacks, depth=self.depth)
            self.made[signature] = Primitive(self.name, signature, recursion)
        if signature not in self.made:
            types, result = split(signature)
            functions = {i: len(split(t)[0]) for i, t in enumerate(types) if is_arrow(t)}
            call, lazy, mentioned = (
                Code(self.function)
                if self.function
                else code_of(self.pieces, functions, arguments, self.names)
            )
            call = partial(_with_functions, call) if functions else call
            meaning: Function | Constant = (
                Function(call, lazy, callbacks=functions | dict.fromkeys(lazy, 0))
                if types or mentioned
                else Constant(_value(call))
            )
            whole = arrow(*types, *map(type_of, mentioned), result)
            self.made[signature] = Primitive(self.name, whole, meaning)
        return self.made[signature]

    def signature(self, type_of: Callable[[str], Type]) -> Type:
        return arrow(*map(type_of, (*self.children, self.nonterminal)))


def _value(call: Callable[[], Any]) -> Any:
    try:
        return call()
    except Exception as error:
        raise EcsynthError(f"it raises {type(error).__name__}: {error}") from None


def _with_functions(call: Callable[..., Any], *children: Any) -> Any:
    """A lambda lasts only as long as the call that it is given to, so no result may keep one."""
    result = call(*children)
    if callable(result):
        raise TypeError("a rule that is given a lambda cannot return a function")
    return list(result) if isinstance(result, Iterator) else result


def name_for(pieces: Pieces, nonterminal: str) -> str:
    """What stored programs call a rule: `*` for "({} * {})", `range_1_9` for "range(1, 9)"."""
    name = "_".join(re.findall(r"""[^\s(),'"#$]+""", filled(pieces, lambda _: " ")))
    return name if is_name(name) else nonterminal.lower() + "_rule"


def _recursively(depth: int, body: Callable[..., Any], *inputs: Any) -> Any:
    """The value of a body whose first parameter is itself, with at most `depth` calls nested."""

    def recurse(left: int, *given: Any) -> Any:
        if len(given) < len(inputs):
            return partial(recurse, left, *given)
        if left < 0:
            raise OverflowError(f"recursion deeper than {depth}")
        return body(partial(recurse, left - 1), *given)

    return recurse(depth, *inputs)
