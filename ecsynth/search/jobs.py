"""Scans as jobs of an agenda. There are very many, and most never start, so they are small."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ecsynth.language.program import Program
from ecsynth.machine.machine import Machine, Rows, Scan
from ecsynth.search.banks import LEVELS_PER_NAT

DELAY_ALLOWANCE = 5.0
"""How much later than its nats, by the banks' delays, a term is still looked for."""

HIT_TICKS, HIT_BYTES = 2500, 1000

Hits = NDArray[np.int32]


class Owner(Protocol):
    @property
    def machine(self) -> Machine: ...

    @property
    def allowance(self) -> float:
        """The most nats that a useful program can have."""


class Hit(NamedTuple):
    """A filling of a sketch's holes, their nats, and the sketch's value on each row."""

    fillers: dict[int, Program]
    nats: float
    values: list[int]
    rank: int


class ScanJob:
    """Scans for as long as the owner allows a sketch that costs `nats` anything for its holes, and
    passes hits on up to `batch` at a time. `options` are those of Scan."""

    __slots__ = ("_arguments", "_batch", "_found", "_nats", "_options", "_owner", "_scan")

    def __init__(
        self,
        owner: Owner,
        sketch: Program,
        banks: Sequence[int],
        rows: Rows,
        found: Callable[[Hits, Scan], object],
        *,
        nats: float = 0.0,
        batch: int = 1,
        **options: Any,
    ) -> None:
        self._owner, self._found, self._nats, self._batch = owner, found, nats, batch
        self._arguments, self._options = (sketch, banks, rows), options
        self._scan: Scan | None = None

    def __call__(self, ticks: int) -> bool:
        if (nats := self._owner.allowance - self._nats) <= 0:
            return False
        scan = self._scan = self._scan or Scan(
            self._owner.machine, *self._arguments, **self._options
        )
        scan.limit(nats, (nats + DELAY_ALLOWANCE) * LEVELS_PER_NAT)
        if len(hits := scan.advance(ticks, self._batch)):
            self._found(hits, scan)
        return not scan.finished


class Decoder:
    """Turns the lines of a scan into numbered hits for `found`."""

    __slots__ = ("_found", "_rank")

    def __init__(self, found: Callable[[Hit], object]) -> None:
        self._found = found
        self._rank = 0

    def __call__(self, hits: Hits, scan: Scan) -> None:
        machine, terms = scan.machine, scan.machine.terms
        for line in hits.tolist():
            self._rank += 1
            machine.charge(HIT_TICKS, HIT_BYTES)
            chosen, values = line[: scan.holes], line[scan.holes :]
            fillers = dict(enumerate(map(terms.program, chosen)))
            self._found(Hit(fillers, sum(map(terms.nats, chosen)), values, self._rank))
