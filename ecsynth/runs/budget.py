"""How much a command may spend, in seconds or in steps, and being told to stop early."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ecsynth.runs.settings import Settings

STEPS_PER_SECOND = 400_000
"""Roughly what two cores do. Only used to size iterations, so that both budgets act alike."""


class Budget:
    """`total`, `spent` and `left` are seconds if the budget is `timed`, and steps otherwise."""

    def __init__(self, settings: Settings) -> None:
        self.timed = settings.time is not None
        self.total: float = settings.time or settings.steps or 0
        self.interrupted = False
        self._charged = 0.0
        self._start = time.monotonic()
        self._paused_at: float | None = None

    @property
    def elapsed(self) -> float:
        """Seconds since the start, pauses aside."""
        return (self._paused_at or time.monotonic()) - self._start

    @property
    def spent(self) -> float:
        return self._charged + (self.elapsed if self.timed else 0)

    @property
    def left(self) -> float:
        return self.total - self.spent

    @property
    def seconds(self) -> float:
        """About how long the whole budget lasts."""
        return self.total if self.timed else self.total / STEPS_PER_SECOND

    @property
    def patience(self) -> float:
        """How long one call of a primitive may take. Waiting for it keeps within 5% + 2 s."""
        return min(10.0, 1 + self.total / 20) if self.timed else 10.0

    def charge(self, amount: float) -> None:
        self._charged += amount

    def pause(self) -> None:
        self._paused_at = self._paused_at or time.monotonic()

    def resume(self) -> None:
        self._start, self._paused_at = time.monotonic() - self.elapsed, None

    def check(self) -> None:
        if self.interrupted:
            raise KeyboardInterrupt

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """The first Ctrl-C or SIGTERM only sets `interrupted`, so that the run stops at a point
        where it can be saved. A second one stops it at once. An application's handlers stay."""

        def handle(*_: object) -> None:
            self.check()
            self.interrupted = True

        defaults = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
        main = threading.current_thread() is threading.main_thread()
        taken = [s for s, default in defaults.items() if main and signal.getsignal(s) is default]
        before = {s: signal.signal(s, handle) for s in taken}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
        self.check()
