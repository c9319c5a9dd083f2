"""Writing the draft from left to right, out of random choices and parts of other trees.

Each node goes through the automaton, so whatever is completed is well typed and has its exact
prior. Once the draft is DEAD, writing more does nothing.
"""

from __future__ import annotations

from typing import Any

from ecsynth.inference.kernel.layout import (
    DEAD,
    DONE,
    DRAFT,
    ROOT,
    UNKNOWN,
    UNOPENED,
    Ask,
    Pool,
)
from ecsynth.machine.kernel.hashing import find, insert, mix
from ecsynth.machine.kernel.layout import NOWHERE, Memory
from ecsynth.machine.kernel.native import call_at, compiled, inlined

GOLDEN, TREE_SALT, FRAME_SALT = 0x61C8864680B583EB, 0x243F6A8885A308D3, 0x13198A2E03707344


@inlined
def uniform(p: Pool) -> float:
    """A counter, scrambled. To repeat a step it is enough to put the counter back."""
    p.state.random += GOLDEN
    return (mix(mix(mix(p.state.random, 0), 0), 0) & (1 << 53) - 1) * 0.5**53


@inlined
def below(p: Pool, count: int) -> int:
    return int(uniform(p) * count)


@inlined
def ask(p: Pool, m: Memory, what: int, a: int, b: int) -> int:
    return call_at(p.state.python, m, what, a, b)


@inlined
def seated(p: Pool, seat: int) -> Any:
    return p.trees[p.seats[seat]]


@inlined
def exchange(p: Pool, a: int, b: int) -> None:
    p.seats[a], p.seats[b] = p.seats[b], p.seats[a]


@inlined
def arity(p: Pool, at: int) -> int:
    return int(p.symbols[p.nodes[at].symbol].arity)


@inlined
def begin(p: Pool) -> None:
    draft = seated(p, DRAFT)
    draft.size, draft.free, draft.nats, draft.key = 0, 0, 0.0, TREE_SALT
    p.state.situation, p.state.open, p.state.owed = ROOT, NOWHERE, 1
    p.state.limit = p.state.max_size


@inlined
def _ready(p: Pool, m: Memory) -> bool:
    """Whether the draft has a next hole, with options."""
    state = p.state
    if state.situation >= 0 and p.situations[state.situation].count <= 0:
        if p.situations[state.situation].count == UNOPENED:
            ask(p, m, Ask.OPEN.value, state.situation, 0)
        if p.situations[state.situation].count <= 0:
            state.situation = DEAD
    return bool(state.situation >= 0)


@compiled
def _resume(p: Pool, m: Memory, frame: int, situation: int) -> int:
    key = mix(mix(FRAME_SALT, frame), situation)
    following = find(m, key)
    if following == NOWHERE:
        following = ask(p, m, Ask.RESUME.value, frame, situation)
        insert(m, key, following)
    if situation == p.frames[frame].situation:
        p.frames[frame].plain = following
    return following


@inlined
def _push(p: Pool, m: Memory, number: int) -> None:
    """Fill the next hole with an option, and move on to the hole after it."""
    state, draft, option = p.state, seated(p, DRAFT), p.options[number]
    at = draft.first + draft.size
    node = p.nodes[at]
    node.symbol, node.situation, node.option = option.symbol, state.situation, number
    node.parent, node.end = state.open, 0
    draft.size += 1
    draft.free += p.situations[state.situation].free
    draft.nats += option.nats
    draft.key = mix(draft.key, option.symbol)
    state.owed += arity(p, at) - 1
    if draft.size + state.owed > state.limit:
        state.situation = DEAD
        return
    if option.frame == UNKNOWN:
        option.frame = ask(p, m, Ask.ENTER.value, state.situation, number)
    frame = option.frame
    while p.frames[frame].pending == 0:
        p.nodes[at].end = draft.first + draft.size
        at, left = p.nodes[at].parent, p.frames[frame].situation
        if at == NOWHERE:
            state.situation = DONE
            return
        outer = p.frames[p.nodes[at].frame]
        known = left == outer.situation and outer.plain != UNKNOWN
        frame = outer.plain if known else _resume(p, m, p.nodes[at].frame, left)
    p.nodes[at].frame, state.open, state.situation = frame, at, p.frames[frame].situation


@compiled
def choose(p: Pool, m: Memory) -> float:
    """Fill the next hole with a head drawn from the prior, and give its nats."""
    if not _ready(p, m):
        return 0.0
    situation, point = p.situations[p.state.situation], uniform(p)
    number, count = situation.first, situation.count
    while count > 1:
        half = count >> 1
        number += half * (p.options[number + half - 1].cumulative <= point)
        count -= half
    _push(p, m, number)
    return float(p.options[number].nats)


@inlined
def grow(p: Pool, m: Memory) -> float:
    """Fill the next hole with a whole term drawn from the prior, and give its nats."""
    owed, nats = p.state.owed, 0.0
    while p.state.situation >= 0 and p.state.owed >= owed:
        nats += choose(p, m)
    return nats


@compiled
def copy(p: Pool, m: Memory, first: int, end: int) -> None:
    """Write the symbols of some nodes. They may meet other situations than they did."""
    for at in range(first, end):
        if not _ready(p, m):
            return
        node, situation = p.nodes[at], p.situations[p.state.situation]
        number = node.option
        if node.situation != p.state.situation:
            number = situation.first
            while p.options[number].symbol != node.symbol:
                number += 1
                if number == situation.first + situation.count:
                    p.state.situation = DEAD
                    return
        _push(p, m, number)
