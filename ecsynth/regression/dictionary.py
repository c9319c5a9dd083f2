"""The terms that formulas are built from, out of several banks, laid out to be scanned together."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ecsynth.language.evaluation import Undefined
from ecsynth.language.program import Invention, Program
from ecsynth.regression import algebra
from ecsynth.regression.algebra import ONE, Sum
from ecsynth.regression.bank import Bank
from ecsynth.regression.chance import between, draw
from ecsynth.regression.constants import Sample
from ecsynth.regression.operators import Reals, Rows
from ecsynth.regression.spelling import PI, applied

MOST_COLUMNS, MOST_CALLS, VALUES_PER_STEP = 8, 40, 120
ARITHMETIC = ("add", "sub", "mul", "div", "square", "sqrt")
DRESS_NATS, DRESSED_TERMS = 8.0, 200
SHIFTED, PERIODIC = ("log", "sqrt", "div"), ("sin", "cos", "tan")
DRESS_SHARES = {"exp": 2.5, "div": 2.5, "sin": 1.5, "cos": 1.5}
USUAL_SCALES = (0.5, 1.0, 2.0, 3.0, math.pi, 2 * math.pi)


class Entry(NamedTuple):
    formula: Sum
    values: Reals
    nats: float


class Terms:
    """Lines of `values`, cheapest first. `formula(i)` makes a line's formula, when it is wanted."""

    def __init__(self, values: Reals, nats: Reals, formula: Callable[[int], Sum]) -> None:
        sizes = abs(values).max(axis=1)
        order = np.argsort(nats, kind="stable")
        order = order[((sizes > 1e-100) & (sizes < 1e100))[order]]
        self.values, self.nats = values[order], nats[order]
        self.formula = functools.cache(lambda i: formula(int(order[i])))

    def __len__(self) -> int:
        return len(self.nats)

    def any_cheap(self, random: np.random.Generator) -> Sum:
        return self.formula(int(between(random, 1, min(len(self), 100) + 1)) - 1) if self else ONE

    def first(self, count: int) -> Terms:
        return Terms(self.values[:count], self.nats[:count], self.formula)

    @functools.cached_property
    def lines(self) -> Any:
        """The values in single precision and at one scale, which is enough to rank them."""
        lines = (self.values / abs(self.values).max(axis=1, keepdims=True)).astype(np.float32)
        lines[abs(lines) < 1e-9] = 0  # subnormal products are a hundred times slower
        return lines

    @functools.cached_property
    def squares(self) -> Any:
        return self.lines * self.lines

    @functools.cached_property
    def logarithms(self) -> Terms:
        """`formula` still gives the term, and not its logarithm."""
        sizes = abs(self.values)
        sizes += 1e-300
        return Terms(np.log(sizes) * (np.ptp(sizes, axis=1) > 0)[:, None], self.nats, self.formula)


def joined(*parts: Terms) -> Terms:
    owners = [(part, i) for part in parts for i in range(len(part))]
    values, nats = (
        np.concatenate([getattr(p, name) for p in parts]) for name in ("values", "nats")
    )
    return Terms(values, nats, lambda i: owners[i][0].formula(owners[i][1]))


