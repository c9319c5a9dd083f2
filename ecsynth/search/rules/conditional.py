"""Split the examples: a term that is right wherever some test holds leaves the rest as a goal.

A branch for each example would be a lookup table and explain nothing. So both sides of a split
must have several rows, but for one special case that a short test picks out.
"""

from __future__ import annotations

import functools

import numpy as np

from ecsynth.language.sketch import Hole
from ecsynth.language.types import BOOL
from ecsynth.machine.machine import Scan
from ecsynth.search.goal import Goal, Specification
from ecsynth.search.jobs import Hits
from ecsynth.search.laws.laws import Laws

SHARE, REST_SHARE = 0.12, 0.7
MIN_ROWS, MAX_ROWS, MAX_SPLITS = 3, 63, 3
SPECIAL_CASE_TERMS = 8
"""A special case's test and value are among the first this many of their banks."""
BITS_PER_NAT = 3.0
"""Splits fit a few bits by chance, so one waits unless the outputs hold this much for its cost."""
BATCH, PAIRS_PER_TICK = 200, 8


def apply(goal: Goal) -> None:
    splits = goal.rules.count("conditional") + goal.rules.count("special case")
    choice = goal.workshop.conditional(goal.type)
    if choice and len(goal.rows) > MIN_ROWS and splits < MAX_SPLITS:
        goal.later(lambda: _Splitter(goal, choice), SHARE)


class _Found:
    """Terms, each with the set of rows, as bits, on which it is right or true."""

    def __init__(self) -> None:
        self.terms: dict[int, int] = {}
        self.masks = np.zeros(0, np.int64)

    def add(self, terms: list[int], masks: list[int]) -> int:
        """Keep the first term for each set of rows. Gives how many there were before."""
        before = len(self.terms)
        for term, mask in zip(terms, masks, strict=True):
            self.terms.setdefault(mask, term)
        self.masks = np.fromiter(self.terms, np.int64)
        return before


class _Splitter:
    def __init__(self, goal: Goal, choice: Laws) -> None:
        self._goal, self._choice = goal, choice
        self._machine, banks = goal.machine, goal.workshop.banks
        rows, wanted = goal.rows[:MAX_ROWS], goal.wanted[:MAX_ROWS]
        self._height = len(rows)
        self._bits = 1 << np.arange(len(rows), dtype=np.int64)
        self._all = (1 << len(rows)) - 1
        self._values, self._tests = _Found(), _Found()
        self._splits: set[int] = set()
        self._seen = 0.0
        scan = functools.partial(
            goal.scan, nats=choice.operation.nats, share=SHARE, batch=BATCH, distinct=True
        )
        exact = self._machine.rows(rows, wanted, wanted)
        values = [banks.of(goal.scope, goal.type)]
        scan(goal.matching(Hole(0)), values, exact, self._add_values, tolerated=len(rows) - 1)
        scan(Hole(0), [banks.of(goal.scope, BOOL)], self._machine.rows(rows), self._add_tests)

    def _add_values(self, hits: Hits, _: Scan) -> None:
        old = self._values.add(hits[:, 0].tolist(), ((hits[:, 1:] != 0) @ self._bits).tolist())
        self._pair(old, 0)

    def _add_tests(self, hits: Hits, _: Scan) -> None:
        masks = (hits[:, 1:] == self._machine.state.true) @ self._bits
        self._pair(0, self._tests.add(hits[:, 0].tolist(), masks.tolist()))

    def _pair(self, first_value: int, first_test: int) -> None:
        values, tests = self._values.masks[first_value:], self._tests.masks[first_test:]
        self._machine.charge(
            4000 + 10 * len(self._tests.masks) + len(values) * len(tests) // PAIRS_PER_TICK
        )
        for holds in True, False:
            sides = tests if holds else self._all & ~tests
            covers = sides[:, None] & ~values[None, :] == 0
            for i in np.flatnonzero(covers.any(axis=1) & (sides != 0)).tolist():
                j = int(covers[i].argmax())
                special = max(first_test + i, first_value + j) < SPECIAL_CASE_TERMS
                self._split(int(sides[i]), int(tests[i]), int(values[j]), holds, special)

    def _split(self, side: int, test: int, value: int, holds: bool, special: bool) -> None:
        goal, terms, covered = self._goal, self._machine.terms, side.bit_count()
        rule = "conditional" if covered >= max(MIN_ROWS, self._height / 5) else "special case"
        if rule == "special case" and (not special or rule in goal.rules):
            return
        if side in self._splits or self._height - covered < MIN_ROWS:
            return
        self._splits.add(side)
        chosen = self._tests.terms[test], self._values.terms[value]
        nats = self._choice.operation.nats + sum(map(terms.nats, chosen))
        if nats >= goal.allowance:
            return
        condition, branch = map(terms.program, chosen)
        answers = map(self._machine.state.true.__eq__, self._machine.run(condition, goal.given))
        rest = [
            (r, w) for r, w, a in zip(goal.rows, goal.wanted, answers, strict=True) if a != holds
        ]
        branches = (branch, Hole(0)) if holds else (Hole(0), branch)
        progress = covered / self._height
        self._seen += progress
        evidence = min(1.0, goal.workshop.information(goal.wanted) / (BITS_PER_NAT * nats)) ** 4
        goal.reduce(
            rule,
            self._choice.choose(condition, *branches),
            {0: Specification.of(goal.type, goal.scope, rest)},
            nats=nats,
            share=REST_SHARE * evidence * progress / (0.5 + self._seen),
        )
