"""A grammar as a Model.

A nonterminal is a base type, and a rule is a primitive from its children's types to its own. Each
kind of variable, be it an argument or bound by a rule, has a base type too, which only variables
give. A rule that uses such a variable takes it as a parameter, and competes once for each variable
of that kind in scope. So all weights belong to productions, and what is left is a library: its
unification, EM step, inventions and stored form serve as they are.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ecsynth.language.inference import infer_type
from ecsynth.language.program import Index, Invention, Program, spine
from ecsynth.language.reduction import open_lambda
from ecsynth.language.types import Context, Type, TypeVariable, split
from ecsynth.model.frontier import log_sum
from ecsynth.model.grammar.templates import Pieces, call_of, filled
from ecsynth.model.library import Library, Offer
from ecsynth.model.protocol import Choice
from ecsynth.model.reweighting import Decision


class Kind(NamedTuple):
    """Of variables: what they are called, and the type whose values they hold, if any."""

    prefix: str
    source: Type | None = None


class Scope(NamedTuple):
    """The variables around a term, innermost first."""

    types: tuple[Type, ...] = ()
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class GrammarPrior(Library):
    """`texts` has each rule's template. The lambdas of the `silent` types are not written."""

    request: Type = field(default=TypeVariable(0))
    texts: Mapping[Program, Pieces] = field(default_factory=dict)
    kinds: Mapping[Type, Kind] = field(default_factory=dict)
    silent: frozenset[Type] = frozenset()

    def choices(self, request: Type, scope: tuple[Type, ...], context: Context) -> list[Choice]:
        found = super().choices(request, scope, context)
        copies = [self._copies(c.head, context.resolve(request), scope) for c in found]
        found = [
            c._replace(nats=c.nats - math.log(n)) for c, n in zip(found, copies, strict=True) if n
        ]
        total = log_sum(-c.nats for c in found)
        return [c._replace(nats=c.nats + total) for c in found]

    def decision(self, head: Program, wanted: Type, scope: tuple[Type, ...], ways: int) -> Decision:
        chosen, rivals, shared = super().decision(head, wanted, scope, ways)
        copies = tuple(self._copies(rival, wanted, scope) for rival in rivals)
        if (rivals, copies) not in self._repeated:
            repeated = [rival for rival, n in zip(rivals, copies, strict=True) for _ in range(n)]
            self._repeated[rivals, copies] = Offer(repeated)
        own = max(self._copies(chosen, wanted, scope), 1)
        return Decision(chosen, self._repeated[rivals, copies], shared / own)

    def _copies(self, head: Program, wanted: Type, scope: tuple[Type, ...]) -> int:
        """How many times a production competes. A hole of any type is offered everything."""
        if head not in self._needs or isinstance(wanted, TypeVariable):
            return 1
        kinds = [split(t)[1] for t in scope]
        return math.prod(map(kinds.count, self._needs[head]))

    @cached_property
    def _needs(self) -> dict[Program, list[Type]]:
        parameters = {p: split(infer_type(p))[0] for p in self.weights}
        needs = {p: [t for t in types if t in self.kinds] for p, types in parameters.items()}
        return {p: kinds for p, kinds in needs.items() if kinds}

    @cached_property
    def _repeated(self) -> dict[object, Offer]:
        return {}

    def entered(self, t: Type, scope: Scope) -> tuple[str, Type, Scope]:
        """The text of the lambda that a type calls for, and the type and scope of its body."""
        parameters, result = split(t)
        types, names = scope
        for parameter in parameters:
            name = prefix = self.kinds.get(split(parameter)[1], Kind("a")).prefix
            number = 1
            while name in names:
                name = f"{prefix}{(number := number + 1)}"
            types, names = (parameter, *types), (name, *names)
        bound = ", ".join(reversed(names[: len(parameters)]))
        return (
            f"lambda {bound}: " * bool(bound and t not in self.silent),
            result,
            Scope(types, names),
        )

    def pieces(self, head: Program, arity: int, scope: Scope) -> Pieces:
        if isinstance(head, Index):
            return call_of(scope.names[head.index], arity)
        name = self.names.get(head) if isinstance(head, Invention) else None
        return self.texts.get(head) or call_of(name or str(head), arity)

    def outline(self, term: Program, t: Type, scope: Scope) -> Outline:
        for _ in split(t)[0]:
            term = open_lambda(term)
        opening, result, scope = self.entered(t, scope)
        head, arguments = spine(term)
        signature = scope.types[head.index] if isinstance(head, Index) else infer_type(head)
        types = [*split(signature)[0], *[result] * len(arguments)]
        children = [self.outline(a, own, scope) for a, own in zip(arguments, types, strict=False)]
        return Outline((opening, *self.pieces(head, len(children), scope)), children)

    def show(self, program: Program) -> str:
        """A program as the rules' templates write it."""
        return str(self.outline(program, self._whole(program), Scope()))

    def tree(self, program: Program) -> str:
        return "\n".join(self.outline(program, self._whole(program), Scope()).lines())

    def _whole(self, program: Program) -> Type:
        """The request if the program has it, as an unused argument does not show its type."""
        principal = infer_type(program)
        return self.request if Context().unify(principal, self.request) else principal


class Outline(NamedTuple):
    """A term's text, as a tree."""

    pieces: Pieces
    children: list[Outline]

    def __str__(self) -> str:
        return filled(self.pieces, lambda child: str(self.children[child]))

    def lines(self) -> list[str]:
        shown = sorted({piece for piece in self.pieces if isinstance(piece, int)})
        label = filled(self.pieces, lambda _: "_")
        if label == "_" and shown:
            return self.children[shown[0]].lines()
        lines = [label]
        for child in shown:
            first, *rest = self.children[child].lines()
            branch, stem = ("`- ", "   ") if child == shown[-1] else ("|- ", "|  ")
            lines += [branch + first, *[stem + line for line in rest]]
        return lines
