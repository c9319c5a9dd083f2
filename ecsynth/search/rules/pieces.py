"""Put the outputs together from pieces, as a shortest path.

A piece is a term whose value occurs in every output, or a literal. A cut is an offset into each
output, and a piece leads from one cut to another. Paths grow from both ends. One that gets through
is a solution; where two do not meet, the gap between them is a goal.
"""

from __future__ import annotations

import functools
import heapq
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ecsynth.language.program import Function, Literal, Primitive, Program, apply
from ecsynth.language.sketch import GIVEN, Hole
from ecsynth.language.types import CHAR, STR, arrow, list_of
from ecsynth.machine.machine import Scan
from ecsynth.search.goal import NATS_PER_HALVING, Goal, Specification
from ecsynth.search.jobs import Hits
from ecsynth.search.laws.laws import Laws

SHARE, GAP_SHARE, BATCH = 1.0, 1.0, 64
MAX_CUTS, MAX_LITERAL, MAX_GAPS, GAP_ENDS = 400, 80, 2, 4
STEP_TICKS, PIECE_TICKS, PIECE_BYTES, FIRST_GAP_TICKS = 150, 1000, 500, 50_000
GAP_NATS, FREE_NATS = 5.0, 10.0
"""What a character is reckoned to cost while it is in a gap, and what a short term costs."""

Texts = tuple[str, ...]
Cut = tuple[int, ...]


class Piece(NamedTuple):
    """`nats` includes those of a concatenation."""

    texts: Texts
    program: Program
    nats: float


class Path(NamedTuple):
    nats: float
    programs: tuple[Program, ...]


def _inside(whole: Any, part: Any) -> Any:
    if (part not in whole) if type(whole) is str else ("".join(part) not in "".join(whole)):
        raise ValueError("not a part")
    return part


INSIDE = {t: Primitive("inside", arrow(t, t, t), Function(_inside)) for t in (STR, list_of(CHAR))}


def apply_to(goal: Goal) -> None:
    if goal.type in INSIDE and goal.rules.count("pieces") < MAX_GAPS:
        for laws in goal.laws:
            kinds = {str(inverse.undo) for inverse in laws.inverses}
            if kinds == {"after", "before"} and set(laws.operation.parameters) == {goal.type}:
                _Assembly(goal, laws)
                return


class _Paths:
    """The cheapest path to each cut from one end. From the right, all texts are reversed."""

    def __init__(self, outputs: Texts, literal: Callable[[str], Piece | None]) -> None:
        self.outputs, self._literal = outputs, literal
        self.best: dict[Cut, Path] = {}
        self.steps = 0
        self._pieces: dict[str, list[Piece]] = defaultdict(list)
        self._cuts: dict[int, list[Cut]] = defaultdict(list)
        self._pending: list[tuple[float, Cut]] = []
        self._reach((0,) * len(outputs), Path(0.0, ()))

    def add(self, piece: Piece) -> None:
        self._pieces[piece.texts[0]].append(piece)
        for offset, cuts in list(self._cuts.items()):
            if self.outputs[0].startswith(piece.texts[0], offset):
                for cut in cuts[:]:
                    self._follow(cut, piece)

    def settle(self) -> None:
        while self._pending:
            nats, cut = heapq.heappop(self._pending)
            if nats == self.best[cut].nats:
                for piece in self._leaving(cut):
                    self._follow(cut, piece)

    def _leaving(self, cut: Cut) -> Iterator[Piece]:
        rests = [output[offset:] for output, offset in zip(self.outputs, cut, strict=True)]
        self.steps += 3 + len(rests[0]) // 8
        for end in range(len(rests[0]) + 1):
            yield from self._pieces.get(rests[0][:end], ())
        common = os.path.commonprefix(rests)[:MAX_LITERAL]
        yield from filter(None, (self._literal(common[: i + 1]) for i in range(len(common))))

    def _follow(self, cut: Cut, piece: Piece) -> None:
        self.steps += 1
        if all(map(str.startswith, self.outputs, piece.texts, cut)):
            nats, programs = self.best[cut]
            end = tuple([offset + len(text) for offset, text in zip(cut, piece.texts, strict=True)])
            self.steps += 2
            self._reach(end, Path(nats + piece.nats, (*programs, piece.program)))

    def _reach(self, cut: Cut, path: Path) -> None:
        if cut not in self.best:
            if len(self.best) >= MAX_CUTS and cut != tuple(map(len, self.outputs)):
                return
            self._cuts[cut[0]].append(cut)
        elif self.best[cut].nats <= path.nats:
            return
        self.best[cut] = path
        heapq.heappush(self._pending, (path.nats, cut))

    def furthest(self) -> list[Cut]:
        return heapq.nlargest(GAP_ENDS, self.best, key=sum)


