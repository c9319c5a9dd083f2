"""Telling a compilation, which takes seconds, from a load out of numba's cache."""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from numba.core import event


class _Announcer(event.Listener):  # type: ignore[misc, unused-ignore]
    def __init__(self, announce: Callable[[], object]) -> None:
        self.announce = functools.cache(announce)

    def on_start(self, _: Any) -> None:
        self.announce()

    def on_end(self, _: Any) -> None:
        pass


def announcing(announce: Callable[[], object]) -> AbstractContextManager[object]:
    """Calls `announce` once, as soon as the block starts to compile anything."""
    listening: AbstractContextManager[object]
    listening = event.install_listener("numba:run_pass", _Announcer(announce))
    return listening
