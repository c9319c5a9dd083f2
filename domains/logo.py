"""Turtle graphics, with DreamCoder's 27 primitives. Angles are in whole turns.

Drawings match up to translation, and however their lines are cut into segments.
"""

from __future__ import annotations

import bisect
import cmath
import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NewType

from ecsynth import Domain, EcsynthError, Stock, Term, constant, primitive

from . import picture_tasks
from .logo_lines import TOLERANCE, Lines, Sheet, bounds, centred, covered
from .picture_rules import PictureRule
from .picture_steps import Call, Steps, Varying, Vocabulary
from .pictures import MAX_MARKS, ORIGIN, Picture, Pose, aside, repeat, summary, svg

tangle = NewType("tangle", float)
tlength = NewType("tlength", float)

ANGLES, LENGTHS, ANGLE_TOLERANCE = 3000, 500, 1e-4


class turtle(Picture):
    @functools.cached_property
    def segments(self) -> Lines:
        return centred(self.marks)

    @functools.cached_property
    def _extent(self) -> complex:
        low, high = bounds(self.marks)
        return high - low

    def met_by(self, other: turtle) -> bool:
        return (
            abs(self._extent - other._extent) < 3 * TOLERANCE
            and covered(self.segments, other.segments)
            and covered(other.segments, self.segments)
        )


def forward(length: tlength, turn: tangle, rest: turtle) -> turtle:
    end = Pose(length, cmath.rect(1, math.tau * turn))
    return turtle([(0, length)] if abs(length) > 1e-9 else [], end).then(rest)


def pen_up(body: Callable[[turtle], turtle], rest: turtle) -> turtle:
    return turtle((), body(turtle()).end).then(rest)


def get_set(body: Callable[[turtle], turtle], rest: turtle) -> turtle:
    return aside(body, rest)


def loop(count: int, body: Callable[[int, turtle], turtle], rest: turtle) -> turtle:
    return repeat(count, body, rest)


def add_angles(a: tangle, b: tangle) -> tangle:
    return tangle(a + b)


def subtract_angles(a: tangle, b: tangle) -> tangle:
    return tangle(a - b)


def multiply_angle(a: tangle, n: int) -> tangle:
    return tangle(a * n)


def divide_angle(a: tangle, n: int) -> tangle:
    return tangle(a / n)


def multiply_length(a: tlength, n: int) -> tlength:
    return tlength(a * n)


def divide_length(a: tlength, n: int) -> tlength:
    return tlength(a / n)


def read(segments: Any) -> turtle:
    """The drawing whose segments are [x0, y0, x1, y1]."""
    if not isinstance(segments, list) or len(segments) > MAX_MARKS:
        raise EcsynthError(f"a drawing is a list of at most {MAX_MARKS:,} segments")
    for number, s in enumerate(segments, 1):
        numbers = isinstance(s, list) and all(type(v) in (int, float) and abs(v) < 1e6 for v in s)
        if not numbers or len(s) != 4:
            raise EcsynthError(f"segment {number} is {s!r}, not [x0, y0, x1, y1], each under 1e6")
    return turtle([(complex(*s[:2]), complex(*s[2:])) for s in segments if s[:2] != s[2:]])


class Ruler:
    """The cheapest term whose value is near a number."""

    def __init__(self, terms: Iterable[tuple[float, Term]], tolerance: float) -> None:
        self._terms, self._tolerance = sorted(terms, key=lambda entry: entry[0]), tolerance
        self._values = [value for value, _ in self._terms]
        self._near = functools.cache(self._find)

    def __call__(self, value: float) -> Term | None:
        return self._near(round(4 * value / self._tolerance))

    def _find(self, quarters: int) -> Term | None:
        low, high = (self._tolerance * (quarters / 4 + side) for side in (-1, 1))
        near = self._terms[bisect.bisect(self._values, low) : bisect.bisect(self._values, high)]
        return min((term for _, term in near), key=lambda term: term.nats, default=None)


