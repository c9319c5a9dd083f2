"""Python values and their ids."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecsynth.language.values import MAX_INTEGER, identity, plain, private, rounded, size
from ecsynth.machine.kernel.entry import Command
from ecsynth.machine.kernel.layout import CELL, UNDEFINED
from ecsynth.machine.tables import Tables

CELL_WORDS = CELL.itemsize // 4
BYTES_PER_ATOM, BYTES_PER_PART = 200, 24
BYTES_PER_REAL, REAL_TICKS = 160, 80


class Values:
    """Interns values. Lists live in the kernel, and everything else is an atom that lives here.

    Whatever could be changed in place is handed out as a copy, so no primitive can corrupt it.
    """

    def __init__(self, tables: Tables, max_size: int) -> None:
        self.atoms: list[Any] = [None]
        self.bytes = 0
        self.max_size = max_size
        self.top = 0
        """The first cell of the stack that the kernel is not using."""
        self._tables = tables
        self._state = tables.state
        self._cells, self._lists, self._items = map(tables.words, ("cells", "lists", "items"))
        self._ids: dict[Hashable, int] = {}
        self._reals: dict[float | str, int] = {}
        self._mutable: set[int] = set()
        self._state.false, self._state.true = self._booleans = self._atom(False), self._atom(True)

    def intern(self, value: Any) -> int:
        """The id of a value, or UNDEFINED if it is too large."""
        kind = type(value)
        if kind is int or kind is str:
            return self._ids.get(value) or self._atom(value)
        if kind is float:
            number = self._reals.setdefault(rounded(value), len(self.atoms))
            if number == len(self.atoms):
                self.atoms.append(value)
                self.bytes += BYTES_PER_REAL
                self._state.ticks += REAL_TICKS
            return number
        if kind is bool:
            return self._booleans[value]
        if kind is not list:
            real = isinstance(value, np.floating)
            return self.intern(float(value)) if real else self._atom(plain(value))
        if len(value) > self._state.max_length:
            return UNDEFINED
        return self.pack(list(map(self.intern, value)))

    def pack(self, elements: list[int]) -> int:
        """The id of the list of some ids."""
        if UNDEFINED in elements:
            return UNDEFINED
        tables, cells, at = self._tables, self._cells, self.top * CELL_WORDS
        for element in elements:
            cells[at] = element
            at += CELL_WORDS
        self._state.ticks += 40 + 5 * len(elements)
        number: int = tables.command(tables.address, Command.PACK, self.top, len(elements))
        if self._state.halted:
            tables.make_room()
        return number

    def _atom(self, value: Any) -> int:
        kind = type(value)
        if kind is int:
            parts = 1 if -MAX_INTEGER < value < MAX_INTEGER else self.max_size + 1
        else:
            parts = size(value, self.max_size)
        if parts > self.max_size:
            return UNDEFINED
        simple = kind is int or kind is str
        self._state.ticks += 20 if simple else 100 + 4 * parts
        number = self._ids.setdefault(identity(value), len(self.atoms))
        if number == len(self.atoms):
            if not simple and _can_change(value):
                self._mutable.add(number)
                value = private(value)
            self.atoms.append(value)
            self.bytes += BYTES_PER_ATOM + parts * (1 if simple else BYTES_PER_PART)
        return number

    def reals(self, numbers: ArrayLike) -> NDArray[np.float64]:
        """The values of an array of ids of reals."""
        ids = np.asarray(numbers)
        return np.array([self.atoms[i] for i in ids.ravel().tolist()], float).reshape(ids.shape)

    def elements(self, number: int) -> memoryview:
        first = self._lists[-2 * number]
        return self._items[first : first + self._lists[1 - 2 * number]]

    def value(self, number: int) -> Any:
        if number > 0:
            return private(self.atoms[number]) if number in self._mutable else self.atoms[number]
        atoms, value = self.atoms, self.value
        self._state.ticks += 20
        if self._mutable:
            return [value(element) for element in self.elements(number)]
        return [atoms[i] if i > 0 else value(i) for i in self.elements(number)]


def _can_change(value: Any) -> bool:
    """By Python's convention, what hashes by its content does not change."""
    try:
        hash(value)
    except TypeError:
        return True
    kind: Any = type(value)
    return kind.__hash__ is object.__hash__ and value is not None and not callable(value)
