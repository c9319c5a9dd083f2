"""Compiling a kernel once, however many processes need it at the same moment."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

Announce = Callable[[], object]
COMPILING = "Compiling the {} kernel. This happens once, and takes some seconds."


class _NotCached(BaseException):
    """Abandons a compilation at its start. Not an Exception, which numba would catch."""


def _refuse() -> None:
    raise _NotCached


def load_kernel(name: str, compile_kernel: Callable[[Announce], None], announce: Announce) -> None:
    """Of the processes that find no cache, one compiles. The others wait, and then look again."""
    if _loaded(compile_kernel):
        return
    from filelock import FileLock, Timeout

    announce()
    lock = FileLock(_cache_folder() / f"{name}.lock", mode=0o666)
    while True:
        with suppress(Timeout), lock.acquire(blocking=False):
            compile_kernel(lambda: None)
            return
        with lock:  # given back at once, so that those who waited load side by side
            pass
        if _loaded(compile_kernel):
            return


def _loaded(compile_kernel: Callable[[Announce], None]) -> bool:
    try:
        compile_kernel(_refuse)
    except _NotCached:
        return False
    return True


def _cache_folder() -> Path:
    """Where numba would cache this file: in NUMBA_CACHE_DIR, the install or the home folder. So
    whoever shares the kernels, on this machine or another, shares the folder."""
    import numba

    return Path(numba.njit(cache=True)(_refuse).stats.cache_path)


def announce_here(name: str, pause: Announce = bool) -> None:
    """For work that has no workers and no progress bar. `pause` stops its clock."""
    pause()
    print(COMPILING.format(name), file=sys.stderr)