class Dictionary:
    """`monomials` of the columns; `products`, also of simple calls and of the `parts` of good
    formulas; `general` terms of all productions; `dressed` ones, with a constant inside; and
    `everything`. The terms of a bank number about `size`, and the general ones `deep` times it."""

    def __init__(
        self,
        sample: Sample,
        columns: Sequence[Sum],
        parts: Sequence[Sum],
        size: int,
        deep: int,
        random: np.random.Generator,
    ) -> None:
        self.sample, self.columns, self.random = sample, columns, random
        self._language = sample.language
        nats = sample.language.column_nats
        every = [Entry(c, line, nats) for c, line in zip(columns, sample.columns, strict=True)]
        one = Entry(ONE, np.ones(len(sample)), sample.language.number_nats)
        reused = [Entry(part, sample.tape(part).run(), nats + 2) for part in parts]
        some = self._some(every, parts) + [e for e in reused if np.isfinite(e.values).all()]
        costs = self._costs("mul", "div", "square", "sqrt")
        self.monomials = self._grown(_flat(costs, nats), every, size)
        self.bank = Bank(sample.language.productions, *_stacked(leaves := [*some, one]))
        self.bank_formula = functools.partial(_formula, self.bank, leaves)
        self.general = self._terms(self.bank, leaves, size * deep)
        calls = self._calls([*some, one])
        self.products = self._grown(_flat(costs, nats), some + calls, size)
        self.dressed = self._dressed(size)
        self.everything = joined(self.monomials, self.products, self.general, *self.dressed)
        self.logarithms = joined(self.general, *self.dressed).logarithms
        sample.effort.steps += 1000 + self.everything.values.size / VALUES_PER_STEP

    def any_dressed(self) -> Terms:
        """Those of one operator. Among all terms, one that fits by chance would often beat the one
        that is right but for its constant."""
        return draw(self.random, self.dressed) if self.dressed else self.general

    def _some(self, every: list[Entry], parts: Sequence[Sum]) -> list[Entry]:
        """Of many columns, a random few, with a preference for those that are in use."""
        terms = [term for part in parts for inner in algebra.sums(part) for term in inner]
        used = {algebra.alone(base) for term in terms for base, _ in term.factors}
        ranks = [self.random.random() - 0.7 * (entry.formula in used) for entry in every]
        return [every[i] for i in sorted(np.argsort(ranks)[:MOST_COLUMNS])]

    def _costs(self, *names: str) -> dict[Program, float]:
        operators, costs = self._language.operators, self._language.productions
        return {operators[name]: costs[operators[name]] for name in names if name in operators}

    def _grown(self, costs: dict[Program, float], leaves: list[Entry], size: int) -> Terms:
        return self._terms(Bank(costs, *_stacked(leaves)), leaves, size + len(leaves))

    def _terms(self, bank: Bank, leaves: list[Entry], size: int) -> Terms:
        bank.grow(size, self.random)
        return Terms(bank.values, bank.nats, functools.partial(_formula, bank, leaves))

    def _calls(self, some: list[Entry]) -> list[Entry]:
        """Single calls and sums, at a discount, since products of them are what is wanted. Each
        operator's discount is random, so that over the epochs each gets a turn to go deep."""
        arithmetic, random = self._costs("mul", "div", "square", "sqrt"), self.random
        others = [p for p in self._language.productions if p not in arithmetic]
        usual, calls = self._costs("sub", "sin", "cos"), []
        for production in others:
            early = production in usual or isinstance(production, Invention)
            nats = self._language.column_nats + random.uniform(0, 4 if early else 7)
            bank = Bank({production: 1.0}, _stacked(some)[0], [0.0] * len(some))
            bank.grow(len(some) + MOST_CALLS, random, 1)
            for i in random.permutation(range(len(some), len(bank)))[:MOST_CALLS]:
                with suppress(Undefined):
                    formula = _formula(bank, some, i)
                    calls.append(Entry(formula, bank.values[i], nats + 2 * len(formula) - 1))
        return calls

    def _dressed(self, size: int) -> dict[Terms, float]:
        """For each operator, its calls of `c * u` or `1 + c * u` for cheap `u`, and its share."""
        inner = joined(self.monomials.first(DRESSED_TERMS), self.general.first(DRESSED_TERMS))
        names = [n for n in self._language.operators if n in SHIFTED or n not in (PI, *ARITHMETIC)]
        shares, made = [DRESS_SHARES.get(name, 1.0) for name in names], {}
        for name, share in zip(names, shares, strict=True) if inner else ():
            ranks = self.random.random(1 + int(size * share / sum(shares))) ** 1.5
            picks = (min(len(inner), DRESSED_TERMS) ** ranks - 1).astype(int)
            if terms := self._dress(name, inner, picks, self._scales(name, inner.values[picks])):
                made[terms] = share
        return made

    def _scales(self, name: str, values: Reals) -> Reals:
        """Mostly at random, around what makes the argument vary by about 1."""
        random, count = self.random, len(values)
        usual = np.where(random.random(count) < 0.25, random.choice(USUAL_SCALES, count), np.nan)
        if name in PERIODIC:
            return np.where(usual > 0, usual, random.uniform(0.2, 9, count) / values.std(axis=1))
        scales = np.exp(random.normal(0, 1.2, count)) / abs(values).mean(axis=1)
        signed: Reals = np.where(usual > 0, usual, scales) * random.choice([-1, 1], count)
        return signed

    def _dress(self, name: str, inner: Terms, picks: Any, scales: Reals) -> Terms:
        """A binary operator gets 1 as its first argument."""
        operator, shift = self._language.operators[name], float(name in SHIFTED)
        first = self._language.arity(name) - 1

        def formula(i: int) -> Sum:
            scaled = algebra.scaled(inner.formula(picks[i]), float(scales[i]))
            return algebra.operate(
                name, *[ONE] * first, algebra.total(algebra.number(shift), scaled)
            )

        argument = shift + scales[:, None] * inner.values[picks]
        values = Rows().call(operator, [*[np.ones(1)] * first, argument])
        nats = inner.nats[picks] + self._language.productions[operator] + DRESS_NATS
        return Terms(values, nats, formula)


def _flat(costs: dict[Program, float], column: float) -> dict[Program, float]:
    """Costs under which a monomial's place follows its degree, and roots come late."""
    flat = {"mul": 1.5, "div": 1.5, "square": 1 + column, "sqrt": 2.5 + column}
    return {operator: flat[str(operator)] for operator in costs}


def _stacked(leaves: list[Entry]) -> tuple[Reals, list[float]]:
    return np.array([leaf.values for leaf in leaves]), [leaf.nats for leaf in leaves]


def _formula(bank: Bank, leaves: list[Entry], term: int) -> Sum:
    return bank.fold(term, lambda i: leaves[i].formula, applied)
