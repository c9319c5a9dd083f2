"""Training the network on replays and dreams.

A lesson's loss is the nats of its program under the library's weights plus the network's offsets,
and, for each search that has solved it, how many times as long that search would have taken under
the offsets of the rules.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import autograd.numpy as anp
import numpy as np

from ecsynth.model.descent import Arrays, minimise
from ecsynth.model.guide import TEMPER
from ecsynth.model.library import VARIABLE, Library
from ecsynth.recognition.network import DIGITS, Floats, Lesson, Recogniser, outputs, shapes, table

WIDTH, MAX_FEATURES, STEPS = 32, 300, 60
DECAY, BIAS_DECAY = 0.5, 0.1
"""The precisions of Gaussian priors on the arrays. With no evidence, every offset is 0."""
ROUTE_WEIGHT = 0.007
"""A route counts by the root of its ticks: the long searches are those to shorten, but they are
too few to be left to decide alone."""


class _Routes(NamedTuple):
    """Each route has a row, and each combination of rules that had any effort a column."""

    lessons: list[int]
    weights: Floats
    efforts: Floats
    """As parts of a route's whole."""
    members: Floats
    """For each rule, whether it is in each combination."""
    winners: Floats
    """For each route, whether each rule led to the solution."""

    @classmethod
    def of(cls, lessons: Sequence[Lesson], rules: Sequence[str]) -> _Routes:
        found = [(n, route) for n, lesson in enumerate(lessons) for route in lesson.routes]
        ways = list(dict.fromkeys(way for _, route in found for way in route.effort))
        ticks = [[route.effort.get(way, 0) for way in ways] for _, route in found]
        efforts = np.reshape(ticks, (len(found), len(ways)))
        members = np.reshape([[r in way for way in ways] for r in rules], (len(rules), len(ways)))
        winners = members.T[[ways.index(route.rules) for _, route in found]]
        whole = efforts.sum(axis=1)
        weights, efforts = ROUTE_WEIGHT * np.sqrt(whole), efforts / whole[:, None]
        return cls([n for n, _ in found], weights, efforts, members * 1.0, winners * 1.0)

    def loss(self, shifts: Any) -> Any:
        own = TEMPER * shifts[np.array(self.lessons, dtype=int)]
        whole = anp.sum(self.efforts * anp.exp(anp.dot(own, self.members)), axis=1)
        return anp.dot(self.weights, whole / anp.exp(anp.sum(own * self.winners, axis=1)))


def train(
    library: Library, lessons: Sequence[Lesson], rules: Sequence[str], seed: int
) -> Recogniser:
    counts = Counter(name for lesson in lessons for name in lesson.features)
    names = [name for name, count in counts.most_common(MAX_FEATURES) if count > 1]
    inputs = table([lesson.features for lesson in lessons], names)
    centre, spread = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), 0.3)
    inputs = (inputs - centre) / spread / np.sqrt(WIDTH)
    competitors = [VARIABLE, *library.weights]
    uses, visits, offers = _counts(lessons, library)
    weights = np.array([lesson.weight for lesson in lessons])[:, None]
    routes = _Routes.of(lessons, rules)

    def loss(arrays: Arrays) -> Any:
        offsets, shifts = outputs(arrays, inputs, len(competitors), anp)
        nats = anp.sum(weights * visits * anp.log(anp.dot(anp.exp(offsets), offers)))
        nats -= anp.sum(weights * uses * offsets)
        nats += routes.loss(shifts)
        for name, array in arrays.items():
            nats += (BIAS_DECAY if name == "bias" else DECAY) * anp.sum(array * array) / 2
        return nats

    source, sizes = np.random.default_rng(seed), shapes(len(names), WIDTH, len(uses.T) + len(rules))
    start = {name: np.zeros(shape) for name, shape in sizes.items()}
    start["hidden"] = source.normal(0, 0.1, sizes["hidden"])
    arrays = minimise(loss, start, steps=STEPS).arrays
    # The scaling of the features becomes part of the first layer.
    arrays["hidden"] = arrays["hidden"] / spread[:, None] / np.sqrt(WIDTH)
    arrays["threshold"] = arrays["threshold"] - centre @ arrays["hidden"]
    rounded = {name: array.round(DIGITS) for name, array in arrays.items()}
    return Recogniser(names, list(map(str, competitors)), list(rules), rounded)


def _counts(lessons: Sequence[Lesson], library: Library) -> tuple[Floats, Floats, Floats]:
    """For each lesson, its uses of each competitor and its visits to each kind of hole; and for
    each competitor, its probability at each kind of hole under the library."""
    column = {competitor: k for k, competitor in enumerate([VARIABLE, *library.weights])}
    kinds = dict.fromkeys(d.offered for lesson in lessons for d in lesson.decisions)
    holes = {offered: h for h, offered in enumerate(kinds)}
    uses, visits = np.zeros((len(lessons), len(column))), np.zeros((len(lessons), len(holes)))
    for row, lesson in enumerate(lessons):
        for decision in lesson.decisions:
            uses[row, column[decision.chosen]] += 1
            visits[row, holes[decision.offered]] += 1
    offers = np.zeros((len(column), len(holes)))
    for offered, h in holes.items():
        for competitor in offered:
            offers[column[competitor], h] += np.exp(library.weight(competitor))
    return uses, visits, offers / offers.sum(axis=0)
