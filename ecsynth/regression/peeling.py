"""First formulas: outer operations are undone on the target, and what remains is taken for a sum,
a product of powers or a ratio of sums, each of which is linear in its constants."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ecsynth.regression import algebra
from ecsynth.regression.algebra import (
    ONE,
    Sum,
    attempt,
    number,
    operate,
    product,
    raised,
    scaled,
    times,
    total,
)
from ecsynth.regression.chance import any_of, between, draw
from ecsynth.regression.constants import FLOOR, Sample, combination
from ecsynth.regression.dictionary import Dictionary, Terms
from ecsynth.regression.operators import Reals
from ecsynth.regression.pursuit import TERM_NATS, Advance, Block, Found, Pursuit
from ecsynth.regression.spelling import applied

Chosen = Sequence[tuple[Sum, Reals, float]]

Maker = Callable[[], Sum]

SUM, PRODUCT, RATIO = "sum", "product", "ratio"
FACTORS, SCREENED_VALUES, PASSED = 30, 30_000_000, 6
MOST_COLUMNS, PAIRED, SCREEN_STEPS = 12, 500, 1000
NUDGE, MOST_LOST = 1e-6, 0.2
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


def _waves(u: Sum, sign: float) -> Sum:
    """Twice the hyperbolic cosine, or with a sign of -1 twice the hyperbolic sine."""
    return total(operate("exp", u), scaled(operate("exp", scaled(u, -1)), sign))


COSH = Layer("exp", np.arccosh, lambda u: scaled(_waves(u, 1), 0.5))
SINH = Layer("exp", np.arcsinh, lambda u: scaled(_waves(u, -1), 0.5))
TANH = Layer("exp", np.arctanh, lambda u: operate("div", _waves(u, -1), _waves(u, 1)))

PEELS: dict[tuple[Layer, ...], float] = {
    (): 12, (ROOT,): 3, (OVER,): 3, (OVER, ROOT): 2, (EXP,): 2, (SQUARE,): 1, (OVER, SQUARE): 0.5,
    (LOG,): 1, (OVER, LOG): 0.3, (OVER, MORE, EXP): 0.6, (OVER, LESS, EXP): 0.6, (FROM, EXP): 0.6,
    (LESS, EXP): 0.6, (_call("sin", np.arcsin),): 0.3, (_call("cos", np.arccos),): 0.3,
    (_call("tan", np.arctan),): 1, (_call("tanh", np.arctanh),): 1, (_call("arcsin", np.sin),): 1,
    (_call("arctan", np.tan),): 1, (OVER, FROM, EXP): 0.4, (COSH,): 0.2, (SINH,): 0.2, (TANH,): 0.4,
}  # fmt: skip
"""Chains of outer operations, outermost first, and how often each is tried."""


def summed(chosen: Chosen) -> Sum:
    return total(*[scaled(formula, coefficient) for formula, _, coefficient in chosen])


def multiplied(sample: Sample, powers: Sequence[tuple[Sum, float]]) -> Sum:
    """The product of powers of sizes, up to its sign. A base that changes sign has a whole one."""

    def signed(base: Sum, power: float) -> tuple[Sum, float]:
        values = sample.tape(base).run()
        if values.min() < 0 < values.max():
            return base, round(power)
        return scaled(base, _sign(values)), power

    return product(1.0, [signed(*each) for each in powers])


def _sign(values: Reals) -> float:
    return math.copysign(1, values.sum())


class Core(NamedTuple):
    """What is left of the target under a factor and a peel, and the weights of its errors."""

    factor: Sum
    peel: tuple[Layer, ...]
    target: Reals
    weights: Reals


class Form(NamedTuple):
    """A way to read a core, the terms to read it in, and the most of them to screen with."""

    kind: str
    terms: Terms
    first: int | None = None
    most: int = 6


class Peeler:
    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary, columns = dictionary, dictionary.columns
        self._sample, self._random = sample, _ = dictionary.sample, dictionary.random
        operators = sample.language.operators
        self._peels = {p: w for p, w in PEELS.items() if all(o.needs in operators for o in p)}
        usable = [(c, v) for c, v in zip(columns, sample.columns, strict=True) if v.all()]
        self._columns = usable if len(usable) <= min(MOST_COLUMNS, len(sample) - 2) else []
        self._logarithms = np.log(
            abs(np.array([np.full(len(sample), math.e), *[v for _, v in self._columns]]))
        )
        logs, weights = _logarithm(sample.target, sample.weights)
        self._powers = combination(self._logarithms * weights, logs * weights)[1:].tolist()
        """Of the columns, in the product of powers that is nearest the target."""
        self._whole = Core(ONE, (), sample.target, sample.weights)
        self._values = functools.cache(lambda factor: sample.tape(factor).run())

    def opening(self) -> list[Maker]:
        """What is always worth a try."""
        d = self._dictionary
        forms = [(Form(PRODUCT, d.logarithms), most) for most in (0, 1, 3)]
        sums = [Form(SUM, d.monomials, len(self._sample.columns))]
        sums += [Form(SUM, terms) for terms in (d.monomials, d.products, d.everything)]
        forms += [(form, most) for form in sums for most in (1, 3, 8)]
        forms += [(Form(RATIO, d.monomials, count), 5) for count in (8, 30, 150)]
        forms += [(Form(SUM, terms), 1) for terms in d.dressed]
        forms += [(Form(PRODUCT, terms.logarithms), 1) for terms in d.dressed]
        return [functools.partial(self._formula, self._whole, *each) for each in forms] + [
            self._closest
        ]

    def _closest(self) -> Sum:
        """The best binary operator on any two terms, with no constant. It needs no arithmetic."""
        bank, formula = self._dictionary.bank, self._dictionary.bank_formula
        if (found := bank.closest(self._sample.target, among=PAIRED)) is None:
            return ONE
        self._sample.effort.steps += found.computed / 1500
        return applied(found.operator, *map(formula, found.arguments))

    def screened(self, models: Sequence[Sum]) -> list[Maker]:
        """Many cores are given a few terms each, all at once, and the most promising go on.
        Their outer factors may be borrowed from the `models`."""
        random = self._random
        self._sample.effort.steps += SCREEN_STEPS
        factors = dict.fromkeys([ONE, *[attempt(self._factor, models) for _ in range(FACTORS)]])
        cores = [core for factor in factors if factor for core in self._cores(factor)]
        form = self._form()
        terms = min(form.first or len(form.terms), len(form.terms))
        room = max(SCREENED_VALUES // (terms * len(self._sample)), 4)
        chances = np.array(
            [self._peels[core.peel] ** 0.5 * (2 - bool(core.factor[0].factors)) for core in cores]
        )
        cores = [cores[i] for i in np.argsort(-chances * random.random(len(cores)))[:room]]
        if not cores:
            return []
        lengths = self._lengths(cores, form)
        best = np.argsort(lengths.min(axis=0) - 3 * random.gumbel(size=len(cores)))[:PASSED]
        mosts = (
            lengths.argmin(axis=0) + 1 + random.choice([0, 0, 1, 3], len(cores)) * (form.most > 1)
        )
        return [functools.partial(self._formula, cores[i], form, int(mosts[i])) for i in best]

    def _form(self) -> Form:
        d, few = self._dictionary, int(between(self._random, 10, 300))
        weights = {
            Form(SUM, d.monomials): 3,
            Form(SUM, d.monomials, 150): 1,
            Form(SUM, d.products): 5,
            Form(SUM, d.everything): 2,
            Form(SUM, d.any_dressed(), most=1): 3,
            Form(SUM, d.any_dressed(), most=3): 1,
            Form(PRODUCT, d.logarithms, most=3): 2,
            Form(PRODUCT, d.any_dressed().logarithms, most=1): 2,
            Form(RATIO, d.monomials, few): 2,
            Form(RATIO, d.products, 200): 1,
        }
        return draw(self._random, weights)

    def _lengths(self, cores: list[Core], form: Form) -> Reals:
        """For each number of terms and each core, about the description length."""
        targets, weights = (np.array(lines) for lines in zip(*[c[2:] for c in cores], strict=True))
        advance = Advance(*self._problem(targets, weights, form), self._sample.effort)
        rows, lengths = between(self._random, 12, 60), []
        nats = np.array(
            [3.0 * len(c.peel) + 3 * len(c.factor) * len(c.factor[-1].factors) for c in cores]
        )
        handicaps = advance.handicaps(2 * rows, self._random, 1.0)
        for _ in range(int(between(self._random, 1, form.most + 1)) + 2 * (form.kind == RATIO)):
            _, positions, _ = advance.step(handicaps)
            nats = nats + form.terms.nats[positions] + TERM_NATS
            lengths.append(nats + rows / 2 * np.log((advance.rest**2).sum(axis=1) + FLOOR))
        self._sample.effort.steps += targets.size / 30
        return np.nan_to_num(lengths, nan=np.inf)

    def _factor(self, models: Sequence[Sum]) -> Sum:
        random, way = self._random, self._random.random()
        if way < 0.4:
            d = self._dictionary
            return (d.monomials if way < 0.27 else d.general).any_cheap(random)
        if way < 0.65:
            terms = [term for model in models for term in model]
            factors = any_of(random, terms).factors if terms else ()
            powers = [(algebra.alone(b), p) for b, p in factors if random.random() < 0.7]
        else:
            slack, pairs = between(random, 0.05, 0.8), zip(self._columns, self._powers, strict=True)
            blurred = [(column, p + slack * random.normal() / 2) for (column, _), p in pairs]
            powers = [(c, p) for c, p in blurred if abs(p - round(2 * p) / 2) < slack / 2]
        halves = random.random() < 0.3
        return product(1.0, [(b, round(2 * p) / 2 if halves else round(p)) for b, p in powers])

    def _cores(self, factor: Sum) -> Iterator[Core]:
        """A core's weights make its errors count as the target's would, to first order."""
        sample = self._sample
        inner = sample.target / self._values(factor)
        sign, size = _sign(inner), abs(sample.weights * sample.target) * NUDGE
        if np.isfinite(inner).all():
            yield Core(factor, (), inner, abs(sample.weights * self._values(factor)))
        for peel in filter(None, self._peels):
            both = np.outer([sign, sign + sign * NUDGE], inner)
            if peel[-1].needs == "sqrt" and (both[0] < 0).mean() > MOST_LOST:
                continue
            for layer in peel:
                both = layer.undo(both)
            weights = size / abs(both[1] - both[0])
            if (lost := ~np.isfinite(weights * both[0])).mean() <= MOST_LOST:
                both[0, lost] = weights[lost] = 0
                yield Core(scaled(factor, sign), peel, both[0], weights)

    def _problem(
        self, target: Reals, weights: Reals, form: Form
    ) -> tuple[Reals, Reals, list[Block]]:
        """The linear problem of one core, or of many along a first axis."""
        if form.kind == PRODUCT:
            target, weights = _logarithm(target, weights)
        fixed = self._logarithms[: None if form.kind == PRODUCT else 1] * weights[..., None, :]
        blocks = [Block(form.terms, weights, form.first)]
        if form.kind == RATIO:  # t = p / (1 + q) is t = p - t * q
            blocks.append(Block(form.terms, -target * weights, form.first))
        return target * weights, fixed, blocks

    def _formula(self, core: Core, form: Form, most: int) -> Sum:
        target, fixed, blocks = self._problem(core.target, core.weights, form)
        d, exponential = self._dictionary, "exp" in self._sample.language.operators
        if form.kind == PRODUCT:
            blocks += [Block(d.everything, blocks[0].multiplier)] * (
                exponential and form.terms is d.logarithms
            )
        pursuit = Pursuit(
            target, fixed, blocks, between(self._random, 20, 150), self._sample.effort
        )
        for _ in range(min(most, 2)):
            pursuit.extend(1 if most == 1 else most + 2, self._random)
            pursuit.prune(most)
        found = pursuit.found()
        formula = total(number(found.fixed[0]), summed(found.terms[0]))
        if form.kind == RATIO:
            formula = operate("div", formula, total(ONE, summed(found.terms[1])))
        elif form.kind == PRODUCT:
            formula = self._product(core, found)
        for layer in reversed(core.peel):
            formula = layer.redo(formula)
        return times(core.factor, formula)

    def _product(self, core: Core, found: Found) -> Sum:
        powers = zip(self._columns, found.fixed[1:].tolist(), strict=True)
        chosen = [(c, p) for (c, _), p in powers] + [(f, p) for f, _, p in found.terms[0]]
        outer = multiplied(self._sample, chosen)
        formula = times(outer, *[operate("exp", summed(chosen)) for chosen in found.terms[1:]])
        line = self._sample.tape(formula).run() * core.weights
        return scaled(formula, float(line @ (core.target * core.weights) / (line @ line)))


def _logarithm(target: Reals, weights: Reals) -> tuple[Reals, Reals]:
    """The logarithms of sizes, and the weights that make their errors count as the target's do."""
    return np.log(np.where(target == 0, 1.0, abs(target))), weights * abs(target)
