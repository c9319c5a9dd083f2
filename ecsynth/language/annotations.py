"""Primitives from annotated Python functions and from constants."""

from __future__ import annotations

import collections.abc
import functools
import inspect
import types
import typing
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ecsynth.errors import EcsynthError
from ecsynth.language.caution import cautious
from ecsynth.language.program import Constant, Function, Primitive
from ecsynth.language.syntax import is_name, parse_type
from ecsynth.language.types import (
    BOOL,
    INT,
    REAL,
    STR,
    Constructor,
    Type,
    TypeVariable,
    arrow,
    is_arrow,
)
from ecsynth.language.values import SCALARS, type_of

NUMPY_SCALARS = {np.integer: INT, np.bool_: BOOL, np.floating: REAL, np.str_: STR}
READ_AS_LIST = (collections.abc.Sequence, collections.abc.Iterable, collections.abc.Collection)


def primitive(function: Callable[..., Any], *, name: str | None = None) -> Primitive:
    """The primitive that an annotated function defines, under its own name or `name`.

    A parameter annotated `Callable[[], T]` is a lazy argument of type `T`. A parameter with a
    default and no annotation is left at its default. A class is its own constructor.
    """
    if not callable(function):
        raise EcsynthError(f"a primitive is a function, not {function!r}; values go in `constants`")
    name = _checked(getattr(function, "__name__", "") if name is None else name)
    reader = AnnotationReader()
    try:
        hints = {name: unaliased(hint) for name, hint in _hints(function).items()}
        parameters = [hints[p] for p in _parameters(function, hints)]
        signature = [reader.type(annotation) for annotation in (*parameters, hints["return"])]
    except KeyError as missing:
        what = "its result" if missing.args[0] == "return" else f"parameter {missing}"
        raise EcsynthError(f"primitive {name}: {what} has no type annotation") from None
    except (NameError, TypeError, ValueError) as error:
        raise EcsynthError(f"primitive {name}: {error}") from None
    taken = enumerate(map(_callable_parameters, parameters))
    callbacks = {i: len(arguments) for i, arguments in taken if arguments is not None}
    lazy = frozenset(i for i, count in callbacks.items() if count == 0)
    call = _uncurried(function, len(parameters), hints["return"])
    counts = [i for i, p in enumerate(parameters) if getattr(p, "__supertype__", p) is int]
    if counts and not callbacks and not is_arrow(signature[-1]):  # calling back uses up steps
        call = cautious(call, counts, generic=bool(reader.variables))
    return Primitive(name, arrow(*signature), Function(call, lazy, reader.classes, callbacks))


def constant(name: str, value: Any, type: str | None = None) -> Primitive:
    """The primitive that is `value`. Give `type` where the value does not show it."""
    if type is None and inspect.isroutine(value):
        raise EcsynthError(f"constant {name} is a function: give it among the primitives")
    t = type_of(value) if type is None else parse_type(type)
    never_applied = name == "lambda" and not is_arrow(t)  # so it cannot be taken for the keyword
    return Primitive(name if never_applied else _checked(name), t, Constant(value))


def _checked(name: str) -> str:
    if not isinstance(name, str) or not is_name(name) or name == "<lambda>":
        raise EcsynthError(
            f"{name!r} cannot name a primitive: a name is one word with no brackets, is not "
            "'lambda', and starts with none of $, # and a quote. Use primitive(function, name=...)"
        )
    return name


def _hints(function: Callable[..., Any]) -> dict[str, Any]:
    """A class gives its own instances, and a method that is taken from its class takes one."""
    if isinstance(function, functools.partial):
        return _hints(function.func)
    if isinstance(function, type):
        fields = typing.get_type_hints(function)
        initialiser = typing.get_type_hints(inspect.getattr_static(function, "__init__"))
        return fields | initialiser | {"return": function}
    hints = typing.get_type_hints(function)
    owner = getattr(function, "__qualname__", "").rpartition(".")[0]
    if isinstance(cls := getattr(function, "__globals__", {}).get(owner), type):
        return {"self": cls} | {k: cls if t is typing.Self else t for k, t in hints.items()}
    return hints


