"""What the columns of a table hold: numbers to fit, or the values and text of examples."""

from __future__ import annotations

import math
import re
import unicodedata
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsynth.errors import EcsynthError
from ecsynth.files.headers import TEXT_COLUMN, require_header
from ecsynth.files.tables import DECIMAL_COMMA, MINUS, Table, cell_value
from ecsynth.language.values import SCALARS
from ecsynth.model.domain import Domain

LEADING_ZERO = re.compile(r"0[0-9]")
GROUPED = re.compile(r"-?[1-9][0-9]{0,2}([,.'\s][0-9]{3})+([,.][0-9]+)?")


def numbers(table: Table, position: int) -> NDArray[np.float64]:
    """A column of finite numbers, with a decimal point or a decimal comma.

    Any other cell is refused, with its line and column.
    """
    cells = table.cells[position]
    marks = "".join(cells)
    if "," in marks or MINUS in marks or "_" in marks:  # to `float`, 1_2 is twelve
        cells = [cell.replace(",", ".").replace(MINUS, "-").replace("_", "?") for cell in cells]
    values = np.fromiter(map(_number, cells), np.float64, len(cells))
    if not (finite := np.isfinite(values)).all():
        cause = "is not a finite number, such as 1200, -1.5 or 2e-3"
        raise table.refusal(position, int(finite.argmin()), cause)
    _refuse_doubtful_marks(table, position)
    return values


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def _refuse_doubtful_marks(table: Table, position: int) -> None:
    """`1,200` is 1.2 between semicolons, and `1.200` is elsewhere. Written with the other mark, it
    is so only where a cell like `1.5` shows that mark to be the column's one decimal mark."""
    usual, other = (",", ".") if table.delimiter == ";" else (".", ",")
    cells = table.cells[position]
    if other not in (text := "".join(cells)):
        return
    marked = {i: cell.strip().replace(MINUS, "-") for i, cell in enumerate(cells) if other in cell}
    doubtful = [i for i, cell in marked.items() if GROUPED.fullmatch(cell)]
    if doubtful and (usual in text or len(doubtful) == len(marked)):
        mark = "point" if other == "." else "comma"
        cause = f"may have a decimal or a thousands {mark}; write 1{usual}2 or 1200"
        raise table.refusal(position, doubtful[0], cause)


def table_examples(table: Table, domain: Domain) -> list[tuple[list[Any], Any]]:
    """The rows whose last cell is filled, as inputs and an output."""
    table = table.filled(-1)
    if not table.lines:
        raise EcsynthError(f"no row has an output in the last column, {table.columns[-1]!r}")
    require_header(table)
    kinds = _kinds(domain)
    columns = [_column(table, i, domain, kinds) for i in range(len(table.columns))]
    return [(inputs, output) for *inputs, output in zip(*columns, strict=True)]


def _column(table: Table, position: int, domain: Domain, kinds: set[Any]) -> list[Any]:
    """Values if every cell spells one that the domain has a use for, and otherwise text."""
    name, cells = table.columns[position], table.cells[position]
    if TEXT_COLUMN.search(name):
        return cells
    values = [cell_value(cell, table.delimiter == ";") for cell in cells]
    others = [cell.strip() for cell, value in zip(cells, values, strict=True) if value is None]
    if "STRING" in domain.primitives and {int, float, type(None)} & set(map(type, values)):
        return cells  # a domain that edits text reads numbers from it, and loses no digit
    commas = table.delimiter != "," and others and all(map(DECIMAL_COMMA.fullmatch, others))
    if commas and float in kinds:
        return list(numbers(table, position).tolist())
    amounts = any(others) and all(_is_amount(cell, kinds) for cell in others if cell)
    formatted = amounts or any(map(GROUPED.fullmatch, others))
    if str in kinds and (
        (others and int not in kinds)
        or {int, float}.intersection(map(type, values)) - kinds
        or any(map(LEADING_ZERO.match, others))
        or (2 * len(others) >= len(cells) and not formatted)
    ):
        return cells
    if domain.classes and len(others) == len(cells) and not formatted:
        return others  # dates, names of enum members and the like
    if others:
        remedy = f", or call the column '{name}: text'" * (str in kinds)
        cause = f"is not a value as JSON writes it; write 1200, 1.5, true or [1, 2]{remedy}"
        raise table.refusal(position, values.index(None), cause)
    if float in map(type, values):
        _refuse_doubtful_marks(table, position)
    return values


def _is_amount(cell: str, kinds: set[Any]) -> bool:
    """Whether it is a number of the domain's, formatted as money or a percentage."""
    bare = "".join(c for c in cell if c != "%" and unicodedata.category(c) != "Sc").strip()
    number = float if GROUPED.fullmatch(bare) and float in kinds else type(cell_value(bare, True))
    return number in kinds & {int, float}


def _kinds(domain: Domain) -> set[Any]:
    """The Python classes behind the domain's types."""
    kinds = {getattr(cls, "__supertype__", cls) for cls in domain.classes.values()}
    kinds |= {kind for kind, t in SCALARS.items() if t in domain.types}
    return kinds | {int} if float in kinds else kinds
