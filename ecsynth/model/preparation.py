"""Giving each task one ground type, and examples whose values have that type."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ecsynth.errors import EcsynthError, located
from ecsynth.language.syntax import MAX_NESTING
from ecsynth.language.types import (
    CHAR,
    INT,
    REAL,
    Constructor,
    Type,
    TypeVariable,
    arrow,
    list_of,
    split,
    substitute,
    variables,
)
from ecsynth.language.values import MAX_SIZE, plain, size, type_of
from ecsynth.model.conversion import Converter
from ecsynth.model.task import Example, Task

if TYPE_CHECKING:
    from ecsynth.model.domain import Domain

Columns = dict[str, tuple[Any, ...]]
"""The values of all examples, for each input and for the output."""

MAX_DEPTH = 32
UNKNOWN = TypeVariable(0)
"""The type of the items of collections that are all empty."""


class PreparedTask(Task):
    """A task that is ready for the domain called `domain`. No reader sees its values again."""

    domain: str


def prepare(domain: Domain, tasks: Iterable[Task]) -> list[Task]:
    typist = _Typist(domain)
    prepared: dict[str, Task] = {}
    for number, task in enumerate(tasks, 1):
        if not isinstance(task, Task):
            raise EcsynthError(f"task {number} is not a Task but {reprlib.repr(task)}")
        if not isinstance(task.name, str) or not task.name:
            raise EcsynthError(f"task {number} has {task.name!r} for a name; a name is text")
        if task.name in prepared:
            raise EcsynthError(f"two tasks are called {task.name!r} (the second is task {number})")
        if task.examples and not (isinstance(task, PreparedTask) and task.domain == domain.name):
            with located(f"task {task.name!r}"):
                request, examples = typist.prepare(task)
                queries = [typist.query(inputs, request) for inputs in task.queries]
            task = PreparedTask(
                task.name,
                examples,
                type=request,
                likelihood=task.likelihood,
                solved_at=task.solved_at,
                constants=task.constants,
                queries=queries,
            )
            vars(task)["domain"] = domain.name
        prepared[task.name] = task
    return list(prepared.values())


class _Typist:
    """Chooses, for values, the type that they show or the domain's type that they spell."""

    def __init__(self, domain: Domain) -> None:
        self.converter = Converter(domain.classes, domain.readers)
        self.types = domain.types
        if CHAR in self.types and list_of(CHAR) not in self.types:
            self.types.append(list_of(CHAR))

    def prepare(self, task: Task) -> tuple[Type, list[Example]]:
        rows = [(*inputs, output) for inputs, output in task.examples]
        arity = len(rows[0]) - 1 if task.type is None else len(split(task.type)[0])
        if arity >= MAX_NESTING:
            raise EcsynthError(f"it has {arity:,} inputs, and the limit is {MAX_NESTING - 1}")
        for number, row in enumerate(rows, 1):
            if len(row) - 1 != arity:
                other = "example 1 has" if task.type is None else f"type {task.type} takes"
                raise EcsynthError(f"example {number} has {len(row) - 1} input(s); {other} {arity}")
            for value in row:
                if excess := _excess(value):
                    raise EcsynthError(f"example {number}: {excess}")
        places = [*(f"input {i + 1}" for i in range(arity)), "output"]
        columns = dict(zip(places, zip(*rows, strict=True), strict=True))
        request = self._inferred(columns) if task.type is None else self._ground(task.type, columns)
        free = not task.matches and task.type is not None
        read_as = request
        if free and not self.converter.fits(columns["output"], split(request)[1]):
            read_as = arrow(*split(request)[0], UNKNOWN)
        converted = zip(*self._converted(read_as, columns), strict=True)
        return request, [Example(row[:-1], row[-1]) for row in converted]

    def query(self, inputs: Sequence[Any], request: Type) -> list[Any]:
        if len(inputs) != len(parameters := split(request)[0]):
            raise EcsynthError(f"a query has {len(inputs)} input(s); the type is {request}")
        return list(map(self.converter.convert, inputs, parameters))

    def _converted(self, request: Type, columns: Columns) -> list[list[Any]]:
        parameters, result = split(request)
        converted: list[list[Any]] = []
        for (place, values), t in zip(columns.items(), (*parameters, result), strict=True):
            converted.append(done := [])
            try:
                for value in values:
                    done.append(self.converter.convert(value, t))
            except EcsynthError as error:
                raise EcsynthError(
                    f"example {len(done) + 1}, {place}: {error}; the task's type is {request}"
                ) from None
        return converted

    def _ground(self, stated: Type, columns: Columns) -> Type:
        if not variables(stated):
            return stated
        self.converter.met.clear()
        self._converted(stated, columns)
        chosen = {v: _settled(self._type(self.converter.met.get(v, []))) for v in variables(stated)}
        return substitute(stated, chosen)

    def _inferred(self, columns: Columns) -> Type:
        found = []
        for place, values in columns.items():
            with located(place):
                found.append(self._type(values))
        # Empty lists show nothing, so they are taken to be like the task's other values.
        options = [t for t in found if not variables(t)] + self.types
        for i, values in enumerate(columns.values()):
            if variables(found[i]):
                fitting = (t for t in options if self.converter.fits(values, t))
                found[i] = next(fitting, _settled(found[i]))
        return arrow(*found)

    def _type(self, values: Sequence[Any]) -> Type:
        """Where values disagree, the first decides; converting them then finds the culprit."""
        if not values:
            return UNKNOWN
        first = plain(values[0])
        if first is None or (
            callable(first) and type(first).__name__ not in self.converter.classes
        ):
            what = "null has no type" if first is None else "state the type of a function"
            raise EcsynthError(f"{what} ({reprlib.repr(first)} is among the examples)")
        shown = _shown(values)
        if (shown in self.types and self.converter.fits(values, shown)) or variables(shown):
            return shown
        spelled = [t for t in self.types if t != CHAR and self.converter.fits(values, t)]
        if len(spelled) > 1:
            raise EcsynthError(
                f"the examples fit {' and '.join(map(str, spelled))} alike; state the task's type"
            )
        if spelled:
            return spelled[0]
        name, groups = _structure(values)
        return Constructor(name, tuple(map(self._type, groups)))


