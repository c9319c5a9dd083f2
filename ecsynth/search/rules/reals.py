"""Meeting in the middle on reals, up to a constant.

The values of a bank's terms on a few rows are kept in an array. Undoing one or two arithmetic
operations, each with a term as its other argument, is then array arithmetic, and what remains is
looked up among the terms by its proportions. The constant that this leaves is a closed term if one
serves, and otherwise a literal, if the library has those.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsynth.language.program import Index, Literal, Program
from ecsynth.language.sketch import Hole, applied, fill, function_hole
from ecsynth.language.types import REAL
from ecsynth.machine.machine import Scan
from ecsynth.model.fitting import Reals, equal, interval, proportions, shortest, steady
from ecsynth.search.banks import Banks
from ecsynth.search.goal import Goal, Solution
from ecsynth.search.jobs import Hits
from ecsynth.search.laws.undoing import ARITHMETIC
from ecsynth.search.laws.vectors import VECTOR
from ecsynth.search.operations import Operation, Scope

SHARE, SUM_SHARE, CLOSED_SHARE, MEET_SHARE = 1.5, 1.0, 0.2, 3.0
ROWS, MIN_ROWS, BATCH = 5, 3, 2000
FIRST_REACH, GROWTH, PAIRS = 40, 3, 6
"""Two terms are taken together if the product of their ranks is within the reach, which grows to
PAIRS times the number of terms."""
FIRST_TICKS = 300_000
"""The first round waits as if it had had this long, so that every source has some terms."""
CHUNK, MAX_OFFERS = 8192, 8
CONSTANT_NATS = 5.0
"""About the least that a constant adds, with the operation that takes it."""
EXACT_TERMS = 3000
"""A constant is exact if it is among this many closed terms."""
CLOSED, DRESSED, SUMMED = 2.0, 6.0, 2.0
"""How much later terms are tried if they are constants, may have some, or are inside a sum. Most
terms of a bank only dress a shorter one in constants."""
MAX_COMPONENTS = 8
TERM_TICKS, TERM_BYTES, LINE_TICKS, CALL_TICKS, OFFER_TICKS = 60, 200, 12, 6000, 20_000

Numbers = NDArray[np.intp]


class Undoing(NamedTuple):
    """`undo` gives the argument at `position` from the result and the other argument."""

    operation: Operation
    position: int
    undo: Callable[[Reals, Reals], Reals]

    def on(self, unknown: Solution, other: Solution) -> Solution:
        arguments = (unknown.program, other.program)[:: -1 if self.position else 1]
        nats = self.operation.nats + unknown.nats + other.nats
        return Solution(nats, self.operation.on(*arguments))


class Source(NamedTuple):
    """A sketch with one hole, for a real term in a scope of its own."""

    sketch: Program
    nats: float
    scope: Scope


class Match(NamedTuple):
    """Undoing a chain with some other terms left a line, whose key is at `place`."""

    nats: float
    chain: Sequence[Undoing]
    others: Numbers
    line: Reals
    place: int


def apply(goal: Goal) -> None:
    if goal.type != REAL:
        return
    undoings: dict[str, Undoing] = {}
    for laws in goal.laws:
        for inverse in laws.inverses if laws.operation.parameters == (REAL, REAL) else ():
            if undo := ARITHMETIC.get(name := str(inverse.undo)):
                undoings.setdefault(name, Undoing(laws.operation, inverse.position, undo))
    if len(goal.rows) >= MIN_ROWS:
        _Meeting(goal, list(undoings.values())).start()


def _sums(goal: Goal) -> Iterator[Source]:
    """Sums over a map or a zip of the inputs."""
    vectors = [Index(i) for i, t in enumerate(goal.scope) if t == VECTOR]
    total = goal.workshop.lawbook.vectors.sum(REAL) if vectors else None
    for laws in goal.workshop.lawbook.of(VECTOR, goal.scope) if total else ():
        law, o = laws.traversal, laws.operation
        if total and law and law.depth == 1 and set(law.parameters) == {REAL}:
            count = len(law.parameters)
            if o.parameters.count(VECTOR) == count == len(o.parameters) - 1:
                for chosen in itertools.combinations(vectors, count):
                    arguments: list[Program] = [*chosen]
                    arguments.insert(law.position, function_hole(0, count))
                    nats = total.nats + (1 + count) * o.nats
                    yield Source(total.on(o.on(*arguments)), nats, law.parameters)


def _components(goal: Goal) -> Iterator[Source]:
    """A term that has each component of the inputs as a variable, if these are few."""
    ends = goal.workshop.lawbook.vectors.ends(REAL) if VECTOR in goal.scope else None
    if ends is None:
        return
    (first, rest), elements = ends, goal.workshop.values.elements
    variables: list[Program] = [Index(i) for i, t in enumerate(goal.scope) if t == REAL]
    scalars = len(variables)
    for i in (i for i, t in enumerate(goal.scope) if t == VECTOR):
        length, *others = {len(elements(row[i])) for row in goal.rows}
        vector: Program = Index(i)
        for _ in range(0 if others else length):
            variables.append(first.on(vector))
            vector = rest.on(vector)
    if scalars < len(variables) <= MAX_COMPONENTS:
        nats = 2 * (first.nats + rest.nats)
        yield Source(applied(Hole(0), *variables), nats, (REAL,) * len(variables))


class _Meeting:
    def __init__(self, goal: Goal, undoings: list[Undoing]) -> None:
        self._goal, self._machine, self._undoings = goal, goal.machine, undoings
        count = min(ROWS, len(goal.rows))
        chosen = [i * len(goal.rows) // count for i in range(count)]
        self._rows = goal.machine.rows([goal.rows[i] for i in chosen])
        self._wanted = self._machine.values.reals([goal.wanted[i] for i in chosen])
        self._sources: list[Source] = []
        self._counts: list[int] = []
        self._batches: list[tuple[Reals, Reals, Reals, Hits]] = []
        self._reach, self._exact = FIRST_REACH, False
        self._round: Iterator[bool] | None = None
        self._spent = FIRST_TICKS
        self._tried: set[tuple[object, ...]] = set()

    def start(self) -> None:
        goal, sums = self._goal, list(_sums(self._goal))
        banks, bare = goal.workshop.banks, goal.workshop.banks.bare
        whole = Source(Hole(0), 0.0, goal.scope)
        self._collect(whole, bare, SHARE, 1.0)
        self._collect(whole, banks, SHARE / 2, DRESSED)
        self._collect(whole._replace(scope=()), banks, CLOSED_SHARE, CLOSED)
        for source in _components(goal) if "elementwise" not in goal.rules else ():
            self._collect(source, bare, SHARE if goal.rules else SHARE / 4, 1.0)
        for source in sums:
            share = SUM_SHARE * len(source.scope) ** 2 / len(sums)
            self._collect(source, bare, share / 2, SUMMED)
            self._collect(source, banks, share, SUMMED * DRESSED)

    def _collect(self, source: Source, banks: Banks, share: float, spacing: float) -> None:
        """The nth term that is found gets the rank of n times `spacing`."""
        add = functools.partial(self._add, len(self._sources), spacing)
        self._sources.append(source)
        self._counts.append(0)
        options = {"nats": source.nats, "batch": BATCH, "distinct": True}
        bank = banks.of(source.scope, REAL)
        self._goal.scan(source.sketch, [bank], self._rows, add, share=share, **options)

    def _add(self, source: int, spacing: float, hits: Hits, _: Scan) -> None:
        self._machine.charge(CALL_TICKS + TERM_TICKS * len(hits), TERM_BYTES * len(hits))
        values = self._machine.values.reals(hits[:, 1:])
        useful = np.isfinite(values).all(axis=1) & values.any(axis=1)
        if self._sources[source].scope:  # a constant in disguise, such as a vector's length
            useful &= ~steady(values)
        hits, values = hits[useful], values[useful]
        ranks = (self._counts[source] + np.arange(1, len(hits) + 1, dtype=np.float64)) * spacing
        self._counts[source] += len(hits)
        costs = self._sources[source].nats + self._machine.tables.terms["nats"][hits[:, 0]]
        names = np.column_stack([np.full(len(hits), source, np.int32), hits[:, 0]])
        self._batches.append((values, ranks, costs, names))
        if self._round is None and self._due():
            self._round = self._meet()
            self._goal.schedule(self._work, MEET_SHARE, self._spent)

    def _due(self) -> bool:
        return GROWTH * self._reach <= PAIRS * sum(self._counts) and self._goal.allowance > 0

    def _work(self, ticks: int) -> bool:
        start = self._machine.state.ticks
        while self._round and self._machine.state.ticks < start + ticks:
            if not next(self._round, False):
                self._round = self._meet() if self._due() else None
        self._spent += self._machine.state.ticks - start
        return self._round is not None

    def _meet(self) -> Iterator[bool]:
        """One round, on all the terms so far, and with more reach than the last."""
        self._reach *= GROWTH
        values, ranks, nats, names = map(np.concatenate, zip(*self._batches, strict=True))
        order = np.argsort(ranks, kind="stable")
        self._values, self._nats, self._names = values[order], nats[order], names[order]
        keys = proportions(self._values)
        self._by_key = np.argsort(keys, kind="stable")
        self._keys, self._sieve = keys[self._by_key], np.zeros(64 << len(keys).bit_length(), bool)
        self._sieve[keys & (len(self._sieve) - 1)] = True
        self._machine.charge(CALL_TICKS + 4 * LINE_TICKS * len(values))
        for others in self._chunks(len(order)):
            matches: list[Match] = []
            for chain in itertools.product(self._undoings, repeat=len(others)):
                matches += self._look_up(chain, others)
                yield True
            for match in sorted(matches, key=lambda match: match.nats)[:MAX_OFFERS]:
                self._offer(match)

    def _chunks(self, count: int) -> Iterator[Numbers]:
        """For none, one or two operations, outermost first, a line of terms as other arguments."""
        ranks = np.arange(count)
        partners = np.minimum(self._reach // (ranks + 1), count)
        inner = np.arange(partners.sum()) - np.repeat(partners.cumsum() - partners, partners)
        tables = np.zeros((0, 1), np.intp), ranks[None], np.stack([ranks.repeat(partners), inner])
        for table in tables:
            table = table[:, self._nats[table].sum(axis=0) < self._goal.allowance]
            for at in range(0, table.shape[1], CHUNK):
                yield table[:, at : at + CHUNK]

    def _remainders(self, wanted: Reals, chain: Sequence[Undoing], others: Numbers) -> Reals:
        lines = wanted[None]
        for undoing, other in zip(chain, others, strict=True):
            lines = undoing.undo(lines, self._values[other])
        return lines

    def _look_up(self, chain: Sequence[Undoing], others: Numbers) -> Iterator[Match]:
        lines = self._remainders(self._wanted, chain, others)
        self._machine.charge(CALL_TICKS + LINE_TICKS * len(lines))
        keys = proportions(lines)
        met = np.flatnonzero(self._sieve[keys & (len(self._sieve) - 1)])
        places = np.searchsorted(self._keys, keys[met]) % len(self._keys)
        same = self._keys[places] == keys[met]
        met, places = met[same], places[same]
        if not len(met):
            return
        self._machine.charge(CALL_TICKS + 2 * LINE_TICKS * len(met))
        lines, others, terms = lines[met], others[:, met], self._by_key[places]
        # A remainder says nothing if other outputs would leave the same, as a huge term does.
        nudged = self._wanted * (1 + 1e-3 * np.arange(len(self._wanted)))
        telling = ~steady(self._remainders(nudged, chain, others) / lines)
        nats = self._nats[terms] + self._nats[others].sum(axis=0)
        nats += sum(undoing.operation.nats for undoing in chain)
        nats += CONSTANT_NATS * ~equal(self._values[terms], lines)
        good = np.flatnonzero(telling & steady(lines / self._values[terms]))
        for i in good[np.argsort(nats[good], kind="stable")][:MAX_OFFERS]:
            yield Match(nats[i], chain, others[:, i], lines[i], places[i])

    def _nearest(self, line: Reals, place: int) -> int:
        """Of the terms with one key, the first that needs no constant, or else the first."""
        alike = self._by_key[place : np.searchsorted(self._keys, self._keys[place], "right")]
        return int(alike[np.argmax(equal(self._values[alike], line))])

    def _offer(self, match: Match) -> None:
        nats, chain, others, line, place = match
        term = self._nearest(line, place)
        name = (*chain, *self._names[[term, *others]].ravel().tolist())
        if nats > self._goal.allowance or name in self._tried:
            return
        self._tried.add(name)
        self._machine.charge(OFFER_TICKS)
        exact = list(self._ways(line, term, self._closed))
        fitted = [] if exact or self._exact else list(self._ways(line, term, self._literal))
        for solution in sorted(exact + fitted, key=lambda way: way.nats)[:1]:
            for undoing, other in reversed(list(zip(chain, others, strict=True))):
                solution = undoing.on(solution, self._term(other))
            if self._goal.offer(solution.program, solution.nats) and exact:
                self._exact = True

    def _ways(
        self, line: Reals, term: int, constant: Callable[[float, float], Solution | None]
    ) -> Iterator[Solution]:
        """How to get a line: as a term, as a constant, or by an operation on both."""
        if equal(self._values[term], line):
            yield self._term(term)
        elif steady(line):
            yield from filter(None, [constant(*interval(line))])
        else:
            for undoing in self._undoings:
                needed = undoing.undo(line, self._values[term])
                if steady(needed) and (found := constant(*interval(needed))):
                    yield undoing.on(found, self._term(term))

    def _term(self, number: int) -> Solution:
        source, term = self._names[number].tolist()
        program = fill(self._sources[source].sketch, {0: self._machine.terms.program(term)})
        return Solution(float(self._nats[number]), program)

    def _closed(self, centre: float, error: float) -> Solution | None:
        stock = self._goal.workshop.stock
        if apply not in stock.notes:
            terms = stock.terms(str(REAL), EXACT_TERMS)
            stock.notes[apply] = terms, np.array([term.values[0] for term in terms], float)
        terms, values = stock.notes[apply]
        near = (terms[i] for i in np.flatnonzero(abs(values - centre) <= error))
        return min((Solution(t.nats, t.program) for t in near), key=lambda s: s.nats, default=None)

    def _literal(self, centre: float, error: float) -> Solution | None:
        literal = Literal(shortest(centre, error), REAL)
        found = self._goal.workshop.operations.literal(literal, self._goal.scope)
        return Solution(found.nats, literal) if found else None
