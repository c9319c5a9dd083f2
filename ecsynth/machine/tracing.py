"""Recording what a primitive does, so that the kernel can do it again without Python.

A primitive that is generic in `A` can only move values of type `A` about, compare them, or pass
them to its function arguments. So it is given tokens in their place, and what it does with those
holds for all arguments of the same shape: one run of `fold` on five tokens is the plan for every
list of five. Where a primitive does look at a value, such as a test's answer, the plan branches on
it. One that looks inside a token is traced again without tokens, and is memoised call by call.
"""

from __future__ import annotations

import dis
import inspect
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from types import CodeType
from typing import Any, NamedTuple, NoReturn

from ecsynth.language.evaluation import Undefined
from ecsynth.language.program import Function
from ecsynth.language.types import (
    Constructor,
    Type,
    TypeVariable,
    is_arrow,
    parts,
    split,
    variables,
)
from ecsynth.language.values import size
from ecsynth.machine.kernel.layout import CONCRETE, PLAIN, UNDEFINED, Code
from ecsynth.machine.tables import Tables
from ecsynth.machine.values import CELL_WORDS, Values

MAX_PATTERN = 2
FREE_CALLS, CALLS_PER_PART = 200, 8


class Inspected(BaseException):
    """A primitive looked inside a token."""


class NoAnswer(Undefined):
    """A function argument has no value."""


class Token:
    """Stands for the value `number`, which a plan fetches with the instructions `path`."""

    __slots__ = ("number", "path", "trace")

    def __init__(self, trace: Trace, number: int, path: tuple[int, ...]) -> None:
        self.trace = trace
        self.number = number
        self.path = path

    def __eq__(self, other: object) -> bool:
        if type(other) is not Token:
            raise Inspected
        return self.trace.same(self, other)

    def _refuse(self, *_: Any) -> NoReturn:
        raise Inspected

    # Whatever else is tried raises TypeError, which is taken the same way.
    __hash__ = __bool__ = __repr__ = __format__ = __getattr__ = __reduce_ex__ = _refuse
    __lt__ = __le__ = __gt__ = __ge__ = __add__ = __radd__ = __mul__ = __rmul__ = _refuse
    __len__ = __iter__ = __getitem__ = __index__ = __float__ = _refuse
    __class__ = property(_refuse)


class Signature(NamedTuple):
    """How a primitive is traced: a pattern for each argument, or for the answers of one that is
    deferred, which takes `arities[i]` arguments."""

    patterns: tuple[int, ...]
    arities: tuple[int | None, ...]
    recorded: bool
    """False if it passes functions to its arguments, or catches exceptions: no plan can."""

    @classmethod
    def of(cls, t: Type, meaning: Function, *, generic: bool) -> Signature:
        parameters, _ = split(t)
        signatures = [split(parameter) for parameter in parameters]
        recorded = not any(is_arrow(p) for inner, _ in signatures for p in inner)
        words = _words(meaning.call)
        if "PUSH_EXC_INFO" in words and (meaning.lazy or any(map(is_arrow, parameters))):
            recorded = False  # it may go on when an argument has no value, and a plan stops
        generic &= not words & {"type", "id"}  # a token cannot tell that it is given to these
        seen = {v for part in parts(t) if not _transparent(part) for v in variables(part)}

        def pattern(t: Type, depth: int = 0) -> int:
            if isinstance(t, TypeVariable):
                return depth if generic and recorded and t not in seen else CONCRETE
            return pattern(t.arguments[0], depth + 1) if t.name == "list" else CONCRETE

        return cls(
            tuple(pattern(answer) for _, answer in signatures),
            tuple(
                len(p) if p or i in meaning.lazy else None for i, (p, _) in enumerate(signatures)
            ),
            recorded,
        )

    @property
    def traced(self) -> bool:
        return any(p != CONCRETE for p in self.patterns) or any(a is not None for a in self.arities)


def _words(function: Any) -> set[str]:
    """The global names and the instructions in a function's code."""
    codes = [getattr(inspect.unwrap(function), "__code__", None)]
    words: set[str] = set()
    for code in codes:
        if isinstance(code, CodeType):
            words.update(code.co_names, (i.opname for i in dis.get_instructions(code)))
            codes += code.co_consts
    return words


def _transparent(t: Type) -> bool:
    """Whether the kernel can see through a type to the variables inside it."""
    depth = 0
    while isinstance(t, Constructor) and t.name == "list":
        t, depth = t.arguments[0], depth + 1
    return is_arrow(t) or (isinstance(t, TypeVariable) and depth <= MAX_PATTERN)


