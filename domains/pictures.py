"""Pictures that are made one mark after another: what towers and turtle graphics share.

Points are complex numbers, and a mark is a pair of them. A program takes the picture that is to
follow, and puts its own marks before it, so on the blank picture it gives just what it draws.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

Mark = tuple[complex, complex]

MAX_MARKS = 2000
"""The most that a picture in a task file may have."""

MARGIN, PIXELS = 0.05, 400


class Pose(NamedTuple):
    """A place and a heading of length 1; or the move that leads there from the origin."""

    place: complex = 0j
    heading: complex = 1 + 0j

    def then(self, move: Pose) -> Pose:
        return Pose(self.place + self.heading * move.place, self.heading * move.heading)

    def to(self, other: Pose) -> Pose:
        """The move from here to there."""
        return Pose((other.place - self.place) / self.heading, other.heading / self.heading)

    @property
    def key(self) -> tuple[int, int, int, int]:
        """The same for poses that differ by rounding errors."""
        p, h = self.place * 500, self.heading * 500
        return round(p.real), round(p.imag), round(h.real), round(h.imag)


ORIGIN = Pose()


class Picture:
    """Marks in the order of their making, from the origin, and the pose in which that ends."""

    def __init__(self, marks: Any = (), end: Pose = ORIGIN) -> None:
        self.marks = np.asarray(marks, complex).reshape(-1, 2)
        self.end = end

    def then(self, rest: Picture) -> Self:
        later = self.end.place + self.end.heading * rest.marks
        return type(self)(np.concatenate([self.marks, later]), self.end.then(rest.end))

    def __len__(self) -> int:
        return len(self.marks)

    @functools.cached_property
    def _key(self) -> bytes:
        return bytes(np.concatenate([self.marks.ravel(), self.end]).round(9) + 0j)  # no -0.0

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._key == other._key

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.marks.round(6).tolist()}, {self.end})"


P = TypeVar("P", bound=Picture)


def repeat(count: int, body: Callable[[int, P], P], rest: P) -> P:
    for index in reversed(range(count)):
        rest = body(index, rest)
    return rest


def aside(body: Callable[[P], P], rest: P) -> P:
    """Do `body`, and go on from where it started."""
    kind = type(rest)
    return kind(body(kind()).marks).then(rest)


def summary(examples: Sequence[tuple[Any, Picture | None]]) -> str:
    """A line about the picture of the first example."""
    if (picture := examples[0][1]) is None:
        return "no picture"
    return f"{len(picture)} marks, {np.ptp(picture.marks.real) if picture else 0:.3g} wide"


def svg(outlines: Iterable[Iterable[complex]], fill: str = "none") -> str:
    """A document that shows lines through the given points, with the imaginary axis upwards."""
    lines = [[point.conjugate() for point in outline] for outline in outlines]
    points = np.array([point for line in lines for point in line] or [0j])
    left, top = points.real.min(), points.imag.min()
    width, height = np.ptp(points.real), np.ptp(points.imag)
    pad = MARGIN * (max(width, height) or 1)
    paths = ["M" + " ".join(f"{p.real:.5g},{p.imag:.5g}" for p in line) for line in lines]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{PIXELS}" height="{PIXELS}" '
        f'viewBox="{left - pad:g} {top - pad:g} {width + 2 * pad:g} {height + 2 * pad:g}">'
        f'<path d="{" ".join(paths)}" fill="{fill}" stroke="black" stroke-width="{pad / 10:g}" '
        'stroke-linecap="round"/></svg>\n'
    )
