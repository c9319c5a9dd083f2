"""From data, as JSON gives it, to the values that a domain's primitives expect."""

from __future__ import annotations

import dataclasses
import enum
import json
import reprlib
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import msgspec
import numpy as np

from ecsynth.errors import EcsynthError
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
            case "list", (element,) if sequence or (element == CHAR and isinstance(value, str)):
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
        while isinstance(annotation, typing.NewType):
            annotation = annotation.__supertype__
        if isinstance(annotation, type):
            if isinstance(value, annotation) and annotation is not int:  # True is no int here
                return value
            if issubclass(annotation, enum.Enum) and isinstance(value, str):
                members = {name.lower(): m for name, m in annotation.__members__.items()}
                return members[value.lower()] if value.lower() in members else annotation(value)
            if dataclasses.is_dataclass(annotation) and isinstance(value, list):
                names = [field.name for field in dataclasses.fields(annotation) if field.init]
                value = dict(zip(names, value, strict=True))
            if annotation in (tuple, set, frozenset):
                value = _frozen(value)
        return msgspec.convert(value, annotation, str_keys=True, dec_hook=self._other)

    def _other(self, annotation: Any, value: Any) -> Any:
        """Makes what msgspec does not know: arrays, and classes that have a reader."""
        cls = typing.get_origin(annotation) or annotation
        if isinstance(value, cls):
            return value
        if cls.__name__ in self.readers:
            return self.readers[cls.__name__](value)
        if cls is np.ndarray:
            return _array(value, annotation)
        raise TypeError(f"the domain needs readers={{{cls.__name__!r}: ...}} to read one")

    @staticmethod
    def _attempt(make: Callable[[Any], Any], value: Any, t: Type) -> Any:
        try:
            return make(value)
        except Exception as error:  # readers and constructors are users' code
            raise Misfit(value, t, f"{type(error).__name__}: {error}") from None


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _array(value: Any, annotation: Any) -> Any:
    array = np.array(value)
    if not isinstance(value, list | tuple) or array.dtype == object:
        raise TypeError("an array is written as nested lists of one shape")
    match [typing.get_args(argument) for argument in typing.get_args(annotation)]:
        case [_, (scalar,)] if scalar in np.sctypeDict.values():  # as in NDArray[np.float64]
            if not np.array_equal(array, array := array.astype(scalar)) and array.dtype.kind != "f":
                raise TypeError(f"its items are not {array.dtype}")
    return array
