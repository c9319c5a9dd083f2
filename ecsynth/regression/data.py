"""A table of finite numbers, from arrays or from a mapping such as a data frame."""

from __future__ import annotations

import reprlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ecsynth.errors import EcsynthError
from ecsynth.regression.operators import Reals

MAX_COLUMNS, LARGEST = 200, 1e150


class Data(NamedTuple):
    """`columns` has a line for each of the `names`."""

    names: tuple[str, ...]
    columns: Reals
    target_name: str
    target: Reals


def named_columns(table: Any, names: Sequence[str] | None = None) -> dict[str, Any]:
    """The columns of a mapping, or those of an array, under `names` or else as x0, x1, ..."""
    if hasattr(table, "keys"):
        keys = list(table.keys())
        columns = {str(name): table[name] for name in keys}
        if len(columns) < len(keys):
            raise EcsynthError("two columns have one name")
        return columns
    try:
        array = np.asarray(table)
    except ValueError:
        raise EcsynthError("the rows of the table differ in length") from None
    if array.ndim not in (1, 2):
        raise EcsynthError(f"{reprlib.repr(table)} is no mapping of columns or array of rows")
    lines = np.atleast_2d(array.T)
    if names is not None and len(names) != len(lines):
        raise EcsynthError(f"the table has {len(lines)} columns, and needs {len(names)}")
    return dict(zip(names or [f"x{i}" for i in range(len(lines))], lines, strict=True))


def selected(names: Sequence[str], target: str | None, wanted: Sequence[str] | None) -> list[str]:
    """The names of the inputs: those `wanted`, or all but the target's."""
    for name in [*(wanted or ()), *([] if target is None else [target])]:
        if name not in names:
            raise EcsynthError(f"no column {name!r}: there are {', '.join(map(repr, names[:30]))}")
    inputs = [name for name in dict.fromkeys(wanted or names) if name != target]
    if twice := [name for name in (*inputs, target) if names.count(name) > 1]:
        raise EcsynthError(f"two columns are called {twice[0]!r}")
    if not 1 <= len(inputs) <= MAX_COLUMNS:
        raise EcsynthError(f"a formula has 1 to {MAX_COLUMNS} input columns, not {len(inputs)}")
    return inputs


def given_data(table: Any, target: Any, wanted: Sequence[str] | None) -> Data:
    """`target` is a column's name, or its values."""
    columns, named = named_columns(table), isinstance(target, str)
    names = selected(list(columns), target if named else None, wanted)
    target_name = target if named else "y"
    outputs = _numbers(target_name, columns[target] if named else target, None)
    lines = np.array([_numbers(name, columns[name], len(outputs)) for name in names])
    return Data(tuple(names), lines, target_name, outputs)


def _numbers(name: str, cells: Any, count: int | None) -> Reals:
    array = np.asarray(cells, None if hasattr(cells, "dtype") else object)
    if array.ndim != 1 or not len(array) or len(array) != (count or len(array)):
        raise EcsynthError(f"column {name!r} must be a list of {count or 'some'} numbers")
    plain = array.dtype.kind in "biuf"
    values = array.astype(np.float64, copy=False) if plain else np.array(list(map(_number, array)))
    if not (usable := abs(values) < LARGEST).all():
        row = int(usable.argmin())
        cell = reprlib.repr(array[row : row + 1].tolist()[0])
        raise EcsynthError(f"row {row + 1}, column {name!r}: {cell} is no number below {LARGEST}")
    return values


def _number(cell: Any) -> float:
    try:
        return np.nan if np.iscomplexobj(cell) else float(cell)
    except (TypeError, ValueError, OverflowError):
        return np.nan
