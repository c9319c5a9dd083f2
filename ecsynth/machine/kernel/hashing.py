"""The hash tables, and the interning of lists.

Keys are 64-bit hashes and are never compared in full. A collision can hide a program, but cannot
make a solution: every solution is run again in Python.
"""

from __future__ import annotations

from ecsynth.machine.kernel.layout import CONCRETE, NOWHERE, UNDEFINED, Memory
from ecsynth.machine.kernel.native import compiled, inlined

MULTIPLIER = 0x2545F4914F6CDD1D
LIST_SALT = 0x1F83D9AB5BE0CD19


@inlined
def mix(key: int, value: int) -> int:
    product = (key ^ value) * MULTIPLIER
    return product ^ ((product >> 32) & 0xFFFFFFFF)


@inlined
def _slot(m: Memory, key: int) -> int:
    mask = len(m.index) - 1
    at: int = key & mask
    while m.index[at].key != key and m.index[at].key != 0:
        at = (at + 1) & mask
    return at


@inlined
def find(m: Memory, key: int) -> int:
    slot = m.index[_slot(m, key)]
    found: int = slot.value
    return found if slot.key != 0 else NOWHERE


@compiled
def insert(m: Memory, key: int, value: int) -> None:
    slot = m.index[_slot(m, key)]
    m.state.indexed += slot.key == 0
    slot.key, slot.value = key, value
    if 4 * m.state.indexed > 3 * len(m.index):
        m.state.halted = True


@compiled
def reindex(m: Memory) -> None:
    for at in range(len(m.old_index)):
        old = m.old_index[at]
        if old.key != 0:
            slot = m.index[_slot(m, old.key)]
            slot.key, slot.value = old.key, old.value


@compiled
def pack(m: Memory, base: int, length: int) -> int:
    """The id of the list of the values in `length` cells from `base`."""
    state = m.state
    if length > state.max_length:
        return UNDEFINED
    key = LIST_SALT
    for at in range(base, base + length):
        key = mix(key, m.cells[at].content)
    state.ticks += 2
    number = find(m, key)
    if number == NOWHERE:
        if state.items + length > len(m.items) or state.lists + 1 == len(m.lists):
            state.halted = True
            return UNDEFINED
        number = state.lists = state.lists + 1
        m.lists[number].first, m.lists[number].length = state.items, length
        for i in range(length):
            m.items[state.items + i] = m.cells[base + i].content
        state.items += length
        insert(m, key, number)
    return -number


@inlined
def item(m: Memory, value: int, position: int) -> int:
    element: int = m.items[m.lists[-value].first + position]
    return element


@inlined
def _outline(m: Memory, key: int, value: int) -> int:
    return mix(key, -1 - m.lists[-value].length if value < 0 else value)


@inlined
def shape(m: Memory, key: int, value: int, pattern: int) -> int:
    """Mix into `key` as much of a value as a primitive with this pattern can see."""
    if pattern == CONCRETE:
        return mix(key, value)
    if pattern > 0:
        key = _outline(m, key, value)
    if pattern > 1 and value < 0:
        for position in range(m.lists[-value].length):
            key = _outline(m, key, item(m, value, position))
    return key
