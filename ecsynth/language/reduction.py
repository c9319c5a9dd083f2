"""Substitution, beta reduction and eta-long form."""

from __future__ import annotations

from collections.abc import Callable

from ecsynth.language.inference import infer_in, infer_type
from ecsynth.language.program import (
    Abstraction,
    Application,
    Index,
    Invention,
    Program,
    abstract,
    apply,
    spine,
)
from ecsynth.language.types import Context, Type, TypeMismatch, split


def replace_free(program: Program, replacement: Callable[[int], Program]) -> Program:
    """Put `replacement(i)` for each free variable `$i`, both counted from outside the term."""

    def visit(term: Program, depth: int) -> Program:
        if term.free <= depth:
            return term
        if isinstance(term, Application):
            return Application(visit(term.function, depth), visit(term.argument, depth))
        if isinstance(term, Abstraction):
            return Abstraction(visit(term.body, depth + 1))
        assert isinstance(term, Index)
        return shift(replacement(term.index - depth), depth)

    return visit(program, 0)


def shift(program: Program, by: int) -> Program:
    """The same term under `by` more lambdas."""
    if isinstance(program, Index):
        return Index(program.index + by)
    return replace_free(program, lambda i: Index(i + by)) if by else program


def beta_reduce(program: Program, *, inline: bool = False) -> Program:
    """The beta-normal form of a well-typed term; with `inline`, inventions are opened too."""
    head, arguments = spine(program)
    while (inline and isinstance(head, Invention)) or (arguments and isinstance(head, Abstraction)):
        if isinstance(head, Invention):
            opened = head.body
        else:
            assert isinstance(head, Abstraction)
            opened = _bind(head.body, arguments.pop(0))
        head, inner = spine(opened)
        arguments = inner + arguments
    if isinstance(head, Abstraction):
        return Abstraction(beta_reduce(head.body, inline=inline))
    return apply(head, *[beta_reduce(argument, inline=inline) for argument in arguments])


def _bind(body: Program, argument: Program) -> Program:
    return replace_free(body, lambda i: Index(i - 1) if i else argument)


def eta_long(program: Program, request: Type | None = None) -> Program:
    """The beta-normal form in which every function is a lambda and every head has all its
    arguments. The prior is defined on these. Raises TypeMismatch unless `request` fits."""
    principal = infer_type(program)
    wanted, context = Context().instantiate(principal if request is None else request)
    found, context = context.instantiate(principal)
    if (unified := context.unify(found, wanted)) is None:
        raise TypeMismatch(f"{program} has type {principal}, not {request}")
    return _expand(beta_reduce(program), wanted, (), unified)[0]


def _expand(
    term: Program, wanted: Type, scope: tuple[Type, ...], context: Context
) -> tuple[Program, Context]:
    parameters, result = split(context.resolve(wanted))
    for parameter in parameters:
        term = term.body if isinstance(term, Abstraction) else Application(shift(term, 1), Index(0))
        scope = (parameter, *scope)
    head, arguments = spine(term)
    head_type, context = infer_in(head, scope, context)
    expected, head_result = split(context.resolve(head_type))
    unified = context.unify(head_result, result)
    if isinstance(term, Abstraction) or len(expected) != len(arguments) or unified is None:
        raise TypeMismatch(f"{term} has no eta-long form: a type variable stands for a function")
    for i, parameter in enumerate(expected):
        arguments[i], unified = _expand(arguments[i], parameter, scope, unified)
    return abstract(apply(head, *arguments), len(parameters)), unified
