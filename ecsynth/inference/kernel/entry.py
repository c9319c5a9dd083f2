"""Compiling or loading the inference kernel, and the one function through which it is entered."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numba

from ecsynth.inference.kernel.chains import chain_step, prior_step
from ecsynth.inference.kernel.drafting import exchange
from ecsynth.inference.kernel.evolution import evolution_step
from ecsynth.inference.kernel.layout import DRAFT, TABLES, Command, Pool, spliced
from ecsynth.inference.kernel.moves import repeat
from ecsynth.inference.kernel.scoring import judge
from ecsynth.machine.kernel import entry
from ecsynth.machine.kernel.layout import Memory
from ecsynth.machine.kernel.linking import Native
from ecsynth.machine.kernel.native import MEMORY, MemoryType, entered

STEP_TICKS = 10


@spliced
def _advance(p: Pool, m: Memory, method: int, ticks: int) -> None:
    """Take steps for about `ticks`. One that is halted is taken again, with the same draws."""
    state, end = p.state, m.state.ticks + ticks
    while state.steps < state.until and m.state.ticks < end and not state.finished:
        random = state.random
        if method == Command.MH:
            chain_step(p, m)
        elif method == Command.PRIOR:
            prior_step(p, m)
        else:
            evolution_step(p, m)
        if m.state.halted:
            state.random = random
            return
        state.steps += 1
        m.state.ticks += STEP_TICKS


@spliced
def _renew(p: Pool, m: Memory, seat: int) -> None:
    """Derive and score a tree again, once all else has been forgotten."""
    repeat(p, m, seat)
    if not m.state.halted:
        judge(p, m)
    if not m.state.halted:
        exchange(p, DRAFT, seat)


def _command(p: Pool, m: Memory, which: int, argument: int) -> int:
    if which == Command.RENEW:
        _renew(p, m, argument)
    else:
        _advance(p, m, which, argument)
    return 0


SIGNATURE = numba.int64(MemoryType("Pool", TABLES), MEMORY, numba.int64, numba.int64)
COMMAND = Native("inference", lambda: entered(_command, SIGNATURE), [Path(__file__).parent])


def compile_kernel(announce: Callable[[], object]) -> None:
    """Load both kernels from the cache, or call `announce` and compile them."""
    entry.compile_kernel(announce)
    COMMAND.load(announce)