def unaliased(annotation: Any) -> Any:
    """What an alias stands for, if the `type` statement made it, as it makes numpy's NDArray."""
    if not hasattr(annotation, "__value__"):
        return annotation
    meant, arguments = annotation.__value__, typing.get_args(annotation)
    given = dict(zip(annotation.__type_params__, arguments, strict=False))
    if given and isinstance(meant, TypeVar):
        return unaliased(given[meant])
    ordered = tuple(given.get(p, p) for p in getattr(meant, "__parameters__", ()) if given)
    return unaliased(meant[ordered] if ordered else meant)


def _parameters(function: Callable[..., Any], hints: dict[str, Any]) -> list[str]:
    names = []
    for p in inspect.signature(function).parameters.values():
        if p.default is not p.empty and (p.name not in hints or p.kind is p.KEYWORD_ONLY):
            break
        if p.kind not in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD):
            raise TypeError(f"parameter '{p}' is not a single positional one")
        names.append(p.name)
    return names


def _callable_parameters(annotation: Any) -> list[Any] | None:
    if (typing.get_origin(annotation) or annotation) is not collections.abc.Callable:
        return None
    arguments = typing.get_args(annotation)
    if not arguments or not isinstance(arguments[0], list):
        raise TypeError("a Callable needs its types, as in Callable[[int], int]")
    return arguments[0]


def _uncurried(function: Callable[..., Any], arity: int, result: Any) -> Callable[..., Any]:
    """A function that returns a function, as one that takes the arguments of both."""
    if (more := _callable_parameters(result)) is None:
        return function

    @functools.wraps(function, updated=())
    def call(*arguments: Any) -> Any:
        return function(*arguments[:arity])(*arguments[arity:])

    return _uncurried(call, arity + len(more), unaliased(typing.get_args(result)[1]))


class AnnotationReader:
    """Reads the annotations of one signature, noting the classes that they name."""

    def __init__(self) -> None:
        self.variables: dict[Any, TypeVariable] = {}
        self.classes: dict[str, Any] = {}

    def type(self, annotation: Any) -> Type:
        annotation = unaliased(annotation)
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if isinstance(annotation, TypeVar):
            return self.variables.setdefault(annotation, TypeVariable(len(self.variables)))
        if (parameters := _callable_parameters(annotation)) is not None:
            return arrow(*map(self.type, parameters), self.type(arguments[1]))
        if origin is tuple and arguments[-1:] == (...,):
            return Constructor("tuple_of", (self.type(arguments[0]),))
        if origin in (list, tuple, set, frozenset, dict) and arguments:
            return Constructor(origin.__name__, tuple(map(self.type, arguments)))
        if origin in READ_AS_LIST and arguments:
            return Constructor("list", (self.type(arguments[0]),))
        if origin is collections.abc.Mapping and arguments:
            return Constructor("dict", tuple(map(self.type, arguments)))
        if origin is typing.Literal:
            raise TypeError(f"{annotation} is not a type of programs; use an Enum or a NewType")
        if origin in (typing.Union, types.UnionType):
            raise TypeError(f"{annotation} is a union; use one type, and raise for 'no value'")
        return self.named(origin or annotation)

    def named(self, annotation: Any) -> Type:
        if annotation is list or annotation in READ_AS_LIST:
            raise TypeError("a list needs its element type, as in list[int]")
        if annotation is Any:
            raise TypeError("Any is not a type of programs; use a TypeVar")
        if not isinstance(annotation, type | typing.NewType):
            raise TypeError(f"the annotation {annotation!r} is not a type")
        if annotation in SCALARS:
            return SCALARS[annotation]
        for kind, t in NUMPY_SCALARS.items():  # a run turns these into Python's own
            if isinstance(annotation, type) and issubclass(annotation, kind):
                return t
        self.classes[annotation.__name__] = annotation
        return Constructor(annotation.__name__)
