"""The two functions through which the kernel is entered. Only their compilation imports numba."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from enum import IntEnum
from typing import Any

from ecsynth.machine.kernel.layout import Memory
from ecsynth.machine.kernel.linking import Native

PROTOTYPE = ctypes.PYFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 4)
"""Every call between Python and the kernel takes four words, and keeps the interpreter lock."""


class Command(IntEnum):
    SCAN = 0
    PACK = 1
    REINDEX = 2


def _evaluate() -> Any:
    from ecsynth.machine.kernel import evaluation, native

    def evaluate(m: Memory, term: int, environment: int, top: int) -> int:
        return evaluation.evaluate(m, term, environment, top)

    return native.entered(evaluate)


def _command() -> Any:
    from ecsynth.machine.kernel import hashing, native, scanning

    def command(m: Memory, which: int, a: int, b: int) -> int:
        if which == Command.SCAN:
            return scanning.scan(m, a, b)
        if which == Command.PACK:
            return hashing.pack(m, a, b)
        hashing.reindex(m)
        return 0

    return native.entered(command)


EVALUATE, COMMAND = Native("evaluate", _evaluate), Native("command", _command)


def compile_kernel(announce: Callable[[], object]) -> None:
    """Load the kernel from the cache, or call `announce` and compile it."""
    EVALUATE.load(announce)
    COMMAND.load(announce)
