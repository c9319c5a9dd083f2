"""Genetic programming. The parents sit from seat 1, elite first, and their children after them."""

from __future__ import annotations

from ecsynth.inference.kernel.chains import held
from ecsynth.inference.kernel.drafting import below, exchange, seated, uniform
from ecsynth.inference.kernel.layout import DONE, DRAFT, Pool, spliced
from ecsynth.inference.kernel.moves import cross, draw, mutate, repeat, some_move
from ecsynth.inference.kernel.scoring import judge
from ecsynth.machine.kernel.layout import Memory
from ecsynth.machine.kernel.native import compiled, inlined

MAX_ATTEMPTS = 8


@spliced
def evolution_step(p: Pool, m: Memory) -> None:
    """Make one child. After the last, the children become the parents."""
    state = p.state
    if state.credit == 0:
        draw(p, m)
    elif state.cursor < state.elite:
        repeat(p, m, 1 + state.cursor)
    else:
        _breed(p, m)
    if not m.state.halted:
        judge(p, m)
    if m.state.halted:
        return
    child = held(p, DRAFT)
    child.visits += 1
    state.finished = child.misses == 0 and child.fitness >= state.goal
    exchange(p, DRAFT, 1 if state.finished else 1 + state.population + state.cursor)
    state.cursor += 1
    if state.cursor == state.population and not state.finished:
        state.cursor = 0
        _succeed(p)


@inlined
def _fitter(p: Pool, seat: int, other: int) -> bool:
    a, b = held(p, seat), held(p, other)
    return bool(a.misses < b.misses if a.misses != b.misses else a.fitness > b.fitness)


@compiled
def _select(p: Pool) -> int:
    winner = 1 + below(p, p.state.population)
    for _ in range(p.state.tournament - 1):
        rival = 1 + below(p, p.state.population)
        winner = rival if _fitter(p, rival, winner) else winner
    return winner


@spliced
def _breed(p: Pool, m: Memory) -> None:
    """A child that is within the size limit and differs from its parent, or else the parent."""
    parent = _select(p)
    for _ in range(MAX_ATTEMPTS):
        if uniform(p) < p.state.crossover:
            cross(p, m, parent, _select(p))
        else:
            mutate(p, m, parent, some_move(p))
        if p.state.situation == DONE and seated(p, DRAFT).key != seated(p, parent).key:
            return
    repeat(p, m, parent)


@compiled
def _succeed(p: Pool) -> None:
    state, count = p.state, p.state.population
    progress = state.credit == 0
    for seat in range(count + 1, 2 * count + 1):
        progress = progress or _fitter(p, seat, 1)
    state.credit = state.patience if progress else state.credit - 1
    for seat in range(1, count + 1):
        exchange(p, seat, count + seat)
    for place in range(1, max(state.elite, 1) + 1):
        for seat in range(place + 1, count + 1):
            if _fitter(p, seat, place):
                exchange(p, seat, place)
