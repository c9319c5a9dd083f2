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
    """Some terms, or only the `first` so many, each multiplied row by row."""

    terms: Terms
    multiplier: Reals
    first: int | None = None


class Pick(NamedTuple):
    block: int
    position: int
    line: Reals
    nats: float


class Advance:
    """Greedy selection for many targets at once, each with its own fixed lines and multipliers.

    Every array has a first axis for the target. `rest` is what is still to be explained.
    """

    def __init__(
        self, targets: Reals, fixed: Reals, blocks: Sequence[Block], effort: Effort
    ) -> None:
        self._blocks, self._effort = blocks, effort
        self._basis = self._new = _basis(fixed)
        self.rest = _without(targets, self._basis)
        self._multipliers = [_single(block.multiplier) for block in blocks]
        pairs = zip(blocks, self._multipliers, strict=True)
        self._left = [(m * m) @ block.terms.squares[: block.first].T for block, m in pairs]
        """The square of what of each term is outside the basis."""
        self._least = [PRECISION * left + 1e-30 for left in self._left]
        self.nats = np.concatenate([block.terms.nats[: block.first] for block in blocks])
        self._starts = np.cumsum([0, *[left.shape[1] for left in self._left]])

    def step(self, handicaps: Any) -> tuple[Any, Any, Reals]:
        """For each target, add the term whose error times its handicap is least. Gives the blocks,
        the positions in them, and the lines, which are zero where they would add nothing."""
        unit = self.rest / (np.sqrt((self.rest**2).sum(axis=1, keepdims=True)) + 1e-300)
        against = np.concatenate([unit[:, None], self._new], axis=1).astype(np.float32)
        shares = np.hstack([self._shares(i, against) for i in range(len(self._blocks))])
        shares *= handicaps
        chosen = shares.argmin(axis=1)
        blocks = np.searchsorted(self._starts, chosen, "right") - 1
        positions, lines = chosen - self._starts[blocks], np.empty_like(self.rest)
        for i, (terms, multiplier, _) in enumerate(self._blocks):
            lines[blocks == i] = terms.values[positions[blocks == i]] * multiplier[blocks == i]
        new = _without(_without(_scaled(lines), self._basis), self._basis)  # twice, for rounding
        sizes = np.sqrt((new * new).sum(axis=1, keepdims=True))
        self._new = np.where(sizes > 1e-9, new / sizes, 0)[:, None]
        self._basis = np.concatenate([self._basis, self._new], axis=1)
        self.rest = _without(self.rest, self._new)
        return blocks, positions, lines * (sizes > 1e-9)

    def _shares(self, block: int, against: Any) -> Any:
        """The share of the error that each term would leave. `against` is the unit residual, and
        then the lines that have joined the basis."""
        left = self._left[block]
        lines = self._blocks[block].terms.lines[: left.shape[1]]
        probes = (against * self._multipliers[block][:, None]).reshape(-1, lines.shape[1])
        dots = (lines @ probes.T).T if len(left) == 1 else probes @ lines.T
        dots = np.square(dots, order="C").reshape(len(left), -1, len(lines))
        self._effort.steps += 20 + lines.size * (1 + len(probes) / 10) / VALUES_PER_STEP
        left -= dots[:, 1:].sum(axis=1)
        shares = dots[:, 0] / (np.maximum(left, 0) + self._least[block])
        return np.maximum(1 - shares, PRECISION, out=shares)

    def handicaps(self, rows: float, random: np.random.Generator, luck: float) -> Any:
        """For data that count as so many rows, with costs that are blurred by `luck` nats."""
        nats = self.nats + luck * random.standard_exponential(len(self.nats))
        return np.exp(np.minimum(nats * 2 / rows, 80).astype(np.float32))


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
        self._picks: list[Pick] = []

    def extend(self, count: int, random: np.random.Generator, luck: float = 1.0) -> None:
        """Add up to `count` terms."""
        fixed = np.vstack([self._fixed, *[pick.line for pick in self._picks]])
        if (count := min(count, len(self._target) - len(fixed) - 1)) <= 0:
            return
        blocks = [block._replace(multiplier=block.multiplier[None]) for block in self._blocks]
        advance = Advance(self._target[None], fixed[None], blocks, self._effort)
        handicaps = advance.handicaps(self._rows, random, luck)
        for _ in range(count):
            if (advance.rest**2).sum() <= self._floor:
                return
            [block], [position], [line] = advance.step(handicaps)
            if not line.any():
                return
            nats = self._blocks[block].terms.nats[position] + TERM_NATS
            self._picks.append(Pick(block, int(position), line, nats))

    def prune(self, most: int) -> None:
        """Drop the terms that do not pay, and the least useful of more than `most`."""
        [basis] = _basis(self._fixed[None])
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


def _scaled(lines: Reals) -> Reals:
    scaled: Reals = lines / (abs(lines).max(axis=-1, keepdims=True, initial=0) + 1e-300)
    return scaled


def _single(multipliers: Reals) -> Any:
    single = _scaled(multipliers).astype(np.float32)
    return np.where(abs(single) < 1e-8, np.float32(0), single)


def _basis(lines: Reals) -> Reals:
    """For each target, orthonormal lines that span the same space, and zeros for any left over."""
    q, r = np.linalg.qr(_scaled(lines).swapaxes(1, 2))
    needed = abs(r.diagonal(axis1=1, axis2=2)) > 1e-11
    return np.ascontiguousarray(q.swapaxes(1, 2) * needed[..., None])


def _without(lines: Reals, basis: Reals) -> Reals:
    rest: Reals = lines - ((basis @ lines[..., None]).swapaxes(1, 2) @ basis)[:, 0]
    return rest
