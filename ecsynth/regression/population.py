"""One epoch's formulas: first from peeling, and then by genetic programming."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator

import numpy as np

from ecsynth.regression.algebra import ONE, Sum, attempt
from ecsynth.regression.chance import any_of, between
from ecsynth.regression.constants import Fit
from ecsynth.regression.dictionary import Dictionary
from ecsynth.regression.judge import Judge
from ecsynth.regression.operators import Reals
from ecsynth.regression.peeling import Maker, Peeler
from ecsynth.regression.rewriting import rewrites
from ecsynth.regression.variation import Parent

SEATS = 4096
PEELING_SHARE, LATE_PEELING = 0.35, 0.003
SHRINKING, LOOSENING, REWRITING = 0.3, 0.15, 0.1
"""How often a parent is changed so before it grows."""
CAP_NATS, EXCESS = (50, 130), 8.0
VISIT_NATS = 1.0
"""A formula's chance to be a parent again falls by so much each time."""


class Population:
    """Fitted formulas, one of each shape."""

    def __init__(self, dictionary: Dictionary, judge: Judge) -> None:
        self._dictionary, self._judge = dictionary, judge
        self._sample, self._random = dictionary.sample, dictionary.random
        self._cap = between(self._random, *CAP_NATS)
        self._fits: list[Fit] = []
        self._seats: dict[object, int] = {}
        self._nats, self._logs, self._visits = np.zeros((3, SEATS))
        self._tried: set[object] = set()
        self._leader: Fit | None = None
        """The best formula so far, until its other forms have been tried."""

    def evolve(self, elite: list[Sum], steps: int, opening: float) -> Iterator[bool]:
        """Yields whether this is a good moment to stop. `opening` is the share of the plainest
        attempts to make."""
        effort, peeler = self._sample.effort, Peeler(self._dictionary)
        for formula in (ONE, *elite):
            self._admit(functools.partial(tuple, formula))
        for make in peeler.opening():
            if self._random.random() < opening:
                yield from self._tries(make)
        start = effort.steps
        while effort.steps < start + steps and 0 < len(self._fits) < SEATS:
            early = effort.steps < start + PEELING_SHARE * steps
            if early or self._random.random() < LATE_PEELING:
                models = [self._select(0).formula for _ in range(5)]
                for make in attempt(peeler.screened, models) or ():
                    yield from self._tries(make)
                yield True
            else:
                parent = self._select(1)
                yield from self._tries(functools.partial(self._child, parent), parent)

    def _tries(self, make: Maker, parent: Fit | None = None) -> Iterator[bool]:
        """Admit a formula, and then the other forms of any that takes the lead."""
        self._admit(make, parent)
        while leader := self._leader:
            self._leader = None
            for formula in rewrites(leader.formula):
                yield False
                self._admit(functools.partial(tuple, formula), None, len(self._sample))
        yield True

    def _lengths(self, rows: float, cap: float) -> Reals:
        """Beyond the cap a nat counts for more, since long formulas mostly approximate."""
        nats, logs = self._nats[: len(self._fits)], self._logs[: len(self._fits)]
        lengths: Reals = nats + EXCESS * np.maximum(nats - cap, 0) + rows / 2 * logs
        return lengths

    def _select(self, visits: int) -> Fit:
        """The best formula under a random cap, if the data counted as a random number of rows."""
        random, count = self._random, len(self._fits)
        rows, cap = between(random, 6, 40), random.uniform(self._cap / 4, self._cap)
        luck = 2 * random.gumbel(size=count) - VISIT_NATS * self._visits[:count]
        seat = int((self._lengths(rows, cap) - luck * math.sqrt(rows / 10)).argmin())
        self._visits[seat] += visits
        return self._fits[seat]

    def _child(self, fit: Fit) -> Sum:
        formula, way = fit.formula, self._random.random()
        if way < SHRINKING:
            tape = self._sample.tape(shrunk := Parent(formula, self._dictionary).shrunk())
            if way < SHRINKING / 4 or self._sample.solve(tape, tape.free()) == math.inf:
                return shrunk
            formula = tape.result()
        elif way < SHRINKING + LOOSENING:
            formula = Parent(formula, self._dictionary).loosened()
        elif way > 1 - REWRITING:
            formula = any_of(self._random, [formula, *rewrites(formula)])
        return Parent(formula, self._dictionary).child(self._select(0).formula)

    def _admit(self, make: Maker, parent: Fit | None = None, rows: float = 0) -> None:
        fit = attempt(self._fitted, make, parent, rows)
        if fit is None or len(self._fits) == SEATS:
            return
        seat, count = self._seats.setdefault(fit.shape, len(self._fits)), len(self._sample)
        if seat == len(self._fits):
            self._fits.append(fit)
        elif fit.length(count) > self._fits[seat].length(count) - 0.5:
            return
        self._fits[seat], self._nats[seat], self._logs[seat] = fit, fit.nats, math.log(fit.loss)
        beaten = (self._nats < fit.nats) & (self._logs <= self._logs[seat])
        if not beaten[: len(self._fits)].any():
            self._judge.hear_fit(fit, self._sample)
        if self._lengths(30, self._cap).argmin() == seat:
            self._leader = fit

    def _fitted(self, make: Maker, parent: Fit | None, rows: float) -> Fit | None:
        """A shape is tried again only from other starting values."""
        sample, count = self._sample, len(self._sample)
        sample.effort.steps += 1
        tape = sample.tape(make())
        inner = tape.numbers[[i for i in tape.coefficients if i not in tape.outer]]
        start = np.floor(2 * np.log(abs(inner))) * np.sign(inner)
        if (key := (tape.shape(), start.tobytes(), *tape.units)) in self._tried:
            return None
        self._tried.add(key)
        loss = sample.solve(tape, tape.free())
        if loss == math.inf or (parent and loss > parent.loss and len(tape.steps) > parent.nodes):
            return None
        return sample.simplified(
            tape, loss, rows or min(between(self._random, 40, 4 * count + 40), count)
        )
