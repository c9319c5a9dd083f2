"""`fit`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from ecsynth.api import SOLVE_SECONDS, Run, keeping, read_model
from ecsynth.errors import EcsynthError, located
from ecsynth.files.columns import numbers
from ecsynth.files.reading import PathLike, read_text
from ecsynth.files.tables import read_table
from ecsynth.model.library import Library
from ecsynth.regression.data import Data, given_data, selected
from ecsynth.regression.domain import formula_domain, usual_library
from ecsynth.regression.operators import DEFAULT, Operator
from ecsynth.runs.budget import Budget
from ecsynth.runs.progress import Progress
from ecsynth.runs.settings import Settings, require_whole

if TYPE_CHECKING:
    from ecsynth.regression.front import Regression


def fit(
    table: Any,
    target: Any,
    *,
    columns: Sequence[str] | None = None,
    operators: Iterable[Operator] | str = DEFAULT,
    library: Library | Run | PathLike | None = None,
    time: float | None = None,
    steps: int | None = None,
    jobs: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Regression:
    """Find formulas for one column of a table in terms of the others.

    table: the path of a CSV file, a mapping from names to columns, or an array of rows.
    target: the name of the column to explain, or its values.
    columns: the names of the inputs. By default all the other columns.
    operators: names, and functions of one float or two.
    library: what `learn` made in a domain of these operators, as for `solve`.

    The other arguments are those of `solve`. It ends early with a formula that is exact.
    """
    time = SOLVE_SECONDS if time is None and steps is None else time
    budget = Budget(Settings(time=time, steps=steps, seed=seed))
    if jobs is not None:
        require_whole("jobs", jobs, 1)
    if isinstance(columns, str):
        raise EcsynthError(f"columns is a list of names, not {columns!r}")
    domain = formula_domain(operators)
    model = usual_library(domain) if library is None else read_model(library, domain)
    is_file = isinstance(table, str | os.PathLike)
    data = _read(table, target, columns) if is_file else given_data(table, target, columns)

    from threadpoolctl import threadpool_limits

    from ecsynth.runs.regression import Islands  # numba and SciPy are slow to import

    # The matrices are small: further threads of BLAS only wait for each other, and change rounding.
    with threadpool_limits(1), closing(Progress(budget, progress)) as shown:
        islands = Islands(domain, model, data, seed, budget, shown)
        with keeping(islands.result), budget.interruptible():
            islands.run(jobs)
        return islands.result()


def _read(path: PathLike, target: Any, wanted: Sequence[str] | None) -> Data:
    with located(path):
        if not isinstance(target, str):
            raise EcsynthError("the target of a file is the name of one of its columns")
        table = read_table(read_text(path))
        inputs = selected(table.columns, target, wanted)
        if not table.lines:
            raise EcsynthError("the table has no rows")
        found = {name: numbers(table, table.columns.index(name)) for name in (*inputs, target)}
        return given_data(found, target, None)
