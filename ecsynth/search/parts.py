"""Reading a sketch as the model would generate it: what each part costs, and at what type."""

from __future__ import annotations

from typing import NamedTuple

from ecsynth.language.program import Abstraction, Index, Program, apply, spine
from ecsynth.language.sketch import Hole
from ecsynth.language.types import Context, Type, TypeMismatch, split
from ecsynth.model.inputs import ground
from ecsynth.model.literals import production
from ecsynth.model.protocol import Model
from ecsynth.search.operations import Scope


class Part(NamedTuple):
    """A subterm that is no lambda, `path` being the argument taken at each step down to it."""

    path: tuple[int, ...]
    term: Program
    type: Type
    scope: Scope
    nats: float


def parts(model: Model, sketch: Program, t: Type, scope: Scope) -> list[Part]:
    """The parts of an eta-long sketch, the whole last. Holes cost nothing."""
    found: list[Part] = []

    def visit(
        term: Program, t: Type, scope: Scope, path: tuple[int, ...], context: Context
    ) -> Context:
        parameters, t = split(context.resolve(t))
        for parameter in parameters:
            if not isinstance(term, Abstraction):
                raise TypeMismatch(f"{term} must be written as a lambda")
            term, scope = term.body, (parameter, *scope)
        head, arguments = spine(term)
        nats = 0.0
        if not isinstance(head, Hole):
            head, content = production(head)
            choice = next((c for c in model.choices(t, scope, context) if c.head == head), None)
            if choice is None or len(choice.arguments) != len(arguments):
                raise TypeMismatch(f"{term} does not have type {t}")
            nats, context = choice.nats + content, choice.context
            for i, (argument, wanted) in enumerate(zip(arguments, choice.arguments, strict=True)):
                context = visit(argument, wanted, scope, (*path, i), context)
                nats += found[-1].nats
        found.append(Part(path, term, t, scope, nats))
        return context

    context = visit(sketch, t, scope, (), Context())

    def known(t: Type) -> Type:
        return ground(context.resolve(t))

    return [p._replace(type=known(p.type), scope=tuple(map(known, p.scope))) for p in found]


def opened(term: Program, path: tuple[int, ...], number: int = 0, depth: int = 0) -> Program:
    """The term with a hole at `path` that sees the variables of all the lambdas around it."""
    if isinstance(term, Abstraction):
        return Abstraction(opened(term.body, path, number, depth + 1))
    if not path:
        return apply(Hole(number), *map(Index, reversed(range(depth))))
    head, arguments = spine(term)
    arguments[path[0]] = opened(arguments[path[0]], path[1:], number, depth)
    return apply(head, *arguments)
