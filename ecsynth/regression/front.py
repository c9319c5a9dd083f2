"""What `fit` found: formulas, and their front of size against error."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ecsynth.errors import EcsynthError, require
from ecsynth.language.program import Program, leaves
from ecsynth.regression import notation
from ecsynth.regression.constants import Fit
from ecsynth.regression.data import Data, named_columns
from ecsynth.regression.operators import Reals, over_rows
from ecsynth.regression.spelling import OWN, Language, Tree
from ecsynth.regression.tape import predictions

PLOTTED_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Formula:
    """`expression` is Python, and `program` a function of all the `columns`, in order.

    `size` counts the program's operators, variables and constants, `nats` is its cost under the
    library, and `loss` its mean squared error on all rows.
    """

    expression: str
    size: int
    loss: float
    nats: float
    program: Program = field(repr=False)
    columns: tuple[str, ...] = field(repr=False)
    _tree: Tree = field(repr=False)

    def __str__(self) -> str:
        return self.expression

    def predict(self, table: Any) -> Reals:
        """The values on a 2-D array, or on a mapping with the columns that the formula uses."""
        given = named_columns(table, self.columns)
        used = {self.columns[i] for i in _columns(self._tree)}
        lines = [_floats(given, name) if name in used else 0.0 for name in self.columns]
        shapes = {name: np.shape(given[name]) for name in self.columns if name in given}
        try:
            zeros = np.zeros(np.broadcast_shapes(*shapes.values()))
        except ValueError:
            raise EcsynthError(f"the columns differ in length: {shapes}") from None
        with np.errstate(all="ignore"):
            values: Reals = over_rows(self.program)(*lines) + zeros
        return values

    def sympy(self) -> Any:
        """With a symbol for each column, under the column's own name."""
        require("sympy", "formulas")
        return notation.symbolic(self._tree, self.columns)

    def latex(self) -> str:
        require("sympy", "formulas")
        return notation.latex(self._tree, self.columns)

    def to_json(self) -> dict[str, Any]:
        shown = {name: getattr(self, name) for name in ("expression", "size", "loss", "nats")}
        return shown | {"program": str(self.program)}


def _columns(tree: Tree) -> set[int]:
    if isinstance(tree, tuple):
        return {column for part in tree[1:] for column in _columns(part)}
    return {tree} if isinstance(tree, int) else set()


def _floats(given: dict[str, Any], name: str) -> Reals:
    if name not in given:
        raise EcsynthError(f"the table has no column {name!r}")
    try:
        return np.asarray(given[name], np.float64)
    except (TypeError, ValueError) as error:
        raise EcsynthError(f"column {name!r}: {error}") from None


class Regression:
    """The `front`, by rising size and falling loss, and the `best` of it by description length.

    `variables` gives the name in expressions of each column. `noise` is "absolute" or "relative":
    whether errors were taken to have one size, or to grow with the target.
    """

    def __init__(
        self, data: Data, language: Language, fits: Sequence[Fit], relative: bool, steps: int
    ) -> None:
        own = [name.removeprefix(OWN) for name in language.operators if name.startswith(OWN)]
        self.variables = dict(zip(data.names, notation.identifiers(data.names, own), strict=True))
        self.target, self.steps = data.target_name, steps
        self.noise = "relative" if relative else "absolute"
        with np.errstate(all="ignore"):
            formulas = [f for fit in fits if (f := self._formula(fit, data, language))]
        if not formulas:
            raise EcsynthError("no formula has a finite error: scale the target down")
        self.best = best = formulas[0]
        self.front: list[Formula] = []
        for formula in sorted(formulas, key=lambda f: (f.size, f is not best, f.loss)):
            fits_in = formula.size > best.size or formula.loss > best.loss
            last = self.front[-1] if self.front else None
            gains = not last or (formula.size > last.size and formula.loss < last.loss)
            if formula is best or (fits_in and gains):
                self.front.append(formula)
        rows = np.linspace(0, len(data.target) - 1, min(len(data.target), PLOTTED_ROWS)).astype(int)
        self._plotted = data.columns[:, rows], data.target[rows]

    def _formula(self, fit: Fit, data: Data, language: Language) -> Formula | None:
        errors = predictions(fit.formula, language, data.columns) - data.target
        if not math.isfinite(loss := float(errors @ errors) / len(errors)):
            return None
        program = language.program(tree := language.tree(fit.formula))
        text = notation.python(tree, list(self.variables.values()))
        nats = -language.library.log_prior(program, language.request)
        return Formula(text, len(list(leaves(program))), loss, nats, program, data.names, tree)

    @property
    def expression(self) -> str:
        return self.best.expression

    def predict(self, table: Any) -> Reals:
        return self.best.predict(table)

    def __repr__(self) -> str:
        return f"<Regression: {self.target} = {self.expression}>"

    def to_json(self) -> dict[str, Any]:
        facts = {name: getattr(self, name) for name in ("target", "variables", "noise", "steps")}
        return self.best.to_json() | facts | {"front": [f.to_json() for f in self.front]}

    def plot(self) -> Any:
        """A matplotlib figure: the front, and the best formula against the data."""
        require("matplotlib", "plots")
        from matplotlib.figure import Figure

        figure = Figure(figsize=(10, 4.2), layout="constrained")
        figure.suptitle(f"{self.target} = {self.expression}", parse_math=False, wrap=True)
        front, against = figure.subplots(1, 2)
        least = min([f.loss for f in self.front if f.loss], default=1.0) / 100
        sizes, losses = zip(*[(f.size, max(f.loss, least)) for f in self.front], strict=True)
        front.step(sizes, losses, "o-", where="post")
        front.plot(self.best.size, max(self.best.loss, least), "*", markersize=16, label="picked")
        front.set(xlabel="size", ylabel="mean squared error", yscale="log")
        front.legend()
        columns, target = self._plotted
        single, predicted = len(columns) == 1, self.predict(columns.T)
        order = np.argsort(along := columns[0] if single else predicted)
        against.plot(along, target, ".", alpha=0.5)
        against.plot(along[order], predicted[order])
        against.set_xlabel(self.best.columns[0] if single else "formula", parse_math=False)
        against.set_ylabel(self.target, parse_math=False)
        return figure