class _Assembly:
    def __init__(self, goal: Goal, laws: Laws) -> None:
        self._goal, self._operation = goal, laws.operation
        self._swapped = any(i.position == 0 and str(i.undo) == "after" for i in laws.inverses)
        self._outputs = self._texts(goal.wanted)
        self._literal = functools.cache(self._make_literal)
        self._forward = _Paths(self._outputs, self._literal)
        self._backward = _Paths(
            _reversed(self._outputs), lambda text: (p := self._literal(text[::-1])) and _mirror(p)
        )
        self._posed: set[tuple[Texts, ...]] = set()
        self._seen, self._waiting, self._patience = 0.0, False, FIRST_GAP_TICKS
        sketch = apply(INSIDE[goal.type], GIVEN, Hole(0))
        banks = [goal.workshop.banks.of(goal.scope, goal.type)]
        goal.scan(sketch, banks, goal.given, self._add, share=SHARE, batch=BATCH, distinct=True)
        self._settle()

    def _texts(self, values: Sequence[int]) -> Texts:
        return tuple(["".join(self._goal.workshop.values.value(value)) for value in values])

    def _make_literal(self, text: str) -> Piece | None:
        goal = self._goal
        o = goal.workshop.operations.literal(Literal(text, goal.type), goal.scope)
        return o and Piece((text,) * len(goal.rows), o.head, o.nats + self._operation.nats)

    def _add(self, hits: Hits, _: Scan) -> None:
        terms = self._goal.machine.terms
        for term, *values in hits.tolist():
            self._goal.machine.charge(PIECE_TICKS, PIECE_BYTES)
            if terms.nats(term) <= _worth(texts := self._texts(values)):
                piece = Piece(texts, terms.program(term), terms.nats(term) + self._operation.nats)
                self._forward.add(piece)
                self._backward.add(_mirror(piece))
        self._settle()

    def _settle(self) -> None:
        goal = self._goal
        for paths in self._forward, self._backward:
            paths.settle()
            goal.machine.charge(STEP_TICKS * paths.steps)
            paths.steps = 0
        whole = self._forward.best.get(tuple(map(len, self._outputs)))
        if whole and whole.programs and whole.nats <= 2 * FREE_NATS + _worth(self._outputs):
            goal.offer(self._joined(whole.programs), whole.nats - self._operation.nats)
        if not self._waiting:  # pieces come in bursts, and a gap should profit from all of one
            self._waiting = True
            goal.later(self._pose_gaps, SHARE, self._patience)
            self._patience *= 2

    def _joined(self, programs: Sequence[Program]) -> Program:
        first, *others = programs
        if not others:
            return first
        pair = first, self._joined(others)
        return self._operation.on(*(pair[::-1] if self._swapped else pair))

    def _pose_gaps(self) -> None:
        self._waiting = False
        gaps = []
        for start, end in itertools.product(self._forward.furthest(), self._backward.furthest()):
            ends = [len(output) - offset for output, offset in zip(self._outputs, end, strict=True)]
            if all(map(int.__le__, start, ends)) and list(start) != ends:
                gap = tuple([o[a:b] for o, a, b in zip(self._outputs, start, ends, strict=True)])
                before, after = self._forward.best[start], self._backward.best[end]
                length = sum(map(len, gap)) / len(gap)
                gaps.append((before.nats + after.nats + GAP_NATS * length, gap, before, after))
        self._goal.machine.charge(STEP_TICKS * (20 + len(self._forward.best) // 4))
        for _, gap, before, after in sorted(gaps, key=lambda g: g[0])[:2]:
            self._pose(before, (gap,), after)
            for separator in _separators(gap):
                if piece := self._literal(separator):
                    left, _, right = zip(*(text.partition(separator) for text in gap), strict=True)
                    self._pose(before, (left, right), after, piece)

    def _pose(
        self, before: Path, gaps: tuple[Texts, ...], after: Path, between: Piece | None = None
    ) -> None:
        goal = self._goal
        if gaps in self._posed or gaps == (self._outputs,):
            return
        self._posed.add(gaps)
        intern, convert = goal.workshop.values.intern, str if goal.type == STR else list
        holes = {
            i: Specification.of(
                goal.type, goal.scope, zip(goal.rows, map(intern, map(convert, gap)), strict=True)
            )
            for i, gap in enumerate(gaps)
        }
        middle = [Hole(0), between.program, Hole(1)] if between else [Hole(0)]
        sketch = self._joined([*before.programs, *middle, *after.programs[::-1]])
        nats = before.nats + after.nats + (between.nats + self._operation.nats if between else 0)
        longest = max(sum(map(len, gap)) for gap in gaps)
        progress = 1 - longest / sum(map(len, self._outputs))
        self._seen += progress
        # What is explained has paid for its nats, which `reduce` would count against the share.
        share = GAP_SHARE * progress / (0.2 + self._seen) * 2 ** (min(nats, 60) / NATS_PER_HALVING)
        goal.reduce("pieces", sketch, holes, nats=nats, share=share)


def _worth(texts: Texts) -> float:
    """The most nats that a term may cost for giving these. Many terms give a stray character by
    chance, most of all where they may give nothing on other rows, and enough of them would spell
    out any table."""
    if not any(texts):
        return 0.0
    characters = sum(map(len, set(texts)))
    return GAP_NATS * characters + FREE_NATS if all(texts) else GAP_NATS / 2 * characters


def _separators(texts: Texts) -> list[str]:
    """The first stretch, if any, that all the texts have between two others, and equally often."""
    for character in dict.fromkeys(texts[0]):
        splits = [text.partition(character) for text in texts]
        counts = {text.count(character) for text in texts}
        if not character.isalnum() and len(counts) == 1 and all(map(all, splits)):
            rest = os.path.commonprefix([after[:-1] for _, _, after in splits])
            return [character + rest]
    return []


def _reversed(texts: Texts) -> Texts:
    return tuple([text[::-1] for text in texts])


def _mirror(piece: Piece) -> Piece:
    return piece._replace(texts=_reversed(piece.texts))
