"""Substitution, beta reduction and eta-long form."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Container

from ecsynth.errors import EcsynthError
from ecsynth.language.inference import infer_in, infer_type
from ecsynth.language.program import (
    Abstraction,
    Application,
    Index,
    Invention,
    Program,
    abstract,
    apply,
    leaves,
    spine,
)
from ecsynth.language.types import Context, Type, TypeMismatch, split

MAX_REDUCTION_WORK = 200_000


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


def replace_leaves(program: Program, replacement: Callable[[Program], Program]) -> Program:
    """Put `replacement(leaf)` for each leaf, from left to right. An invention is one leaf."""
    if isinstance(program, Application):
        function = replace_leaves(program.function, replacement)
        return Application(function, replace_leaves(program.argument, replacement))
    if isinstance(program, Abstraction):
        return Abstraction(replace_leaves(program.body, replacement))
    return replacement(program)


def shift(program: Program, by: int) -> Program:
    """The same term under `by` more lambdas."""
    if isinstance(program, Index):
        return Index(program.index + by)
    return replace_free(program, lambda i: Index(i + by)) if by else program


def open_lambda(function: Program) -> Program:
    """The body of a function, as if it were a lambda: its argument is `$0`."""
    if isinstance(function, Abstraction):
        return function.body
    return Application(shift(function, 1), Index(0))


def beta_reduce(program: Program, *, inline: bool = False) -> Program:
    """The beta-normal form of a term; with `inline`, inventions are opened too.

    A short term can have an astronomical normal form, or none: that raises EcsynthError.
    """
    work = 0

    def normal(term: Program) -> Program:
        nonlocal work
        head, arguments = term, list[Program]()
        while (work := work + 1) <= MAX_REDUCTION_WORK:
            head, inner = spine(head)
            arguments = inner + arguments
            if inline and isinstance(head, Invention):
                head = head.body
            elif not isinstance(head, Abstraction):
                return apply(head, *[normal(argument) for argument in arguments])
            elif arguments:
                work += len(list(itertools.islice(leaves(head), MAX_REDUCTION_WORK)))
                head = _bind(head.body, arguments.pop(0))
            else:
                return Abstraction(normal(head.body))
        raise RecursionError

    try:
        return normal(program)
    except RecursionError:
        raise EcsynthError("the program grows too large when it is reduced") from None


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


def written_out(program: Program, request: Type, inventions: Container[Program]) -> Program:
    """The eta-long form with the bodies of some inventions in their place, but not inside these."""

    def opened(leaf: Program) -> Program:
        return leaf.body if isinstance(leaf, Invention) and leaf in inventions else leaf

    return eta_long(beta_reduce(replace_leaves(program, opened)), request)


def _expand(
    term: Program, wanted: Type, scope: tuple[Type, ...], context: Context
) -> tuple[Program, Context]:
    parameters, result = split(context.resolve(wanted))
    for parameter in parameters:
        term, scope = open_lambda(term), (parameter, *scope)
    head, arguments = spine(term)
    head_type, context = infer_in(head, scope, context)
    expected, head_result = split(context.resolve(head_type))
    unified = context.unify(head_result, result)
    if isinstance(term, Abstraction) or len(expected) != len(arguments) or unified is None:
        raise TypeMismatch(f"{term} has no eta-long form: a type variable stands for a function")
    for i, parameter in enumerate(expected):
        arguments[i], unified = _expand(arguments[i], parameter, scope, unified)
    return abstract(apply(head, *arguments), len(parameters)), unified
