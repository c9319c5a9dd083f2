"""Fitting a formula's constants, and snapping them to simple numbers where the fit allows.

A formula's description length is its cost under the library, digits included, plus the nats of its
residuals under a normal law of their own size.
"""

from __future__ import annotations

import bisect
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import leastsq

from ecsynth.model.fitting import shortest
from ecsynth.regression import kernel
from ecsynth.regression.algebra import Sum, attempt
from ecsynth.regression.operators import Reals
from ecsynth.regression.spelling import (
    DIVISOR_DIGITS,
    LN_10,
    RATIOS,
    Language,
    Unspellable,
    as_ratio,
)
from ecsynth.regression.tape import Tape

FLOOR = 1e-24
"""A loss that arithmetic alone may leave. A loss is a share of the weighted target's square."""
MAX_NODES, MAX_EVALUATIONS = 160, 24
SMALL_PART = 0.03
"""Of the median size of the target. Relative errors are taken of no less."""
SPREADS, RATIO_DIGITS = 1.5, 4
"""A constant may move by so many standard errors to lose digits, and is taken for a ratio only if
it would need more digits than this."""
UNSPELLABLE = 1e6
"""The nats of a formula that needs a missing operator, until snapping has had its turn."""
ROUNDINGS, SHOWN_DIGIT = (4, 1.5, 0.6, 0.2, 0.01), 0.2
"""The spreads that are tried, and the share of its cost that a shown digit must be worth."""
SIMPLE = sorted(RATIOS)
CANDIDATE_STEPS, VALUES_PER_STEP = 30, 3000

Savings = Callable[[int, float], list[tuple[float, float]]]
"""From a number's position and value, simpler values, each with about the nats that it saves."""


class Fit(NamedTuple):
    """`nats` counts the digits that the constants deserve; `long` constants deserve many."""

    formula: Sum
    loss: float
    nats: float
    long: int
    shape: object
    nodes: int

    def length(self, rows: float) -> float:
        return self.nats + rows / 2 * math.log(self.loss)


class Effort:
    """Counts steps, of a few microseconds each."""

    steps = 0.0


