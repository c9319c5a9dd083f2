"""The geometry of drawings: straight lines, however they were cut into segments."""

from __future__ import annotations

import cmath
import functools
import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from .pictures import Mark, Pose

TOLERANCE = 0.002
"""Points this near are the same."""

PARALLEL, SHARP = 0.03, 0.8
"""The greatest sine of the angle between parts of a line, and the greatest cosine at a corner."""

MAX_SYMMETRY, NEAREST, FIRST_OPENINGS, ROWS_AT_ONCE = 9, 6, 24, 256

Lines = NDArray[np.complex128]


def along(lines: Lines, points: Lines) -> Lines:
    """For each line, the points as seen from its start: how far along it, and how far aside."""
    heading = np.exp(-1j * np.angle(lines[:, 1] - lines[:, 0]))
    shape = (-1, *[1] * points.ndim)
    seen: Lines = (points - lines[:, 0].reshape(shape)) * heading.reshape(shape)
    return seen


def merged(segments: Lines) -> Lines:
    """The fewest lines that cover the same points."""
    import networkx as nx  # slow to import, and every installed domain is loaded by `compress`

    segments = segments[abs(segments[:, 1] - segments[:, 0]) > 1e-6]
    lengths = abs(segments[:, 1] - segments[:, 0])
    touching: nx.Graph[int] = nx.Graph()
    for first in range(0, len(segments), ROWS_AT_ONCE):
        seen = along(segments[first : first + ROWS_AT_ONCE], segments[:, 0])
        rows, others = np.nonzero(abs(seen.imag) < TOLERANCE)
        starts, rows = seen[rows, others], rows + first
        run = np.diff(segments[others])[:, 0] / np.diff(segments[rows])[:, 0] * lengths[rows]
        joined = (
            (abs(run.imag) < np.minimum(PARALLEL * lengths[others], TOLERANCE))
            & (starts.real + np.maximum(run.real, 0) > -TOLERANCE)
            & (starts.real + np.minimum(run.real, 0) < lengths[rows] + TOLERANCE)
            & (rows != others)
        )
        touching.add_edges_from(zip(rows[joined].tolist(), others[joined].tolist(), strict=True))
    lines = np.delete(segments, list(touching), axis=0).tolist()
    for group in map(sorted, nx.connected_components(touching)):
        points = segments[group].ravel()
        places = along(segments[group[:1]], points)[0].real
        lines.append([points[places.argmin()], points[places.argmax()]])
    return np.array(lines, complex).reshape(-1, 2)


def bounds(lines: Lines) -> tuple[complex, complex]:
    """Two corners of the bounding box."""
    x, y = (lines.real, lines.imag) if len(lines) else (np.zeros(1), np.zeros(1))
    return complex(x.min(), y.min()), complex(x.max(), y.max())


def centred(segments: Lines) -> Lines:
    """The distinct segments, with the middle of their bounding box at the origin."""
    low, high = bounds(segments)
    return np.unique((segments - (low + high) / 2).round(7), axis=0)


def covered(these: Lines, those: Lines) -> bool:
    """Whether every point of these segments lies on one of those."""
    starts = range(0, len(these), ROWS_AT_ONCE)
    return all(_covered(these[i : i + ROWS_AT_ONCE], those) for i in starts)


def _covered(these: Lines, those: Lines) -> bool:
    """Lays these end to end, and looks for a gap among the stretches that those run along."""
    lengths, seen = abs(these[:, 1] - these[:, 0]), along(these, those)
    sides = seen.imag[..., 0], seen.imag[..., 1]
    rows, others = np.nonzero((np.minimum(*sides) < TOLERANCE) & (np.maximum(*sides) > -TOLERANCE))
    start, run = seen[rows, others, :1], np.diff(seen[rows, others])
    near = ([-TOLERANCE, TOLERANCE] - start.imag) / np.where(run.imag == 0, 1e-12, run.imag)
    stretches = np.sort((start + near.clip(0, 1) * run).real).clip(0, lengths[rows, None])
    stretches += (lengths.cumsum() - lengths)[rows, None]
    low, high = stretches[stretches[:, 0].argsort()].T
    gaps = np.append(low, lengths.sum()) - np.maximum.accumulate(np.append(0, high))
    return bool(gaps.max() < 2 * TOLERANCE)


def _cell(point: complex) -> tuple[int, int]:
    return round(point.real / TOLERANCE), round(point.imag / TOLERANCE)


def _bearing(step: complex) -> int:
    return round(cmath.phase(step) / math.tau * 360) % 360


