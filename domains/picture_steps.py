"""Programs that draw, as sequences of steps, and the steps that a library has to offer."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

from ecsynth import Production, Stock, Term, Undefined, evaluate

from .pictures import ORIGIN, Mark, Picture, Pose

MAX_COUNT = 20
COUNTS, INDEXED_TERMS = 24, 120
INDICES = [(i,) for i in range(MAX_COUNT)]

STAMPS, STAMP_ARGUMENTS = 400, 12
"""So many calls are kept ready, the cheapest with the first few values for each argument."""


class Call(NamedTuple):
    """A production on all its arguments but the continuation."""

    nats: float
    production: Production
    arguments: Sequence[Term]
    marks: Sequence[Mark]
    end: Pose


class Varying(NamedTuple):
    """A call with an argument that is a function of the index of the loop around it."""

    nats: float
    production: Production
    arguments: Sequence[Term]


class Loop(NamedTuple):
    """`count` may be a function of an outer index. With `binds`, the body uses this loop's."""

    nats: float
    times: Term
    body: Steps
    binds: bool = False


class Aside(NamedTuple):
    nats: float
    body: Steps


class Hidden(NamedTuple):
    """A move: the production `name` on steps whose marks it leaves out."""

    nats: float
    name: str
    body: Steps
    end: Pose


Step = Call | Varying | Loop | Aside | Hidden
Steps = tuple[Step, ...]


def nats_of(steps: Steps) -> float:
    return sum([step.nats for step in steps])


def value_at(term: Term, index: int) -> Any:
    """A constant has one value, and a function of the index has one for each index."""
    return term.values[index % len(term.values)]


