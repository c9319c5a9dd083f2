"""Calling a domain's functions on sample values, to see whether they keep their promises."""

from __future__ import annotations

import random
import reprlib
from collections.abc import Callable, Hashable, Iterator, Sequence, Sized
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ecsynth.language.evaluation import Exhausted
from ecsynth.language.program import Function, Primitive
from ecsynth.language.types import (
    INT,
    Constructor,
    Type,
    is_arrow,
    list_of,
    parts,
    split,
    variables,
)
from ecsynth.language.values import SCALARS, identity, plain, private, size
from ecsynth.model.conversion import Converter
from ecsynth.model.domain import Domain
from ecsynth.model.inputs import Inputs, ground
from ecsynth.model.task import Task
from ecsynth.tracebacks import looks_like_a_typo, surely_a_bug, users_traceback

TRIALS, LIKELIHOOD_TRIALS = 16, 2
MAX_CALLBACKS = 100
MAX_RESULT_SIZE = 1000
"""A larger result is not looked into: that would cost more than all other trials together."""


class Fault(NamedTuple):
    """A `fatal` fault would make a search wrong or pointless. Any other is worth a look."""

    message: str
    fatal: bool = True


class Trial(NamedTuple):
    arguments: list[Any]
    result: Any = None
    error: BaseException | None = None
    changed: bool = False


