"""The working form of a formula: a sum of terms, each a coefficient times powers of bases.

A base is a column, a bracketed sum, or a call of an operator that is not arithmetic. Every term has
a coefficient to fit, and like terms and factors are merged as they meet, so that the search does
not have to. Making a formula that has no value raises one of NO_VALUE.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, ParamSpec, TypeVar

from ecsynth.language.evaluation import Undefined
from ecsynth.regression.operators import BUNDLED, function_of

POSITIVE, COLUMN, BRACKET, CALL = range(4)
"""The kinds of base. POSITIVE is a column that holds no negative number."""

MAX_POWER = 24
ODD = ("sin", "tan", "tanh", "arcsin", "arctan")
NO_VALUE = (ArithmeticError, ValueError, Undefined)

P = ParamSpec("P")
T = TypeVar("T")


def attempt(function: Callable[P, T], *arguments: P.args, **named: P.kwargs) -> T | None:
    """None where a formula turns out to have no value, or cannot be written in the library."""
    try:
        return function(*arguments, **named)
    except NO_VALUE:
        return None


class Base(NamedTuple):
    kind: int
    column: int = 0
    operator: str = ""
    arguments: tuple[Sum, ...] = ()


class Term(NamedTuple):
    factors: tuple[tuple[Base, float], ...]
    coefficient: float


Sum = tuple[Term, ...]


def number(value: float) -> Sum:
    return (Term((), float(value)),) if value else ()


ONE = number(1)


def alone(base: Base) -> Sum:
    return base.arguments[0] if base.kind == BRACKET else (Term(((base, 1.0),), 1.0),)


def total(*sums: Iterable[Term]) -> Sum:
    merged: dict[tuple[tuple[Base, float], ...], float] = {}
    for terms in sums:
        for factors, coefficient in terms:
            merged[factors] = merged.get(factors, 0.0) + coefficient
    return tuple([Term(*item) for item in sorted(merged.items()) if item[1]])


def scaled(terms: Sum, by: float) -> Sum:
    return tuple([Term(factors, coefficient * by) for factors, coefficient in terms if by])


def times(*sums: Sum) -> Sum:
    return product(1.0, [(terms, 1.0) for terms in sums])


def raised(terms: Sum, power: float) -> Sum:
    return product(1.0, [(terms, power)])


def product(coefficient: float, powers: Iterable[tuple[Sum, float]]) -> Sum:
    merged: dict[Base, float] = {}
    exponents: list[Sum] = []
    for terms, power in powers:
        factors, scale = _factors(terms, float(power))
        coefficient *= scale
        for base, p in factors:
            if base.operator == "exp":
                exponents.append(scaled(base.arguments[0], p))
            else:
                merged[base] = merged.get(base, 0.0) + p
    if exponent := total(*exponents):
        merged[Base(CALL, 0, "exp", (exponent,))] = 1.0
    factors = tuple(sorted([item for item in merged.items() if item[1]]))
    if any(abs(power) > MAX_POWER for _, power in factors):
        raise OverflowError
    if len(factors) == 1 and factors[0][1] == 1:
        return scaled(alone(factors[0][0]), coefficient)
    return (Term(factors, coefficient),) if coefficient else ()


def _factors(terms: Sum, power: float) -> Term:
    """A power of a sum as one term. In a bracket, one coefficient is 1 or -1."""
    if not terms or not power:
        return Term((), math.pow(0.0, power))
    if len(terms) == 1 and (power.is_integer() or _takes_any_power(terms[0])):
        factors, coefficient = terms[0]
        return Term(tuple([(b, p * power) for b, p in factors]), math.pow(coefficient, power))
    unit = 1.0 if any(abs(t.coefficient) == 1 for t in terms) else abs(terms[0].coefficient)
    unit = math.copysign(unit, terms[0].coefficient) if power.is_integer() else unit
    inner = tuple([Term(factors, coefficient / unit) for factors, coefficient in terms])
    return Term(((Base(BRACKET, 0, "", (inner,)), power),), math.pow(unit, power))


def _takes_any_power(term: Term) -> bool:
    """Whether its factors may be raised one by one: the root of `x * x` is not `x`."""
    signed = [
        p for b, p in term.factors if b.kind != POSITIVE and b.operator != "exp" and p.is_integer()
    ]
    return not term.factors or (term.coefficient > 0 and signed in ([], [1], [-1]))


def constant_part(terms: Sum) -> tuple[float, Sum]:
    return (terms[0].coefficient, terms[1:]) if terms and not terms[0].factors else (0.0, terms)


def operate(operator: str, *arguments: Sum) -> Sum:
    """An operator's result. A bundled one goes by its name, and a user's by any other."""
    a, b = arguments[0], arguments[-1]
    constant, varying = constant_part(b)
    match operator:
        case "add" | "sub":
            return total(a, b if operator == "add" else scaled(b, -1))
        case "mul" | "div":
            return product(1.0, [(a, 1), (b, 1 if operator == "mul" else -1)])
        case "square" | "sqrt":
            return raised(a, 2 if operator == "square" else 0.5)
        case "pow" if not varying:
            return raised(a, constant)
        case "exp":
            logs = {t: inside for t in varying if (inside := _inside("log", t))}
            rest = alone(Base(CALL, 0, "exp", (tuple([t for t in varying if t not in logs]),)))
            powers = [(inside, t.coefficient) for t, inside in logs.items()]
            return product(math.exp(constant), [(rest, 1), *powers])
        case "log" if len(a) == 1 and (inside := _inside("exp", a[0])):
            return total(inside, number(math.log(a[0].coefficient)))
        case "sin" | "cos" if varying:
            turns, sign = round(constant / math.pi), math.copysign(1, varying[0].coefficient)
            angle = scaled(total(number(constant - turns * math.pi), varying), sign)
            sign = (-1) ** turns * (sign if operator == "sin" else 1)
            return scaled(alone(Base(CALL, 0, operator, (angle,))), sign)
    if operator in ODD and varying and varying[0].coefficient < 0:
        return scaled(operate(operator, scaled(a, -1)), -1)
    if operator in BUNDLED and not varying and not constant_part(a)[1]:
        return number(function_of(BUNDLED[operator])(*[constant_part(x)[0] for x in arguments]))
    return alone(Base(CALL, 0, operator, arguments))


def _inside(operator: str, term: Term) -> Sum:
    """The argument, if the term is a multiple of one call of this operator."""
    match term.factors:
        case ((base, 1),) if base.operator == operator:
            return base.arguments[0]
    return ()


def with_arguments(base: Base, arguments: list[Sum]) -> Sum:
    if base.kind == CALL:
        return operate(base.operator, *arguments)
    return arguments[0] if arguments else alone(base)


def replaced(terms: Sum, old: Sum | Term | Base, new: Sum) -> Sum:
    """The formula with `new` in the place of that very object."""

    def of_base(base: Base) -> Sum:
        if base is old:
            return new
        return with_arguments(base, [replaced(a, old, new) for a in base.arguments])

    def of_term(term: Term) -> Sum:
        if term is old:
            return new
        return product(term.coefficient, [(of_base(base), p) for base, p in term.factors])

    return new if terms is old else total(*map(of_term, terms))


def sums(terms: Sum) -> Iterator[Sum]:
    """A formula and all the sums inside it."""
    yield terms
    for term in terms:
        for base, _ in term.factors:
            for argument in base.arguments:
                yield from sums(argument)
