"""How much a command may spend, in seconds or in steps, and being told to stop early."""

from __future__ import annotations

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ecsynth.runs.settings import Settings

STEPS_PER_SECOND = 400_000
"""Roughly what two cores do. Only used to size iterations, so that both budgets act alike."""

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
"""Those that ask a run to stop. Slurm warns of the end of a job with one of the last two."""
SECONDS_TO_SAVE = 10.0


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
        """The first signal only sets `interrupted`, so that the run stops at a point where it can
        be saved. A second Ctrl-C stops it at once. Schedulers send several signals in a row, so
        those do that only after there was time to save. An application's handlers stay."""
        first = math.inf

        def handle(number: int, _: object) -> None:
            nonlocal first
            if number == signal.SIGINT or time.monotonic() > first + SECONDS_TO_SAVE:
                self.check()
            self.interrupted, first = True, min(first, time.monotonic())

        defaults = (signal.default_int_handler, signal.SIG_DFL)
        main = threading.current_thread() is threading.main_thread()
        taken = [s for s in SIGNALS if main and signal.getsignal(s) in defaults]
        before = {s: signal.signal(s, handle) for s in taken}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
        self.check()
