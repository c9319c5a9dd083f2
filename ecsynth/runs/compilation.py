"""Compiling a kernel once, however many processes need it at the same moment."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

Announce = Callable[[], object]
COMPILING = "Compiling the {} kernel. This happens once."


class _NotCached(BaseException):
    """Abandons a compilation at its start. Not an Exception, which numba would catch."""


def _refuse() -> None:
    raise _NotCached


def load_kernel(name: str, compile_kernel: Callable[[Announce], None], announce: Announce) -> None:
    """Processes that find no cache take turns to look again, so only the first compiles."""
    try:
        compile_kernel(_refuse)
    except _NotCached:
        from filelock import FileLock

        announce()
        with FileLock(Path(tempfile.gettempdir(), f"ecsynth-{os.getuid()}-{name}.lock")):
            compile_kernel(lambda: None)


def announce_here(name: str, pause: Announce = bool) -> None:
    """For work that has no workers and no progress bar. `pause` stops its clock."""
    pause()
    print(COMPILING.format(name), file=sys.stderr)
