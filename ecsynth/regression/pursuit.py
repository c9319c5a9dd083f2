"""Sparse regression: the few terms of a dictionary whose multiples add up to a target.

Every term's best coefficient, and the error that it would leave, has a closed form, so one matrix
product ranks a whole dictionary. Terms are added greedily, more than are wanted, and then those
that do not pay for themselves are dropped.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ecsynth.regression.algebra import Sum
from ecsynth.regression.constants import FLOOR, Effort, combination
from ecsynth.regression.dictionary import Terms
from ecsynth.regression.operators import Reals

TERM_NATS, VALUES_PER_STEP = 6.0, 25_000
PRECISION = 2e-6
"""The share of a line's square that single precision may get wrong."""


class Block(NamedTuple):
    """The first `count` of some terms, each multiplied row by row."""

    terms: Terms
    multiplier: Reals
    count: int | None = None


class Pick(NamedTuple):
    block: int
    position: int
    line: Reals
    nats: float


class Found(NamedTuple):
    """The coefficients of the fixed lines, and for each block its terms with theirs."""

    fixed: Reals
    terms: list[list[tuple[Sum, Reals, float]]]


class Pursuit:
    """`fixed` lines are always there, at no cost. The data count as `rows` rows against nats."""

    def __init__(
        self, target: Reals, fixed: Reals, blocks: Sequence[Block], rows: float, effort: Effort
    ) -> None:
        self._target, self._fixed, self._blocks, self._rows = target, fixed, blocks, rows
        self._effort, self._floor = effort, 100 * FLOOR * float(target @ target) + 1e-300
        if not all(math.isfinite(a.sum()) for a in (target, fixed, *[b[1] for b in blocks])):
            raise OverflowError
        self._multipliers = [_single(block.multiplier) for block in blocks]
        self._norms = [
            block.terms.squares[: block.count] @ (m * m)
            for block, m in zip(blocks, self._multipliers, strict=True)
        ]
        self._picks: list[Pick] = []

    def extend(self, count: int, random: np.random.Generator, luck: float = 1.0) -> None:
        """Add up to `count` terms. The costs of the terms are blurred by `luck` nats."""
        basis = new = _basis(np.vstack([self._fixed, *[pick.line for pick in self._picks]]))
        left = [norms.copy() for norms in self._norms]
        handicaps = [self._handicaps(block, random, luck) for block in self._blocks]
        for _ in range(min(count, len(self._target) - len(basis) - 1)):
            rest = self._target - (basis @ self._target) @ basis
            if (error := float(rest @ rest)) <= self._floor:
                return
            against = np.vstack([rest / math.sqrt(error), new]).astype(np.float32)
            scores = [self._scores(b, against, left[b]) * handicaps[b] for b in range(len(left))]
            block = int(np.argmin([each.min(initial=np.inf) for each in scores]))
            terms, multiplier, _ = self._blocks[block]
            position = int(scores[block].argmin())
            line = terms.values[position] * multiplier
            handicaps[block][position] = np.inf
            new = _orthogonal(line, basis)
            if len(new):
                basis = np.vstack([basis, new])
                self._picks.append(Pick(block, position, line, terms.nats[position] + TERM_NATS))

    def _handicaps(self, block: Block, random: np.random.Generator, luck: float) -> Any:
        nats = block.terms.nats[: block.count].astype(np.float32)
        nats += luck * random.standard_exponential(len(nats), np.float32)
        return np.exp(nats * np.float32(2 / self._rows))

    def _scores(self, block: int, against: Any, left: Any) -> Any:
        """The share of the error that each term would leave. `against` is the unit residual, and
        then the new lines of the basis; `left` is what of each term is outside the basis."""
        lines, norms = self._blocks[block].terms.lines[: len(left)], self._norms[block]
        dots = lines @ (against * self._multipliers[block]).T
        self._effort.steps += 12 + lines.size * (1 + len(against) / 8) / VALUES_PER_STEP
        left -= np.einsum("ij,ij->i", dots[:, 1:], dots[:, 1:])
        shares = 1 - dots[:, 0] ** 2 / (np.maximum(left, 0) + PRECISION * norms + 1e-30)
        return np.maximum(shares, PRECISION)

    def prune(self, most: int) -> None:
        """Drop the terms that do not pay, and the least useful of more than `most`."""
        basis = _basis(self._fixed)
        target = self._target - (basis @ self._target) @ basis
        while len(self._picks) > 1:
            self._effort.steps += 20
            lines = np.array([pick.line / abs(pick.line).max() for pick in self._picks])
            q, r = np.linalg.qr((lines - (lines @ basis.T) @ basis).T)
            inverse, along = np.linalg.inv(r), target @ q
            error = float(((target - q @ along) ** 2).sum()) + self._floor
            rises = (inverse @ along) ** 2 / (inverse**2).sum(axis=1)
            gains = self._rows / 2 * np.log1p(rises / error) - [pick.nats for pick in self._picks]
            if gains.min() > 0 and len(self._picks) <= most:
                return
            del self._picks[int(gains.argmin())]

    def found(self) -> Found:
        lines = np.vstack([self._fixed, *[pick.line for pick in self._picks]])
        fixed, chosen = np.split(combination(lines, self._target), [len(self._fixed)])
        found = Found(fixed, [[] for _ in self._blocks])
        for (block, position, *_), coefficient in zip(self._picks, chosen.tolist(), strict=True):
            terms = self._blocks[block].terms
            found.terms[block].append(
                (terms.formula(position), terms.values[position], coefficient)
            )
        return found


def _single(multiplier: Reals) -> Any:
    single = (multiplier / (abs(multiplier).max() + 1e-300)).astype(np.float32)
    return np.where(abs(single) < 1e-8, np.float32(0), single)


def _basis(lines: Reals) -> Reals:
    """Orthonormal lines that span the same space."""
    scaled = lines / (abs(lines).max(axis=1, keepdims=True, initial=0) + 1e-300)
    q, r = np.linalg.qr(scaled.T)
    return np.ascontiguousarray(q.T[abs(r.diagonal()) > 1e-11])


def _orthogonal(line: Reals, basis: Reals) -> Reals:
    """The line that extends the basis to span this one, if any is needed."""
    line = line / (abs(line).max() + 1e-300)
    for _ in range(2):  # the second pass removes what rounding left
        line = line - (basis @ line) @ basis
    size = math.sqrt(line @ line)
    return line[None] / size if size > 1e-9 else basis[:0]