class Vocabulary:
    """The steps of a library, at its weights. A domain says how to make a mark and how to move."""

    blank: Picture
    loop_name: str
    aside_name: str
    needs: Sequence[str]
    """The other primitives that `spell` relies on."""
    unstamped: Sequence[str] = ()
    """The productions with too many calls to keep ready, which the domain makes as needed."""

    def __init__(self, stock: Stock) -> None:
        self.stock, self.type = stock, type(self.blank).__name__
        self.productions = {str(p.head): p for p in stock.productions(self.type)}
        self.counts = {t.values[0]: t for t in stock.terms("int", COUNTS)}
        taken = sum(math.exp(-p.nats) for p in self.productions.values())
        self._end_nats = -math.log(max(1 - taken, 1e-12))
        self.loop_nats = self.productions[self.loop_name].nats + self._end_nats
        self._aside_nats = self.productions[self.aside_name].nats + self._end_nats
        self._calls: dict[tuple[object, ...], tuple[list[Mark], Pose]] = {}
        self._terms = functools.cache(stock.terms)
        self._functions = functools.cache(self._find_functions)
        self.index = self._functions("int")[1][1]
        self.stamps: dict[float, list[Call]] = {}
        """Ready calls that draw, by the length of their first mark."""
        self._shortcuts: dict[object, Call] = {}
        for call in self._ready():
            if call.marks:
                self.stamps.setdefault(length_of(call.marks[0]), []).append(call)
            else:
                self._shortcuts.setdefault(call.end.key, call)

    @classmethod
    def of(cls, stock: Stock) -> Self | None:
        """None for a library that lacks one of the primitives that are needed."""
        types = type(cls.blank).__name__, "int"
        names = {str(p.head) for t in types for p in stock.productions(t)}
        return cls(stock) if names >= {cls.loop_name, cls.aside_name, *cls.needs} else None

    def strokes(self, length: float) -> Sequence[Call]:
        """Calls that start with a mark of this length."""
        return self.stamps.get(length, ())

    def spell(self, steps: Steps, move: Pose) -> tuple[Steps, Pose] | None:
        """The steps, extended with primitives by about this move; and the move that they make."""
        raise NotImplementedError

    def travel(self, steps: Steps, move: Pose) -> tuple[Steps, Pose] | None:
        """As `spell`, or with one call of anything if that is cheaper."""
        if abs(move.place) + abs(move.heading - 1) < 1e-3:
            return steps, Pose()
        spelled, call = self.spell(steps, move), self._shortcuts.get(move.key)
        if call and not (spelled and nats_of(spelled[0]) <= nats_of(steps) + call.nats):
            return (*steps, call), call.end
        return spelled

    def loop(self, times: Term, body: Steps, binds: bool = False) -> Loop:
        return Loop(self.loop_nats + times.nats + nats_of(body), times, body, binds)

    def aside(self, body: Steps) -> Aside:
        return Aside(self._aside_nats + nats_of(body), body)

    def hidden(self, name: str, body: Steps) -> Hidden:
        nats = self.productions[name].nats + self._end_nats + nats_of(body)
        return Hidden(nats, name, body, self.outline(body)[1])

    def call(self, production: Production, arguments: Sequence[Term], index: int = 0) -> Call:
        values = [value_at(term, index) for term in arguments]
        if (key := (production.head, *values)) not in self._calls:
            values.insert(self._hole(production), self.blank)
            picture = evaluate(production.head, *values)
            marks = [(a, b) for a, b in picture.marks.tolist() if a != b]
            self._calls[key] = marks, picture.end
        return Call(_nats(production, arguments), production, arguments, *self._calls[key])

    def step(self, production: Production, arguments: Sequence[Term]) -> Call | Varying:
        if all(len(term.values) == 1 for term in arguments):
            return self.call(production, arguments)
        return Varying(_nats(production, arguments), production, arguments)

    def outline(self, steps: Steps, index: int = 0) -> tuple[Mark | None, Pose]:
        """The first mark that the steps make, and the move."""
        first, pose = None, ORIGIN
        for step in steps:
            if isinstance(step, Loop):
                rounds = range(value_at(step.times, index))
                if step.binds:
                    parts = [self.outline(step.body, i) for i in rounds]
                else:
                    parts = [self.outline(step.body, index)] * len(rounds)
            elif isinstance(step, Hidden):
                parts = [(None, step.end)]
            elif isinstance(step, Aside):
                parts = [(self.outline(step.body, index)[0], ORIGIN)]
            else:
                if isinstance(step, Varying):
                    step = self.call(step.production, step.arguments, index)
                parts = [(step.marks[0] if step.marks else None, step.end)]
            for mark, move in parts:
                if mark and not first:
                    first = pose.place + pose.heading * mark[0], pose.place + pose.heading * mark[1]
                pose = pose.then(move)
        return first, pose

    def variants(self, steps: Steps) -> Iterator[tuple[int, Steps]]:
        """The steps with a constant made a function of the index, and the index that gives it.

        A constant that stands in several places is replaced in all of them.
        """
        for t, value in dict.fromkeys(self._constants(steps)):
            for index, function in self._functions(t).get(round(value, 9), {}).items():
                yield index, self._replaced(steps, t, value, function)

    def text(self, steps: Steps, index: int = 0, rest: str = "$0") -> str:
        """The steps in DreamCoder's syntax, where the index that they may use is `$index`."""

        def term(t: Term) -> str:
            return str(t.program) if len(t.values) == 1 else f"({t.program} ${index})"

        for step in reversed(steps):
            if isinstance(step, Loop):
                body = self.text(step.body, 1 if step.binds else index + 2)
                parts = [self.loop_name, term(step.times), f"(lambda (lambda {body}))", rest]
            elif isinstance(step, Aside | Hidden):
                name = step.name if isinstance(step, Hidden) else self.aside_name
                parts = [name, f"(lambda {self.text(step.body, index + 1)})", rest]
            else:
                parts = [str(step.production.head), *map(term, step.arguments)]
                parts.insert(1 + self._hole(step.production), rest)
            rest = f"({' '.join(parts)})"
        return rest

    def _hole(self, production: Production) -> int:
        return _names(production.parameters).index(self.type)

    def _types(self, production: Production) -> list[str]:
        return [t for t in _names(production.parameters) if t != self.type]

    def _ready(self) -> Iterator[Call]:
        options = []
        for name, p in self.productions.items():
            types = self._types(p)
            if name in self.unstamped:
                continue
            if len(types) == len(p.parameters) - 1 and not any("->" in t for t in types):
                columns = [self._terms(t, STAMP_ARGUMENTS) for t in types]
                for terms in itertools.islice(itertools.product(*columns), 50 * STAMPS):
                    options.append((_nats(p, terms), p, terms))
        seen = set()
        for _, production, terms in sorted(options, key=lambda o: o[0])[:STAMPS]:
            try:
                call = self.call(production, terms)
            except Undefined:
                continue
            if (picture := Picture(call.marks, call.end)) not in seen:
                seen.add(picture)
                yield call

    def _find_functions(self, t: str) -> dict[float, dict[int, Term]]:
        """For a value, the cheapest functions that give it at each index but 0."""
        table: dict[float, dict[int, Term]] = {}
        terms = self.stock.terms(f"int -> {t}", INDEXED_TERMS, INDICES)
        for term in sorted(terms, key=lambda term: term.nats):
            if term.values[0] == 0 != term.values[1]:
                for index, value in enumerate(term.values[1:10], 1):
                    known = table.setdefault(round(value, 9), {})
                    if len(known) < 2 or index == 1:
                        known.setdefault(index, term)
        return table

    def _constants(self, steps: Steps) -> Iterator[tuple[str, float]]:
        for step in steps:
            if isinstance(step, Call):
                values = [term.values[0] for term in step.arguments]
                yield from zip(self._types(step.production), values, strict=True)
            elif isinstance(step, Loop):
                yield "int", step.times.values[0]
            if isinstance(step, Aside) or (isinstance(step, Loop) and not step.binds):
                yield from self._constants(step.body)

    def _replaced(self, steps: Steps, t: str, value: float, function: Term) -> Steps:
        def term(old: Term, own: str) -> Term:
            return function if (own, old.values[0]) == (t, value) else old

        def step(old: Step) -> Step:
            if isinstance(old, Hidden):
                return old
            if isinstance(old, Aside):
                return self.aside(tuple(map(step, old.body)))
            if isinstance(old, Loop):
                body = old.body if old.binds else tuple(map(step, old.body))
                return self.loop(term(old.times, "int"), body, old.binds)
            terms = map(term, old.arguments, self._types(old.production))
            return self.step(old.production, tuple(terms))

        return tuple(map(step, steps))


@functools.cache
def _names(types: tuple[object, ...]) -> list[str]:
    return list(map(str, types))


def _nats(production: Production, arguments: Sequence[Term]) -> float:
    return production.nats + sum([term.nats for term in arguments])


def length_of(mark: Mark) -> float:
    return round(abs(mark[1] - mark[0]), 3)
