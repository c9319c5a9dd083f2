"""Compiling or loading the kernel, and the two functions through which it is entered."""

from __future__ import annotations

import ctypes
import functools
import hashlib
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import numba

from ecsynth.compiling import announcing
from ecsynth.machine.kernel import evaluation, hashing, scanning
from ecsynth.machine.kernel.layout import Memory
from ecsynth.machine.kernel.native import OPTIONS, SIGNATURE

PROTOTYPE = ctypes.PYFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 4)
"""Every call between Python and the kernel takes four words, and keeps the interpreter lock."""


class Command(IntEnum):
    SCAN = 0
    PACK = 1
    REINDEX = 2


class Kernel(NamedTuple):
    evaluate: Any
    command: Any


def compile_kernel(announce: Callable[[], object]) -> None:
    """Load the kernel from numba's cache, or call `announce` and compile it."""
    with announcing(announce):
        kernel()


def version_of(*folders: Path) -> int:
    """A digest of this kernel's source, and of any that builds on it.

    numba sees a change to a function's own file only, but keys its cache on what a closure holds.
    """
    paths = [p for folder in (Path(__file__).parent, *folders) for p in sorted(folder.glob("*.py"))]
    return int.from_bytes(hashlib.sha256(b"".join(map(Path.read_bytes, paths))).digest()[:7])


@functools.cache
def kernel() -> Kernel:
    version = version_of()

    def evaluate(m: Memory, term: int, environment: int, top: int) -> int:
        return evaluation.evaluate(m, term, environment, top) + 0 * version

    def command(m: Memory, which: int, a: int, b: int) -> int:
        if which == Command.SCAN:
            return scanning.scan(m, a, b)
        if which == Command.PACK:
            return hashing.pack(m, a, b)
        hashing.reindex(m)
        return 0 * version

    build = numba.cfunc(SIGNATURE, cache=True, **OPTIONS)
    return Kernel(build(evaluate), build(command))
