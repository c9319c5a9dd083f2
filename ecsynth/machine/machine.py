"""The kernel as the rest of the search sees it: run a program on rows, or scan banks."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsynth.language.program import Program
from ecsynth.machine.calls import Calls
from ecsynth.machine.kernel.entry import Command
from ecsynth.machine.kernel.layout import MAX_ARITY, MAX_LEVEL, NOWHERE, UNDEFINED
from ecsynth.machine.terms import Terms

Row = tuple[int, ...]
"""The ids of the variables in scope: `row[i]` is the value of `$i`."""

CALL_TICKS, SCAN_BYTES = 600, 500
PROGRAM_FUEL = 50


class Limits(NamedTuple):
    """What one evaluation in the search may take."""

    length: int
    size: int
    fuel: int


class OutOfMemory(Exception):
    """The machine has used up its budget."""


class Rows(NamedTuple):
    """Where a scan finds its rows, each with a given and a wanted value."""

    matrix: int
    height: int
    width: int
    first: int


def padded(entries: Sequence[int]) -> list[int]:
    """Entries for a field that has one for each possible argument."""
    return [*entries, *[0] * (MAX_ARITY - len(entries))]


class Machine:
    def __init__(self, budget: int, limits: Limits) -> None:
        self._calls = Calls(budget, limits.size)
        self.tables, self.values = self._calls.tables, self._calls.values
        self.terms = Terms(self._calls)
        self.state = self.tables.state
        self.state.max_length = limits.length
        self.state.fuel = self.state.full_fuel = limits.fuel
        self.openers: dict[int, Callable[[], None]] = {}
        """For each bank that has no productions yet, what gives it them."""
        self._held = 0
        self._row_numbers: dict[Row, int] = {}
        self._runner = self.tables.allocate("scans"), self.tables.allocate("cursors")

    def charge(self, ticks: int, held: int = 0) -> None:
        """Count work that was done in Python, and the bytes of the objects that it left."""
        self.state.ticks += ticks
        self._held += held

    def check_memory(self) -> None:
        if self.tables.full(self.values.bytes + self.terms.bytes + self._held):
            raise OutOfMemory

    def matrix(self, entries: Sequence[int]) -> int:
        first = self.tables.allocate("matrices", len(entries) + 1)
        self.tables.matrices[first : first + len(entries)] = entries
        return first

    def rows(
        self, rows: Sequence[Row], wanted: Sequence[int] = (), given: Sequence[int] = ()
    ) -> Rows:
        """Rows for scans. Without `wanted`, any value will do."""
        blank = itertools.repeat(UNDEFINED)
        columns = zip(rows, given or blank, wanted or blank, strict=False)
        entries = [entry for row, g, w in columns for entry in (*row[::-1], g, w)]
        self.charge(200 + 6 * len(entries))
        first = self._row_numbers.setdefault(rows[0], len(self._row_numbers) + 1)
        return Rows(self.matrix(entries), len(rows), len(rows[0]), first)

    def run(self, program: Program, rows: Rows) -> list[int]:
        """The value of a program on each row: UNDEFINED where it has none, or not the wanted."""
        values: list[int] = self._hits(program, rows, rows.height)[0].tolist()
        return values

    def meets(self, program: Program, rows: Rows) -> bool:
        """Whether a program has the wanted value on every row.

        It gets more fuel than the terms of banks do, as rules put loops inside loops.
        """
        state, usual = self.state, self.state.full_fuel
        state.fuel = state.full_fuel = PROGRAM_FUEL * usual
        try:
            return len(self._hits(program, rows, 0)) > 0
        finally:
            state.fuel = state.full_fuel = usual

    def _hits(self, program: Program, rows: Rows, tolerated: int) -> NDArray[np.int32]:
        scan = Scan(self, program, (), rows, tolerated=tolerated, place=self._runner)
        while not len(hits := scan.advance(1 << 40, 1)) and not scan.finished:
            pass
        return hits

    def settle(self) -> None:
        """Deal with whatever halted the kernel."""
        self.state.halted = False
        if (error := self._calls.error) is not None:
            self._calls.error = None
            raise error
        self.check_memory()
        self.tables.make_room()
        if self.state.unopened != NOWHERE:
            number, self.state.unopened = self.state.unopened, NOWHERE
            self.openers.pop(number)()


class Scan:
    """Fills the holes of a sketch from banks, in order of level, and keeps those that fit.

    A filling fits if the sketch has the wanted value on all but `tolerated` rows. With `distinct`,
    only the first filling that gives each set of values is kept. With `steep`, the last hole
    gets long terms sooner than the others do.
    """

    def __init__(
        self,
        machine: Machine,
        sketch: Program,
        banks: Sequence[int],
        rows: Rows,
        *,
        tolerated: int = 0,
        distinct: bool = False,
        steep: bool = False,
        place: tuple[int, int] | None = None,
    ) -> None:
        tables = machine.tables
        self.finished = False
        self.machine, self.holes = machine, len(banks)
        self._columns = len(banks) + rows.height
        self._number, cursor = place or (tables.allocate("scans"), tables.allocate("cursors"))
        term = machine.terms.term(sketch)
        tables.scans[self._number] = (
            *(np.inf, term, rows.matrix, rows.height, rows.width),
            *(tolerated, distinct, MAX_LEVEL - 1 if banks else 0, 0, rows.first, cursor),
        )
        tables.cursors[cursor] = (padded(banks), 0, len(banks), 0, False, steep)
        self._record = tables.scans[self._number]
        machine.charge(CALL_TICKS, 0 if place else SCAN_BYTES)

    def limit(self, nats: float, level: float) -> None:
        """Pass over fillings that cost more than `nats`, and finish after `level`."""
        self._record["max_nats"], self._record["max_level"] = nats, int(min(level, MAX_LEVEL - 1))

    def tolerate(self, rows: int) -> None:
        self._record["tolerated"] = rows

    def advance(self, ticks: int, max_hits: int) -> NDArray[np.int32]:
        """Work for about `ticks`. Gives a line for each hit: its terms, then its values."""
        machine, tables = self.machine, self.machine.tables
        self._record["max_hits"] = min(max_hits, len(tables.hits) // self._columns - 1)
        until = machine.state.ticks + ticks
        while True:
            count = tables.command(tables.address, Command.SCAN, self._number, until)
            halted = machine.state.halted
            if count < 0:
                self.finished, count = True, -1 - count
            hits: NDArray[np.int32] = tables.hits[: count * self._columns].copy()
            machine.charge(CALL_TICKS)
            if halted:
                machine.settle()
            if count or not halted or machine.state.ticks >= until:
                return hits.reshape(count, self._columns)
