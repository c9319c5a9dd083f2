"""Sample values of each type, on which programs are compared and primitives are tested."""

from __future__ import annotations

import contextlib
import enum
import random
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ecsynth.language.evaluation import Evaluator, Plain, Undefined
from ecsynth.language.program import Constant, Function, Primitive
from ecsynth.language.types import (
    BOOL,
    CHAR,
    INT,
    REAL,
    STR,
    Constructor,
    Context,
    Type,
    is_arrow,
    split,
    substitute,
    variables,
)
from ecsynth.language.values import identity, private
from ecsynth.model.task import Task

if TYPE_CHECKING:
    from ecsynth.model.domain import Domain

ENOUGH = 24
"""With fewer distinct values of a type than this, more are made up."""

LONG, SHORT = 120, 14
MAX_EXAMPLES = 600
MAX_MADE_SIZE = 400

DEFAULTS: dict[Type, list[Any]] = {
    BOOL: [False, True],
    INT: [0, 1, 2, 3, -1, 4, 5, 7, -3, 6, 8, 9, 10, 12, 11, 16, -2, 13, 25, -8],
    REAL: [1.37, -0.62, 2.91, 0.48, -3.15, 5.73, 0.0, 1.0, 0.09, -1.84, 7.26, 4.05],
    CHAR: list("ab A.,-0z9(Z)"),
    STR: ["ab", "", "a b", "Ada King", " x, Y-1.", "B", "ba ab ba", "42", "to be or not", "a,b"],
}


def ground(t: Type, instance: Type = INT) -> Type:
    """The type with `instance` for each of its variables."""
    return substitute(t, dict.fromkeys(variables(t), instance))