class Trials:
    def __init__(self, domain: Domain, tasks: Sequence[Task]) -> None:
        self.inputs, self.probes = Inputs(domain, tasks), domain.probes
        self.values = cache(self._draw)
        self.converter = Converter(domain.classes)
        self.instances = list(dict.fromkeys([INT, *domain.types, list_of(INT)]))
        self.random = random.Random(0)
        self.callbacks = 0

    def primitive(self, primitive: Primitive, meaning: Function) -> Fault | None:
        """The first fault that the primitive shows. Raising on some inputs is none."""
        failed: list[Trial] = []
        for t in self._groundings(primitive.type):
            parameters, result = split(t)
            works = False
            for arguments in self._arguments(parameters, meaning.lazy):
                trial = self._run(meaning.call, arguments)
                if cause := self._broken(trial, self._run(meaning.call, arguments), result):
                    return Fault(f"primitive {primitive} {cause}")
                if trial.error is not None and surely_a_bug(trial.error):
                    return Fault(f"primitive {primitive} has a bug. {_raised(trial)}")
                if trial.error is not None:
                    failed.append(trial)
                else:  # a loop over an empty list runs none of its body, so it shows nothing
                    works = works or all(len(a) for a in arguments if _is_collection(a))
            if works:
                return None
        if not failed:
            return Fault(f"primitive {primitive} was not tried, for lack of values", fatal=False)
        typos = [trial for trial in failed if looks_like_a_typo(trial.error)]
        cause = f"gave no value on any ordinary input. {_raised((typos or failed)[0])}"
        return Fault(f"primitive {primitive} {cause}", fatal=bool(typos))

    def constant(self, primitive: Primitive, value: Any) -> Fault | None:
        """Only a constant can bring in a type that has no class, so any value may be of it."""
        known = {*self.converter.classes, *map(str, SCALARS.values())}
        names = {
            t.name for t in parts(primitive.type) if isinstance(t, Constructor) and not t.arguments
        }
        if names - known or self.converter.conforms(value, primitive.type):
            return None
        return Fault(f"constant {primitive}: {reprlib.repr(value)} is not of type {primitive.type}")

    def likelihood(self, task: Task) -> Fault | None:
        """An error in the task's function of a kind that `Task.score` does not take for a miss."""
        request = ground(task.request)
        for _ in range(LIKELIHOOD_TRIALS if self.values(split(request)[1]) else 0):
            try:
                task.score_function(self._function(request, counted=False))
            except Exception as error:
                cause = f"its likelihood has a bug.\n{users_traceback(error)}"
                return Fault(f"task {task.name!r}: {cause}")
        return None

    def _draw(self, t: Type) -> list[Any]:
        """Some come from primitives, and one that returns junk must not get another blamed."""
        drawn = [*self.probes.get(t, [])[:TRIALS], *self.inputs.draw(t, TRIALS)]
        return [value for value in drawn if self.converter.conforms(value, t)]

    def _groundings(self, t: Type) -> Iterator[Type]:
        for instance in self.instances if variables(t) else [INT]:
            yield ground(t, instance)

    def _arguments(self, parameters: Sequence[Type], lazy: frozenset[int]) -> Iterator[list[Any]]:
        if all(self.values(split(t)[1]) for t in parameters):
            for _ in range(TRIALS):
                yield [
                    self._function(t)
                    if is_arrow(t) or i in lazy
                    else self.random.choice(self.values(t))
                    for i, t in enumerate(parameters)
                ]

    def _function(self, t: Type, counted: bool = True) -> Callable[..., Any]:
        """A pure curried function of this type, with results at random; a thunk if no arrow."""
        parameters, result = split(t)
        results: dict[Hashable, Any] = {}

        def function(*arguments: Any) -> Any:
            if len(arguments) < len(parameters):
                return partial(function, *arguments)
            self.callbacks += counted
            if counted and self.callbacks > MAX_CALLBACKS:
                raise Exhausted
            key = tuple(_key(argument) for argument in arguments)
            return private(results.setdefault(key, self.random.choice(self.values(result))))

        return function

    def _run(self, call: Callable[..., Any], arguments: list[Any]) -> Trial:
        self.callbacks = 0
        copies = [_warmed(private(argument)) for argument in arguments]
        before, result, error = list(map(_key, copies)), None, None
        try:
            result = plain(call(*copies))
        except (Exception, Exhausted) as raised:
            error = raised
        return Trial(arguments, result, error, before != list(map(_key, copies)))

    def _broken(self, trial: Trial, again: Trial, t: Type) -> str:
        """Which promise two calls with the same arguments broke, if any."""
        if trial.changed:
            return f"changes its argument in place, given {_shown(trial.arguments)}. Work on a copy"
        if size(trial.result, MAX_RESULT_SIZE) > MAX_RESULT_SIZE:
            return ""
        # numpy makes an empty array of reals, so that even a sum of integers is then 0.0.
        untyped = any(isinstance(a, np.ndarray) and not a.size for a in trial.arguments)
        excused = untyped and isinstance(trial.result, float)
        if trial.error is None and not excused and not self.converter.conforms(trial.result, t):
            return (
                f"returns {reprlib.repr(trial.result)}, given {_shown(trial.arguments)}, but its "
                f"annotation says {t}. Where it has no value, it should raise"
            )
        if type(trial.error) is not type(again.error) or _key(trial.result) != _key(again.result):
            first, second = (reprlib.repr(x.error or x.result) for x in (trial, again))
            return f"is random: given {_shown(trial.arguments)}, it gave {first}, then {second}"
        return ""


def _key(value: Any) -> Hashable:
    """As `identity`, but blind to functions, which are new objects each time that they are made."""

    def blind(key: Any) -> Hashable:
        if type(key) in (tuple, frozenset):
            return type(key)(map(blind, key))  # type: ignore[no-any-return]
        return None if callable(key) and not isinstance(key, type) else key

    return blind(identity(value))


def _warmed(value: Any) -> Any:
    """The value with its cached properties filled in, so that reading one is no change."""
    for name, member in vars(type(value)).items():
        if isinstance(member, cached_property):
            with suppress(Exception):
                getattr(value, name)
    return value


def _is_collection(value: Any) -> bool:
    return isinstance(value, Sized) and getattr(value, "ndim", 1) > 0


def _shown(arguments: list[Any]) -> str:
    return f"({', '.join('a function' if callable(a) else reprlib.repr(a) for a in arguments)})"


def _raised(trial: Trial) -> str:
    assert trial.error is not None
    return f"Given {_shown(trial.arguments)}:\n{users_traceback(trial.error)}"
