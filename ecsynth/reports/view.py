"""One run, arranged for a page. It is made from data alone, and trusts none of it."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from ecsynth.errors import located
from ecsynth.language.inference import infer_type
from ecsynth.language.program import Invention, Program, leaves
from ecsynth.language.syntax import parse_program
from ecsynth.model import serial
from ecsynth.model.result import Outcome
from ecsynth.reports import charts
from ecsynth.reports.exhibits import Code, Examples, Exhibits, Row
from ecsynth.runs import store
from ecsynth.runs.fingerprint import signatures

FEW_TASKS = 300
"""With more, a task shows its best program and not the rest of its frontier."""
MAX_LABEL = 24
OBJECTIVE = "Objective, in nats"

TOKEN = re.compile(r"""("(?:[^"\\]|\\.)*"|'.'|[^\s(),]+)""", re.DOTALL)

REASONS = {
    Outcome.BUDGET_SPENT: "The budget ran out before a solution was found.",
    Outcome.EXHAUSTED: "Every program that the search can tell apart was tried.",
    Outcome.CONTRADICTORY: "Two examples have the same inputs and different outputs.",
    Outcome.UNINHABITED: "The library has no program of this type.",
}

Pieces = list[str | int]
"""A program's text, with the number of an invention wherever one is named."""


class Listing(NamedTuple):
    pieces: Pieces
    size: int
    uses: list[int]


@dataclass
class InventionView:
    name: str
    type: str
    definition: Listing
    calls: list[Row]
    used_by: list[int] = field(default_factory=list)
    tasks: list[TaskView] = field(default_factory=list)
    """Those whose solutions need it, if only through other inventions."""
    direct: list[TaskView] = field(default_factory=list)


@dataclass
class TaskView:
    """`best` is a solution only if the task is `solved`. `first` is set if it was another."""

    number: int
    name: str
    type: str
    part: str
    solved: bool
    reason: str
    best: Listing | None
    score: str
    first: Listing | None
    others: list[Listing]
    examples: Examples | None
    needs: list[int]