def _structure(values: Sequence[Any]) -> tuple[str, list[Sequence[Any]]]:
    """The outer type of the first value, and for each of its arguments the values that have it."""
    kind = type(plain(values[0]))
    alike = [value for value in values if type(value) is kind]
    if kind is dict:
        return "dict", [[k for d in alike for k in d], [v for d in alike for v in d.values()]]
    if kind is tuple and len(set(map(len, alike))) == 1:
        return "tuple", list(zip(*alike, strict=True))
    if kind in (list, tuple, set, frozenset):
        name = "tuple_of" if kind is tuple else kind.__name__
        return name, [[item for value in alike for item in value]]
    real = kind is int and any(isinstance(value, float) for value in values)
    return str(REAL if real else type_of(values[0])), []


def _shown(values: Sequence[Any]) -> Type:
    if not values:
        return UNKNOWN
    name, groups = _structure(values)
    return Constructor(name, tuple(map(_shown, groups)))


def _settled(t: Type) -> Type:
    return substitute(t, {UNKNOWN: INT})


def _excess(value: Any) -> str:
    """The limit that a value passes, if any."""
    too_deep = f"a value is nested more than {MAX_DEPTH} deep"
    try:
        items = size(value, MAX_SIZE)
    except RecursionError:
        return too_deep
    if items > MAX_SIZE:
        return f"a value is too large: the limits are {MAX_SIZE:,} items, and 2^63 for an integer"
    return too_deep if items > MAX_DEPTH and _depth(value) > MAX_DEPTH else ""


def _depth(value: Any) -> int:
    level, depth = [value], 0
    while level := [v for v in level if isinstance(v, list | tuple | set | frozenset | dict)]:
        level = [item for v in level for item in (v.values() if isinstance(v, dict) else v)]
        depth += 1
    return depth
