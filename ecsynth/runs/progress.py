"""What a run says on standard error while it works."""

from __future__ import annotations

import sys

from tqdm import tqdm

from ecsynth.runs.budget import Budget
from ecsynth.runs.compilation import COMPILING

LOG_EVERY = 30.0


class Progress:
    """A bar over the budget when there is a terminal, and in a log a line now and then."""

    def __init__(self, budget: Budget, shown: bool) -> None:
        self._budget = budget
        self._shown = shown
        self._warned: set[str] = set()
        self._said_at = 0.0
        self._bar = tqdm(
            total=1,
            bar_format="{percentage:3.0f}%|{bar:30}| {elapsed} {desc}",
            disable=None if shown else True,
            leave=False,
            miniters=0,
        )

    def show(self, status: str, uncharged: float = 0) -> None:
        part = min(1, (self._budget.spent + uncharged) / self._budget.total)
        if not self._bar.disable:
            self._bar.set_description_str(status, refresh=False)
            self._bar.update(part - self._bar.n)
        elif self._budget.elapsed > self._said_at + LOG_EVERY:
            self.say(f"{status}, {part:.0%} of the budget, {self._budget.elapsed:.0f} s")

    def say(self, line: str) -> None:
        self._said_at = self._budget.elapsed
        if self._shown:
            tqdm.write(line, file=sys.stderr)

    def warn(self, line: str, topic: str = "") -> None:
        """Say something once for each topic, even when no progress is shown."""
        if (topic or line) not in self._warned:
            self._warned.add(topic or line)
            tqdm.write(line, file=sys.stderr)

    def compiling(self, kernel: str) -> None:
        """Say so, and stop the clock until the budget is resumed."""
        self._budget.pause()
        self.warn(COMPILING.format(kernel))

    def close(self) -> None:
        self._bar.close()
