"""`sweep`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import ecsynth
from ecsynth.cli import options
from ecsynth.cli.output import diverted, print_json, print_text
from ecsynth.errors import EcsynthError


@click.command()
@click.argument("plan", type=click.Path())
@click.option("--out", metavar="DIR", help="The sweep's folder. Default: the plan's, or runs/PLAN.")
@click.option(
    "--dry-run",
    "--status",
    is_flag=True,
    help="Start nothing: show each run's state, what would be submitted, and the table so far.",
)
@click.option("--local", is_flag=True, help="Run here, although the plan has a [slurm] table.")
@click.option("--wait", is_flag=True, help="Return only when Slurm has ended every run.")
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="The cores that the runs share here. Default: those allotted.",
)
@click.option(
    "--csv", type=click.Path(path_type=Path), metavar="OUT.csv", help="Write the table there."
)
@options.json_option
def sweep(plan: str, csv: Path | None, as_json: bool, **given: Any) -> None:
    """Make many runs (domains x seeds x settings), here or on Slurm.

    PLAN is a TOML file. Given again, the command does only what is unfinished.
    """
    from ecsynth.runs.store import write_whole

    if csv is not None and (csv.suffix.lower() != ".csv" or not csv.parent.is_dir()):
        raise EcsynthError(f"--csv: {csv} is not a .csv file in a folder that exists")
    stop: BaseException | None = None
    try:
        with diverted():
            found = ecsynth.sweep(plan, **given)
    except ecsynth.Interrupted as error:
        found, stop = error.result, error
    if as_json:
        print_json(found.to_json())
    else:
        print_text(str(found))
    if csv is not None:
        write_whole(csv, found.to_csv())
    if stop is not None:
        raise stop
    if not given["dry_run"] and (failed := [run for run in found.runs if run.state == "failed"]):
        raise EcsynthError(f"{len(failed)} run(s) failed, such as {failed[0].folder}")
