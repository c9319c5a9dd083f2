"""From data, as JSON gives it, to the values that a domain's primitives expect."""

from __future__ import annotations

import dataclasses
import enum
import inspect
import json
import reprlib
import sys
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from ecsynth.errors import EcsynthError
from ecsynth.language.annotations import AnnotationReader, unaliased
from ecsynth.language.types import ARROW, CHAR, Constructor, Type, TypeVariable
from ecsynth.language.values import agrees, plain

JSON_KINDS = (dict, list, str, int, float, bool, type(None))
EXACT_REALS = 2**53


class Misfit(EcsynthError):
    """A value is not of a type, and does not spell a value of it either."""

    def __init__(self, value: Any, t: Type, cause: str = "") -> None:
        super().__init__(f"{reprlib.repr(value)} is not of type {t}" + (cause and f" ({cause})"))


class Converter:
    """`classes` and `readers` are a domain's, by the name of their type."""

    def __init__(
        self, classes: Mapping[str, Any], readers: Mapping[str, Callable[[Any], Any]] | None = None
    ) -> None:
        self.classes = classes
        self.readers = readers or {}
        self.met: dict[TypeVariable, list[Any]] = {}
        """The values that stood where a type had a variable. Any value may."""

    def fits(self, values: Iterable[Any], t: Type) -> bool:
        try:
            for value in values:
                self.convert(value, t)
        except Misfit:
            return False
        return True

    def conforms(self, value: Any, t: Type) -> bool:
        """Whether the value is of the type as it stands, with nothing to convert."""
        try:
            converted = self.convert(value, t)
        except Misfit:
            return False
        if converted is not value and isinstance(value, kind := type(converted)):
            value = kind(value) if kind in (list, tuple, dict) else value  # a Counter is a dict
        return converted is value or agrees(value, converted)

    def convert(self, value: Any, t: Type) -> Any:
        """The value of type `t` that `value` is or spells. Raises Misfit if there is none."""
        if isinstance(t, TypeVariable):
            self.met.setdefault(t, []).append(value)
            return value
        value = plain(value)
        kind = type(value)
        if t.arguments or (t.name == "tuple" and t.name not in self.classes):
            return self._compound(value, t)
        if t.name in self.readers and kind in JSON_KINDS:
            return self._attempt(self.readers[t.name], value, t)
        if t.name == kind.__name__ or (kind, t.name) == (float, "real"):
            return value
        if (kind, t.name) == (int, "real"):
            return float(value)
        if (kind, t.name) == (float, "int") and value.is_integer() and abs(value) < EXACT_REALS:
            return int(value)
        if t == CHAR:
            if kind is str and len(value) == 1:
                return value
        elif t.name in self.classes:
            return self._attempt(lambda v: self._instance(self.classes[t.name], v), value, t)
        raise Misfit(value, t)

    def _compound(self, value: Any, t: Constructor) -> Any:
        sequence = isinstance(value, list | tuple)
        match t.name, t.arguments:
            case "list", (element,) if element == CHAR and isinstance(value, str):
                return list(value)
            case "list", (element,) if sequence:
                return [self.convert(item, element) for item in value]
            case "tuple_of", (element,) if sequence:
                return tuple([self.convert(item, element) for item in value])
            case "tuple", elements if sequence and len(value) == len(elements):
                return tuple(map(self.convert, value, elements))
            case "set" | "frozenset", (element,) if sequence or isinstance(value, set | frozenset):
                items = [self.convert(item, element) for item in value]
                return self._attempt(set if t.name == "set" else frozenset, items, t)
            case "dict", (key, item) if isinstance(value, dict):
                pairs = [(self._key(k, key), self.convert(v, item)) for k, v in value.items()]
                return self._attempt(dict, pairs, t)
            case name, _ if name == ARROW and callable(value):
                return value
        raise Misfit(value, t)

    def _key(self, key: Any, t: Type) -> Any:
        """JSON writes every key as text, numbers too."""
        if isinstance(key, str) and not self.fits([key], t):
            key = self._attempt(json.loads, key, t)
        return self.convert(key, t)

    def _instance(self, annotation: Any, value: Any) -> Any:
        """The instance of a class or a NewType that `value` is or spells."""
        if isinstance(annotation, typing.NewType):
            return self._field(annotation.__supertype__, value)
        if isinstance(value, annotation):
            return value
        if annotation is np.ndarray:
            return _array(value, annotation)
        if issubclass(annotation, enum.Enum):
            members = {name.lower(): member for name, member in annotation.__members__.items()}
            named = isinstance(value, str) and value.lower() in members
            return members[value.lower()] if named else annotation(value)
        if dataclasses.is_dataclass(annotation) or hasattr(annotation, "_fields"):
            return self._record(annotation, value)
        if annotation in (tuple, set, frozenset) and isinstance(value, list):
            return annotation(_frozen(value))
        # Dates and the like. msgspec would leave on a user's class a cache that cannot be pickled.
        if annotation.__module__ in sys.stdlib_module_names:
            return msgspec.convert(value, annotation)
        raise TypeError(f"the domain needs readers={{{annotation.__name__!r}: ...}} to read one")

    def _record(self, cls: Any, value: Any) -> Any:
        """A dataclass or a named tuple, from its fields in order or by name."""
        if not isinstance(value, dict | list | tuple):
            raise TypeError("write its fields as an object or a list")
        signature, hints = inspect.signature(cls), typing.get_type_hints(cls)
        given = signature.bind(**value) if isinstance(value, dict) else signature.bind(*value)
        return cls(**{k: self._field(hints.get(k, Any), v) for k, v in given.arguments.items()})

    def _field(self, annotation: Any, value: Any) -> Any:
        """Inside a class, annotations need not be types of programs."""
        annotation = unaliased(annotation)
        origin = typing.get_origin(annotation) or annotation
        if origin is np.ndarray and not isinstance(value, np.ndarray):
            return _array(value, annotation)
        if origin in (typing.Union, types.UnionType):
            for option in typing.get_args(annotation):
                with suppress(TypeError, ValueError):
                    return self._field(option, value)
            raise TypeError(f"{reprlib.repr(value)} is not {annotation}")
        reader = AnnotationReader()
        try:
            t = reader.type(annotation)
        except TypeError:
            if origin is Any or not isinstance(origin, type) or isinstance(value, origin):
                return value
            raise
        return Converter(reader.classes, self.readers).convert(value, t)

    @staticmethod
    def _attempt(make: Callable[[Any], Any], value: Any, t: Type) -> Any:
        try:
            return make(value)
        except Misfit as error:
            raise Misfit(value, t, str(error)) from None
        except Exception as error:  # readers and constructors are users' code
            raise Misfit(value, t, f"{type(error).__name__}: {error}") from None


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _array(value: Any, annotation: Any) -> Any:
    array = np.array(value)
    if not isinstance(value, list | tuple) or array.dtype == object:
        raise TypeError("an array is written as nested lists of one shape")
    if any(isinstance(item, enum.Enum) for item in np.array(value, dtype=object).flat):
        raise TypeError("an array does not hold members of an enum")
    match [typing.get_args(argument) for argument in typing.get_args(annotation)]:
        case [_, (scalar,)] if scalar in np.sctypeDict.values():  # as in NDArray[np.float64]
            if not np.array_equal(array, array := array.astype(scalar)) and array.dtype.kind != "f":
                raise TypeError(f"its items are not {array.dtype}")
    return array
