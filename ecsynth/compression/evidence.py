"""The evidence in DreamCoder's objective, over arrays of decisions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsynth.compression.derivations import VARIABLES, Derivations
from ecsynth.language.types import Context, split

Array = NDArray[Any]


class Sample(NamedTuple):
    """The distinct programs of all frontiers, frontier by frontier."""

    decisions: Sequence[bytes]
    """Of each program, as 64-bit numbers."""
    owners: Array
    log_likelihoods: Array


class Fit(NamedTuple):
    log_evidence: float
    shares: Array
    """Of each program, in its frontier's posterior."""
    uses: Array
    nats: Array
    """What each production costs where it is used, on average; NaN where it is not."""


class Evidence:
    """Scores samples under a set of productions. Arrays over productions end with VARIABLES."""

    def __init__(self, derivations: Derivations, type_of: Sequence[int], pseudo: float) -> None:
        self.derivations = derivations
        self.type_of = type_of
        self.pseudo = pseudo
        self._table = np.zeros((0, 3))
        self._columns: dict[int, bytes] = {}

    def log_priors(self, sample: Sample, weights: Mapping[int, float]) -> Array:
        layout = self._layout(sample, weights)
        return layout.by_program(layout.log_probabilities(np.array([*weights.values()])))

    def fit(self, sample: Sample, weights: Mapping[int, float]) -> Fit:
        """The evidence after one step of the count-ratio update from `weights`."""
        layout = self._layout(sample, weights)
        starts = np.flatnonzero(np.diff(sample.owners, prepend=-1))
        sizes = np.diff(starts, append=len(sample.owners))

        def posterior(scores: Array) -> tuple[float, Array]:
            joint = layout.by_program(scores) + sample.log_likelihoods
            totals = np.logaddexp.reduceat(joint, starts)
            return float(totals.sum()), np.exp(joint - np.repeat(totals, sizes))

        _, shares = posterior(layout.log_probabilities(np.array([*weights.values()])))
        counts = np.bincount(layout.made, np.repeat(shares, layout.lengths), len(layout.chosen))
        used = np.bincount(layout.chosen, counts, len(weights))
        offered = np.bincount(layout.hole, counts, len(layout.offers)) @ layout.offers
        scores = layout.log_probabilities(np.log((used + self.pseudo) / (offered + self.pseudo)))
        with np.errstate(invalid="ignore"):
            nats = np.bincount(layout.chosen, -counts * scores, len(weights)) / used
        return Fit(*posterior(scores), used, nats)

    def _layout(self, sample: Sample, weights: Mapping[int, float]) -> Layout:
        decisions = self.derivations.decisions.items
        if len(self._table) < len(decisions):
            self._table = np.concatenate([self._table, decisions[len(self._table) :]])
        made = np.frombuffer(b"".join(sample.decisions), np.int64)
        present = np.flatnonzero(np.bincount(made))
        place = np.zeros(max(len(self._table), len(self.type_of) + 1), np.int64)
        place[present] = np.arange(len(present))
        made = place[made]
        production, hole, log_ways = self._table[present].T
        place[list(weights)] = np.arange(len(weights))
        holes, hole = np.unique(hole.astype(np.int64), return_inverse=True)
        columns = b"".join([self._column(p) for p in weights])
        offers = np.frombuffer(columns, np.bool_).reshape(len(weights), -1)[:, holes].T
        lengths = np.fromiter(map(len, sample.decisions), np.int64) // made.itemsize
        return Layout(made, lengths, place[production.astype(np.int64)], hole, log_ways, offers)

    def _column(self, production: int) -> bytes:
        """For each hole, whether the production competes there."""
        holes = self.derivations.holes.items
        typed = VARIABLES if production == VARIABLES else self.type_of[production]
        column = self._columns.get(typed, b"")
        if len(column) < len(holes):
            if typed == VARIABLES:
                new = [hole.has_variables for hole in holes[len(column) :]]
            else:
                result, context = Context().instantiate(
                    split(self.derivations.types.items[typed])[1]
                )
                copies = (context.instantiate(hole.wanted) for hole in holes[len(column) :])
                new = [extended.unify(result, wanted) is not None for wanted, extended in copies]
            self._columns[typed] = column = column + bytes(new)
        return column


class Layout(NamedTuple):
    """A sample's decisions. Those that are alike are one kind."""

    made: Array
    """The kind of each decision, program by program."""
    lengths: Array
    chosen: Array
    """This, `hole` and `log_ways` describe each kind."""
    hole: Array
    log_ways: Array
    offers: Array
    """Holes by productions: whether it competes there."""

    def log_probabilities(self, weights: Array) -> Array:
        offered = np.where(self.offers, weights, -np.inf)
        top = offered.max(axis=1, keepdims=True)
        totals = top[:, 0] + np.log(np.exp(offered - top).sum(axis=1))
        return np.asarray(weights[self.chosen] - self.log_ways - totals[self.hole])

    def by_program(self, scores: Array) -> Array:
        return np.add.reduceat(scores[self.made], np.cumsum(self.lengths) - self.lengths)
