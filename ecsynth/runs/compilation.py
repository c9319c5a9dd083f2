"""Compiling a kernel once, however many processes need it at the same moment."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

Announce = Callable[[], None]


def load_kernel(name: str, compile_kernel: Callable[[Announce], None], announce: Announce) -> None:
    """Those that find no cache take turns, so all but the first find one after all."""
    with ExitStack() as stack:

        def wait_for_turn() -> None:
            from filelock import FileLock

            announce()
            path = Path(tempfile.gettempdir(), f"ecsynth-{os.getuid()}-{name}.lock")
            stack.enter_context(FileLock(path))

        compile_kernel(wait_for_turn)