class Sample:
    """Rows to fit. Errors count alike on all of them, or `relative` to the size of the target."""

    def __init__(
        self, columns: Reals, target: Reals, language: Language, effort: Effort, relative: bool
    ) -> None:
        self.columns, self.target = np.ascontiguousarray(columns), np.ascontiguousarray(target)
        self.language, self.effort, self.relative = language, effort, relative
        sizes = abs(target) / (largest := abs(target).max() or 1.0)
        least = SMALL_PART * float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0
        weights = 1 / (sizes + least) if relative else np.ones(len(target))
        weights /= np.linalg.norm(weights * sizes) or 1.0
        self.weights: Reals = weights / largest
        self.offset = -float(np.log(weights).sum())
        """What makes lengths under different weights comparable."""

    def __len__(self) -> int:
        return len(self.target)

    def tape(self, formula: Sum) -> Tape:
        self.effort.steps += CANDIDATE_STEPS
        return Tape(formula, self.language, self.columns)

    def residuals(self, tape: Tape) -> Reals:
        self.effort.steps += 2 + tape.values.size / VALUES_PER_STEP
        kernel.residuals(tape.run(), self.target, self.weights, out := np.empty(len(self)))
        return out

    def loss(self, tape: Tape) -> float:
        return float((errors := self.residuals(tape)) @ errors) + FLOOR

    def jacobian(self, tape: Tape, free: list[int]) -> Reals:
        return tape.jacobian(tape.lines(free), len(free), self.weights)

    def solve(self, tape: Tape, free: list[int]) -> float:
        """Fit some numbers, and give the loss. The outermost coefficients have a closed form,
        which is also where the others start from."""
        if len(tape.steps) > MAX_NODES or len(free) > max(len(self) - 1, 1):
            return math.inf
        if not math.isfinite(tape.run().sum()):
            return math.inf
        if linear := [i for i in tape.outer if i in free]:
            held = [tape.coefficients[i].node for i in tape.outer if i not in free]
            rest = (self.target - tape.values[held].sum(axis=0)) * self.weights
            tape.numbers[linear] = combination(self.jacobian(tape, linear), rest)
        if len(linear) < len(free) < len(self):
            self._descend(tape, free)
        loss = self.loss(tape)
        return loss if loss < kernel.FAR else math.inf

    def _descend(self, tape: Tape, free: list[int]) -> None:
        """A last number that affects nothing is added. Without it, SciPy 1.17 now and then gives
        two answers to one problem, depending on what else has been in memory."""
        positions, lines = np.array(free), tape.lines(free)
        start = np.append(tape.numbers[positions], 0.0)

        def residuals(numbers: Reals) -> Reals:
            tape.numbers[positions] = numbers[:-1]
            return self.residuals(tape)

        def jacobian(_: Reals) -> Reals:
            """MINPACK asks for it where it last asked for the residuals."""
            self.effort.steps += 3 + tape.values.size / VALUES_PER_STEP * (2 + len(free) / 4)
            return tape.jacobian(lines, len(start), self.weights)

        options = {"ftol": 1e-4, "xtol": 1e-13, "maxfev": MAX_EVALUATIONS, "factor": 1.0}
        found = leastsq(residuals, start, (), jacobian, True, True, **options)
        tape.numbers[positions] = found[0][:-1]

    def simplified(self, tape: Tape, loss: float, rows: float) -> Fit:
        """A solved formula without the terms, coefficients and odd powers that do not pay for
        themselves, if the data counted as so many rows."""
        doubt = Doubt(self, tape, tape.free(), loss)
        fit = self._priced(tape, doubt, loss)
        while stages := doubt.snaps(self._savings(tape, doubt, rows), rows / len(self)):
            for numbers in stages[:: -max(len(stages) - 1, 1)]:  # all, or else the first
                tape.numbers[:] = numbers
                found = attempt(self._refitted, tape)
                if found and found[2].length(rows) < fit.length(rows) - 0.1:
                    tape, doubt, fit = found
                    break
            else:
                break
        if fit.nats >= UNSPELLABLE:
            raise Unspellable
        return fit

    def _refitted(self, snapped: Tape) -> tuple[Tape, Doubt, Fit] | None:
        tape = self.tape(snapped.result())
        if (loss := self.solve(tape, free := tape.free(ones=False))) == math.inf:
            return None
        return tape, (doubt := Doubt(self, tape, free, loss)), self._priced(tape, doubt, loss)

    def _savings(self, tape: Tape, doubt: Doubt, rows: float) -> Savings:
        """Under the approximation, a term's own numbers could make up for a coefficient of 0. So a
        term that has some is dropped only if it is small as it stands."""
        number, column = self.language.number_nats + 2 * LN_10, self.language.column_nats
        scaling = number if "mul" in self.language.operators else UNSPELLABLE

        def savings(position: int, value: float) -> list[tuple[float, float]]:
            if position not in tape.coefficients:
                return [(round(value), 2 * number), (round(2 * value) / 2, 1.5 * number)]
            inside = tape.coefficients[position].numbers[:-1]
            whole = number + 2 * column * len(inside)
            unit = [(math.copysign(1, value), scaling if inside else 2)]
            loose = any(other in inside for other in doubt.free)
            large = rows / 2 * math.log1p(doubt.rises[position]) > 2 * whole
            return unit if loose and large else [(0.0, whole + 1), *unit]

        return savings

    def _priced(self, tape: Tape, doubt: Doubt, loss: float) -> Fit:
        formula, digits = tape.result(), doubt.digits()
        nats = attempt(self.language.nats, self.language.tree(formula), False) or UNSPELLABLE
        long = sum(count > RATIO_DIGITS for count in digits)
        return Fit(
            formula,
            loss,
            nats + LN_10 * (sum(digits) - len(digits)),
            long,
            tape.shape(),
            len(tape.steps),
        )

    def fitted(self, formula: Sum) -> Fit | None:
        tape = self.tape(formula)
        loss = self.solve(tape, tape.free())
        return self.simplified(tape, loss, len(self)) if loss < math.inf else None

    def rounded(self, fit: Fit) -> tuple[float, Fit]:
        """The least length that rounding gives, and the formula to show. That keeps more digits,
        since the last one that does not pay for itself still improves predictions."""
        tape = self.tape(fit.formula)
        doubt = Doubt(self, tape, tape.free(ones=False), self.loss(tape))
        found = []
        for spreads in ROUNDINGS:
            tape.numbers[:] = doubt.rounded(spreads)
            formula = tape.result()
            nats = self.language.nats(self.language.tree(formula))
            found.append(fit._replace(formula=formula, loss=self.loss(tape), nats=nats))
        least = min(each.length(len(self)) for each in found)
        return least, min(found, key=lambda each: each.length(len(self) / SHOWN_DIGIT))

    def rescaled(self, fit: Fit) -> Fit | None:
        """A rounded formula with its outermost coefficients of 1 fitted, if they are worth showing
        as digits are. Among many loose formulas, some come near 1 by chance."""
        tape = self.tape(fit.formula)
        if all(abs(tape.numbers[tape.outer]) != 1):
            return None
        free = sorted({*tape.free(ones=False), *tape.outer})
        if self.solve(tape, free) == math.inf:
            return None
        new, rows = self.rounded(fit._replace(formula=tape.result()))[1], len(self) / SHOWN_DIGIT
        return new if new.length(rows) < fit.length(rows) else None