class RunView:
    def __init__(self, label: str, data: store.RunData, exhibits: Exhibits) -> None:
        self.label, self.data, self.exhibits = label, data, exhibits
        self.settings = {
            name: _setting(name, value)
            for name, value in asdict(data.settings).items()
            if value not in (None, ())
        }
        self._primitives = signatures(data.primitives)
        self.library = serial.library_from_json(data.library, self._primitives)
        self._numbers = {invention: n for n, invention in enumerate(self.library.inventions)}
        self._current = {self.library.names[i]: n for i, n in self._numbers.items()}
        self._former = {
            exhibits.names[str(i)]: n for i, n in self._numbers.items() if str(i) in exhibits.names
        }
        self._parsed = functools.cache(lambda text: self._listing(self._parse(text), text))
        self.inventions = [
            InventionView(
                self.library.names[i],
                str(infer_type(i)),
                self._listing(i.body, str(i.body)),
                exhibits.calls.get(str(i), []),
            )
            for i in self._numbers
        ]
        # A longer text comes later, so each invention comes after those that it uses.
        ordered = sorted(self._numbers.items(), key=lambda item: len(str(item[0])))
        self.uses = {n: self.inventions[n].definition.uses for _, n in ordered}
        self._needs: dict[int, set[int]] = {}
        for number, own in self.uses.items():
            self._needs[number] = {number}.union(*(self._needs[other] for other in own))
            for other in own:
                self.inventions[other].used_by.append(number)
        self.tasks: list[TaskView] = []
        self.solved: dict[str, set[str]] = {"train": set(), "test": set()}
        for part, items in (("train", data.pending or data.frontiers), ("test", data.test)):
            for number, item in enumerate(items, 1):
                with located(f"{part} frontier {number}"):
                    self._add(self._task(part, item))

    @property
    def finished(self) -> bool:
        return self.data.learned and (self.data.tested or not self.data.test_tasks)

    @property
    def curves(self) -> dict[str, list[float]]:
        timings = [i.timing for i in self.data.iterations if i.timing]
        curves: dict[str, list[float]] = {
            "Training tasks solved": [i.solved for i in self.data.iterations],
            OBJECTIVE: [i.objective for i in self.data.iterations],
        }
        if len(timings) == len(self.data.iterations):
            curves["Inventions"] = [timing.inventions for timing in timings]
        return curves

    @property
    def charts(self) -> Iterator[charts.Chart]:
        for title, heights in self.curves.items():
            line = charts.Line(list(enumerate(heights, 1)))
            yield charts.chart(title, [line], from_zero=title != OBJECTIVE)

    @property
    def labels(self) -> list[str]:
        names = [invention.name for invention in self.inventions]
        return [name if len(name) <= MAX_LABEL else f"{name[: MAX_LABEL - 1]}…" for name in names]

    def pieces(self, code: Code) -> Pieces:
        return _pieces(code.text, self._former)

    def _parse(self, text: str) -> Program:
        return parse_program(text, self._primitives)

    def _listing(self, program: Program, text: str) -> Listing:
        code = self.exhibits.texts.get(text)
        pieces = self.pieces(code) if code else _pieces(self.library.show(program), self._current)
        return Listing(pieces, *self._measure(program))

    def _measure(self, program: Program) -> tuple[int, list[int]]:
        """An invention that has left the library is written in place, and counts so."""
        size, uses = 0, set[int]()
        for leaf in leaves(program):
            if isinstance(leaf, Invention):
                known = leaf in self._numbers
                more, own = (1, [self._numbers[leaf]]) if known else self._measure(leaf.body)
                size += more - 1
                uses.update(own)
            size += 1
        return size, sorted(uses)

    def _add(self, task: TaskView) -> None:
        self.tasks.append(task)
        if task.solved:
            self.solved[task.part].add(task.name)
        for number in task.needs:
            self.inventions[number].tasks.append(task)
            if task.best and number in task.best.uses:
                self.inventions[number].direct.append(task)

    def _task(self, part: str, item: Any) -> TaskView:
        frontier = serial.validated(item, serial.FrontierData)
        result = serial.validated(item, store.ResultData)
        solved, data = result.outcome is Outcome.SOLVED, self.data
        texts, score = [entry.program for entry in frontier.programs], ""
        if texts and (not solved or frontier.programs[0].log_likelihood):
            score = f"log-likelihood {frontier.programs[0].log_likelihood:.4g}"
        elif not texts and result.closest is not None:
            texts, score = [result.closest], f"right on {result.closest_right} of the examples"
        best = self._parsed(texts[0]) if texts else None
        first = data.first_solutions.get(frontier.name) if part == "train" and solved else None
        examples = (self.exhibits.train if part == "train" else self.exhibits.test).get(
            frontier.name
        )
        if examples and examples.program and [examples.program] != texts[:1]:
            rows = [Row(row.inputs, row.output) for row in examples.rows]  # the run has gone on
            examples = Examples(rows, examples.count, examples.summary)
        waiting = part == "test" and not data.tested and result.outcome is Outcome.BUDGET_SPENT
        few = len(data.train_tasks) + len(data.test_tasks) <= FEW_TASKS
        return TaskView(
            len(self.tasks),
            frontier.name,
            str(serial.type_from_json(frontier.request)),
            part,
            solved,
            "The run stopped before the test tasks were searched in full."
            if waiting
            else REASONS.get(result.outcome, ""),
            best,
            score,
            self._parsed(first) if first and [first] != texts[:1] else None,
            [self._parsed(text) for text in texts[1:] if few],
            examples,
            sorted(set().union(*(self._needs[n] for n in best.uses))) if best and solved else [],
        )


def _setting(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return name if value else f"no {name}"
    if isinstance(value, tuple):
        return f"{name}: {' '.join(value)}"
    if name == "memory":
        return f"memory {value / 2**30:.3g} GB"
    return f"{name} {value:,}" + " s" * (name == "time")


def _pieces(text: str, numbers: Mapping[str, int]) -> Pieces:
    pieces: Pieces = []
    start = 0
    for token in TOKEN.finditer(text):
        if token[0] in numbers:
            pieces += text[start : token.start()], numbers[token[0]]
            start = token.end()
    return [*pieces, text[start:]]
