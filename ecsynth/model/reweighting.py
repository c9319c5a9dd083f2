"""Fitting a model's weights to frontiers, by expectation-maximisation.

With log weights w over K competitors, and a pseudo-count a, every step raises the bound

    B(w) = sum over tasks x of  log sum over p in frontier(x) of  P[x | p] P[p | w]
           + a * sum over competitors k of  log(K * softmax(w)_k).

The second term is a Dirichlet prior on the weights, scaled to be 0 where they are uniform. It is
the log-likelihood of `a` imagined uses of each competitor, at a hole that offers them all.

The E-step shares each task among its programs by their posterior. That gives the expected uses
n_k of each competitor, and the expected visits m_h to each kind of hole h, imagined ones included.
The M-step must raise  sum_k n_k w_k - sum_h m_h log Z_h(w),  where Z_h sums exp(w_k) over what h
offers. As Z differs from hole to hole there is no closed form. But -log Z lies above its tangent
at the current Z, and the maximum of that minorant is

    exp(w_k) = n_k / (sum over the holes h that offer k of  m_h / Z_h).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsynth.errors import EcsynthError
from ecsynth.language.program import Program

PSEUDO_COUNTS = 5.0
"""A production used n times ends about log(1 + n / 5) nats ahead of a rival that is never used."""

MAX_ITERATIONS, TOLERANCE = 500, 1e-6
"""Fitting ends after so many steps, or once no log weight moves by more than the tolerance."""

Floats = NDArray[np.float64]


class Decision(NamedTuple):
    """What a program chose at one hole. Weights play no part in it."""

    chosen: Program
    offered: tuple[Program, ...]
    """A competitor that is listed n times competes n times."""
    ways: float
    """What its probability is divided by: the number of variables that share it, or 1 / n."""


class Derivation(NamedTuple):
    """A program's decisions, and what it costs apart from them."""

    decisions: list[Decision]
    nats: float


class Evidence:
    """The bound, as a function of the log weights of `competitors` in their order.

    Each task is the derivations of its frontier, at least one, with the likelihood in their nats.
    """

    def __init__(
        self,
        competitors: Sequence[Program],
        tasks: Sequence[Sequence[Derivation]],
        pseudo_counts: float,
    ) -> None:
        if not 0 < pseudo_counts < math.inf:
            raise EcsynthError(f"pseudo_counts must be a positive number, not {pseudo_counts}")
        self.pseudo_counts = pseudo_counts
        column = {competitor: k for k, competitor in enumerate(competitors)}
        programs = [derivation for task in tasks for derivation in task]
        holes = {tuple(competitors): 0}  # the imagined hole comes first
        rows = [
            (i, column[d.chosen], holes.setdefault(d.offered, len(holes)))
            for i, program in enumerate(programs)
            for d in program.decisions
        ]
        # One entry for each decision.
        self.program, self.chosen, self.hole = np.array(rows, np.intp).reshape(-1, 3).T.copy()
        # One entry for each program.
        self.task = np.repeat(np.arange(len(tasks)), np.array([len(t) for t in tasks], np.intp))
        self.nats = np.array(
            [p.nats + sum(math.log(d.ways) for d in p.decisions) for p in programs]
        )
        # Where each task's programs start; and the log of how often a hole offers a competitor.
        self.starts = np.flatnonzero(np.diff(self.task, prepend=-1))
        self.offers = np.full((len(holes), len(competitors)), -np.inf)
        for offered, h in holes.items():
            np.logaddexp.at(self.offers[h], [column[competitor] for competitor in offered], 0.0)

    def bound(self, weights: Sequence[float]) -> float:
        w = np.array(weights, np.float64)
        log_z = _log_sum_rows(self.offers + w)
        evidence = np.logaddexp.reduceat(self._joints(w, log_z), self.starts).sum()
        return float(evidence + self.pseudo_counts * (w - log_z[0] + math.log(len(w))).sum())

    def fit(self, weights: Sequence[float]) -> list[float]:
        """The weights that EM reaches from these. The largest is 0."""
        w = np.array(weights, np.float64)
        for _ in range(MAX_ITERATIONS):
            previous, w = w, self.step(w)
            if np.abs(w - previous).max() < TOLERANCE:
                break
        return [float(weight) for weight in w]

    def step(self, w: Floats) -> Floats:
        log_z = _log_sum_rows(self.offers + w)
        shares = self.shares(w, log_z)
        uses = np.bincount(self.chosen, shares, len(w)) + self.pseudo_counts
        visits = np.bincount(self.hole, shares, len(log_z)).astype(np.float64)
        visits[0] += self.pseudo_counts * len(w)
        with np.errstate(divide="ignore"):  # a hole that only hopeless programs visit
            w = np.log(uses) - _log_sum_rows(self.offers.T + (np.log(visits) - log_z))
        return np.asarray(w - w.max())

    def shares(self, w: Floats, log_z: Floats) -> Floats:
        """The E-step: how often each decision is expected to be made."""
        joints = self._joints(w, log_z)
        posterior = np.exp(joints - np.logaddexp.reduceat(joints, self.starts)[self.task])
        return np.asarray(posterior[self.program])

    def _joints(self, w: Floats, log_z: Floats) -> Floats:
        priors = np.bincount(self.program, w[self.chosen] - log_z[self.hole], len(self.nats))
        return np.asarray(priors - self.nats)


def _log_sum_rows(table: Floats) -> Floats:
    top = table.max(axis=1)
    return np.asarray(top + np.log(np.exp(table - top[:, None]).sum(axis=1)))