class Doubt:
    """The normal approximation around fitted numbers. Fixing one of them moves the others."""

    def __init__(self, sample: Sample, tape: Tape, free: list[int], loss: float) -> None:
        self.free, self._numbers = free, tape.numbers.copy()
        lines = sample.jacobian(tape, free)
        sizes = np.sqrt(np.einsum("ij,ij->i", lines, lines)) + 1e-150
        rises = (sizes * tape.numbers[free]) ** 2 / loss
        self.rises = dict(zip(free, rises.tolist(), strict=True))
        """By what share the loss would rise if one number alone were 0."""
        lines /= sizes[:, None]
        inverse = np.linalg.inv(lines @ lines.T + 1e-14 * np.eye(len(free)))
        variance = loss / max(len(sample) - len(free), 1)
        self._lines, self._scales = lines, math.sqrt(variance) / sizes
        self._covariance = inverse * self._scales * self._scales[:, None]
        sample.effort.steps += CANDIDATE_STEPS + lines.size / VALUES_PER_STEP

    def _fix(self, numbers: Reals, covariance: Reals, k: int, value: float) -> Reals:
        gain = np.nan_to_num(covariance[k] / covariance[k, k], posinf=0, neginf=0)
        numbers[self.free] += gain * (value - numbers[self.free[k]])
        numbers[self.free[k]] = value
        left: Reals = covariance - gain[:, None] * covariance[k]
        left[k] = left[:, k] = 0
        return left

    def snaps(self, savings: Savings, weight: float) -> list[Reals]:
        """The numbers after each snap that pays, the surest first."""
        numbers, covariance = self._numbers.copy(), self._covariance
        stages: list[Reals] = []
        while True:
            variances, values = covariance.diagonal().tolist(), numbers[self.free].tolist()
            options = [
                (weight * (value - simple) * (value - simple) / variance / 2 - nats, k, simple)
                for k, (variance, value) in enumerate(zip(variances, values, strict=True))
                if variance > 0
                for simple, nats in savings(self.free[k], value)
            ]
            if not options or (best := min(options))[0] >= 0:
                return stages
            covariance = self._fix(numbers, covariance, *best[1:])
            stages.append(numbers.copy())

    def _order(self) -> kernel.Integers:
        """The least certain number is rounded first, so that the others can make up for it."""
        doubts = self._covariance.diagonal() / self._numbers[self.free] ** 2
        return np.argsort(-doubts, kind="stable")

    def digits(self) -> list[int]:
        """About how many each number needs, once those before it are fixed."""
        order = self._order()[::-1]
        sureness = abs(np.diagonal(np.linalg.qr(self._lines[order].T, mode="r")))
        spreads = SPREADS * self._scales[order] / (sureness + 1e-7)
        pairs = zip(self._numbers[self.free][order].tolist(), spreads.tolist(), strict=True)
        simple = [_simplest(value, spread) for value, spread in pairs]
        return [_digits(value) for value in simple]

    def rounded(self, spreads: float) -> Reals:
        numbers, covariance = self._numbers.copy(), self._covariance
        for k in self._order():
            value, spread = float(numbers[self.free[k]]), math.sqrt(abs(covariance[k, k]))
            covariance = self._fix(numbers, covariance, k, _simplest(value, spreads * spread))
        return numbers


def _digits(value: float) -> int:
    """Those of a decimal, or those that a ratio has above and below."""
    if ratio := as_ratio(abs(value)):
        return 1 + _digits(ratio[1])
    return max(len(repr(abs(value)).partition("e")[0].replace(".", "").strip("0")), 1)


def _simplest(value: float, error: float) -> float:
    error = max(error, 1e-13 * abs(value)) if error >= 0 else 0.0
    decimal = shortest(value, error)
    if _digits(decimal) > RATIO_DIGITS and error < 1e-8 * abs(value):
        ratio = SIMPLE[bisect.bisect(SIMPLE, abs(value) - 2 * error) % len(SIMPLE)]
        if abs(ratio - abs(value)) <= 2 * error:
            return math.copysign(ratio, value)
        if _digits(divisor := shortest(1 / value, error / value / value)) <= DIVISOR_DIGITS:
            return 1 / divisor
    return decimal


def combination(lines: Reals, target: Reals) -> Reals:
    """The multiples of some lines whose sum is nearest the target."""
    sizes = abs(lines).max(axis=1) + 1e-300
    found: Reals = np.linalg.lstsq((lines / sizes[:, None]).T, target, rcond=1e-13)[0] / sizes
    return found
