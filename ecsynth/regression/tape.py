"""A formula laid out for the kernel, with its values and slopes on some rows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ecsynth.regression import algebra, kernel
from ecsynth.regression.algebra import BRACKET, CALL, Base, Sum, Term
from ecsynth.regression.kernel import Integers, Kind
from ecsynth.regression.operators import Reals
from ecsynth.regression.spelling import Language

NUMBER, COLUMN, PLUS, TIMES, POWER, CALLED = map(int, Kind)
BLOCK = 4096


class Place(NamedTuple):
    """A part of a formula, its node, and the positions of the numbers inside it."""

    part: Sum | Term | Base
    node: int
    numbers: range


class Tape:
    """`numbers` holds, for each term from the inside out, its powers and then its coefficient.

    `coefficients` maps the position of each coefficient to its term's place, `outer` lists those
    of the outermost sum, and `units` those that only fix the scale of a bracket.
    """

    def __init__(self, formula: Sum, language: Language, columns: Reals) -> None:
        self.formula, self._language, self._columns = formula, language, columns
        self.places: list[Place] = []
        self.coefficients: dict[int, Place] = {}
        self.powers: list[int] = []
        self.units: list[int] = []
        self._steps: list[tuple[int, int, int, int]] = []
        self._numbers: list[float] = []
        self.outer = self._sum(formula)
        self.steps, self.numbers = np.array(self._steps, np.int64), np.array(self._numbers)
        self.values, self.slopes = np.empty((2, len(self.steps) + 1, columns.shape[1]))

    def _step(self, kind: int, left: int = 0, right: int = 0, detail: int = 0) -> int:
        self._steps.append((kind, left, right, detail))
        return len(self._steps) - 1

    def _placed(self, part: Sum | Term | Base, first: int) -> Place:
        self.places.append(
            place := Place(part, len(self._steps) - 1, range(first, len(self._numbers)))
        )
        return place

    def _sum(self, terms: Sum) -> list[int]:
        first, node, positions = len(self._numbers), -1, []
        for term in terms or (Term((), 0.0),):
            place = self._term(term)
            positions.append(place.numbers[-1])
            node = place.node if node < 0 else self._step(PLUS, node, place.node)
        if len(terms) > 1:
            self._placed(terms, first)
        return positions

    def _term(self, term: Term) -> Place:
        numbers, first = self._numbers, len(self._numbers)
        nodes = [self._base(base) for base, _ in term.factors]
        for i, (_, power) in enumerate(term.factors):
            if power != 1:
                self.powers.append(len(numbers))
                nodes[i] = self._step(POWER, nodes[i], 0, len(numbers))
            numbers.append(power)
        node = self._step(NUMBER, 0, 0, len(numbers))
        numbers.append(term.coefficient)
        for factor in nodes:
            node = self._step(TIMES, node, factor)
        self.coefficients[len(numbers) - 1] = place = self._placed(term, first)
        return place

    def _base(self, base: Base) -> int:
        first, nodes = len(self._numbers), []
        for argument in base.arguments:
            positions = self._sum(argument)
            nodes.append(len(self._steps) - 1)
        if base.kind == BRACKET:
            self.units += [i for i in positions if abs(self._numbers[i]) == 1][:1]
            return nodes[0]
        if base.kind == CALL:
            self._step(CALLED, nodes[0], nodes[-1], self._language.address(base.operator))
        else:
            self._step(COLUMN, 0, 0, base.column)
        return self._placed(base, first).node

    def free(self, ones: bool = True) -> list[int]:
        """The numbers to fit: coefficients, with or without those that are 1 or -1, and the powers
        that are neither whole nor half."""
        numbers, units = self.numbers.tolist(), self.units
        chosen = [i for i in self.coefficients if i not in units and (ones or abs(numbers[i]) != 1)]
        return chosen + [i for i in self.powers if 2 * numbers[i] % 1]

    def shape(self) -> tuple[object, ...]:
        """What formulas share if only their fitted numbers differ."""
        powers = [p if 2 * p % 1 == 0 else None for p in self.numbers[self.powers].tolist()]
        return self.steps.tobytes(), *powers

    def run(self) -> Reals:
        kernel.forward(self.steps, self.numbers, self._columns, self.values)
        predicted: Reals = self.values[-2]
        return predicted

    def lines(self, free: Sequence[int]) -> Integers:
        lines = np.full(len(self.numbers), -1)
        lines[free] = range(len(free))
        return lines

    def jacobian(self, lines: Integers, count: int, weights: Reals) -> Reals:
        """After `run`: the weighted slopes of some numbers. It also fills `slopes`."""
        self.slopes[-2], jacobian = weights, np.zeros((count, len(weights)))
        kernel.backward(self.steps, self.numbers, lines, self.values, self.slopes, jacobian)
        return jacobian

    def result(self) -> Sum:
        """The formula with the numbers as they are now."""
        if not math.isfinite(self.numbers.sum()):
            raise OverflowError
        return _renumbered(self.formula, iter(self.numbers.tolist()))


def _renumbered(terms: Sum, numbers: Iterator[float]) -> Sum:
    made = []
    for term in terms or (Term((), 0.0),):
        bases = [
            algebra.with_arguments(base, [_renumbered(a, numbers) for a in base.arguments])
            for base, _ in term.factors
        ]
        powers = [(base, next(numbers)) for base in bases]
        made.append(algebra.product(next(numbers), powers))
    return algebra.total(*made)


def predictions(formula: Sum, language: Language, columns: Reals) -> Reals:
    """The values on any number of rows, which go through the cache a block at a time."""
    blocks = np.array_split(columns, 1 + columns.shape[1] // BLOCK, axis=1)
    return np.concatenate([Tape(formula, language, block.copy()).run().copy() for block in blocks])