class Inputs:
    """Values by type: those in the examples and inside them, the domain's probes and constants,
    and, where these are few, ordinary ones and what the primitives make of them."""

    def __init__(self, domain: Domain, tasks: Iterable[Task] = (), seed: int = 0) -> None:
        self._domain = domain
        self._random = random.Random(seed)
        self._clocks = np.random.default_rng(self._random.getrandbits(64))
        self._values: dict[Type, dict[Hashable, Any]] = defaultdict(dict)
        self._counts: dict[Type, Counter[Hashable]] = defaultdict(Counter)
        self._completed: set[Type] = set()
        examples = [(task, example) for task in tasks for example in task.examples]
        for task, (inputs, output) in self._random.sample(
            examples, min(len(examples), MAX_EXAMPLES)
        ):
            parameters, result = split(ground(task.request))
            values = (*inputs, output) if task.matches else inputs
            for t, value in zip((*parameters, result), values, strict=False):
                self.add(t, value)
        for t, probes in domain.probes.items():
            for value in probes:
                self.add(t, value)

    def add(self, t: Type, value: Any) -> None:
        """Note a value, and those inside it."""
        value = self.shortened(value)
        key = identity(value)
        self._values[t].setdefault(key, value)
        self._counts[t][key] += 1
        for part in parts_of(t, value):
            self.add(*part)

    def shortened(self, value: Any) -> Any:
        """A long list or text is no better a sample than a short stretch of it, and far slower."""
        if type(value) not in (list, str) or len(value) <= LONG:
            return value
        length = self._random.randint(1, SHORT if type(value) is list else LONG // 2)
        return value[:length] if self._random.random() < 0.5 else value[-length:]

    def draw(self, t: Type, count: int) -> list[Any]:
        """`count` values of a ground type in random order, or none if none is known.

        None repeats before all have been drawn, and the common ones are the likeliest to be.
        """
        self._complete(t)
        if not (values := list(self._values[t].values())):
            return []
        rates = np.fromiter(self._counts[t].values(), float)
        arrivals = self._clocks.exponential(size=(-(-count // len(rates)), len(rates))) / rates
        drawn = self._clocks.permutation(arrivals.argsort().ravel()[:count])
        return [private(values[i]) for i in drawn.tolist()]

    def _complete(self, t: Type) -> None:
        if t in self._completed:
            return
        self._completed.add(t)
        for p in self._domain.primitives.values():
            if isinstance(p.meaning, Constant) and _at(p, t) is not None:
                self.add(t, p.meaning.value)
        for value in DEFAULTS.get(t, [])[: 5 if len(self._values[t]) >= ENOUGH else None]:
            self.add(t, value)
        for _ in range(3 if t not in DEFAULTS else 0):
            if len(self._values[t]) < ENOUGH:
                for value in list(self._made(t)):
                    self.add(t, value)
        if not self._values[t]:
            self._completed.remove(t)  # the types that it is made from may yet get values

    def _made(self, t: Type) -> Iterator[Any]:
        assert isinstance(t, Constructor)
        cls = self._domain.classes.get(t.name)
        if is_arrow(t):
            results = self.draw(split(t)[1], ENOUGH)
            for salt in range(ENOUGH if results else 0):
                yield _arbitrary(results, len(split(t)[0]), salt)
        elif t.name in CONTAINERS:
            for length in (3, 0, 1, 2, 4, 5, 3, 6, 2, 4):
                columns = [self.draw(argument, 8) for argument in t.arguments]
                rows = list(zip(*columns, strict=False))
                if rows or t.name != "tuple":
                    with contextlib.suppress(TypeError):  # elements that cannot be in a set
                        yield _contained(t.name, rows, length, self._random)
        elif (grammar := self._domain.grammar) and (kind := grammar.kinds.get(t)):
            yield from self.draw(kind.source, ENOUGH) if kind.source else ()
        elif isinstance(cls, enum.EnumType):
            yield from cls
        else:
            yield from self._results(t)

    def _results(self, t: Type) -> Iterator[Any]:
        for p in self._domain.primitives.values():
            if isinstance(p.meaning, Function) and (parameters := _at(p, t)) is not None:
                run = Evaluator(p, max_steps=1000, semantics=Plain(MAX_MADE_SIZE))
                columns = [self.draw(parameter, 4) for parameter in parameters]
                for arguments in zip(*columns, strict=False) if columns else [()]:
                    with contextlib.suppress(Undefined):
                        yield run(*arguments)


CONTAINERS: dict[str, Callable[[Any], Any]] = {
    "list": list, "set": set, "frozenset": frozenset, "dict": dict,
    "tuple_of": tuple, "tuple": tuple,
}  # fmt: skip


def _contained(name: str, rows: list[tuple[Any, ...]], length: int, source: random.Random) -> Any:
    if name == "tuple":
        return rows[0]
    chosen = source.choices(rows, k=length) if rows else []
    return CONTAINERS[name](chosen if name == "dict" else [row[0] for row in chosen])


def parts_of(t: Type, value: Any) -> list[tuple[Type, Any]]:
    """The values directly inside a container, with their types, in an order that no hash sets."""
    if not isinstance(t, Constructor) or t.name not in CONTAINERS or not t.arguments:
        return []
    if t.name == "tuple":
        return list(zip(t.arguments, value, strict=False))
    if t.name == "dict":
        return [pair for item in value.items() for pair in zip(t.arguments, item, strict=True)]
    items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
    return [(t.arguments[0], item) for item in items]


def _at(p: Primitive, result: Type) -> list[Type] | None:
    """The ground parameter types at which a primitive gives `result`, if there are any."""
    t, context = Context().instantiate(p.type)
    parameters, own = split(t)
    unified = context.unify(own, result)
    return None if unified is None else [ground(unified.resolve(t)) for t in parameters]


def _arbitrary(results: list[Any], arity: int, salt: int) -> Callable[..., Any]:
    """A pure function with no pattern to it, which takes its arguments together or in turn."""

    def function(*arguments: Any) -> Any:
        if len(arguments) < arity:
            return lambda *more: function(*arguments, *more)
        shown = [a if isinstance(a, int | float | str | list | tuple) else "" for a in arguments]
        return private(results[zlib.crc32(repr(shown).encode(), salt) % len(results)])

    return function
