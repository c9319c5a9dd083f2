"""Scanning banks for the terms that make a sketch give the wanted values.

The stack starts with a cell for each hole, holding its term, and one for the row's `given` value.
A wanted value of UNDEFINED asks only that the sketch have some value.
"""

from __future__ import annotations

from ecsynth.machine.kernel.cursor import awaited, chosen, chosen_nats, step, step_back
from ecsynth.machine.kernel.evaluation import put, put_row, refuel, value_of
from ecsynth.machine.kernel.growth import grow
from ecsynth.machine.kernel.hashing import find, insert, mix
from ecsynth.machine.kernel.layout import GIVEN_CELL, NOWHERE, PLAIN, UNDEFINED, Memory
from ecsynth.machine.kernel.native import compiled, inlined

SCAN_SALT = 0x3C6EF372FE94F82B
MAX_GUESSES = 7
"""A row on which a sketch guesses more often than this is taken to be possible."""


@compiled
def scan(m: Memory, number: int, until: int) -> int:
    """Go on until tick `until`, or enough hits. Gives their number, or -1 - that at the end."""
    state, job = m.state, m.scans[number]
    cursor = m.cursors[job.cursor]
    state.hits = 0
    while state.ticks < until and state.hits < job.max_hits and not state.halted:
        if cursor.level > job.max_level:
            return int(-1 - state.hits)
        bank = NOWHERE if cursor.started else awaited(m, job.cursor)
        if bank != NOWHERE:
            grow(m, bank, until)
        elif not step(m, job.cursor):
            cursor.level += 1
            cursor.started = False
        elif chosen_nats(m, job.cursor) <= job.max_nats:
            _consider(m, number)
        state.ticks += 1
    return int(state.hits)


@inlined
def _consider(m: Memory, number: int) -> None:
    state, job = m.state, m.scans[number]
    holes = m.cursors[job.cursor].arity
    hit = state.hits * (holes + job.rows)
    for i in range(holes):
        m.hits[hit + i] = chosen(m, job.cursor, i)
        put(m, i, m.hits[hit + i], GIVEN_CELL + job.width)
    key, wrong = mix(SCAN_SALT, number), 0
    for row in range(job.rows):
        value = _attempt(m, number, row)
        if state.halted:
            step_back(m, job.cursor)
            return
        wrong += value == UNDEFINED
        if wrong > job.tolerated:
            return
        m.hits[hit + holes + row] = value
        key = mix(key, value)
    if job.distinct:
        if find(m, key) != NOWHERE:
            return
        insert(m, key, 0)
    state.hits += 1


@inlined
def _attempt(m: Memory, number: int, row: int) -> int:
    """The sketch's value on a row if some guesses make it the wanted one, else UNDEFINED."""
    state, job = m.state, m.scans[number]
    first = job.matrix + row * (job.width + 2)
    put(m, GIVEN_CELL, m.matrices[first + job.width], PLAIN)
    put_row(m, first, job.width, GIVEN_CELL + 1)
    environment, wanted = GIVEN_CELL + job.width, m.matrices[first + job.width + 1]
    state.row, state.row_environment = job.first_row, environment if row == 0 else PLAIN
    state.guesses = 0
    while True:
        state.guessed = 0
        value = value_of(m, job.sketch, environment, environment + 1)
        refuel(m)
        if value == wanted or (wanted == UNDEFINED and value != UNDEFINED):
            return value
        if state.guessed > MAX_GUESSES:
            return int(wanted)
        if state.halted or not _guess_again(m):
            return UNDEFINED


@inlined
def _guess_again(m: Memory) -> bool:
    """Turn the last guess of false into true, and forget those after it."""
    state = m.state
    for bit in range(state.guessed - 1, -1, -1):
        if not state.guesses >> bit & 1:
            state.guesses = state.guesses & ((1 << bit) - 1) | 1 << bit
            return True
    return False
