"""The memory that Python and the kernel share."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from ecsynth.machine.kernel.entry import COMMAND, EVALUATE, PROTOTYPE, Command
from ecsynth.machine.kernel.layout import NOWHERE, PLAIN, STATE, TABLES

SHARES = {
    "behaviours": 0.55, "terms": 0.2, "items": 0.4, "lists": 0.1, "plans": 0.3, "arguments": 0.05,
    "members": 0.08, "matrices": 0.08, "productions": 0.05, "banks": 0.05, "cursors": 0.04,
    "scans": 0.02, "operators": 0.01,
}  # fmt: skip
"""The most of the memory that each growing table may take. Pages count only once they are used."""

SLACK = 8 << 20
"""Bytes beyond its share that a table has, for what is added between two looks at `full`."""

FIXED = {"states": 1, "hits": 1 << 20, "index": 1 << 14, "old_index": 0}
MAX_MEMO = 1 << 21


def zeros(length: int, dtype: np.dtype[Any]) -> Any:
    """A table whose pages cost nothing until they are used, and go back to the system with it.

    Below 32 MB, malloc may hand out its own heap, which it has to clear and often cannot return.
    """
    padded = (33 << 20) // dtype.itemsize if length * dtype.itemsize > 1 << 20 else 0
    return np.zeros(max(length, padded), dtype)[:length]


class State(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int64) for name in STATE.names or ())


class Tables:
    """The kernel's tables, each an attribute, within a budget of bytes."""

    def __init__(
        self, budget: int, cells: int, python: Callable[[int, int, int, int], int]
    ) -> None:
        self.budget = budget
        self._header = np.zeros((len(TABLES), 2), np.int64)
        self.address: int = self._header.ctypes.data
        self._limits = {
            name: min(int(share * budget) // TABLES[name].itemsize, 2**31 - SLACK)
            for name, share in SHARES.items()
        }
        for name, limit in self._limits.items():
            self._install(name, zeros(limit + SLACK // TABLES[name].itemsize, TABLES[name]))
        memo = min(MAX_MEMO, 1 << (budget // 256).bit_length())
        for name, length in {**FIXED, "memo": memo, "cells": cells}.items():
            self._install(name, zeros(length, TABLES[name]))
        self._python = PROTOTYPE(python)
        self.command = PROTOTYPE(COMMAND.address)
        self.evaluate = PROTOTYPE(EVALUATE.address)
        self.state = State.from_buffer(self.states)
        self.state.python = ctypes.cast(self._python, ctypes.c_void_p).value
        self.state.evaluate = EVALUATE.address
        self.state.row_environment, self.state.unopened = PLAIN, NOWHERE

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)  # tells a type checker that the tables are attributes

    def _install(self, name: str, table: Any) -> None:
        setattr(self, name, table)
        self._header[list(TABLES).index(name)] = table.ctypes.data, len(table)

    def words(self, name: str) -> memoryview:
        """A table as flat 32-bit integers, which Python reads and writes faster than records."""
        return memoryview(getattr(self, name).view(np.int32))

    def allocate(self, name: str, count: int = 1) -> int:
        """The first of `count` unused entries of a table."""
        first: int = getattr(self.state, name)
        setattr(self.state, name, first + count)
        return first

    def make_room(self, keys: int = 0) -> None:
        """Double the index until it would be at most half full with some more keys."""
        while 2 * (self.state.indexed + keys) > len(self.index):
            self._install("old_index", self.index)
            self._install("index", zeros(2 * len(self.index), TABLES["index"]))
            self.command(self.address, Command.REINDEX, 0, 0)
            self._install("old_index", self.old_index[:0].copy())

    def full(self, elsewhere: int) -> bool:
        """Whether the budget is spent, counting the bytes that are held `elsewhere`."""
        doubling = 9 * self.state.indexed > 4 * len(self.index)
        used = elsewhere + self.memo.nbytes + self.index.nbytes * (3 if doubling else 1)
        for name, limit in self._limits.items():
            count = getattr(self.state, name)
            if count > limit:
                return True
            used += count * TABLES[name].itemsize
        return bool(used > self.budget)
