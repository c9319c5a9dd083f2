"""The productions and the banks, as a domain's rules see them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ecsynth.language.program import Index, abstract
from ecsynth.language.sketch import Hole
from ecsynth.language.syntax import parse_type
from ecsynth.language.types import split
from ecsynth.machine.machine import Scan
from ecsynth.model.knowledge import Production, Term
from ecsynth.search.banks import Banks

TICKS_PER_TERM = 20_000
"""Where new values are rarer than this, fewer terms are given than were asked for."""


class BankStock:
    def __init__(self, banks: Banks) -> None:
        self.notes: dict[Any, Any] = {}
        self._banks = banks

    def productions(self, type: str) -> list[Production]:
        t = parse_type(type)
        operations = self._banks.operations.at(t, (t,))
        return [Production(o.head, o.parameters, o.nats) for o in operations if o.head != Index(0)]

    def terms(self, type: str, count: int, inputs: Sequence[Sequence[Any]] = ((),)) -> list[Term]:
        machine, (parameters, t) = self._banks.machine, split(parse_type(type))
        rows = [tuple(map(machine.values.intern, row[::-1])) for row in inputs]
        bank = self._banks.of(parameters[::-1], t)
        scan = Scan(machine, Hole(0), [bank], machine.rows(rows), distinct=True)
        until, hits = machine.state.ticks + TICKS_PER_TERM * count, list[list[int]]()
        while len(hits) < count and not scan.finished and machine.state.ticks < until:
            hits += scan.advance(until - machine.state.ticks, count - len(hits)).tolist()
        return [
            Term(
                abstract(machine.terms.program(term), len(parameters)),
                machine.terms.nats(term),
                list(map(machine.values.value, values)),
            )
            for term, *values in hits
        ]
