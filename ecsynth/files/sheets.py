"""Filling in the rows of a table whose last cell is empty."""

from __future__ import annotations

import csv
import io
import json
import reprlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ecsynth.errors import EcsynthError, located
from ecsynth.files.columns import table_examples
from ecsynth.files.reading import read_text
from ecsynth.files.tables import DECIMAL_COMMA, Row, cell_value, read_table, shape
from ecsynth.language.evaluation import Undefined
from ecsynth.language.types import CHAR, REAL, STR, Type, list_of, split
from ecsynth.language.values import agrees
from ecsynth.model.candidate import Candidate
from ecsynth.model.conversion import Converter
from ecsynth.model.domain import Domain
from ecsynth.model.task import Task

QUERIES = 16
RIVAL_NATS = 3.0
"""A program is one of the best if its log probability is within this of the very best's."""

FORMULA_STARTS = ("=", "+", "-", "@")


class Doubt(NamedTuple):
    """A row that was left empty, or for which the best programs give several `values`."""

    line: int
    inputs: list[str]
    values: list[str]

    def __str__(self) -> str:
        place = f"line {self.line} ({', '.join(map(reprlib.repr, self.inputs))})"
        if not self.values:
            return f"{place}: the program has no value here, so the cell is left empty"
        first, *others = map(repr, self.values)
        return f"{place}: the best programs disagree: wrote {first}, not {' or '.join(others)}"


class Sheet:
    """A table, the `task` of its filled rows, and the file `out` that gets all the rows."""

    def __init__(self, path: Path, out: Path, domain: Domain) -> None:
        with located(path):
            if path.suffix.lower() not in (".csv", ".tsv"):
                raise EcsynthError("only a table can be filled in, in a .csv or .tsv file")
            self._text = read_text(path)
            self._encoding = json.detect_encoding(path.read_bytes())
            self._table = read_table(self._text)
            examples = table_examples(self._table, domain)
            self._parameters, self._result = split(
                domain.prepare([Task(path.stem, examples)])[0].request
            )
        if out.exists() and out.samefile(path):
            raise EcsynthError(f"{out}: that is the input, which is never overwritten")
        if out.is_dir() or not out.parent.is_dir():
            raise EcsynthError(f"{out}: give the name of a file, in a folder that exists")
        self.out = out
        self._converter = Converter(domain.classes, domain.readers)
        typed = zip(self._table.filled(-1).cells, (*self._parameters, self._result), strict=True)
        reals = (cell.strip() for cells, t in typed if t == REAL for cell in cells)
        self._comma = self._table.delimiter == ";" or any(map(DECIMAL_COMMA.search, reals))
        self._open = [row for row in self._table.rows if not row.cells[-1].strip()]
        # Rows that differ only in their words and numbers seldom tell more programs apart.
        shapes = {tuple(map(shape, row.cells)): row for row in reversed(self._open)}
        queries = filter(None, map(self._given, sorted(shapes.values())[:QUERIES]))
        self.task = Task(path.stem, examples, queries=queries)

    def fill(self, programs: Sequence[Candidate]) -> tuple[int, list[Doubt]]:
        """Write `out`, with the lines that get no value just as they were. Gives how many did."""
        scores = [p.log_prior + p.log_likelihood for p in programs]
        best = [p for p, s in zip(programs, scores, strict=True) if s >= scores[0] - RIVAL_NATS]
        lines = io.StringIO(self._text, newline="").readlines()
        filled, doubts = 0, []
        for row in self._open:
            values = self._values(row, best)
            if values:
                self._rewrite(lines, row, self._inert(values[0]))
                filled += 1
            if len(values) != 1:
                doubts.append(Doubt(row.line, row.cells[:-1], values))
        self.out.write_text("".join(lines), self._encoding, "backslashreplace", newline="")
        return filled, doubts

    def _given(self, row: Row) -> list[Any] | None:
        """A row's inputs as data, if they have the types of the examples'."""
        given = []
        for cell, t in zip(row.cells, self._parameters, strict=False):
            value = cell if _is_text(t) else cell_value(cell, self._comma)
            given.append(cell.strip() if value is None else value)
            if not self._converter.fits(given[-1:], t):
                return None
        return given

    def _values(self, row: Row, programs: Sequence[Candidate]) -> list[str]:
        """The different cells that the programs give; none if the first program gives none."""
        if (given := self._given(row)) is None:
            return []
        inputs, found = list(map(self._converter.convert, given, self._parameters)), list[Any]()
        for program in programs:
            with suppress(Undefined):
                value = program(*inputs)
                if self._cell(value) and not any(agrees(value, other) for other in found):
                    found.append(value)
            if not found:
                break
        return list(map(self._cell, found))

    def _cell(self, value: Any) -> str:
        if _is_text(self._result):
            return "".join(value)
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, float) and self._comma:
            return repr(value).replace(".", ",")
        return (
            json.dumps(value, default=str, ensure_ascii=False)
            if isinstance(value, list | tuple)
            else str(value)
        )

    def _inert(self, cell: str) -> str:
        """The cell, marked as text if a spreadsheet would run it and no example starts like it."""
        formula = cell.startswith(FORMULA_STARTS) and cell_value(cell, self._comma) is None
        meant = formula and any(row.cells[-1].startswith(cell[0]) for row in self._table.rows)
        return f"'{cell}" if formula and not meant else cell

    def _rewrite(self, lines: list[str], row: Row, value: str) -> None:
        table, first = self._table, row.line - 1
        following = (lines[i] for i in range(first, len(lines)))
        reader = csv.reader(following, delimiter=table.delimiter, skipinitialspace=table.spaced)
        cells = next(reader)
        cells += [""] * (table.output + 1 - len(cells))
        cells[table.output] = value
        written, last = io.StringIO(), lines[first + reader.line_num - 1]
        csv.writer(written, delimiter=table.delimiter).writerow(cells)
        record = written.getvalue().removesuffix("\r\n") + last[len(last.rstrip("\r\n")) :]
        lines[first : first + reader.line_num] = [record, *[""] * (reader.line_num - 1)]


def _is_text(t: Type) -> bool:
    return t in (STR, list_of(CHAR))
