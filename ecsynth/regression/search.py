"""The search for one table's formulas: epochs of peeling and then evolution, and a judge.

An epoch works on a small sample of the rows, with a dictionary of its own, so its cost does not
depend on the size of the table. The search is stepped from outside and reads no clock.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Generator, Iterator, Sequence

import numpy as np

from ecsynth.compiling import announcing
from ecsynth.regression import algebra
from ecsynth.regression.algebra import COLUMN, ONE, POSITIVE, Base, Sum, Term
from ecsynth.regression.bank import Bank
from ecsynth.regression.constants import Effort, Fit, Sample
from ecsynth.regression.dictionary import Dictionary
from ecsynth.regression.domain import formula_domain, usual_library
from ecsynth.regression.judge import Judge, attempt
from ecsynth.regression.operators import DEFAULT, Reals
from ecsynth.regression.peeling import Peeler, between
from ecsynth.regression.spelling import Language
from ecsynth.regression.variation import Parent, rewrites

SAMPLE_ROWS = (100, 100, 100, 300, 100, 100, 600)
FIRST_TERMS, MOST_TERMS, MOST_VALUES = 300, 2000, 400_000
OPENING_STEPS, FIRST_STEPS, MOST_STEPS = 8000, 15_000, 130_000
PEELING_SHARE, SHRINKING, REUSE, MOST_PARTS = 0.35, 0.3, 0.4, 4
DEEPER, LATE_OPENING, LOOSENING, REWRITING = 10, 0.25, 0.15, 0.1
LATE_PEELING, USUAL_NATS, EXCESS = 0.003, (50, 130), 8.0
VISIT_NATS = 1.0
"""A formula's chance to be a parent again falls by so much each time."""


def compile_kernel(announce: Callable[[], object]) -> None:
    """Load what a search with the default operators runs, announcing it if that means compiling."""
    with announcing(announce), np.errstate(all="ignore"):
        _exercise()


@functools.cache
def _exercise() -> None:
    rows, library = np.arange(1.0, 4.0), usual_library(formula_domain())
    search = FormulaSearch(rows[None], rows, Language(library, 1), 0)
    bank = Bank.of(DEFAULT, [rows])
    bank.closest(rows)
    bank.deepen()
    search.close()


