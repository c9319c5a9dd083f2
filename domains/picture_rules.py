"""The rules for repetition and parts, for any domain of pictures.

A program is grown from its first step, and only while all that it draws is part of the target:

- Parts. A draft goes on with a move to an opening of the target, and a call that draws there.
- Repetition. Where its last steps fit the target again, they become the body of a loop.
- Index. A constant in such a body becomes a function of the loop's index.

Drafts that have drawn equally much compete by their nats, and such groups take turns, so a dear
first part of a repetition is not lost among cheap drafts that have drawn more.
"""

from __future__ import annotations

import contextlib
import functools
import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from ecsynth import Goal, Reduction, Undefined

from .picture_steps import (
    MAX_COUNT,
    Aside,
    Call,
    Hidden,
    Loop,
    Step,
    Steps,
    Varying,
    Vocabulary,
    length_of,
    nats_of,
    value_at,
)
from .pictures import ORIGIN, Mark, Pose

PARTS_IN_BODY = 5
"""The body of a loop is made of at most so many parts."""

NATS_WEIGHT, SEAM_NATS, SEAM_POWER = 0.9, 5.0, 0.7
"""Drafts are ranked by their nats and by their seam: the joints that they leave half drawn."""

EARLY_NATS, ASIDE_NATS = 20.0, 15.0
"""The doubt about a loop that stops before it has to, and about going back after a part."""

TURN_NATS, PROGRESS_NATS, HASTE, HASTE_NATS = 6.0, 10.0, 0.8, 150.0
"""A group is put off each time that it has had a turn, and brought forward by its progress. On
every other turn, progress counts for HASTE times the best solution's nats, up to HASTE_NATS."""

SLACK_NATS = 5.0
"""A draft may be this much dearer than a useful solution, as a loop can make it cheaper."""

OVERDRAWN = 1.4
"""A loop with an index stops when a round makes more marks than this for each new piece."""

MAX_DRAFTS, WORK_PER_BREATH = 30_000, 200

Group = tuple[int, int]
"""How many pieces a draft has drawn, and how many kinds of them."""


class Canvas(Protocol):
    """A target, each bit of `whole` being a piece of it. `kinds` are sets of pieces that are
    alike, `joints` sets of pieces that touch, and `symmetries` the centres and the turns of
    rotations that keep the target."""

    whole: int
    kinds: list[int]
    joints: list[int]
    symmetries: list[tuple[complex, complex]]

    def lay(self, drawn: int, pose: Pose, marks: Sequence[Mark]) -> int | None:
        """The pieces that are drawn after these marks, or None if they spoil the picture."""

    def openings(self, drawn: int, pose: Pose | None) -> Sequence[Mark]:
        """The likeliest marks to come next, each from its start to its end."""


class Draft(NamedTuple):
    """A program that draws a part. Its last part is `steps[first:]`, and starts at `start`."""

    steps: Steps
    drawn: int
    end: Pose
    before: Draft | None = None
    first: int = 0
    start: Pose = ORIGIN
    doubt: float = 0.0


class Part(NamedTuple):
    """The last steps of a draft, with their first mark, and what is drawn by their end."""

    before: Draft
    body: Steps
    mark: Mark
    start: Pose
    end: Pose
    drawn: int


BLANK = Draft((), 0, ORIGIN)


class PictureRule:
    """The rule for a domain with this vocabulary, whose targets become canvases by `canvas`."""

    __name__ = "pictures"
    share = 3000.0

    def __init__(self, vocabulary: type[Vocabulary], canvas: Callable[[Any], Canvas]) -> None:
        self.vocabulary, self.canvas = vocabulary, canvas

    def __call__(self, goal: Goal) -> Iterable[Reduction | None]:
        (inputs, target), blank = goal.examples[0], self.vocabulary.blank
        if inputs != (blank,) or type(target) is not type(blank):
            return ()
        if self not in goal.stock.notes:
            goal.stock.notes[self] = self.vocabulary.of(goal.stock)
        words = goal.stock.notes[self]
        return Drafting(words, self.canvas(target), goal.allowance).run() if words else ()


