"""Towers of blocks that a moving hand drops, with DreamCoder's 14 primitives.

A block's mark is the stretch of ground that it covers. The hand heads right (1) or left (-1).
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ecsynth import Domain, EcsynthError, Stock, primitive

from . import picture_tasks
from .picture_rules import PictureRule
from .picture_steps import Steps, Vocabulary, nats_of
from .pictures import MAX_MARKS, Mark, Picture, Pose, aside, repeat, summary, svg

HEIGHTS = {6: 2, 2: 6}
"""The height of the block of each width."""

NEAREST, FARTHEST = 3, 160

Block = tuple[int, int, int, int]


class tower(Picture):
    @functools.cached_property
    def blocks(self) -> list[Block]:
        """(left, bottom, width, height) of each once it has dropped, the leftmost edge at 0."""
        spans = [sorted(span) for span in self.marks.real.astype(int).tolist()]
        edge = min((left for left, _ in spans), default=0)
        skyline: dict[int, int] = {}
        blocks = []
        for left, right in spans:
            bottom, height = (
                max(skyline.get(x, 0) for x in range(left, right)),
                HEIGHTS[right - left],
            )
            skyline.update(dict.fromkeys(range(left, right), bottom + height))
            blocks.append((left - edge, bottom, right - left, height))
        return sorted(blocks)

    def met_by(self, other: tower) -> bool:
        return len(self) == len(other) and self.blocks == other.blocks


def lying(rest: tower) -> tower:
    return tower([(-3, 3)]).then(rest)


def standing(rest: tower) -> tower:
    return tower([(-1, 1)]).then(rest)


def move(distance: int, rest: tower) -> tower:
    return tower((), Pose(distance)).then(rest)


def reverse(rest: tower) -> tower:
    return tower((), Pose(0, -1)).then(rest)


def loop(count: int, body: Callable[[int, tower], tower], rest: tower) -> tower:
    return repeat(count, body, rest)


def embed(body: Callable[[tower], tower], rest: tower) -> tower:
    return aside(body, rest)


def read(blocks: Any) -> tower:
    """The tower whose blocks lie at [left, bottom, width, height]."""
    if not isinstance(blocks, list) or len(blocks) > MAX_MARKS:
        raise EcsynthError(f"a tower is a list of at most {MAX_MARKS:,} blocks")
    for number, block in enumerate(blocks, 1):
        match block:
            case [int(left), int(), int(width), int(height)] if (
                HEIGHTS.get(width) == height and abs(left) < 1e6
            ):
                continue
        raise EcsynthError(
            f"block {number} is {block!r}, not [left, bottom, 6, 2] or [left, bottom, 2, 6]"
        )
    built = tower(
        [(left, left + width) for left, _, width, _ in sorted(blocks, key=lambda b: b[1])]
    )
    edge = min((block[0] for block in blocks), default=0)
    for given, dropped in zip(sorted(blocks), built.blocks, strict=True):
        if (given[0] - edge, *given[1:]) != dropped:
            raise EcsynthError(f"the block {given} does not rest on the ground or on another")
    return built


def draw(value: tower) -> str:
    corners = (0, 0), (1, 0), (1, 1), (0, 1), (0, 0)
    outlines = ([complex(x + i * w, y + j * h) for i, j in corners] for x, y, w, h in value.blocks)
    return svg(outlines, fill="wheat")


class Site:
    """A tower to be built. A block may be dropped once all that lie under it have been."""

    def __init__(self, target: tower) -> None:
        self.whole = (1 << len(target)) - 1
        self._stacks: dict[Mark, list[tuple[int, int]]] = {}
        self.symmetries: list[tuple[complex, complex]] = []
        self.joints: list[int] = []
        kinds, columns = dict.fromkeys(HEIGHTS, 0), dict[int, int]()
        for number, (left, _, width, _) in enumerate(sorted(target.blocks, key=lambda b: b[1])):
            bit, span = 1 << number, range(left, left + width)
            under = {columns[x] for x in span if x in columns}
            columns.update(dict.fromkeys(span, bit))
            self._stacks.setdefault((left, left + width), []).append((bit, sum(under)))
            self.joints += [bit | other for other in under]
            kinds[width] |= bit
        self._places = sorted(self._stacks, key=lambda mark: sum(mark).real)
        self._stacks.update({(b, a): stack for (a, b), stack in self._stacks.items()})
        self.kinds = list(kinds.values())

    def lay(self, drawn: int, pose: Pose, marks: Iterable[Mark]) -> int | None:
        place, heading = pose
        for a, b in marks:
            if not (bit := self._next(drawn, (place + heading * a, place + heading * b))):
                return None
            drawn |= bit
        return drawn

    def openings(self, drawn: int, pose: Pose | None) -> Sequence[Mark]:
        free = [mark for mark in self._places if self._next(drawn, mark)]
        near = sorted(free, key=lambda m: abs(sum(m) / 2 - pose.place))[:NEAREST] if pose else []
        chosen = dict.fromkeys(near + free[:1] + free[-1:])
        return [mark for a, b in chosen for mark in ((a, b), (b, a))]

    def _next(self, drawn: int, mark: Mark) -> int:
        for bit, under in self._stacks.get(mark, ()):
            if not drawn & bit:
                return bit if drawn & under == under else 0
        return 0


class Hand(Vocabulary):
    blank, loop_name, aside_name = tower(), "tower_loopM", "tower_embed"
    needs = "moveHand", "reverseHand", "1"

    def __init__(self, stock: Stock) -> None:
        super().__init__(stock)
        self._reverse = (self.call(self.productions["reverseHand"], ()),)
        moves = {n: self.call(self.productions["moveHand"], (t,)) for n, t in self.counts.items()}
        strides: dict[int, Steps] = {}
        for n, call in moves.items():
            for times, term in self.counts.items():
                steps = (self.loop(term, (call,)),) if times > 1 else (call,)
                strides[n * times] = min(steps, strides.get(n * times, steps), key=nats_of)
        self._ways: list[Steps] = [()]
        for distance in range(1, FARTHEST):
            ways = [self._ways[distance - n] + s for n, s in strides.items() if n <= distance]
            self._ways.append(min(ways, key=nats_of))

    def spell(self, steps: Steps, move: Pose) -> tuple[Steps, Pose] | None:
        distance = round(move.place.real)
        if abs(distance) >= FARTHEST:
            return None
        back, reversed_ = distance < 0, move.heading.real < 0
        way = self._reverse * back + self._ways[abs(distance)] + self._reverse * (back != reversed_)
        return steps + way, move


FUNCTIONS: dict[str, Callable[..., object]] = {
    "3x1": lying, "1x3": standing, "moveHand": move, "reverseHand": reverse,
    "tower_loopM": loop, "tower_embed": embed,
}  # fmt: skip

domain: Domain = Domain(
    "towers",
    primitives=[primitive(function, name=name) for name, function in FUNCTIONS.items()],
    constants={str(n): n for n in range(1, 9)},
    continuation="tower",
    tasks=lambda: picture_tasks.train(domain, tower(), picture_tasks.towers()),
    test=lambda: picture_tasks.test(domain, tower(), picture_tasks.towers()),
    readers={"tower": read},
    read_examples=lambda record: [((tower(),), read(record["blocks"]))],
    show=summary,
    draw=draw,
    rules=[PictureRule(Hand, Site)],
)
