"""First formulas: outer operations are undone on the target, and what remains is taken for a sum,
a product of powers or a ratio of sums, each of which is linear in its constants."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ecsynth.regression import algebra
from ecsynth.regression.algebra import ONE, Sum, number, operate, raised, scaled, times, total
from ecsynth.regression.constants import Sample, combination
from ecsynth.regression.dictionary import Dictionary, Terms
from ecsynth.regression.operators import Reals
from ecsynth.regression.pursuit import Block, Found, Pursuit
from ecsynth.regression.spelling import applied

T = TypeVar("T")
Chosen = Sequence[tuple[Sum, Reals, float]]

NUDGE, MOST_LOST = 1e-6, 0.3
"""Rows on which an operation cannot be undone are left out, up to this share of them."""


class Layer(NamedTuple):
    """An outer operation: the operator that it needs, its inverse, and itself."""

    needs: str
    undo: Callable[[Reals], Reals]
    redo: Callable[[Sum], Sum]


def _call(name: str, undo: Callable[[Reals], Reals]) -> Layer:
    return Layer(name, undo, functools.partial(operate, name))


ROOT, SQUARE = _call("sqrt", np.square), _call("square", np.sqrt)
EXP, LOG = _call("exp", np.log), _call("log", np.exp)
OVER = Layer("div", np.reciprocal, lambda u: raised(u, -1))
MORE = Layer("add", lambda v: v - 1, lambda u: total(u, ONE))
LESS = Layer("sub", lambda v: v + 1, lambda u: total(u, number(-1)))
FROM = Layer("sub", lambda v: 1 - v, lambda u: total(ONE, scaled(u, -1)))

PEELS: dict[tuple[Layer, ...], float] = {
    (): 12, (ROOT,): 3, (OVER,): 3, (OVER, ROOT): 2, (EXP,): 2, (SQUARE,): 1, (OVER, SQUARE): 0.5,
    (LOG,): 1, (OVER, LOG): 0.3, (OVER, MORE, EXP): 0.6, (OVER, LESS, EXP): 0.6, (FROM, EXP): 0.6,
    (LESS, EXP): 0.6, (_call("sin", np.arcsin),): 0.3, (_call("cos", np.arccos),): 0.3,
    (_call("tan", np.arctan),): 1, (_call("tanh", np.arctanh),): 1, (_call("arcsin", np.sin),): 1,
    (_call("arctan", np.tan),): 1,
}  # fmt: skip
"""Chains of outer operations, outermost first, and how often each is tried."""


def draw(random: np.random.Generator, weights: dict[T, float]) -> T:
    left = random.random() * sum(weights.values())
    return next(item for item, weight in weights.items() if (left := left - weight) <= 1e-9)


def between(random: np.random.Generator, low: float, high: float) -> float:
    """A number whose logarithm is uniform."""
    return float(low * (high / low) ** random.random())


def summed(chosen: Chosen) -> Sum:
    return total(*[scaled(formula, coefficient) for formula, _, coefficient in chosen])


def multiplied(chosen: Chosen) -> Sum:
    """A term that changes sign can only have a whole power."""
    powers = [
        (f, round(p) or math.copysign(1, p)) if v.min() < 0 < v.max() else (scaled(f, _sign(v)), p)
        for f, v, p in chosen
    ]
    return algebra.product(1.0, powers)


def _sign(values: Reals) -> float:
    return math.copysign(1, values.sum())


class Peeler:
    def __init__(
        self,
        sample: Sample,
        columns: Sequence[Sum],
        dictionary: Dictionary,
        random: np.random.Generator,
    ) -> None:
        self._sample, self._dictionary, self._random = sample, dictionary, random
        operators = sample.language.operators
        self._peels = {p: w for p, w in PEELS.items() if all(o.needs in operators for o in p)}
        self._columns = [
            (column, values)
            for column, values in zip(columns, sample.columns, strict=True)
            if values.all() and np.ptp(values) > 0
        ]

    def opening(self) -> list[Callable[[], Sum]]:
        """What is always worth a try."""
        y, w, d = self._sample.target, self._sample.weights, self._dictionary
        plain = [
            (d.monomials, len(self._sample.columns)),
            (d.monomials, None),
            (d.everything, None),
        ]
        sums = [
            functools.partial(self._sum, y, w, *each, most) for each in plain for most in (1, 7)
        ]
        return [functools.partial(self._product, y, w, most) for most in (0, 1)] + sums

    def closest(self) -> Sum:
        """The best binary operator on any two terms, with no constant. It needs no arithmetic."""
        bank, formula = self._dictionary.bank, self._dictionary.bank_formula
        if (found := bank.closest(self._sample.target)) is None:
            return ONE
        self._sample.effort.steps += found.computed / 1000
        return applied(found.operator, *map(formula, found.arguments))

    def formula(self, model: Sum) -> Sum:
        """A random attempt, which may borrow an outer factor from the `model`."""
        random, sample = self._random, self._sample
        factor, peel = self._factor(model), draw(random, self._peels)
        inner = sample.target / (divisor := sample.tape(factor).run())
        sign = _sign(inner) if peel else 1.0
        both = sign * np.outer([1, 1 + NUDGE], inner)
        for layer in peel:
            both = layer.undo(both)
        weights = abs(sample.weights * divisor * NUDGE * inner / (both[1] - both[0]))
        if (lost := ~np.isfinite(weights * both[0])).mean() > MOST_LOST:
            raise OverflowError
        target, weights = np.where(lost, 0.0, both[0]), np.where(lost, 0.0, weights)
        formula = self._inner(target, weights)
        for layer in reversed(peel):
            formula = layer.redo(formula)
        return scaled(times(factor, formula), sign)

    def _factor(self, model: Sum) -> Sum:
        random, way = self._random, self._random.random()
        if way < 0.3:
            return ONE
        if way < 0.45:
            monomials = self._dictionary.monomials
            return monomials.formula(int(between(random, 1, min(len(monomials), 100) + 1)) - 1)
        if way < 0.65 and model:
            factors = model[random.integers(len(model))].factors
            kept = [(algebra.alone(b), p) for b, p in factors if random.random() < 0.7]
            return algebra.product(1.0, kept)
        slack = between(random, 0.03, 0.5)
        halves = [(column, p, round(2 * p) / 2) for column, p in self._powers]
        rounded = [(c, h if abs(p - h) < slack / 3 else round(p), p) for c, p, h in halves]
        near = [(c, r) for c, r, p in rounded if abs(p - r) < slack and random.random() < 0.85]
        return algebra.product(1.0, near)

    @functools.cached_property
    def _powers(self) -> list[tuple[Sum, float]]:
        """Of the columns, in the product of powers that is nearest the target."""
        logs, weights = _logarithm(self._sample.target, self._sample.weights)
        powers = combination(self._logarithms * weights, logs * weights)[1:].tolist()
        return [(column, p) for (column, _), p in zip(self._columns, powers, strict=True)]

    @functools.cached_property
    def _logarithms(self) -> Reals:
        return np.log(
            abs(np.array([np.full(len(self._sample), math.e), *[v for _, v in self._columns]]))
        )

    def _inner(self, target: Reals, weights: Reals) -> Sum:
        random, d = self._random, self._dictionary
        way, most = random.random(), int(between(random, 1, 8))
        if way < 0.3:
            return self._product(target, weights, min(most, 3))
        terms = draw(random, {d.monomials: 3, d.products: 3, d.everything: 3})
        if way < 0.42:
            return self._ratio(target, weights, terms, most + 2)
        return self._sum(
            target, weights, terms, int(between(random, 40, 5 * len(terms) + 40)), most
        )

    def _pursued(self, target: Reals, fixed: Reals, blocks: list[Block], most: int) -> Found:
        rows = between(self._random, 30, 200)
        pursuit = Pursuit(target, fixed, blocks, rows, self._sample.effort)
        for _ in range(min(most, 2)):
            pursuit.extend(1 if most == 1 else most + 3, self._random)
            pursuit.prune(most)
        return pursuit.found()

    def _sum(
        self, target: Reals, weights: Reals, terms: Terms, count: int | None, most: int
    ) -> Sum:
        found = self._pursued(target * weights, weights[None], [Block(terms, weights, count)], most)
        return total(number(found.fixed[0]), summed(found.terms[0]))

    def _product(self, target: Reals, weights: Reals, most: int) -> Sum:
        logs, weights = _logarithm(target, weights)
        d, few = self._dictionary, len(self._columns) <= 8
        blocks = [Block(d.logarithms, weights)]
        if "exp" in self._sample.language.operators and self._random.random() < 0.5:
            blocks.append(Block(d.everything, weights))
        fixed = self._logarithms[: None if few else 1] * weights
        found = self._pursued(logs * weights, fixed, blocks, most)
        powers = zip(self._columns, found.fixed[1:].tolist(), strict=False)
        outer = multiplied([(*column, p) for column, p in powers] + found.terms[0])
        formula = times(outer, *[operate("exp", summed(chosen)) for chosen in found.terms[1:]])
        line = self._sample.tape(formula).run() * weights
        return scaled(formula, float(line @ (target * weights) / (line @ line)))

    def _ratio(self, target: Reals, weights: Reals, terms: Terms, most: int) -> Sum:
        """`t = p / (1 + q)` is `t = p - t * q`."""
        count = int(between(self._random, 8, 300))
        blocks = [Block(terms, weights, count), Block(terms, -target * weights, count)]
        found = self._pursued(target * weights, weights[None], blocks, most)
        above, below = map(summed, found.terms)
        return operate("div", total(number(found.fixed[0]), above), total(ONE, below))


def _logarithm(target: Reals, weights: Reals) -> tuple[Reals, Reals]:
    """The logarithms of sizes, and the weights that make their errors count as the target's do."""
    return np.log(np.where(target == 0, 1.0, abs(target))), weights * abs(target)
