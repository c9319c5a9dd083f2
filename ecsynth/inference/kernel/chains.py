"""Metropolis-Hastings with parallel tempering. Chain `i` has seat `i + 1`.

Chains come in ladders of `rungs`, hottest first. One of coldness c aims at prior * likelihood^c.
A program that the data rule out is charged for each row that does so. That leads a chain towards
possible programs, and lets hot chains cross between them; a cold chain never goes back.
"""

from __future__ import annotations

import math
from typing import Any

from ecsynth.inference.kernel.drafting import exchange, seated, uniform
from ecsynth.inference.kernel.layout import DONE, DRAFT, Move, Pool, spliced
from ecsynth.inference.kernel.moves import draw, mutate, some_move
from ecsynth.inference.kernel.scoring import judge
from ecsynth.machine.kernel.layout import Memory
from ecsynth.machine.kernel.native import compiled, inlined

NATS_PER_MISS = 4.0


@inlined
def held(p: Pool, seat: int) -> Any:
    return p.hypotheses[seated(p, seat).hypothesis]


@compiled
def restart(p: Pool, m: Memory, seat: int) -> None:
    draw(p, m)
    if not m.state.halted:
        judge(p, m)
    if not m.state.halted:
        exchange(p, DRAFT, seat)


@spliced
def prior_step(p: Pool, m: Memory) -> None:
    restart(p, m, 1)
    if not m.state.halted:
        held(p, 1).visits += 1


@spliced
def chain_step(p: Pool, m: Memory) -> None:
    """One proposal for the next chain, and then one to swap it with its hotter neighbour."""
    state = p.state
    chain, seat = p.chains[state.cursor], state.cursor + 1
    if seated(p, seat).size:
        _propose(p, m, seat)
    else:
        restart(p, m, seat)
    if m.state.halted:
        return
    if state.cursor % state.rungs:
        gain = (chain.coldness - p.chains[state.cursor - 1].coldness) * (
            _softened(held(p, seat - 1)) - _softened(held(p, seat))
        )
        _decide(p, seat, seat - 1, Move.SWAP.value, gain)
    current = held(p, seat)
    if chain.coldness == 1 and current.misses == 0 and state.steps >= state.burn_in:
        current.visits += 1
        chain.count += 1
        error = current.log_prior + current.log_likelihood - chain.mean
        chain.mean += error / chain.count
        chain.scatter += error * (current.log_prior + current.log_likelihood - chain.mean)
    state.cursor = seat if seat < len(p.chains) else 0


@inlined
def _softened(hypothesis: Any) -> float:
    return float(hypothesis.log_likelihood - NATS_PER_MISS * hypothesis.misses)


@spliced
def _propose(p: Pool, m: Memory, seat: int) -> None:
    chain, move = p.chains[seat - 1], some_move(p)
    nats = mutate(p, m, seat, move)
    if p.state.situation == DONE:
        judge(p, m)
    if m.state.halted:
        return
    if p.state.situation != DONE:
        chain.proposed[move] += 1
        return
    old, new = held(p, seat), held(p, DRAFT)
    gain = new.log_prior - old.log_prior + chain.coldness * (_softened(new) - _softened(old))
    if seated(p, seat).free != seated(p, DRAFT).free:
        gain += math.log(seated(p, seat).free / seated(p, DRAFT).free)
    _decide(p, seat, DRAFT, move, gain + nats)


@inlined
def _decide(p: Pool, seat: int, other: int, move: int, log_ratio: float) -> None:
    chain, old, new = p.chains[seat - 1], held(p, seat), held(p, other)
    if chain.coldness == 1 and (old.misses == 0) != (new.misses == 0):
        accepted = new.misses == 0
    else:
        accepted = log_ratio >= 0 or uniform(p) < math.exp(log_ratio)
    chain.proposed[move] += 1
    if accepted:
        chain.accepted[move] += 1
        exchange(p, seat, other)
