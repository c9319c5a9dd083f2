"""A domain's values and tasks, as short texts or as pictures."""

from __future__ import annotations

import contextlib
import reprlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ecsynth.language.evaluation import Evaluator, Undefined
from ecsynth.language.program import Program
from ecsynth.language.types import CHAR, Type, list_of, parts, split
from ecsynth.language.values import agrees
from ecsynth.model.domain import Domain
from ecsynth.model.task import Example, Task
from ecsynth.reports.exhibits import Cell, Examples, Picture, Row

ROWS, PICTURE_ROWS, TRIED = 5, 2, 50
MAX_TEXT, MAX_PICTURE, MAX_PICTURES = 300, 200_000, 16_000_000
"""In characters. Past the last two, values are shown as text."""
NO_VALUE = "no value"


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlist = self.maxtuple = self.maxset = self.maxfrozenset = self.maxdict = 12
        self.maxstring = self.maxother = 100

    def repr_float(self, value: float, level: int) -> str:
        return repr(float(f"{value:.5g}"))

    def repr_instance(self, value: object, level: int) -> str:
        if type(value).__repr__ is not object.__repr__:
            return super().repr_instance(value, level)
        return type(value).__name__ + self.repr1(tuple(getattr(value, "__dict__", {}).values()), 2)


class Cells:
    """The domain's `draw` is for the outputs of its tasks, so it gets values of those types."""

    def __init__(self, domain: Domain, tasks: Iterable[Task]) -> None:
        self._domain = domain
        self._classes = {name for name, cls in domain.classes.items() if isinstance(cls, type)}
        self._drawn = {split(task.request)[1] for task in tasks} if domain.draw else set()
        self._room = MAX_PICTURES
        self._brief = _Brief()

    def cell(self, value: Any, t: Type) -> Cell:
        if t in self._drawn and self._domain.draw and self._room > 0:
            svg = _tried(self._domain.draw, value)
            if 0 < len(svg) <= MAX_PICTURE:
                self._room -= len(svg)
                return Picture(svg)
        if t == list_of(CHAR) and isinstance(value, list):
            value = "".join(map(str, value))
        return self._brief.repr(value)[:MAX_TEXT]

    def row(self, example: Example, request: Type) -> Row:
        """A continuation is always the empty one, and is left out."""
        parameters, result = split(request)
        given = zip(example.inputs, parameters, strict=False)
        inputs = [self.cell(v, t) for v, t in given if t != self._domain.continuation]
        return Row(inputs, self.cell(example.output, result))

    def examples(self, task: Task, program: Program | None, solved: bool) -> Examples:
        """With what the program gives, if that is a picture or may be wrong. A mistake is shown."""
        result = split(task.request)[1]
        drawn = result in self._drawn
        count = PICTURE_ROWS if drawn else ROWS
        summary = "" if drawn else self._summary(task)
        if program is None or not task.matches or (solved and not drawn):
            rows = [self.row(example, task.request) for example in task.examples[:count]]
            return Examples(rows, len(task.examples), summary)
        run = Evaluator(program)
        tried = [(e, _value(run, e.inputs)) for e in task.examples[: count if solved else TRIED]]
        marked = [(e, got, got is Undefined or not agrees(got, e.output)) for e, got in tried]
        if not any(wrong for _, _, wrong in marked[:count]):
            marked[count - 1 : count - 1] = [mark for mark in marked if mark[2]][:1]
        rows = []
        for example, got, wrong in marked[:count]:
            rows.append(row := self.row(example, task.request))
            row.got, row.wrong = NO_VALUE if got is Undefined else self.cell(got, result), wrong
        return Examples(rows, len(task.examples), summary, str(program))

    def _summary(self, task: Task) -> str:
        """The domain's own line, unless the rows say as much."""
        if not (show := self._domain.summarise) or not task.examples:
            return ""
        line = _tried(show, task.examples)
        own_class = any(str(part) in self._classes for part in parts(task.request))
        return line[:MAX_TEXT] if own_class or line != _tried(show, task.examples[:ROWS]) else ""


def _value(run: Evaluator, inputs: Sequence[Any]) -> Any:
    try:
        return run(*inputs)
    except Undefined:
        return Undefined


def _tried(function: Callable[[Any], str], value: Any) -> str:
    """A fault in a way of showing things must not cost the run its page."""
    with contextlib.suppress(Exception):
        return text if isinstance(text := function(value), str) else ""
    return ""
