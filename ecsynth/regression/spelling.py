"""Between the working form of formulas and the programs of a library, whose prior prices them."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from ecsynth.errors import EcsynthError
from ecsynth.language.evaluation import Evaluator
from ecsynth.language.inference import infer_type
from ecsynth.language.program import (
    Constant,
    Index,
    Invention,
    Literal,
    Primitive,
    Program,
    abstract,
    apply,
    leaves,
    spine,
    unwrap,
)
from ecsynth.language.reduction import beta_reduce, eta_long
from ecsynth.language.types import REAL, Context, arrow, split
from ecsynth.model.library import Library, content_nats
from ecsynth.regression import algebra
from ecsynth.regression.algebra import BRACKET, CALL, Base, Sum, Term
from ecsynth.regression.operators import address, bundled_name

Tree = Any
"""A formula as it is written: a column's number, a float, PI, or a tuple of an operator's key and
its arguments. The key RAISED takes a tree and a positive float."""
PI, RAISED, OWN = "pi", "^", "own "
LN_10 = math.log(10)

RATIOS = {
    float(ratio) * math.pi**k: (ratio.numerator, ratio.denominator, k)
    for ratio in {Fraction(p, q) for p in range(1, 17) for q in range(1, 17)}
    for k in (-1, 0, 1)
    if k or 10**4 % ratio.denominator
}
"""The simple numbers that are no short decimals: a numerator, a denominator and a power of pi."""
DIVISOR_DIGITS = 5


def as_ratio(value: float) -> tuple[float, float, int] | None:
    """As in RATIOS, which this extends to one over a short decimal."""
    if value in RATIOS or not value or float(f"{value:.8g}") == value:
        return RATIOS.get(value)
    divisor = float(f"{1 / value:.{DIVISOR_DIGITS}g}")
    return (1, divisor, 0) if 1 / divisor == value else None


class Unspellable(ValueError):
    """The library lacks an operator that the formula needs."""


def key(operator: Primitive) -> str:
    """What the working form calls an operator."""
    return bundled_name(operator) or OWN + operator.name


class Language:
    """What a library offers for a function of so many columns, and at what cost.

    `productions` are its operators and inventions over reals; `operators` are the former by key.
    """

    def __init__(self, library: Library, columns: int) -> None:
        self.library, self.columns = library, columns
        self.request = arrow(*[REAL] * (columns + 1))
        self.productions: dict[Program, float] = {}
        self.operators: dict[str, Primitive] = {}
        self.column_nats = self.number_nats = math.inf
        self._nats: dict[str, float] = {}
        for head, nats, arguments, _ in library.choices(REAL, (REAL,) * columns, Context()):
            if isinstance(head, Index):
                self.column_nats = nats
            elif arguments and set(arguments) == {REAL}:
                self.productions[head] = nats
            if not isinstance(head, Primitive):
                continue
            if head.meaning is None:
                self.number_nats = nats
            elif isinstance(head.meaning, Constant) and head.meaning.value == math.pi:
                self.operators[PI], self._nats[PI] = head, nats
            elif head in self.productions:
                self.operators[key(head)], self._nats[key(head)] = head, nats
        if self.number_nats == math.inf:
            raise EcsynthError("a library of formulas needs REAL, for their constants")
        self._addresses: dict[str, int] = {}

    def address(self, name: str) -> int:
        if name not in self._addresses:
            if name not in self.operators:
                raise Unspellable(name)
            self._addresses[name] = address(self.operators[name])
        return self._addresses[name]

    def arity(self, name: str) -> int:
        return len(split(self.operators[name].type)[0])

    def tree(self, formula: Sum) -> Tree:
        """The formula with no needless coefficient, and with a positive term first."""
        if not formula:
            return 0.0
        terms = [*formula[1:], formula[0]] if not formula[0].factors else list(formula)
        first = next((t for t in terms if t.coefficient > 0), terms[0])
        written = self._term(first)
        for term in (t for t in terms if t is not first):
            minus = self.operators.keys() >= {"sub"} and (
                term.coefficient < 0 or "add" not in self.operators
            )
            part = self._term(Term(term.factors, -term.coefficient) if minus else term)
            written = ("sub" if minus else "add", written, part)
        return written

    def _term(self, term: Term) -> Tree:
        coefficient = term.coefficient
        groups: dict[float, tuple[list[Tree], list[Tree]]] = {1.0: ([], [])}
        for base, power in term.factors:
            mixed = base.kind == BRACKET and any(t.coefficient < 0 for t in base.arguments[0])
            if coefficient < 0 and mixed and power % 2 == 1:
                base = base._replace(arguments=(algebra.scaled(base.arguments[0], -1),))
                coefficient = -coefficient
            groups.setdefault(abs(power), ([], []))[power < 0].append(self._base(base))
        above, below = groups.pop(1.0)
        for power, (over, under) in groups.items():
            inner = _quotient(over, under) if over else _quotient(under, [])
            (above if over else below).append((RAISED, inner, power))
        simple = self.operators.keys() >= {"mul", "div", PI} and as_ratio(abs(coefficient))
        if simple:
            numerator, denominator, pi = simple
            coefficient = math.copysign(numerator, coefficient)
            above[:0] = [PI] * (pi > 0)
            below[:0] = [float(denominator)] * (denominator != 1) + [PI] * (pi < 0)
        return _quotient([coefficient] * (coefficient != 1) + above, below)

    def _base(self, base: Base) -> Tree:
        arguments = [self.tree(argument) for argument in base.arguments]
        if base.kind == CALL:
            return (base.operator, *arguments)
        return arguments[0] if arguments else base.column

    def _power(self, base: Tree, power: float) -> Tree:
        """One step towards a power in the operators that there are."""
        has = self.operators.__contains__
        if power == 1:
            return base
        if power == 0.5 and has("sqrt"):
            return ("sqrt", base)
        if power == 2 and has("square"):
            return ("square", base)
        if has("pow"):
            return ("pow", base, power)
        if power.is_integer():
            if power % 2 or not has("square"):
                return ("mul", base, (RAISED, base, power - 1))
            return ("square", (RAISED, base, power / 2))
        general = has("exp") and has("log")
        if (2 * power).is_integer() and (type(base) is int or not general) and has("sqrt"):
            return ("sqrt", (RAISED, base, 2 * power))
        return ("exp", ("mul", power, ("log", base)))

    def nats(self, tree: Tree, digits: bool = True) -> float:
        """The cost of a tree without inventions. Without `digits`, each number has only one."""
        if type(tree) is int:
            return self.column_nats
        if type(tree) is float:
            return self.number_nats + (content_nats(Literal(tree, REAL)) if digits else LN_10)
        if tree == PI:
            return self._nats[PI]
        if tree[0] == RAISED:
            return self.nats(self._power(*tree[1:]), digits)
        if tree[0] not in self._nats:
            raise Unspellable(tree[0])
        return self._nats[tree[0]] + sum([self.nats(part, digits) for part in tree[1:]])

    def program(self, tree: Tree) -> Program:
        """The function that a tree is, with inventions wherever they make it cheaper."""
        return abstract(self._abbreviated(self._body(tree), {}), self.columns)

    def _body(self, tree: Tree) -> Program:
        if type(tree) is int:
            return Index(self.columns - 1 - tree)
        if type(tree) is float:
            return Literal(tree, REAL)
        if tree == PI:
            return self.operators[PI]
        if tree[0] == RAISED:
            return self._body(self._power(*tree[1:]))
        return apply(self.operators[tree[0]], *map(self._body, tree[1:]))

    def _abbreviated(self, body: Program, done: dict[Program, Program]) -> Program:
        if body not in done:
            head, arguments = spine(body)
            ways = [(head, arguments)]
            for invention, (pattern, arity) in self._patterns.items():
                found: dict[int, Program] = {}
                if _matches(pattern, body, found) and len(found) == arity:
                    ways.append((invention, [found[i] for i in reversed(range(arity))]))
            written = [apply(h, *[self._abbreviated(a, done) for a in rest]) for h, rest in ways]
            done[body] = min(written, key=self._cost)
        return done[body]

    def _cost(self, body: Program) -> float:
        return sum(self.productions.get(leaf, self.column_nats) for leaf in leaves(body))

    @functools.cached_property
    def _patterns(self) -> dict[Program, tuple[Program, int]]:
        inventions = [p for p in self.productions if isinstance(p, Invention)]
        opened = {
            i: unwrap(eta_long(beta_reduce(i, inline=True), infer_type(i))) for i in inventions
        }
        return {i: found for i, found in opened.items() if not isinstance(found[0], Index)}


def _quotient(above: list[Tree], below: list[Tree]) -> Tree:
    top = functools.reduce(lambda a, b: ("mul", a, b), above or [1.0])
    return ("div", top, _quotient(below, [])) if below else top


def _matches(pattern: Program, body: Program, found: dict[int, Program]) -> bool:
    if isinstance(pattern, Index):
        return found.setdefault(pattern.index, body) == body
    (head, parts), (other, arguments) = spine(pattern), spine(body)
    pairs = zip(parts, arguments, strict=True)
    return head == other and all(_matches(part, argument, found) for part, argument in pairs)


class _Symbols:
    """The semantics in which a value is a formula."""

    def constant(self, value: Any) -> Sum:
        return value if isinstance(value, tuple) else algebra.number(value)

    def call(self, primitive: Primitive, arguments: Sequence[Sum]) -> Sum:
        return algebra.operate(key(primitive), *arguments)


@functools.lru_cache(maxsize=256)
def _reader(program: Program) -> Evaluator:
    return Evaluator(program, semantics=_Symbols())


def applied(program: Program, *arguments: Sum) -> Sum:
    """The formula that a program makes of others."""
    formula: Sum = _reader(program)(*arguments)
    return formula
