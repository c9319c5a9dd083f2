"""Which formulas to keep, which is best, and when to stop looking."""

from __future__ import annotations

import math

import numpy as np

from ecsynth.regression import kernel
from ecsynth.regression.algebra import ONE, Sum, attempt
from ecsynth.regression.constants import Effort, Fit, Sample
from ecsynth.regression.operators import Reals
from ecsynth.regression.spelling import Language
from ecsynth.regression.tape import predictions

JUDGED_ROWS, FINAL_ROWS, WORST_ROWS = 1000, 20_000, 8
EXACT, NEARLY = 1e-19, 1e-10
"""Losses. The second is about what a table leaves that was saved with six digits."""
PATIENCE, NEARLY_PATIENCE, PATIENCE_PER_CONSTANT, NATS_TO_DOUBLE = 500, 30, 4, 20
RELATIVE_LOSS, RELATIVE_NATS = 0.01, 5.0
"""Errors are taken to be relative only if they are then this small, and this much likelier."""


class Judge:
    """Keeps two fronts of cost against loss on some of the rows: for errors of one size, and for
    errors in proportion to the target."""

    @np.errstate(all="ignore")
    def __init__(
        self,
        columns: Reals,
        target: Reals,
        language: Language,
        effort: Effort,
        random: np.random.Generator,
    ) -> None:
        self._columns, self._target, self._language = columns, target, language
        self._effort, self._random = effort, random
        ends = [end(line) for line in (*columns, target) for end in (np.argmin, np.argmax)]
        self._ends = np.unique(ends)
        self._convene(np.union1d(self._ends, self._some(np.arange(len(target)), JUDGED_ROWS)))
        self._least = self._due = math.inf

    def _some(self, rows: kernel.Integers, count: int) -> kernel.Integers:
        return rows if len(rows) <= count else self._random.choice(rows, count, replace=False)

    def _sample(self, rows: kernel.Integers | slice, relative: bool) -> Sample:
        given = self._columns[:, rows], self._target[rows], self._language, self._effort
        return Sample(*given, relative)

    def _convene(self, rows: kernel.Integers) -> None:
        self._rows, self.samples = rows, [self._sample(rows, r) for r in (False, True)]
        self._fronts: list[list[Fit]] = [[], []]

    def sample(self, count: int, relative: bool) -> Sample:
        if len(self._rows) <= 1.5 * count:
            return self.samples[relative]
        ends = self._some(self._ends, count // 10)
        return self._sample(np.union1d(ends, self._some(self._rows, count)), relative)

    @np.errstate(all="ignore")
    def hear(self, formula: Sum) -> None:
        for sample in self.samples:
            self._place(attempt(sample.fitted, formula), sample.relative)

    def hear_fit(self, fit: Fit, source: Sample) -> None:
        """A formula is tried under the other kind of error too if it takes the lead."""
        own, other = self.samples[source.relative], self.samples[not source.relative]
        new = fit if source is own else attempt(own.fitted, fit.formula)
        if self._place(new, own.relative) and self._best(own.relative) is new:
            self._place(attempt(other.fitted, fit.formula), other.relative)

    def _place(self, new: Fit | None, relative: bool) -> bool:
        front = self._fronts[relative]
        if new is None or any(_dominates(old, new) for old in front):
            return False
        front[:] = [old for old in front if not _dominates(new, old)] + [new]
        self._reconsider()
        return True

    def _best(self, relative: bool) -> Fit:
        return min(self._fronts[relative], key=lambda fit: fit.length(len(self._rows)))

    @property
    def relative(self) -> bool:
        """Whether errors seem to be in proportion to the target."""
        if not all(self._fronts):
            return False
        even, relative = (self._best(s.relative).length(len(s)) + s.offset for s in self.samples)
        loss = self._best(True).loss
        return loss < RELATIVE_LOSS and relative < even - RELATIVE_NATS

    @property
    def may_be_relative(self) -> bool:
        """Whether an epoch under the other kind of error may be worth its time."""
        return self.relative or self._best(False).loss < RELATIVE_LOSS

    def elite(self) -> list[Sum]:
        """The best formulas, if the data counted as more rows or as fewer."""
        front, count = self._fronts[self.relative], len(self._rows)
        best = [min(front, key=lambda f: f.length(rows)) for rows in (count, 100, 50, 25, 12, 6)]
        return list(dict.fromkeys(fit.formula for fit in best))

    def _reconsider(self) -> None:
        """A long formula, or one with many long constants, may only be a good approximation."""
        if not self._fronts[relative := self.relative]:
            return
        best = self._best(relative)
        if (
            length := best.length(len(self._rows)) + self.samples[relative].offset
        ) < self._least - 1:
            patience = (
                PATIENCE * PATIENCE_PER_CONSTANT**best.long * 2 ** (best.nats / NATS_TO_DOUBLE)
            )
            patience *= (
                1 if best.loss < EXACT else NEARLY_PATIENCE if best.loss < NEARLY else math.inf
            )
            self._least, self._due = length, self._effort.steps + patience

    def satisfied(self) -> bool:
        return self._effort.steps > self._due and self.audit()

    def audit(self) -> bool:
        """Whether the best formula is as good on all rows. If not, its worst ones are added."""
        if len(self._rows) == len(self._target):
            return True
        best, sample = self._best(self.relative), self.samples[self.relative]
        errors = abs(predictions(best.formula, self._language, self._columns) - self._target)
        errors = np.nan_to_num(errors, nan=np.inf)
        usual = errors[self._rows].max() + 1e-9 / sample.weights.min()
        if not len(worst := np.flatnonzero(errors > 10 * usual)[:WORST_ROWS]):
            return True
        formulas = [fit.formula for front in self._fronts for fit in front]
        self._ends = np.union1d(self._ends, worst)
        self._convene(np.union1d(self._rows, worst))
        self._least = self._due = math.inf
        for formula in (ONE, *formulas):
            self.hear(formula)
        return False

    def verdict(self, most: int | None = None) -> list[Fit]:
        """The front with its constants rounded, and the pick by description length first."""
        relative = self.relative
        front, sample = self._fronts[relative], self.samples[relative]
        front = sorted(front, key=lambda fit: fit.length(len(sample)))[:most]
        with np.errstate(all="ignore"):
            if len(self._rows) < len(self._target) and self._best(relative).loss >= EXACT:
                more = np.linspace(0, len(self._target) - 1, FINAL_ROWS).astype(np.int64)
                sample = self._sample(np.union1d(self._rows, more), relative)
                front = [new for fit in front if (new := attempt(sample.fitted, fit.formula))]
            rounded = [pair for fit in front if (pair := attempt(sample.rounded, fit))]
            fits = [fit for _, fit in sorted(rounded, key=lambda pair: pair[0])]
            if fits and fits[0].loss >= NEARLY and (pick := attempt(sample.rescaled, fits[0])):
                fits.insert(0, pick)
        return fits


def _dominates(fit: Fit, other: Fit) -> bool:
    return fit.nats <= other.nats + 1e-9 and fit.loss <= other.loss * 1.001
