"""Choosing, among the tasks' own inputs, the rows on which shared banks tell terms apart."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ecsynth.language.sketch import Hole
from ecsynth.language.types import Type
from ecsynth.language.values import size
from ecsynth.machine.machine import Machine, Row, Scan
from ecsynth.model.inputs import Inputs
from ecsynth.search.banks import Banks, probe_count
from ecsynth.search.operations import Scope
from ecsynth.search.pursuit import Pursuit

Anchors = dict[Scope, list[Row]]

PILOT_TERMS, LEAST_PILOT_TERMS, PILOT_TICKS, FEW = 400, 50, 400_000, 4
TOLD_APART = 0.97


def anchors(
    machine: Machine, inputs: Inputs, pursuits: Iterable[Pursuit], source: random.Random
) -> Anchors:
    """For each list of input types, some of the tasks' inputs, from small to large."""
    values = machine.values
    seen: dict[Scope, dict[Row, None]] = defaultdict(dict)
    for pursuit in pursuits:
        seen[pursuit.scope].update(dict.fromkeys(pursuit.rows(machine)))
    found = {}
    for scope, distinct in seen.items():
        if rows := [row for row in distinct if all(row)]:
            source.shuffle(rows)
            rows.sort(key=lambda row: size([values.value(v) for v in row], 10_000))
            spread = _spread(rows, probe_count(scope))
            shortened = (map(inputs.shortened, map(values.value, row)) for row in spread)
            found[scope] = list(dict.fromkeys(tuple(map(values.intern, r)) for r in shortened))
    return found


def fewer(banks: Banks, pursuits: Sequence[Pursuit]) -> Anchors:
    """The anchors of some banks, with twice FEW rows where FEW tell their first terms apart.

    Such terms scatter their values, so more rows would only be more calls that miss the memo.
    """
    found = {}
    for scope, rows in banks.anchors.items():
        types = dict.fromkeys(p.type for p in pursuits if p.scope == scope)
        enough = len(rows) > 2 * FEW and all(_scattered(banks, scope, t) for t in types)
        found[scope] = _spread(rows, 2 * FEW) if enough else list(rows)
    return found


def _scattered(banks: Banks, scope: Scope, t: Type) -> bool:
    machine, rows = banks.machine, _spread(banks.anchors[scope], FEW)
    scan = Scan(machine, Hole(0), [banks.of(scope, t)], machine.rows(rows), tolerated=FEW)
    until, batches, count = machine.state.ticks + PILOT_TICKS, [], 0
    while count < PILOT_TERMS and not scan.finished and machine.state.ticks < until:
        batches.append(scan.advance(until - machine.state.ticks, LEAST_PILOT_TERMS)[:, 1:])
        count += len(batches[-1])
        if len(np.unique(np.concatenate(batches), axis=0)) < TOLD_APART * count:
            return False
    return count >= LEAST_PILOT_TERMS


def _spread(rows: Sequence[Row], count: int) -> list[Row]:
    return [rows[i * (len(rows) - 1) // (count - 1)] for i in range(count)]
