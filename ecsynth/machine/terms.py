"""Programs as the kernel's terms, and back."""

from __future__ import annotations

import random
from collections.abc import Hashable, Sequence
from typing import Any

from ecsynth.language.program import (
    Abstraction,
    Constant,
    Function,
    Index,
    Invention,
    Literal,
    Primitive,
    Program,
    Recursion,
    abstract,
    spine,
    unwrap,
)
from ecsynth.language.reduction import eta_long
from ecsynth.language.sketch import GIVEN, GUESS, Hole, applied
from ecsynth.machine.calls import Calls
from ecsynth.machine.fixpoints import recursion
from ecsynth.machine.kernel.layout import GIVEN_CELL, MAX_RECURSION, TERM, Kind
from ecsynth.machine.tracing import Signature

TERM_WORDS = TERM.itemsize // 4
OPERATOR_WORD, FIRST_WORD = (TERM.fields[name][1] // 4 for name in ("operator", "first"))  # type: ignore[index]
TICKS_PER_NODE, BYTES_PER_NODE = 150, 600


class Terms:
    """Makes operators and terms. An operator is a head, with the lambdas around each argument."""

    def __init__(self, calls: Calls) -> None:
        self.bytes = 0
        self._calls = calls
        self._tables = calls.tables
        self._terms, self._arguments = map(calls.tables.words, ("terms", "arguments"))
        self._nats = calls.tables.terms["nats"]
        self._salts = random.Random(0)
        self._operators: dict[Hashable, int] = {}
        self._heads: list[tuple[Program, tuple[int, ...]]] = []
        self._compiled: dict[Program, int] = {}

    def term(self, program: Program) -> int:
        """The term for an eta-long program that is not itself a lambda."""
        if (number := self._compiled.get(program)) is None:
            head, arguments = spine(program)
            bodies = [unwrap(argument) for argument in arguments]
            operator = self.operator(head, tuple(count for _, count in bodies))
            children = [self.term(body) for body, _ in bodies]
            number = self._compiled[program] = self._tables.allocate("terms")
            first = self._tables.allocate("arguments", len(children))
            self._terms[number * TERM_WORDS + OPERATOR_WORD] = operator
            self._terms[number * TERM_WORDS + FIRST_WORD] = first
            for at, child in enumerate(children, first):
                self._arguments[at] = child
            self._tables.state.ticks += 2 * TICKS_PER_NODE
            self.bytes += BYTES_PER_NODE
        return number

    def program(self, term: int) -> Program:
        head, lambdas = self._heads[self._terms[term * TERM_WORDS + OPERATOR_WORD]]
        first = self._terms[term * TERM_WORDS + FIRST_WORD]
        self._tables.state.ticks += TICKS_PER_NODE
        bodies = map(self.program, self._arguments[first : first + len(lambdas)])
        return applied(head, *map(abstract, bodies, lambdas))

    def nats(self, term: int) -> float:
        """What a term of a bank costs."""
        return float(self._nats[term])

    def operator(self, head: Program, lambdas: tuple[int, ...]) -> int:
        if (number := self._operators.get((head, lambdas))) is None:
            defined = isinstance(head, Invention | Abstraction)
            body = self.term(unwrap(eta_long(_definition(head)))[0]) if defined else 0
            number = self._new(head, lambdas)
            self._define(number, head, body)
        return number

    def constant(self, program: Program, value: int) -> int:
        """The operator that is a whole closed program, whose value is known."""
        if (number := self._operators.get((program, ()))) is None:
            number = self._new(program, ())
            self._set(number, kind=Kind.CONSTANT, operand=value)
        return number

    def _new(self, head: Program, lambdas: tuple[int, ...]) -> int:
        number = self._operators[head, lambdas] = self._tables.allocate("operators")
        self._heads.append((head, lambdas))
        deferred = _mask([count > 0 for count in lambdas])
        self._set(number, arity=len(lambdas), deferred=deferred, salt=self._salts.getrandbits(63))
        return number

    def _set(self, number: int, **fields: Any) -> None:
        record = self._tables.operators[number]
        for name, value in fields.items():
            record[name] = value

    def _define(self, number: int, head: Program, body: int) -> None:
        match head:
            case Index(index):
                self._set(number, kind=Kind.VARIABLE, operand=index)
            case Hole():
                self._set(number, kind=Kind.GUESS if head == GUESS else Kind.HOLE)
                self._set(number, operand=GIVEN_CELL if head == GIVEN else head.number)
            case Invention() | Abstraction():
                self._set(number, kind=Kind.INVENTION, operand=body)
            case Literal(value=value) | Primitive(meaning=Constant(value=value)):
                self._set(number, kind=Kind.CONSTANT, operand=self._calls.values.intern(value))
            case Primitive(meaning=Recursion(depth=depth)):
                self._set(number, kind=Kind.FIXPOINT, operand=0, depth=depth)
            case Primitive() if (position := recursion(head)) is not None:
                self._set(number, kind=Kind.FIXPOINT, operand=position, depth=MAX_RECURSION)
            case Primitive(meaning=Function() as meaning):
                self._define_function(number, head, meaning, generic=True)

    def _define_function(
        self, number: int, head: Primitive, meaning: Function, *, generic: bool
    ) -> None:
        signature = Signature.of(head.type, meaning, generic=generic)
        self._set(
            number,
            kind=Kind.TRACED if signature.traced else Kind.FUNCTION,
            deferred=_mask([arity is not None for arity in signature.arities]),
            salt=self._salts.getrandbits(63),
        )
        self._tables.operators[number]["patterns"][: len(signature.patterns)] = signature.patterns
        self._calls.handlers[number] = (
            self._calls.traced(
                meaning.call,
                signature,
                lambda: self._define_function(number, head, meaning, generic=False),
            )
            if signature.traced
            else self._calls.direct(meaning.call, head.type)
        )


def _definition(head: Program) -> Program:
    return head.body if isinstance(head, Invention) else head


def _mask(bits: Sequence[bool]) -> int:
    return sum(bit << i for i, bit in enumerate(bits))
