"""The ways to write a new draft from old trees, for chains and for evolution alike.

A move picks a free node, and its reverse picks the node in the same place. Besides that pick, all
that either draws comes from the prior, except for one slot of the same head. So the Hastings ratio
is the ratio of the numbers of free nodes, times the prior of what is dropped over that of what is
drawn.
"""

from __future__ import annotations

from ecsynth.inference.kernel.drafting import (
    arity,
    begin,
    below,
    choose,
    copy,
    grow,
    seated,
    uniform,
)
from ecsynth.inference.kernel.layout import DEAD, DONE, DRAFT, Move, Pool
from ecsynth.machine.kernel.layout import Memory
from ecsynth.machine.kernel.native import compiled, inlined

MAX_DRAWS, MAX_PICKS = 100_000, 16
REACH, LEAPS = 10, 0.05
"""All but this share of moves change a tree's size by at most so much, either way. Under a prior
whose expected size is infinite, most of the time would otherwise go to draws that never end."""


@compiled
def draw(p: Pool, m: Memory) -> None:
    """A program from the prior, given that it is within the size limit."""
    for _ in range(MAX_DRAWS):
        begin(p)
        grow(p, m)
        if p.state.situation == DONE or m.state.halted:
            return
    p.state.stuck = m.state.halted = True


@inlined
def some_move(p: Pool) -> int:
    point = uniform(p)
    if point >= p.state.insert_delete:
        return Move.REGENERATE.value
    return Move.INSERT.value if 2 * point < p.state.insert_delete else Move.DELETE.value


@inlined
def _pick(p: Pool, seat: int) -> int:
    tree = seated(p, seat)
    while True:
        at: int = tree.first + below(p, tree.size)
        if p.situations[p.nodes[at].situation].free:
            return at


@inlined
def _nats(p: Pool, first: int, end: int) -> float:
    total = 0.0
    for at in range(first, end):
        total += p.options[p.nodes[at].option].nats
    return total


@compiled
def mutate(p: Pool, m: Memory, seat: int, move: int) -> float:
    """Write a variant of a tree. Gives the nats that were drawn, less those that were dropped."""
    tree, at = seated(p, seat), _pick(p, seat)
    end = p.nodes[at].end
    reach = REACH if uniform(p) > LEAPS else p.state.max_size
    begin(p)
    p.state.limit = min(p.state.limit, tree.size + reach)
    copy(p, m, tree.first, at)
    if move == Move.REGENERATE:
        nats = grow(p, m) - _nats(p, at, end)
    else:
        nats = _insert(p, m, at) if move == Move.INSERT else _delete(p, m, at)
    copy(p, m, end, tree.first + tree.size)
    if seated(p, DRAFT).size < tree.size - reach:
        p.state.situation = DEAD
    return nats


@inlined
def _insert(p: Pool, m: Memory, at: int) -> float:
    """Make a term one of the arguments of a new head."""
    draft = seated(p, DRAFT)
    head = draft.first + draft.size
    nats = choose(p, m)
    if p.state.situation < 0 or arity(p, head) == 0:
        p.state.situation = DEAD
        return nats
    kept = below(p, arity(p, head))
    for slot in range(arity(p, head)):
        if slot == kept:
            copy(p, m, at, p.nodes[at].end)
        else:
            nats += grow(p, m)
    return nats


@inlined
def _delete(p: Pool, m: Memory, at: int) -> float:
    """Put one of a term's arguments in its place."""
    if arity(p, at) == 0:
        p.state.situation = DEAD
        return 0.0
    kept = at + 1
    for _ in range(below(p, arity(p, at))):
        kept = p.nodes[kept].end
    copy(p, m, kept, p.nodes[kept].end)
    return -_nats(p, at, kept) - _nats(p, p.nodes[kept].end, p.nodes[at].end)


@compiled
def cross(p: Pool, m: Memory, seat: int, donor: int) -> None:
    """Write a tree with a term from another, if possible one from the same kind of hole."""
    tree, at, given = seated(p, seat), _pick(p, seat), _pick(p, donor)
    for _ in range(MAX_PICKS):
        if p.nodes[given].situation != p.nodes[at].situation:
            given = _pick(p, donor)
    begin(p)
    copy(p, m, tree.first, at)
    copy(p, m, given, p.nodes[given].end)
    copy(p, m, p.nodes[at].end, tree.first + tree.size)


@inlined
def repeat(p: Pool, m: Memory, seat: int) -> None:
    tree = seated(p, seat)
    begin(p)
    copy(p, m, tree.first, tree.first + tree.size)
