"""Type inference."""

from __future__ import annotations

import functools

from ecsynth.language.program import (
    Abstraction,
    Application,
    Index,
    Invention,
    Literal,
    Primitive,
    Program,
)
from ecsynth.language.types import Context, Type, TypeMismatch, arrow, canonical


@functools.lru_cache(maxsize=1 << 14)
def infer_type(program: Program) -> Type:
    """The principal type of a closed program. Raises TypeMismatch if it has none."""
    if isinstance(program, Primitive | Literal):
        return canonical(program.type)
    if isinstance(program, Invention):
        return infer_type(program.body)
    t, context = infer_in(program, (), Context())
    return canonical(context.resolve(t))


def infer_in(program: Program, scope: tuple[Type, ...], context: Context) -> tuple[Type, Context]:
    """The type of a term whose variable `$i` has type `scope[i]`."""
    match program:
        case Index(index):
            return scope[index], context
        case Abstraction(body):
            parameter, context = context.fresh()
            result, context = infer_in(body, (parameter, *scope), context)
            return arrow(parameter, result), context
        case Application(function, argument):
            function_type, context = infer_in(function, scope, context)
            argument_type, context = infer_in(argument, scope, context)
            result, context = context.fresh()
            unified = context.unify(function_type, arrow(argument_type, result))
            if unified is None:
                raise TypeMismatch(
                    f"type error in {program}: {function} has type "
                    f"{context.resolve(function_type)}, which cannot be applied to {argument} "
                    f"of type {context.resolve(argument_type)}"
                )
            return result, unified
    return context.instantiate(infer_type(program))