class Sheet:
    """A drawing to be made. Its lines are cut into pieces at the stops where a stroke may end."""

    def __init__(self, segments: Lines) -> None:
        lines = merged(segments)
        self._cells: dict[tuple[int, int], int] = {}
        self._stops: list[complex] = []
        self._lines: list[dict[int, int]] = []
        """For each stop and each line through it, the line's pieces up to there."""
        self._members: list[list[int]] = []
        self._exits: list[list[tuple[int, int]]] = []
        """For each stop, the next stop in each direction and the piece between them."""
        self._span = functools.cache(self._find_span)
        kinds: dict[float, int] = {}
        count = 0
        for line, points in enumerate(_cuts(lines)):
            stops = list(dict.fromkeys(map(self._stop, points)))
            self._members.append(stops)
            for place, stop in enumerate(stops):
                self._lines[stop][line] = (1 << count + place) - 1
            for a, b in itertools.pairwise(stops):
                self._exits[a].append((b, 1 << count))
                self._exits[b].append((a, 1 << count))
                length = round(abs(self._stops[a] - self._stops[b]), 2)
                kinds[length], count = kinds.get(length, 0) | 1 << count, count + 1
        self.whole, self.kinds = (1 << count) - 1, list(kinds.values())
        self.joints = [sum(piece for _, piece in exits) for exits in self._exits]
        self._corners = [stop for stop in range(len(self._stops)) if self._is_corner(stop)]
        self._by_bearing: dict[int, list[int]] = {}
        for stop, exits in enumerate(self._exits):
            for other, _ in exits:
                bearing = _bearing(self._stops[other] - self._stops[stop])
                self._by_bearing.setdefault(bearing, []).append(stop)
        self.symmetries = self._symmetries(lines)

    def lay(self, drawn: int, pose: Pose, marks: Iterable[Mark]) -> int | None:
        (place, heading), stop = pose, self._cells.get
        for a, b in marks:
            span = self._span(stop(_cell(place + heading * a)), stop(_cell(place + heading * b)))
            if not span:
                return None
            drawn |= span
        return drawn

    def openings(self, drawn: int, pose: Pose | None) -> Sequence[Mark]:
        """Strokes from here, from the nearest corners, and from stops that need no turn."""
        stops, here = self._stops, pose or Pose()
        bearing = _bearing(here.heading)
        standing = [self._cells[_cell(here.place)]] if _cell(here.place) in self._cells else []

        def nearest(options: Iterable[int], count: int) -> list[int]:
            unfinished = [s for s in options if any(not drawn & p for _, p in self._exits[s])]
            return sorted(unfinished, key=lambda s: abs(stops[s] - here.place))[:count]

        count = NEAREST if pose else FIRST_OPENINGS
        marks = [m for s in standing + nearest(self._corners, count) for m in self._from(s, drawn)]
        for stop in nearest(self._by_bearing.get(bearing, ()), count):
            marks += [m for m in self._from(stop, drawn) if _bearing(m[1] - m[0]) == bearing]
        marks = marks or [
            m for s in nearest(range(len(stops)), count) for m in self._from(s, drawn)
        ]
        return list(dict.fromkeys(marks))

    def _from(self, stop: int, drawn: int) -> list[Mark]:
        others = [other for line in self._lines[stop] for other in self._members[line]]
        fresh = [other for other in others if self._span(stop, other) & ~drawn]
        return [(self._stops[stop], self._stops[other]) for other in fresh]

    def _find_span(self, a: int | None, b: int | None) -> int:
        if a is None or b is None:
            return 0
        here, there = self._lines[a], self._lines[b]
        return next((here[line] ^ there[line] for line in here if line in there), 0)

    def _stop(self, point: complex) -> int:
        x, y = _cell(point)
        if (x, y) not in self._cells:
            for near in itertools.product((x - 1, x, x + 1), (y - 1, y, y + 1)):
                self._cells.setdefault(near, len(self._stops))
            self._stops.append(point)
            self._lines.append({})
            self._exits.append([])
        return self._cells[x, y]

    def _is_corner(self, stop: int) -> bool:
        ways = [self._stops[other] - self._stops[stop] for other, _ in self._exits[stop]]
        return len(ways) != 2 or math.cos(cmath.phase(-ways[0] / ways[1])) < SHARP

    def _symmetries(self, lines: Lines) -> list[tuple[complex, complex]]:
        centre = complex(lines.mean()) if len(lines) else 0j
        marks = (lines - centre).tolist()
        turns = (cmath.rect(1, math.tau / n) for n in range(MAX_SYMMETRY, 1, -1))
        return [(centre, t) for t in turns if self.lay(0, Pose(centre, t), marks)][:1]


def _cuts(lines: Lines) -> list[list[complex]]:
    """The points along each line where another ends or has its middle with it, and those that
    leave at an end a piece as long as a much shorter line there: a curve may start with that."""
    lengths, middles = abs(lines[:, 1] - lines[:, 0]), lines.mean(1)
    places = [[0.0, length] for length in lengths.tolist()]
    seen = along(lines, lines)
    on = (abs(seen.imag) < TOLERANCE) & (seen.real > -TOLERANCE)
    on &= seen.real < lengths[:, None, None] + TOLERANCE
    for line, other, end in np.argwhere(on).tolist():
        place, length, short = seen[line, other, end].real, lengths[line], lengths[other]
        if TOLERANCE < place < length - TOLERANCE:
            places[line].append(place)
        elif 2 * short < length + TOLERANCE:
            places[line].append(short if place < short else length - short)
    for line in np.flatnonzero((abs(middles[:, None] - middles) < TOLERANCE).sum(1) > 1).tolist():
        places[line].append(lengths[line] / 2)
    return [
        [a + (b - a) * float(place) / abs(b - a) for place in sorted(own)]
        for (a, b), own in zip(lines.tolist(), places, strict=True)
    ]
