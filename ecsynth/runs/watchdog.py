"""Watches the calls that a worker makes to the user's code, so that a fault can be named.

A call that does not return shows on the main thread's stack, which another thread looks at. One
that holds the interpreter lock or kills the process leaves nothing to look at: the worker dies, its
unit is run again, and this time each call is announced to the parent before it is made.
"""

from __future__ import annotations

import faulthandler
import functools
import os
import reprlib
import resource
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any, NamedTuple, NoReturn

from ecsynth.language.program import Function
from ecsynth.model.domain import Domain
from ecsynth.model.likelihoods import Likelihood
from ecsynth.model.task import Task

TICK = 0.05
TICKS_TO_STOP = 6
"""How long a search that was told to stop has, before its next call is interrupted."""
FROZEN = 0.5
"""The seconds beyond its patience after which a process that cannot even tick is ended."""
INTERPRETER_MEMORY = 2**29

_brief = reprlib.Repr()
_brief.maxlist = _brief.maxtuple = 20
_brief.maxstring = _brief.maxother = 100


class Calling(NamedTuple):
    """The call in progress; empty between calls."""

    call: str


class Notice(NamedTuple):
    text: str
    topic: str


class Fault(NamedTuple):
    """The run cannot go on, because of the user's input or code."""

    text: str


def _describe(label: str, arguments: Sequence[Any]) -> str:
    shown = ("a function" if callable(a) else _brief.repr(a) for a in arguments)
    return f"{label}, called with ({', '.join(shown)}),"


class Watchdog:
    """Made in the thread that works. Another thread calls `tick` every TICK seconds."""

    def __init__(self, send: Callable[[object], None], memory: int, patience: float) -> None:
        self._send = send
        self._memory = memory
        self._patience = patience
        self._thread = threading.get_ident()
        self._silence = os.open(os.devnull, os.O_WRONLY)
        self._lock = threading.Lock()
        self._wrapper: CodeType | None = None
        self._ages: dict[FrameType, int] = {}
        self._guarding = self._alert = False
        self.expect(None)

    def expect(self, announce_from: int | None) -> None:
        """Get ready for a job, whose calls are announced from the given step on, if any."""
        self._announce_from = announce_from
        self._announcing = self._alert = announce_from == 0
        self._calls = [""]
        self._stopping = self._overdue = False
        self._ticks_to_stop = 0

    def stop(self) -> None:
        self._stopping, self._ticks_to_stop = True, TICKS_TO_STOP

    def proceed(self, steps: int) -> bool:
        if self._announce_from is not None and steps >= self._announce_from:
            self._announcing = self._alert = True
        if stopping := self._stopping:
            with self._lock:
                self._ticks_to_stop, self._overdue = 0, False
        return not stopping

    @contextmanager
    def guarding(self, domain: Domain, tasks: Sequence[Task]) -> Iterator[None]:
        """Watch a domain and its tasks. They are changed in place, so they must be copies."""
        for name, primitive in domain.primitives.items():
            if isinstance(meaning := primitive.meaning, Function):
                vars(meaning)["call"] = self._watched(f"primitive {name}", meaning.call)
        for task in tasks:
            for role in ("log_likelihood", "likelihood"):
                function = getattr(task, role)
                if function is not None and not isinstance(function, Likelihood):
                    vars(task)[role] = self._watched(f"the {role} of task {task.name!r}", function)
        self._guarding = True
        self._postpone_death()
        try:
            yield
        except Exception as error:
            for frame in self._wrappers(traceback.walk_tb(error.__traceback__))[-1:]:
                self._blame(frame, f"raised {type(error).__name__}: {error}")
            raise
        finally:
            with self._lock:
                self._guarding, self._ages = False, {}
                faulthandler.cancel_dump_traceback_later()

    def tick(self) -> None:
        """Ages are counted in ticks, so that a process that was suspended blames no one."""
        with self._lock:
            if not self._guarding:
                return
            self._postpone_death()
            stack = self._wrappers(traceback.walk_stack(sys._current_frames()[self._thread]))
            before, self._ages = self._ages, {f: self._ages.get(f, 0) + 1 for f in stack}
            for frame in stack:
                if before.get(frame, 0) * TICK > self._patience:
                    self._blame(frame, f"did not return within {self._patience:.3g} s")
            self._ticks_to_stop -= 1
            if self._ticks_to_stop == 0:
                self._overdue = self._alert = True

    def _postpone_death(self) -> None:
        faulthandler.dump_traceback_later(self._patience + FROZEN, exit=True, file=self._silence)

    def _watched(self, label: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            try:
                if self._alert:
                    return self._call_closely(label, function, arguments)
                return function(*arguments)
            except SystemExit:
                self._blame(sys._getframe(), "ended its process")
            except MemoryError:
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
                if peak > self._memory + INTERPRETER_MEMORY:
                    self._blame(sys._getframe(), "used up the memory")
                # One request was refused outright, so this is only a value that is too large.
                cause = "asked for too much memory; such calls have no value"
                self._send(Notice(f"{_describe(label, arguments)} {cause}", label))
                raise OverflowError(cause) from None

        self._wrapper = call.__code__
        return functools.update_wrapper(call, function)

    def _call_closely(
        self, label: str, function: Callable[..., Any], arguments: Sequence[Any]
    ) -> Any:
        if self._overdue:
            self._overdue = False
            raise KeyboardInterrupt
        if not self._announcing:
            return function(*arguments)
        self._calls.append(_describe(label, arguments))
        try:
            self._send(Calling(self._calls[-1]))
            return function(*arguments)
        finally:
            self._calls.pop()
            self._send(Calling(self._calls[-1]))

    def _wrappers(self, stack: Iterable[tuple[FrameType, int]]) -> list[FrameType]:
        return [frame for frame, _ in stack if frame.f_code is self._wrapper]

    def _blame(self, frame: FrameType, cause: str) -> NoReturn:
        call = _describe(frame.f_locals["label"], frame.f_locals["arguments"])
        self._send(Fault(f"{call} {cause}"))
        os._exit(1)
