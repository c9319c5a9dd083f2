"""Tables as spreadsheets save them: finding the separator, the header and the cells."""

from __future__ import annotations

import csv
import io
import itertools
import json
import re
import reprlib
import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from ecsynth.errors import EcsynthError

DELIMITERS = "\t;,|"
SAMPLE_CHARACTERS = 1 << 16
MAX_CELLS = 30_000_000
NUMBER = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)?")
DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]+([eE][-+]?[0-9]+)?")
BARE_POINT = re.compile(r"-?\.[0-9]+([eE][-+]?[0-9]+)?")
MARKDOWN_RULE = re.compile(r"^\|( *:?-{3,}:? *\|)+\r?$", re.MULTILINE)
MINUS = "\N{MINUS SIGN}"
JSON = json.JSONDecoder(parse_constant=lambda _: None)


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """The names of the `columns`, the text of each one's `cells`, and the `lines` of the rows.

    `output` is the last column's position in the file, `spaced` says whether a space follows each
    delimiter, and `header` is the line of the names, if the file gives them.
    """

    columns: list[str]
    cells: list[list[str]]
    lines: Sequence[int]
    delimiter: str
    spaced: bool
    output: int
    header: int | None

    @cached_property
    def rows(self) -> list[Row]:
        return [Row(line, cells) for line, *cells in zip(self.lines, *self.cells, strict=True)]

    def filled(self, position: int) -> Table:
        """The rows that have something in that column."""
        kept = list(map(str.strip, self.cells[position]))
        cells = [list(itertools.compress(column, kept)) for column in self.cells]
        return replace(self, cells=cells, lines=list(itertools.compress(self.lines, kept)))

    def refusal(self, position: int, row: int, cause: str) -> EcsynthError:
        cell = self.cells[position][row].strip()
        place = f"line {self.lines[row]}, column {self.columns[position]!r}"
        return EcsynthError(f"{place}: {reprlib.repr(cell) if cell else 'an empty cell'} {cause}")


def read_table(text: str) -> Table:
    """The table in `text`, without titles, empty rows, empty columns and row numbers.

    Its first row names the columns, unless that holds numbers or lists and no words.
    """
    if not unicodedata.is_normalized("NFD", text) and any(map(unicodedata.combining, set(text))):
        text = unicodedata.normalize("NFC", text)  # or else an accent would not match itself
    samples = {d: _sample(text, d) for d in DELIMITERS}
    delimiter = max(DELIMITERS, key=lambda d: _usual_width(samples[d])[1])
    first = _first_row(samples[delimiter])
    _refuse_rivals(samples, delimiter, first.line)
    spaced = _is_spaced(first)
    records = _records(text, delimiter, first.line, strict=True, skipinitialspace=spaced)
    if delimiter == "|" and MARKDOWN_RULE.search(text, endpos=SAMPLE_CHARACTERS):
        ruled = ((line, list(map(str.strip, cells))) for line, cells in records)
        records = (row for row in ruled if not MARKDOWN_RULE.match("|".join(row[1])))
    first = Row(*next(records))
    headed = not all(_is_value(cell) for cell in first.cells if cell.strip())
    lines, cells = _columns(first, records, delimiter, headed)
    names = {
        i: unicodedata.normalize("NFC", name.strip()) if headed else str(i + 1)
        for i, name in enumerate(first.cells)
        if name.strip() or any(map(str.strip, cells[i]))
    }
    if names.get(0) == "" and all(cell.strip().isdigit() for cell in cells[0]):
        del names[0]
    elif names.get(0, "").startswith("# "):  # as numpy.savetxt writes a header
        names[0] = names[0].removeprefix("# ")
    for i, name in names.items():
        if not name:
            raise EcsynthError(f"line {first.line}: column {i + 1} needs a name in this header row")
    kept = [cells[i] for i in names]
    header = first.line if headed else None
    return Table(list(names.values()), kept, lines, delimiter, spaced, max(names), header)


def _first_row(rows: list[Row]) -> Row:
    """The first row of the table itself, below any title and notes."""
    width, _ = _usual_width(rows)
    for i, (above, below) in enumerate(itertools.pairwise(rows), 1):
        set_off = below.line > above.line + 1 or (_is_comment(above) and not _is_comment(below))
        if set_off and len(below.cells) == _filled(below) == width and _is_title(rows[:i], below):
            return below
        if set_off and len(above.cells) >= width:
            break
    heads = (row for row in rows if _filled(row) > 1 and 2 * len(row.cells) > width)
    if (first := next(heads, None)) is None:
        raise EcsynthError("a table needs two columns or more, with commas, semicolons or tabs")
    return first


def _is_title(rows: list[Row], header: Row) -> bool:
    """Whether the rows are narrower than a header of words, or are prose where it is not."""
    return not all(map(_is_value, header.cells)) and all(
        _filled(row) < len(header.cells) or (_is_spaced(row) and not _is_spaced(header))
        for row in rows
    )


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("# ")


def _is_spaced(row: Row) -> bool:
    return all(cell.startswith(" ") for cell in row.cells[1:])


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell.strip())) or cell_value(cell, True) is not None


def _columns(
    first: Row, records: Iterator[tuple[int, list[str]]], delimiter: str, headed: bool
) -> tuple[Sequence[int], list[list[str]]]:
    """The lines and the columns of all rows but the header and its repetitions."""
    header, width = first.cells if headed else None, len(first.cells)
    lines, flat = array("l"), list[str]()
    for line, cells in itertools.chain([first], records):
        if len(cells) != width:
            if any(map(str.strip, cells[width:])):
                raise EcsynthError(
                    f"line {line} has {len(cells)} cells, but line {first.line} has {width}; "
                    f"put quotes around a cell that contains {delimiter!r}"
                )
            cells = cells[:width] + [""] * (width - len(cells))
        if cells != header:
            lines.append(line)
            flat += cells
            if len(flat) > MAX_CELLS:
                raise EcsynthError(f"line {line}: the table has more than {MAX_CELLS:,} cells")
    return lines, [flat[i::width] for i in range(width)]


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


def _sample(text: str, delimiter: str) -> list[Row]:
    return [Row(*record) for record in _records(text[:SAMPLE_CHARACTERS], delimiter, 1)]


def _records(
    text: str, delimiter: str, start: int, **dialect: Any
) -> Iterator[tuple[int, list[str]]]:
    """The line and the cells of each row that is not empty, from line `start` on."""
    source = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")  # a byte a letter
    reader = csv.reader(itertools.islice(source, start - 1, None), delimiter=delimiter, **dialect)
    line = start
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = start + reader.line_num
    except csv.Error as error:
        raise EcsynthError(f"line {line}: {error}; check the quotes") from None


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest width of two cells or more, and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def shape(cell: str) -> tuple[str, ...]:
    """The kinds of a cell's runs of characters, which `Ada King` shares with `Bo Li`."""
    return tuple(kind for kind, _ in itertools.groupby(map(unicodedata.category, cell)))


def cell_value(cell: str, decimal_comma: bool) -> Any:
    """The number, truth value, list or object that a cell spells as JSON does. `007` is none."""
    cell = cell.strip().replace(MINUS, "-")
    if cell.lower() in ("true", "false"):
        return cell.lower() == "true"
    if decimal_comma and DECIMAL_COMMA.fullmatch(cell):
        cell = cell.replace(",", ".")
    if BARE_POINT.fullmatch(cell):
        return float(cell)
    with suppress(ValueError, RecursionError):
        return None if isinstance(value := JSON.decode(cell), str) else value
    return None