class Trace:
    """One run of a primitive on the arguments in the cells from `base`."""

    def __init__(
        self, tables: Tables, values: Values, cells: memoryview, signature: Signature, base: int
    ) -> None:
        self.plan: list[int] = []
        self._tables, self._values, self._cells = tables, values, cells
        self._signature = signature
        self._base = base
        self._depth = len(signature.patterns)

    def run(self, function: Callable[..., Any]) -> int:
        """The id of the result. Raises Inspected if the signature's tokens will not do."""
        signature = self._signature
        arguments = [
            self._show(self._cells[(self._base + i) * CELL_WORDS], signature.patterns[i], i)
            if arity is None
            else partial(self._ask, i)
            for i, arity in enumerate(signature.arities)
        ]
        try:
            result = self._push(function(*arguments))
        except NoAnswer:
            self.plan += Code.UNKNOWN, 0, 0
            return UNDEFINED
        except MemoryError:
            raise
        except Exception as error:
            if isinstance(error, TypeError) and max(signature.patterns) != CONCRETE:
                raise Inspected from None
            result = self._push_constant(UNDEFINED)
        self.plan += Code.RETURN, 0, 0
        return result

    def same(self, a: Token, b: Token) -> bool:
        self.plan += *a.path, *b.path, Code.SAME, 0, 0
        return bool(self._answer(self._values.intern(a.number == b.number), CONCRETE))

    def _ask(self, position: int, *arguments: Any) -> Any:
        arity = self._signature.arities[position]
        assert arity is not None
        if len(arguments) < arity:
            return partial(self._ask, position, *arguments)
        if self._depth > FREE_CALLS and self._depth > self._most_calls:
            raise OverflowError("far more calls than the arguments have parts")
        numbers = [self._push(argument) for argument in arguments]
        self.plan += Code.ASK, position, arity
        answer = UNDEFINED if UNDEFINED in numbers else self._enter(self._base + position, numbers)
        if answer == UNDEFINED:
            raise NoAnswer
        return self._answer(answer, self._signature.patterns[position])

    @cached_property
    def _most_calls(self) -> int:
        """A run that goes on beyond this is taken to have no end."""
        most, signature = FREE_CALLS, self._signature
        for i, (pattern, arity) in enumerate(
            zip(signature.patterns, signature.arities, strict=True)
        ):
            if arity is None and pattern != 0:
                number = self._cells[(self._base + i) * CELL_WORDS]
                most += CALLS_PER_PART * self._parts(number, pattern)
        return most

    def _parts(self, number: int, pattern: int) -> int:
        """The size of as much of a value as the primitive sees, where an integer may be a count."""
        values = self._values
        if pattern > 0:
            return sum(self._parts(e, pattern - 1) for e in values.elements(min(number, 0)))
        value = values.value(number) if pattern == CONCRETE else None
        return min(
            abs(value) if type(value) is int else size(value, values.max_size), values.max_size // 8
        )

    def _enter(self, cell: int, numbers: Sequence[int]) -> int:
        tables, cells, top = self._tables, self._cells, self._values.top
        content, environment = cells[cell * CELL_WORDS], cells[cell * CELL_WORDS + 1]
        if environment == PLAIN:
            return content
        for number in numbers:
            at = top * CELL_WORDS
            cells[at], cells[at + 1], cells[at + 2] = number, PLAIN, environment
            environment, top = top, top + 1
        tables.state.fuel -= 1
        tables.state.ticks += 150
        return int(tables.evaluate(tables.address, content, environment, top))

    def _answer(self, number: int, pattern: int) -> Any:
        if pattern != 0:
            self.plan += Code.BRANCH, number, pattern
        self._depth += 1
        return self._show(number, pattern, self._depth - 1)

    def _show(self, number: int, pattern: int, cell: int) -> Any:
        """What the primitive sees of the value in a cell."""
        if pattern == CONCRETE:
            return self._values.value(number)
        if pattern == 0:
            return Token(self, number, (Code.LOAD, cell, -1))
        if number > 0:
            raise Inspected  # not a list, whatever its type says
        elements = self._values.elements
        if pattern == 1:
            return [Token(self, e, (Code.LOAD, cell, i)) for i, e in enumerate(elements(number))]
        return [
            [Token(self, e, (Code.LOAD, cell, i, Code.ITEM, j, 0)) for j, e in enumerate(row)]
            for i, row in enumerate(elements(min(row, 0)) for row in elements(number))
        ]

    def _push(self, value: Any) -> int:
        """Add the instructions that make a value, and give its id."""
        if type(value) is Token:
            self.plan += value.path
            return value.number
        if type(value) is not list or max(self._signature.patterns) == CONCRETE:
            return self._push_constant(self._values.intern(value))
        if len(value) > self._tables.state.max_length:
            return self._push_constant(UNDEFINED)
        numbers = [self._push(element) for element in value]
        self.plan += Code.PACK, len(value), 0
        self._tables.state.fuel -= len(value) >> 2  # as when the plan is followed
        return self._values.pack(numbers)

    def _push_constant(self, number: int) -> int:
        self.plan += Code.PUSH, number, 0
        return number