class Pen(Vocabulary):
    blank, loop_name, aside_name = turtle(), "logo_forLoop", "logo_GETSET"
    needs = "logo_FWRT", "logo_PT"
    unstamped = ("logo_FWRT",)

    def __init__(self, stock: Stock) -> None:
        super().__init__(stock)
        self._forward = self.productions["logo_FWRT"]
        lengths, angles = stock.terms("tlength", LENGTHS), stock.terms("tangle", ANGLES)
        self._length = Ruler([(t.values[0], t) for t in lengths], TOLERANCE / 3)
        self._angle = Ruler([(_within_half(t.values[0]), t) for t in angles], ANGLE_TOLERANCE)

    def strokes(self, length: float) -> Sequence[Call]:
        plain = self._stride(length, 0)
        return [*super().strokes(length), *([plain] if plain and plain.marks else [])]

    def spell(self, steps: Steps, move: Pose) -> tuple[Steps, Pose] | None:
        """Turn, go with the pen up, and turn; or go along one axis and then the other."""
        x, y = complex(move.place.real), complex(0, move.place.imag)
        return self._by(steps, [move.place], move) or self._by(steps, [x, y], move)

    def _by(self, steps: Steps, legs: list[complex], move: Pose) -> tuple[Steps, Pose] | None:
        legs = [leg for leg in legs if abs(leg) > TOLERANCE]
        headings = [*legs, move.heading]
        turn = _turns(headings[0])
        if (turned := self._turned(steps, turn)) is None:
            return None
        (steps, pose), strides = turned, []
        for leg, following in zip(legs, headings[1:], strict=True):
            if (stride := self._stride(abs(leg), _turns(following / leg))) is None:
                return None
            strides.append(stride)
            pose = pose.then(stride.end)
        return (*steps, self.hidden("logo_PT", tuple(strides))) if strides else steps, pose

    def _turned(self, steps: Steps, turn: float) -> tuple[Steps, Pose] | None:
        """A turn goes into the last step if that is a stride."""
        if abs(turn) < ANGLE_TOLERANCE:
            return steps, ORIGIN
        last = steps[-1] if steps else None
        if isinstance(last, Call | Varying) and last.production is self._forward:
            length, old = last.arguments
            if len(old.values) == 1 and (new := self._angle(_within_half(old.values[0] + turn))):
                heading = cmath.rect(1, math.tau * (new.values[0] - old.values[0]))
                return (*steps[:-1], self.step(self._forward, (length, new))), Pose(0j, heading)
        stride = self._stride(0, turn)
        return stride and ((*steps, stride), stride.end)

    def _stride(self, length: float, turn: float) -> Call | None:
        distance, angle = self._length(length), self._angle(_within_half(turn))
        return distance and angle and self.call(self._forward, (distance, angle))


def _turns(heading: complex) -> float:
    return cmath.phase(heading) / math.tau


def _within_half(turns: float) -> float:
    """The same angle, from just over minus a half to just over a half."""
    return (turns + 0.499) % 1 - 0.499


FUNCTIONS: dict[str, Callable[..., object]] = {
    "FWRT": forward, "PT": pen_up, "GETSET": get_set, "forLoop": loop,
    "ADDA": add_angles, "SUBA": subtract_angles, "MULA": multiply_angle, "DIVA": divide_angle,
    "MULL": multiply_length, "DIVL": divide_length,
}  # fmt: skip
MEASURES = {"UA": 1.0, "ZA": 0.0, "epsA": 0.025, "UL": 1.0, "ZL": 0.0, "epsL": 0.05}

domain: Domain = Domain(
    "logo",
    primitives=[primitive(function, name=f"logo_{name}") for name, function in FUNCTIONS.items()]
    + [
        constant(f"logo_{name}", value, "tangle" if name.endswith("A") else "tlength")
        for name, value in MEASURES.items()
    ],
    constants={str(n): n for n in range(10)} | {"logo_IFTY": 20},
    continuation="turtle",
    tasks=lambda: picture_tasks.train(domain, turtle(), picture_tasks.drawings()),
    test=lambda: picture_tasks.test(domain, turtle(), picture_tasks.drawings()),
    readers={"turtle": read},
    read_examples=lambda record: [((turtle(),), read(record["segments"]))],
    show=summary,
    draw=lambda drawing: svg(drawing.marks.tolist()),
    rules=[PictureRule(Pen, lambda target: Sheet(target.segments))],
)
