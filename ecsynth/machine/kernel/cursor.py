"""Stepping through all the tuples of terms, one from each of some banks, of one total level.

In a steep cursor, the levels of all but the last term count double beyond the least of their banks.
"""

from __future__ import annotations

from ecsynth.machine.kernel.layout import NOWHERE, Memory
from ecsynth.machine.kernel.native import compiled, inlined


@inlined
def chosen(m: Memory, number: int, i: int) -> int:
    """The term at place `i` of a cursor's tuple."""
    cursor = m.cursors[number]
    return int(m.members[m.banks[cursor.banks[i]].members + cursor.at[i]])


@compiled
def chosen_nats(m: Memory, number: int) -> float:
    nats = 0.0
    for i in range(m.cursors[number].arity):
        nats += m.terms[chosen(m, number, i)].nats
    return nats


@compiled
def awaited(m: Memory, number: int) -> int:
    """A bank that has to grow before a cursor's tuples are all there, or NOWHERE."""
    cursor = m.cursors[number]
    spare = cursor.level
    for i in range(cursor.arity):
        spare -= m.banks[cursor.banks[i]].least
    for i in range(cursor.arity):
        bank = m.banks[cursor.banks[i]]
        if spare >= 0 and bank.least + (spare >> _doubled(m, number, i)) >= bank.complete:
            return int(cursor.banks[i])
    return NOWHERE


@compiled
def step(m: Memory, number: int) -> bool:
    """Move to the next tuple, like an odometer. False when there is none."""
    cursor = m.cursors[number]
    last = cursor.arity - 1
    i, fresh = (last, False) if cursor.started else (0, True)
    cursor.started = True
    if last < 0:
        return fresh and cursor.level == 0
    while i >= 0:
        bank, left = m.banks[cursor.banks[i]], _left(m, number, i)
        if left >= 0:
            cursor.at[i] = (bank.ends[left] if i == last else 0) if fresh else cursor.at[i] + 1
        fresh = left >= 0 and cursor.at[i] < bank.ends[left + 1]
        if fresh and i == last:
            return True
        i += 1 if fresh else -1
    return False


@inlined
def _left(m: Memory, number: int, place: int) -> int:
    """The highest level that the term at `place` may have, given those before it."""
    cursor = m.cursors[number]
    left: int = cursor.level
    for i in range(cursor.arity):
        least = m.banks[cursor.banks[i]].least
        left -= least
        if i < place:
            left -= (m.terms[chosen(m, number, i)].level - least) << cursor.steep
    least = m.banks[cursor.banks[place]].least
    return int(least + (left >> _doubled(m, number, place))) if left >= 0 else -1


@inlined
def _doubled(m: Memory, number: int, place: int) -> int:
    cursor = m.cursors[number]
    return int(cursor.steep) if place < cursor.arity - 1 else 0


@inlined
def step_back(m: Memory, number: int) -> None:
    """Make the next `step` give the current tuple again."""
    cursor = m.cursors[number]
    if cursor.arity:
        cursor.at[cursor.arity - 1] -= 1
    else:
        cursor.started = False
