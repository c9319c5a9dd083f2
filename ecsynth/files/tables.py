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
from ecsynth.language.annotations import SCALARS
from ecsynth.model.domain import Domain

DELIMITERS = "\t;,|"
SAMPLE_CHARACTERS = 1 << 16
TEXT_COLUMN = re.compile(r":\s*(text|str)$", re.IGNORECASE)
LEADING_ZERO = re.compile(r"0[0-9]")
GROUPED = re.compile(r"-?[1-9][0-9]{0,2}([,.'\s][0-9]{3})+([,.][0-9]+)?")
DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]+([eE][-+]?[0-9]+)?")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    """Rows of one width, with the text of their cells untouched.

    `output` is the last column's position in the file, and `spaced` says whether a space follows
    each delimiter.
    """

    columns: list[str]
    rows: list[Row]
    delimiter: str
    spaced: bool
    output: int


def read_table(text: str) -> Table:
    """The table in `text`, without titles, empty rows, empty columns and row numbers.

    Its first row names the columns, unless that holds numbers or lists and no words.
    """
    samples = {d: _rows(text[:SAMPLE_CHARACTERS], d) for d in DELIMITERS}
    delimiter = max(DELIMITERS, key=lambda d: _usual_width(samples[d])[1])
    width, _ = _usual_width(samples[delimiter])
    heads = (row for row in samples[delimiter] if _filled(row) > 1 and 2 * len(row.cells) > width)
    if (first := next(heads, None)) is None:
        raise EcsynthError("a table needs two columns or more, with commas, semicolons or tabs")
    _refuse_rivals(samples, delimiter, first.line)
    spaced = all(cell.startswith(" ") for cell in first.cells[1:])
    rows = _rows(text, delimiter, strict=True, skipinitialspace=spaced)
    first, *_ = rows = [row for row in rows if row.line >= first.line]
    for line, cells in rows:
        if any(map(str.strip, cells[len(first.cells) :])):
            raise EcsynthError(
                f"line {line} has {len(cells)} cells, but line {first.line} has {len(first.cells)};"
                f" put quotes around a cell that contains {delimiter!r}"
            )
        cells += [""] * (len(first.cells) - len(cells))
    names = {
        i: name.strip()
        for i, name in enumerate(first.cells)
        if any(row.cells[i].strip() for row in rows)
    }
    if all(cell_value(name, delimiter) is not None for name in names.values()):
        names = {i: str(i + 1) for i in names}
    else:
        rows = [row for row in rows if row.cells != first.cells]
        if names.get(0) == "" and all(row.cells[0].strip().isdigit() for row in rows):
            del names[0]
    for i, name in names.items():
        if not name:
            raise EcsynthError(f"line {first.line}: column {i + 1} needs a name in this header row")
    rows = [Row(line, [cells[i] for i in names]) for line, cells in rows]
    return Table(list(names.values()), rows, delimiter, spaced, max(names))


def _refuse_rivals(samples: dict[str, list[Row]], delimiter: str, header: int) -> None:
    """Cells hold commas far more often than tabs or semicolons, so one of those that divides both
    the top of the file and a row alike may be the true separator of a table with short rows."""
    for rival in DELIMITERS[: min(DELIMITERS.index(delimiter), DELIMITERS.index(","))]:
        divided = [row for row in samples[rival] if _filled(row) > 1]
        top = {len(row.cells) for row in divided if row.line <= header}
        if row := next((r for r in divided if r.line > header and len(r.cells) in top), None):
            raise EcsynthError(
                f"line {row.line}: the separator could be {delimiter!r} or {rival!r}; give every "
                "row all its separators, also where its last cell is empty"
            )


def table_examples(text: str, domain: Domain) -> list[tuple[list[Any], Any]]:
    """The rows whose last cell is filled, as inputs and an output."""
    table = read_table(text)
    table = table._replace(rows=[row for row in table.rows if row.cells[-1].strip()])
    if not table.rows:
        raise EcsynthError(f"no row has an output in the last column, {table.columns[-1]!r}")
    columns = [_column(table, i, domain) for i in range(len(table.columns))]
    return [(inputs, output) for *inputs, output in zip(*columns, strict=True)]


def _rows(text: str, delimiter: str, **dialect: Any) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, **dialect)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        if reader.dialect.strict:
            raise EcsynthError(f"line {line}: {error}; check the quotes") from None
    return [row for row in rows if _filled(row)]


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest width of two cells or more, and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def cell_value(cell: str, delimiter: str) -> Any:
    """The number, truth value, list or object that a cell spells as JSON does. `007` is none."""
    cell = cell.strip().replace("\N{MINUS SIGN}", "-")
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
    name, cells = table.columns[position], [row.cells[position] for row in table.rows]
    if TEXT_COLUMN.search(name):
        return cells
    values = [cell_value(cell, table.delimiter) for cell in cells]
    others = [cell.strip() for cell, value in zip(cells, values, strict=True) if value is None]
    kinds = _kinds(domain)
    if "STRING" in domain.primitives and {int, float, type(None)} & set(map(type, values)):
        return cells  # a domain that edits text reads numbers from it, and loses no digit

    def refusal(cell: str, cause: str) -> EcsynthError:
        line = next(row.line for row in table.rows if row.cells[position].strip() == cell)
        remedy = f", or call the column '{name}: text'" * (str in kinds)
        return EcsynthError(f"line {line}, column {name!r}: {reprlib.repr(cell)} {cause}{remedy}")

    if str in kinds and (
        (others and int not in kinds)
        or {int, float}.intersection(map(type, values)) - kinds
        or any(map(LEADING_ZERO.match, others))
        or (2 * len(others) >= len(cells) and not any(map(GROUPED.fullmatch, others)))
    ):
        return cells
    if domain.classes and len(others) == len(cells) and not any(map(GROUPED.fullmatch, others)):
        return others  # dates, names of enum members and the like
    if others:
        raise refusal(
            others[0], "is not a value as JSON writes it; write 1200, 1.5, true or [1, 2]"
        )
    dotted = [cell.strip() for cell in cells if "." in cell]
    if table.delimiter == ";" and dotted and all(map(GROUPED.fullmatch, dotted)):
        raise refusal(dotted[0], "may have a decimal or a thousands point; write 1,2 or 1200")
    return values


def _kinds(domain: Domain) -> set[Any]:
    """The Python classes behind the domain's types."""
    kinds = {getattr(cls, "__supertype__", cls) for cls in domain.classes.values()}
    kinds |= {kind for kind, t in SCALARS.items() if t in domain.types}
    return kinds | {int} if float in kinds else kinds
