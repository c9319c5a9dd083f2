"""Other forms of a formula, which may be shorter, or become so when they are refitted."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress

from ecsynth.regression import algebra
from ecsynth.regression.algebra import (
    BRACKET,
    NO_VALUE,
    ODD,
    ONE,
    Base,
    Sum,
    Term,
    alone,
    number,
    operate,
    product,
    raised,
    replaced,
    scaled,
    times,
    total,
)

MOST_TERMS = 40


def rewrites(formula: Sum) -> list[Sum]:
    found = []
    for old, forms in _changes(formula):
        with suppress(*NO_VALUE):
            for new in forms:
                found.append(replaced(formula, old, new))
    return found


def _changes(formula: Sum) -> Iterator[tuple[Sum | Term, Iterator[Sum]]]:
    for terms in algebra.sums(formula):
        yield terms, _regrouped(terms)
        for term in terms:
            for i, (base, power) in enumerate(term.factors):
                rest = (Term(term.factors[:i] + term.factors[i + 1 :], term.coefficient),)
                yield term, (_brackets if base.kind == BRACKET else _calls)(base, power, rest)


def _regrouped(terms: Sum) -> Iterator[Sum]:
    """With a factor taken out of the terms that have it, over one divisor, or multiplied out."""
    for base, power in dict.fromkeys(
        f for term in terms for f in term.factors if 2 * f[1] % 1 == 0
    ):
        having = tuple([t for t in terms if any(b == base and p * power > 0 for b, p in t.factors)])
        if len(having) > 1:
            common = [f for f in having[0].factors if all(f in t.factors for t in having)]
            out = (Term(tuple(sorted({*common, (base, power)})), 1.0),)
            yield total([t for t in terms if t not in having], times(out, _over(having, out)))
        if len(terms) > 1 and power < 0:
            out = (Term(((base, power),), 1.0),)
            yield times(out, _over(terms, out))
    if (opened := _expanded(terms)) != terms:
        yield opened


def _expanded(terms: Sum) -> Sum:
    made = []
    for factors, coefficient in terms:
        so_far = number(coefficient)
        for base, power in factors:
            opens = base.kind == BRACKET and power in (1, 2, 3)
            parts = [_expanded(alone(base))] * int(power) if opens else [raised(alone(base), power)]
            for part in parts:
                so_far = total(*[times((a,), (b,)) for a in so_far for b in part])
                if len(so_far) > MOST_TERMS:
                    raise OverflowError
        made.append(so_far)
    return total(*made)


def _over(terms: Sum, divisor: Sum) -> Sum:
    return total(*[operate("div", (term,), divisor) for term in terms])


def _calls(base: Base, power: float, rest: Sum) -> Iterator[Sum]:
    """Other forms of `rest` times a power of a call, and what it is for small arguments."""
    inner = base.arguments[0] if base.arguments else ()
    if base.operator in ("sin", "cos"):
        other, turn = ("cos", -1) if base.operator == "sin" else ("sin", 1)
        yield times(rest, raised(operate(other, total(inner, number(turn * math.pi / 2))), power))
        if power == 2:
            yield times(rest, total(ONE, scaled(raised(operate(other, inner), 2), -1)))
    if base.operator in ODD:
        yield times(rest, raised(inner, power))
    if base.operator == "cos":
        half = raised(operate("cos", scaled(inner, 0.5)), 2)
        yield times(rest, raised(total(number(-1), scaled(half, 2)), power))
        yield times(rest, raised(total(ONE, scaled(raised(inner, 2), -0.5)), power))
    if base.operator == "log" and len(inner) == 1 and (p := inner[0].factors[0][1]) != 1:
        yield times(rest, raised(scaled(operate("log", raised(inner, 1 / p)), p), power))


def _brackets(base: Base, power: float, rest: Sum) -> Iterator[Sum]:
    """Other forms of `rest` times a power of a bracket: opened, or with something moved across."""
    inner = alone(base)
    if len(inner) == 1:  # the root of a square, say, where no sign changes
        yield product(1.0, [(rest, 1.0), *[(alone(b), p * power) for b, p in inner[0].factors]])
    if power in (1, 2):
        yield total(
            *[times(rest, (a,), (b,)) for a in inner for b in (inner if power == 2 else ONE)]
        )
    for unit in (abs(term.coefficient) for term in inner if abs(term.coefficient) != 1):
        rescaled = tuple([Term(t.factors, t.coefficient / unit) for t in inner])
        yield product(unit**power, [(rest, 1.0), (rescaled, power)])
    outs = [Term((factor,), 1.0) for term in inner for factor in term.factors]
    outs += [Term(((b, -p),), 1.0) for b, p in rest[0].factors if not b.arguments]
    outs += [Term(term.factors, abs(term.coefficient)) for term in inner]
    for out in dict.fromkeys(outs):
        yield product(1.0, [(rest, 1.0), ((out,), power), (_over(inner, (out,)), power)])
