"""Telling a table's header from a first example, which would be lost if it were taken for one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from ecsynth.errors import EcsynthError
from ecsynth.files.tables import Table, cell_value, shape

TEXT_COLUMN = re.compile(r":\s*(text|str)$", re.IGNORECASE)
NAME = re.compile(r"[^\W\d][\w\s-]*")
COMPARED_ROWS = 200


def require_header(table: Table) -> None:
    """Refuse a table whose first row is like those below it. Only its author can tell."""
    if table.header is None or any(map(TEXT_COLUMN.search, table.columns)):
        return
    below = [[cell.strip() for cell in cells[:COMPARED_ROWS]] for cells in table.cells]
    columns = list(zip(table.columns, below, strict=True))
    alike = [shape(name.lower()) in map(shape, map(str.lower, cells)) for name, cells in columns]
    odd = any(same and not NAME.fullmatch(n) for same, n in zip(alike, table.columns, strict=True))
    edits = all(alike) and all(map(_is_edit, [table.columns, *zip(*below, strict=True)]))
    if odd or edits or any(_is_member(*column) for column in columns):
        raise EcsynthError(
            f"line {table.header} looks like an example, but a table with text needs a header: "
            f"put a row such as input{table.delimiter}output above it. If it is the header, "
            "rename its columns, or write ': text' after the name of one that holds text"
        )


def _is_member(name: str, cells: Sequence[str]) -> bool:
    """Whether it is a value above values, or one of a few labels that recur."""
    if cell_value(name, True) is not None:
        return all(cell_value(cell, True) is not None for cell in cells)
    return len(name) > 1 and cells.count(name) > 1


def _is_edit(row: Sequence[str]) -> bool:
    """Whether the output is made of the inputs' letters, or holds an input."""
    *inputs, output = (cell.casefold() for cell in row)
    letters = Counter(filter(str.isalnum, output))
    return letters <= Counter("".join(inputs)) or any(given in output for given in inputs)
