"""The search for one table's formulas, in epochs.

An epoch works on a small sample of the rows, with a dictionary of its own, so its cost does not
depend on the size of the table. The search is stepped from outside and reads no clock.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Generator, Iterator

import numpy as np

from ecsynth.compiling import announcing
from ecsynth.regression import algebra
from ecsynth.regression.algebra import COLUMN, ONE, POSITIVE, Base, Sum, Term
from ecsynth.regression.bank import Bank
from ecsynth.regression.constants import Effort
from ecsynth.regression.dictionary import Dictionary
from ecsynth.regression.domain import formula_domain, usual_library
from ecsynth.regression.judge import Judge
from ecsynth.regression.operators import DEFAULT, Reals
from ecsynth.regression.population import Population
from ecsynth.regression.spelling import Language

SAMPLE_ROWS = (100, 100, 400, 100, 100, 100, 700)
FIRST_TERMS, MOST_TERMS, MOST_VALUES = 300, 2000, 400_000
OPENING_STEPS, FIRST_STEPS, MOST_STEPS = 8000, 15_000, 130_000
DEEP_EVERY, DEEPER = 6, 10
FULL_OPENINGS, LATE_OPENING = (0, 2), 0.25
OTHER_NOISE, KEEP_ELITE, REUSE_PARTS, MOST_PARTS = 0.3, 0.4, 0.7, 4


def compile_kernel(announce: Callable[[], object]) -> None:
    """Load what a search with the default operators runs, announcing it if that means compiling."""
    with announcing(announce):
        _exercise()


@functools.cache
def _exercise() -> None:
    rows = np.arange(1.0, 4.0)
    FormulaSearch(rows[None], rows, Language(usual_library(formula_domain()), 1), 0)
    bank = Bank.of(DEFAULT, [rows])
    bank.closest(rows)
    bank.deepen()


class FormulaSearch:
    """`columns` has a line for each column of the table. The `judge` has what was found."""

    def __init__(self, columns: Reals, target: Reals, language: Language, seed: int) -> None:
        self._random, self._effort = np.random.default_rng(seed), Effort()
        kinds = [POSITIVE if line.min() >= 0 else COLUMN for line in columns]
        self.columns = [algebra.alone(Base(kind, i)) for i, kind in enumerate(kinds)]
        self.judge = Judge(columns, target, language, self._effort, self._random)
        self.judge.hear(ONE)
        self.epoch = 0
        self._work = self._epochs()

    @property
    def steps(self) -> int:
        return int(self._effort.steps)

    @property
    def opened(self) -> bool:
        """Whether it has tried the plainest formulas, which takes milliseconds."""
        return self.steps > OPENING_STEPS

    @np.errstate(all="ignore")
    def advance(self) -> bool:
        """Work for about a millisecond. False when nothing is left to gain."""
        return not (next(self._work) and self.judge.satisfied())

    def close(self) -> None:
        """Let go of the dictionary."""
        self._work.close()

    def _epochs(self) -> Generator[bool]:
        """Between two of them, it holds little memory."""
        while True:
            yield from self._epoch(2 ** min(self.epoch, 20))
            self.judge.audit()
            self.epoch += 1
            yield True

    def _epoch(self, scale: int) -> Iterator[bool]:
        random, judge, full = self._random, self.judge, self.epoch in FULL_OPENINGS
        other = not full and judge.may_be_relative and random.random() < OTHER_NOISE
        sample = judge.sample(SAMPLE_ROWS[self.epoch % len(SAMPLE_ROWS)], judge.relative != other)
        size = min(FIRST_TERMS * scale, MOST_TERMS, MOST_VALUES // len(sample))
        deep = DEEPER if (self.epoch + 1) % DEEP_EVERY == 0 else 1
        parts = self._parts(judge.elite()) if random.random() < REUSE_PARTS else []
        dictionary = Dictionary(sample, self.columns, parts, size, deep, random)
        return Population(dictionary, judge).evolve(
            judge.elite() if not self.epoch or random.random() < KEEP_ELITE else [],
            min(FIRST_STEPS * scale, MOST_STEPS),
            1.0 if full else LATE_OPENING,
        )

    def _parts(self, elite: list[Sum]) -> list[Sum]:
        """A few subformulas of good formulas, to be leaves of the banks."""
        inner = [terms for formula in elite for terms in algebra.sums(formula)]
        factors = [term.factors for terms in inner for term in terms if term.factors]
        plain = [tuple([f for f in each if not f[0].arguments]) for each in factors]
        products = factors + 2 * [each for each in plain if len(each) > 1]
        parts = [algebra.alone(base) for each in factors for base, _ in each]
        parts += [(Term(each, 1.0),) for each in products]
        parts = [part for part in parts if part not in self.columns]
        chosen = self._random.permutation(len(parts))[:MOST_PARTS]
        return list(dict.fromkeys(parts[i] for i in chosen))
