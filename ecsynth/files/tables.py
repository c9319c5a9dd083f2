"""Tables as spreadsheets save them: one example a row, and the output in the last column."""

from __future__ import annotations

import csv
import io
import json
import re
import reprlib
from collections import Counter
from typing import Any, NamedTuple

from ecsynth.errors import EcsynthError
from ecsynth.language.types import CHAR, INT, REAL, STR
from ecsynth.model.domain import Domain

DELIMITERS = "\t;,|"
SAMPLE_CHARACTERS = 1 << 16
DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]+([eE][-+]?[0-9]+)?")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    """Rows of one width, with the text of their cells untouched."""

    columns: list[str]
    rows: list[Row]
    delimiter: str


def read_table(text: str) -> Table:
    """The table in `text`, without title rows, empty rows and empty columns.

    The first full row names the columns, unless it holds numbers or lists and no words.
    """
    delimiter = max(DELIMITERS, key=lambda d: _regularity(_rows(text[:SAMPLE_CHARACTERS], d)))
    rows = _rows(text, delimiter, strict=True)
    start = next((i for i, row in enumerate(rows) if _filled(row) > 1), None)
    if start is None:
        raise EcsynthError("a table needs two columns or more, with commas, semicolons or tabs")
    first, rows = rows[start], rows[start:]
    for line, cells in rows:
        if any(map(str.strip, cells[len(first.cells) :])):
            raise EcsynthError(
                f"line {line} has {len(cells)} cells, but line {first.line} has {len(first.cells)};"
                f" put quotes around a cell that contains {delimiter!r}"
            )
        cells += [""] * (len(first.cells) - len(cells))
    kept = [i for i in range(len(first.cells)) if any(row.cells[i].strip() for row in rows)]
    if all(_value(first.cells[i], delimiter) is not None for i in kept):
        columns = [str(i + 1) for i in kept]
    else:
        # A column with no name holds row numbers or notes.
        kept = [i for i in kept if first.cells[i].strip()]
        columns = [first.cells[i].strip() for i in kept]
        rows = [row for row in rows if row.cells != first.cells]
    return Table(columns, [Row(n, [cells[i] for i in kept]) for n, cells in rows], delimiter)


def table_examples(text: str, domain: Domain) -> list[tuple[list[Any], Any]]:
    """The rows whose last cell is filled, as inputs and an output."""
    table = read_table(text)
    table = table._replace(rows=[row for row in table.rows if row.cells[-1].strip()])
    if not table.rows:
        raise EcsynthError(f"no row has an output in the last column, {table.columns[-1]!r}")
    columns = [_column(table, i, domain) for i in range(len(table.columns))]
    return [(inputs, output) for *inputs, output in zip(*columns, strict=True)]


def _rows(text: str, delimiter: str, strict: bool = False) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=strict)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise EcsynthError(f"line {line}: {error}; check the quotes") from None
    return [row for row in rows if _filled(row)]


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _regularity(rows: list[Row]) -> int:
    """How many rows share a width of two cells or more."""
    return max(Counter(len(row.cells) for row in rows if len(row.cells) > 1).values(), default=0)


def _value(cell: str, delimiter: str) -> Any:
    """The number, truth value, list or object that a cell spells as JSON does. `007` is none."""
    cell = cell.strip()
    if cell.lower() in ("true", "false"):
        return cell.lower() == "true"
    if delimiter == ";" and DECIMAL_COMMA.fullmatch(cell):
        cell = cell.replace(",", ".")
    try:
        value = json.loads(cell, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        return None
    return None if isinstance(value, str) else value


def _column(table: Table, position: int, domain: Domain) -> list[Any]:
    """Values if every cell spells one that the domain has a use for, and otherwise text."""
    cells = [row.cells[position] for row in table.rows]
    values = [_value(cell, table.delimiter) for cell in cells]
    wrapped = {getattr(cls, "__supertype__", None) for cls in domain.classes.values()}
    if str in wrapped or {STR, CHAR} & set(domain.types):
        reals = float in wrapped or REAL in domain.types
        useless = {float: not reals, int: not (reals or int in wrapped or INT in domain.types)}
        return cells if any(v is None or useless.get(type(v)) for v in values) else values
    if None not in values:
        return values
    if domain.classes and all(value is None for value in values):
        return [cell.strip() for cell in cells]  # dates, names of enum members and the like
    row = table.rows[values.index(None)]
    raise EcsynthError(
        f"line {row.line}, column {table.columns[position]!r}: {reprlib.repr(row.cells[position])} "
        f"is text, which domain {domain.name!r} has no use for; write 12, 1.5, true or [1, 2]"
    )