class Drafting:
    """The search for one picture."""

    def __init__(self, words: Vocabulary, canvas: Canvas, allowance: Callable[[], float]) -> None:
        self.words, self.canvas, self.allowance = words, canvas, allowance
        self._work, self._marks, self._bound = 0, 0, allowance()
        self._groups: dict[Group, list[tuple[float, int, Draft]]] = {}
        self._delays: dict[Group, float] = defaultdict(float)
        self._least: dict[object, float] = {}
        self._order, self._turns = itertools.count(), itertools.count()
        self._seam = functools.cache(self._count_seam)

    def run(self) -> Iterator[Reduction | None]:
        draft: Draft | None = BLANK
        while draft is not None and len(self._least) < MAX_DRAFTS:
            self._bound = self.allowance()
            for new in itertools.chain(self._repetitions(draft), self._parts(draft)):
                if new.drawn != self.canvas.whole:
                    self._keep(new)
                elif nats_of(new.steps) < self._bound:
                    yield Reduction(self.words.text(new.steps))
                    self._bound = self.allowance()
            breaths, self._work = divmod(self._work, WORK_PER_BREATH)
            yield from [None] * breaths
            draft = self._next()

    def _keep(self, draft: Draft) -> None:
        self._work += 3
        nats, drawn = nats_of(draft.steps), draft.drawn
        key = drawn, draft.end.key, draft.start.key
        if nats < min(self._bound + SLACK_NATS, self._least.get(key, nats + 1) - 1e-6):
            self._least[key] = nats
            group = drawn.bit_count(), sum([drawn & kind > 0 for kind in self.canvas.kinds])
            entry = (
                NATS_WEIGHT * nats + draft.doubt + SEAM_NATS * self._seam(drawn),
                next(self._order),
                draft,
            )
            heapq.heappush(self._groups.setdefault(group, []), entry)

    def _count_seam(self, drawn: int) -> float:
        self._work += len(self.canvas.joints) // 20
        return math.pow(
            sum([0 < drawn & joint < joint for joint in self.canvas.joints]), SEAM_POWER
        )

    def _next(self) -> Draft | None:
        self._work += 1 + len(self._groups) // 10
        groups, delays = self._groups, self._delays
        if not groups:
            return None
        worth = PROGRESS_NATS
        if next(self._turns) % 2:
            worth = min(HASTE * self._bound, HASTE_NATS)
        haste = worth / self.canvas.whole.bit_count()
        group = min(groups, key=lambda g: groups[g][0][0] + delays[g] - haste * g[0])
        delays[group] += TURN_NATS
        _, _, draft = heapq.heappop(groups[group])
        if not groups[group]:
            del groups[group]
        return draft

    def _parts(self, draft: Draft) -> Iterator[Draft]:
        nats = nats_of(draft.steps)
        for opening in self._openings(draft.drawn, draft.end if draft.steps else None):
            for call in self.words.strokes(length_of(opening)):
                if nats + call.nats < self._bound + SLACK_NATS:
                    yield from self._joined(draft, (call,), _aligned(call.marks[0], opening))

    def _repetitions(self, draft: Draft) -> Iterator[Draft]:
        if nats_of(draft.steps) + self.words.loop_nats > self._bound:
            return
        openings = self._openings(draft.drawn, draft.end)
        for last in itertools.islice(_history(draft), PARTS_IN_BODY):
            if (before := last.before) is None:
                break
            body = draft.steps[last.first :]
            self._work += 5 * len(body)
            mark, _ = self.words.outline(body)
            assert mark is not None
            part = Part(before, body, mark, last.start, draft.end, draft.drawn)
            copies = list(self._copies(part, draft.drawn, openings))
            for again, _, _ in copies:
                move = part.start.to(again)
                start = part.start if before.steps else self._rewound(part, move)
                for whole in self._bodies(part, body, move):
                    yield from self._iterated(before, whole, start)
            yield from self._indexed(part, openings, {copy[0].key: copy[2] for copy in copies})
            yield from self._triangles(part, copies)
            yield from self._rosettes(part)
            if part.start.key != part.end.key:
                steps = (*draft.steps[: last.first], self.words.aside(body))
                yield last._replace(
                    steps=steps, drawn=draft.drawn, end=part.start, doubt=ASIDE_NATS
                )

    def _copies(
        self, part: Part, drawn: int, openings: Sequence[Mark]
    ) -> Iterator[tuple[Pose, Pose, int]]:
        """Where the part can be drawn again: its start and its end, and what is drawn by then."""
        length = length_of(part.mark)
        for opening in openings:
            if length_of(opening) == length:
                start = _aligned(part.mark, opening)
                if (laid := self._follow(part.body, start, drawn)) and laid[1] != drawn:
                    yield start, *laid

    def _rewound(self, part: Part, move: Pose) -> Pose:
        """Where a straight row of the part begins, as a picture may have been begun inside one."""
        start, back = part.start, move.to(ORIGIN)
        straight = abs(move.heading - 1) < 1e-3 < abs(move.place)
        while straight and self._follow(part.body, start.then(back), 0):
            start = start.then(back)
        return start

    def _bodies(self, part: Part, body: Steps, move: Pose) -> Iterator[Steps]:
        """The body of a part, made to move so in all: by going on, or by going back first."""
        self._work += 8
        if onward := self.words.travel(body, part.end.to(part.start.then(move))):
            yield onward[0]
        if part.start.key != part.end.key and (
            back := self.words.travel((self.words.aside(body),), move)
        ):
            yield back[0]

    def _rosettes(self, part: Part) -> Iterator[Draft]:
        """Loops that go out from a centre of symmetry, come back and turn."""
        for centre, turn in self.canvas.symmetries:
            out = part.start.place - centre
            hub = Pose(centre, out / abs(out) if abs(out) > 1e-2 else part.start.heading)
            self._work += 8
            if way := self.words.travel((), hub.to(part.start)):
                spoke = self.words.aside((*way[0], *part.body))
                if turned := self.words.travel((spoke,), Pose(0j, turn)):
                    yield from self._iterated(part.before, turned[0], hub)

    def _indexed(
        self, part: Part, openings: Sequence[Mark], copied: dict[Any, int]
    ) -> Iterator[Draft]:
        """Loops in which the part is one round, and the next or the last one is at an opening."""
        poses = [part.end, part.start, *(_aligned(part.mark, o) for o in openings)]
        poses = list({pose.key: pose for pose in poses}.values())
        self._work += 2 * len(openings)
        for index, body in self.words.variants(part.body):
            self._work += 8
            with contextlib.suppress(Undefined):  # such as an invention that divides by the index
                for pose, other in itertools.product(poses, {index + 1, index - 1} - {0}):
                    if other < index and pose.key in copied:
                        continue
                    laid = self._follow(body, pose, part.drawn, other)
                    if not laid or laid[1] in (part.drawn, copied.get(pose.key)):
                        continue
                    move = part.start.to(pose) if other > index else pose.to(part.start)
                    for whole in self._bodies(part, body, move):
                        yield from self._around(part, whole, index)

    def _triangles(self, part: Part, copies: Sequence[tuple[Pose, Pose, int]]) -> Iterator[Draft]:
        """Loops that draw the part once, then twice in a row, and so on."""
        size, earlier = (part.drawn ^ part.before.drawn).bit_count(), part.before.drawn.bit_count()
        if earlier + 6 * size > self.canvas.whole.bit_count():
            return
        for second, end, drawn in copies:
            if drawn.bit_count() < earlier + 2 * size:
                continue
            move = part.start.to(second)
            for third, _, more in self._copies(part, drawn, self._openings(drawn, end)):
                along = second.to(third)
                if self._row(part, second.then(move), along, more) < earlier + 6 * size:
                    continue
                for row in self._bodies(part, part.body, along):
                    inner: Step = self.words.loop(self.words.index, row)
                    if second.key != third.key:
                        inner = self.words.aside((inner,))
                    if whole := self.words.travel((inner,), move):
                        yield from self._around(part, whole[0], 1)

    def _row(self, part: Part, start: Pose, along: Pose, drawn: int) -> int:
        """How many pieces are drawn after three copies of the part in a row; 0 if none fit."""
        for _ in range(3):
            if not (laid := self._follow(part.body, start, drawn)):
                return 0
            start, drawn = start.then(along), laid[1]
        return drawn.bit_count()

    def _around(self, part: Part, body: Steps, index: int) -> Iterator[Draft]:
        """Loops whose round number `index` starts where the part does."""
        lead = ORIGIN
        for i in range(index):
            self._work += 4 * len(body)
            lead = lead.then(self.words.outline(body, i)[1])
        yield from self._iterated(part.before, body, part.start.then(lead.to(ORIGIN)), binds=True)

    def _iterated(
        self, before: Draft, body: Steps, start: Pose, binds: bool = False
    ) -> Iterator[Draft]:
        """The body in loops of every length that fits."""
        if nats_of(before.steps) + nats_of(body) > self._bound:
            return
        if (arrival := self._arrival(before, start)) is None:
            return
        steps, start = arrival
        pose, drawn, loops = start, before.drawn, list[tuple[Loop, int, Pose]]()
        for index in range(MAX_COUNT):
            marks = self._marks
            if not (laid := self._follow(body, pose, drawn, index)):
                break
            if binds and self._marks - marks > OVERDRAWN * (laid[1] ^ drawn).bit_count():
                break
            if index > 1 and laid[1] == (loops[-1][1] if loops else before.drawn):
                break
            pose, drawn = laid
            if index > binds and (times := self.words.counts.get(index + 1)):
                loops.append((self.words.loop(times, body, binds), drawn, pose))
        for number, (loop, drawn, pose) in enumerate(loops, 1):
            doubt = EARLY_NATS * (number < len(loops))
            yield Draft((*steps, loop), drawn, pose, before, len(steps), start, doubt)

    def _joined(self, before: Draft, part: Steps, start: Pose) -> Iterator[Draft]:
        if self._follow(part, start, before.drawn) and (arrival := self._arrival(before, start)):
            steps, start = arrival
            laid = self._follow(part, start, before.drawn)
            if laid and laid[1] != before.drawn:
                yield Draft((*steps, *part), laid[1], laid[0], before, len(steps), start)

    def _arrival(self, before: Draft, start: Pose) -> tuple[Steps, Pose] | None:
        """The steps that go on to about `start`, and where they end. A picture starts anywhere."""
        self._work += 3
        here = before.end if before.steps else Pose(start.place)
        way = self.words.travel(before.steps, here.to(start))
        return way and (way[0], here.then(way[1]))

    def _openings(self, drawn: int, pose: Pose | None) -> Sequence[Mark]:
        self._work += 15
        return self.canvas.openings(drawn, pose)

    def _follow(
        self, steps: Steps, pose: Pose, drawn: int, index: int = 0
    ) -> tuple[Pose, int] | None:
        """Where the steps end and what is drawn by then, unless they spoil the picture."""
        for step in steps:
            self._work += 1
            if isinstance(step, Varying):
                step = self.words.call(step.production, step.arguments, index)
            if isinstance(step, Call):
                if (
                    more := self.canvas.lay(drawn, pose, step.marks) if step.marks else drawn
                ) is None:
                    return None
                pose, drawn = pose.then(step.end), more
                self._marks += len(step.marks)
                self._work += len(step.marks)
            elif isinstance(step, Hidden):
                pose = pose.then(step.end)
            elif isinstance(step, Aside):
                if not (laid := self._follow(step.body, pose, drawn, index)):
                    return None
                drawn = laid[1]
            else:
                for i in range(value_at(step.times, index)):
                    if not (
                        laid := self._follow(step.body, pose, drawn, i if step.binds else index)
                    ):
                        return None
                    pose, drawn = laid
        return pose, drawn


def _history(draft: Draft | None) -> Iterator[Draft]:
    while draft is not None:
        yield draft
        draft = draft.before


def _aligned(mark: Mark, opening: Mark) -> Pose:
    """The pose from which a mark starts where the opening does, and runs the same way."""
    turn = (opening[1] - opening[0]) / (mark[1] - mark[0])
    turn /= abs(turn)
    return Pose(opening[0] - turn * mark[0], turn)
