"""`fit`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import ecsynth
from ecsynth.cli import options
from ecsynth.cli.output import diverted, print_json, print_text, table
from ecsynth.errors import EcsynthError, require

PLOT_FORMATS = (".png", ".svg", ".pdf")


@click.command()
@click.argument("path", metavar="TABLE", type=click.Path())
@click.option("--target", required=True, metavar="COLUMN", help="The column to explain.")
@click.option(
    "--column", "columns", multiple=True, metavar="COLUMN", help="An input. Default: all others."
)
@click.option(
    "--operators",
    default="add,sub,mul,div,sin,cos,exp,log,sqrt,square",
    show_default=True,
    metavar="NAMES",
    help="There are also pow, tan, tanh, arcsin, arctan, abs, min, max and mod.",
)
@click.option("--library", metavar="FILE_OR_RUN", help="What `learn formulas` made.")
@options.time_option("10s")
@click.option("--steps", type=click.IntRange(min=1), metavar="N", help="Or a repeatable budget.")
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Default: one a core.")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Default: 0.")
@click.option("--latex", is_flag=True, help="Give the formula in LaTeX too.")
@click.option(
    "--plot", type=click.Path(path_type=Path), metavar="FILE", help="Draw it: .png, .svg or .pdf."
)
@options.json_option
def fit(
    path: str, target: str, latex: bool, plot: Path | None, as_json: bool, **given: Any
) -> None:
    """Find a formula for one column of a CSV table in terms of the others."""
    if latex:
        require("sympy", "formulas")
    if plot:
        require("matplotlib", "plots")
        if plot.suffix.lower() not in PLOT_FORMATS or plot.is_dir() or not plot.parent.is_dir():
            raise EcsynthError(f"{plot}: give a .png, .svg or .pdf file, in a folder that exists")
    try:
        with diverted():
            found = ecsynth.fit(path, target, **given)
    except (ecsynth.Interrupted, ecsynth.Aborted) as stop:
        _show(stop.result, latex, plot, as_json)
        raise
    _show(found, latex, plot, as_json)


def _show(found: ecsynth.Regression, latex: bool, plot: Path | None, as_json: bool) -> None:
    _print(found, latex, as_json)
    if plot:
        try:
            found.plot().savefig(plot)
        except OSError as error:
            raise EcsynthError(f"{plot}: cannot be written: {error.strerror}") from None


def _print(found: ecsynth.Regression, latex: bool, as_json: bool) -> None:
    extra = {"latex": found.best.latex()} if latex else {}
    if as_json:
        print_json(found.to_json() | extra)
        return
    rows = [("*" * (f is found.best), f.size, f"{f.loss:.4g}", f) for f in found.front]
    target = found.target if found.target.isprintable() else repr(found.target)
    lines = [table(["", "size", "loss", "formula"], rows), "", f"{target} = {found.expression}"]
    lines += [
        f"  {new} is the column {old!r}" for old, new in found.variables.items() if old != new
    ]
    print_text("\n".join([*lines, *extra.values()]))