class FormulaSearch:
    """`columns` has a line for each column of the table."""

    def __init__(self, columns: Reals, target: Reals, language: Language, seed: int) -> None:
        self._random, self._effort = np.random.default_rng(seed), Effort()
        kinds = [POSITIVE if line.min() >= 0 else COLUMN for line in columns]
        self.columns = [algebra.alone(Base(kind, i)) for i, kind in enumerate(kinds)]
        with np.errstate(all="ignore"):
            self.judge = Judge(columns, target, language, self._effort, self._random)
            self.judge.hear(ONE)
        self.epoch = 0
        self._work = self._epochs()

    @property
    def steps(self) -> int:
        return int(self._effort.steps)

    def advance(self) -> bool:
        """Work for about a millisecond. False when nothing is left to gain."""
        with np.errstate(all="ignore"):
            self._effort.steps += 1
            next(self._work)
            return not self.judge.satisfied()

    @property
    def opened(self) -> bool:
        """Whether it has tried the plainest formulas, which takes milliseconds."""
        return self.steps > OPENING_STEPS

    def close(self) -> None:
        """Let go of the dictionary."""
        self._work.close()

    def _epochs(self) -> Generator[None]:
        """Between two of them, it holds little memory."""
        while True:
            yield from self._epoch(2 ** min(self.epoch, 20))
            self.judge.audit()
            self.epoch += 1
            yield

    def _epoch(self, scale: int) -> Iterator[None]:
        random, judge = self._random, self.judge
        relative = judge.relative if random.random() < 0.6 else random.random() < 0.5
        sample = judge.sample(SAMPLE_ROWS[self.epoch % len(SAMPLE_ROWS)], relative and scale > 1)
        elite = judge.elite() if scale > 1 else []
        size = min(FIRST_TERMS * scale, MOST_TERMS, MOST_VALUES // len(sample))
        parts = self._parts(elite if random.random() < 0.7 else [])
        deep = DEEPER if self.epoch % 6 == 5 else 1
        dictionary = Dictionary(sample, self.columns, parts, size, deep, random)
        population = Population(sample, self.columns, dictionary, judge, random)
        kept, steps = elite if random.random() < REUSE else [], min(FIRST_STEPS * scale, MOST_STEPS)
        yield from population.evolve(kept, steps, 1.0 if self.epoch in (0, 2) else LATE_OPENING)

    def _parts(self, elite: list[Sum]) -> list[Sum]:
        """A few subformulas of good formulas, to be leaves of the banks."""
        inner = [terms for formula in elite for terms in algebra.sums(formula)]
        terms = [term for each in inner for term in each if term.factors]
        parts = [(Term(term.factors, 1.0),) for term in terms]
        plain = [tuple([f for f in term.factors if not f[0].arguments]) for term in terms]
        parts += 2 * [(Term(factors, 1.0),) for factors in plain if len(factors) > 1]
        parts += [algebra.alone(base) for term in terms for base, _ in term.factors]
        parts = [part for part in parts if part not in self.columns]
        chosen = self._random.permutation(len(parts))[:MOST_PARTS]
        return list(dict.fromkeys(parts[i] for i in chosen))


class Population:
    """Fitted formulas, one of each shape."""

    def __init__(
        self,
        sample: Sample,
        columns: Sequence[Sum],
        dictionary: Dictionary,
        judge: Judge,
        random: np.random.Generator,
    ) -> None:
        self._sample, self._judge, self._random = sample, judge, random
        self._peeler = Peeler(sample, columns, dictionary, random)
        self._parent = lambda formula: Parent(formula, sample, columns, dictionary, random)
        self._cap = between(random, *USUAL_NATS)
        self._fits: list[Fit] = []
        self._seats: dict[object, int] = {}
        self._scores = np.zeros((3, MOST_STEPS // 10))
        """For each seat: nats, the logarithm of the loss, and visits."""
        self._tried: set[object] = set()
        self._rewritten: set[object] = set()
        self._unwritten: list[Fit] = []

    def evolve(self, elite: list[Sum], steps: int, opening: float) -> Iterator[None]:
        """`opening` is the share of the plainest attempts to make."""
        effort = self._sample.effort
        for formula in (ONE, *elite):
            self._admit(functools.partial(tuple, formula))
        for make in (*self._peeler.opening(), self._peeler.closest):
            if self._random.random() < opening:
                yield from self._tries(make)
        start = effort.steps
        while effort.steps < start + steps:
            early = effort.steps < start + PEELING_SHARE * steps
            if early or self._random.random() < LATE_PEELING:
                for make in self._peeler.screened([self._select(0).formula for _ in range(5)]):
                    yield from self._tries(make)
                effort.steps += 1
                yield
            else:
                parent = self._select(1)
                yield from self._tries(functools.partial(self._child, parent), parent)

    def _tries(self, make: Callable[[], Sum], parent: Fit | None = None) -> Iterator[None]:
        """Admit a formula, and then the other forms of any that was the best so far."""
        self._admit(make, parent)
        yield
        while self._unwritten:
            best = self._unwritten.pop()
            self._unwritten.clear()
            for formula in attempt(list, rewrites(best.formula)) or ():
                self._admit(functools.partial(tuple, formula), None, len(self._sample))
                yield

    def _lengths(self, rows: float, cap: float) -> Reals:
        """Beyond the cap a nat counts for more, since long formulas mostly approximate."""
        nats, logs, _ = self._scores[:, : len(self._fits)]
        lengths: Reals = nats + EXCESS * np.maximum(nats - cap, 0) + rows / 2 * logs
        return lengths

    def _select(self, visits: int) -> Fit:
        """The best formula if the data counted as some random number of rows."""
        if not self._fits:
            return Fit(ONE, 1.0, 0.0)
        rows, visited = between(self._random, 6, 40), self._scores[2, : len(self._fits)]
        cap = self._random.uniform(self._cap / 4, self._cap)
        luck = 2 * self._random.gumbel(size=len(visited)) - VISIT_NATS * visited
        seat = int((self._lengths(rows, cap) - luck * math.sqrt(rows / 10)).argmin())
        visited[seat] += visits
        return self._fits[seat]

    def _child(self, fit: Fit) -> Sum:
        random, parent = self._random, self._parent(fit.formula)
        way = random.random()
        if way < SHRINKING:
            tape = self._sample.tape(shrunk := parent.shrunk())
            if way < SHRINKING / 4 or self._sample.solve(tape, tape.free()) == math.inf:
                return shrunk
            parent = self._parent(tape.result())
        elif way < SHRINKING + LOOSENING:
            parent = self._parent(parent.loosened())
        elif way > 1 - REWRITING and (forms := list(rewrites(fit.formula))):
            parent = self._parent(forms[random.integers(len(forms))])
        return parent.child(self._select(0).formula)

    def _admit(self, make: Callable[[], Sum], parent: Fit | None = None, rows: float = 0) -> None:
        if (fit := attempt(self._fitted, make, parent, rows)) is None:
            return
        seat = self._seats.setdefault(fit.shape, len(self._fits))
        count = len(self._sample)
        if seat == len(self._fits):
            self._fits.append(fit)
        elif fit.length(count) > self._fits[seat].length(count) - 0.5:
            return
        self._fits[seat], self._scores[:2, seat] = fit, (fit.nats, math.log(fit.loss))
        nats, logs, _ = self._scores[:, : len(self._fits)]
        if not ((nats < fit.nats) & (logs <= logs[seat])).any():
            self._judge.hear(
                fit.formula, fit if self._sample in self._judge.samples else None, self._sample
            )
        if self._lengths(30, self._cap).argmin() == seat:
            self._unwritten.append(fit)

    def _fitted(self, make: Callable[[], Sum], parent: Fit | None, rows: float) -> Fit | None:
        sample = self._sample
        tape = sample.tape(make())
        inner = [i for i in tape.coefficients if i not in tape.outer]
        start = np.floor(2 * np.log(abs(tape.numbers[inner]))) * np.sign(tape.numbers[inner])
        if (key := (tape.shape(), start.tobytes(), *[i for i in tape.units])) in self._tried:
            return None
        self._tried.add(key)
        loss = sample.solve(tape, free := tape.free())
        if loss == math.inf:
            return None
        if (
            parent
            and loss > 1.5 * parent.loss
            and len(free) > parent.long + 1 + len(parent.formula)
        ):
            return None
        return sample.simplified(
            tape, loss, rows or between(self._random, min(25, len(sample)), len(sample))
        )
