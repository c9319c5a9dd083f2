"""`learn` and `solve`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import click

import ecsynth
from ecsynth.cli import findings, options
from ecsynth.cli.output import diverted, print_json, print_text
from ecsynth.errors import EcsynthError

START_UP = 0.5
"""Seconds of `--time` that pass before and after the API's own clock runs. It is not measured,
because a run is resumed only by the very same budget, and extended by any other."""

FILL_FRONTIER = 30
SYGUS_NOTE = "The programs are in this domain's primitives, not in the SyGuS file's grammar."


recognition_option = click.option(
    "--no-recognition",
    "recognition",
    is_flag=True,
    flag_value=False,
    default=True,
    help="Search without a network that guides each task's search.",
)


@click.command()
@options.domain_argument
@options.tasks_option
@click.option("--test", metavar="PATH", help="Tasks to search once learning has ended.")
@click.option(
    "--out",
    metavar="DIR",
    help="Where the run is saved, and resumed from. Default: a new folder under runs/.",
)
@click.option("--iterations", type=click.IntRange(min=1), metavar="N", help="Stop after so many.")
@click.option("--no-compression", is_flag=True, help="Invent nothing; learn the weights alone.")
@recognition_option
@options.time_option("60s")
@options.search_options
def learn(domain: str, out: str | None, no_compression: bool, **given: Any) -> None:
    """Learn a library from tasks: explore, compress, reweight."""
    if out is None and os.access(".", os.W_OK):
        out = (
            f"runs/{findings.word(Path(domain).stem)}-{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}"
        )
    try:
        _search(partial(ecsynth.learn, out=out, compression=not no_compression), domain, **given)
    except KeyboardInterrupt:
        if out is not None and Path(out).is_dir():
            click.echo(f"To resume, give the same command with --out {out}", err=True)
        raise
    where = (
        f"saved in {out}, with its report.html"
        if out
        else "not saved, as this folder is read-only; give --out"
    )
    click.echo(f"The run is {where}", err=True)


@click.command()
@options.domain_argument
@options.tasks_option
@options.library_option
@recognition_option
@click.option(
    "--fill",
    type=click.Path(path_type=Path),
    metavar="OUT.csv",
    help="Write the table of --tasks there, with the empty cells of its last column filled in.",
)
@click.option("--show", is_flag=True, help="Also show each task, and what its best program does.")
@click.option(
    "--draw",
    type=click.Path(path_type=Path),
    metavar="PAGE.html",
    help="Write a page with a picture of each task, and of what its best program gives.",
)
@options.time_option("10s")
@options.search_options
def solve(
    domain: str, tasks: str | None, fill: Path | None, show: bool, draw: Path | None, **given: Any
) -> None:
    """Search for programs with a fixed library."""
    if fill is not None and tasks is None:
        raise EcsynthError("--fill needs a table: give one with --tasks")
    if fill is None and draw is None and not show:
        _search(ecsynth.solve, domain, tasks=tasks, **given)
        return
    from ecsynth.files.sheets import Sheet

    with diverted():
        loaded = ecsynth.load_domain(domain)
        sheet = Sheet(Path(tasks), fill, loaded) if tasks and fill else None
        own = (
            [sheet.task] if sheet else ecsynth.read_tasks(tasks, loaded) if tasks else loaded.tasks
        )
        prepared = loaded.prepare(own)
    if draw is not None:
        if loaded.draw is None:
            raise EcsynthError(f"--draw: domain {loaded.name!r} has no `draw` function")
        if draw.suffix.lower() != ".html" or not draw.parent.is_dir():
            raise EcsynthError(f"--draw: {draw} is not an .html file in a folder that exists")

    def search(_: str, **options: Any) -> ecsynth.Results:
        if sheet:
            options.setdefault("frontier", FILL_FRONTIER)
        return ecsynth.solve(loaded, prepared, **options)

    def more(results: ecsynth.Results) -> findings.Addition:
        if draw is not None:
            from ecsynth.reports.pages import gallery

            with findings.writing(draw):
                draw.write_text(gallery(loaded, prepared, results), "utf-8", "backslashreplace")
        parts = [findings.shown(loaded, prepared, results)] if show else []
        parts += [findings.filled(sheet, results[0])] if sheet else []
        return "\n\n".join(text for text, _ in parts), {
            k: v for _, d in parts for k, v in d.items()
        }

    _search(search, domain, more=more, sources=[tasks], **given)


def _search(
    search: Callable[..., ecsynth.Run | ecsynth.Results],
    domain: str,
    time: float | None,
    python: str | None,
    as_json: bool,
    more: Callable[[Any], findings.Addition] = lambda _: ("", {}),
    sources: Iterable[str | None] = (),
    **given: Any,
) -> None:
    """Run a search, and show what it found even if it was cut short."""
    if time is not None:
        given["time"] = time - min(START_UP, time / 2)
    if python is not None:
        with findings.writing(python):
            Path(python).mkdir(parents=True, exist_ok=True)
    stop = None
    try:
        with diverted():
            found = search(domain, **{k: v for k, v in given.items() if v is not None})
    except (ecsynth.Interrupted, ecsynth.Aborted) as error:
        found, stop = error.result, error
    groups = findings.grouped(found)
    # A fault that came before any solution leaves nothing to show but its message.
    if not isinstance(stop, EcsynthError) or any(results.solved for results in groups.values()):
        with diverted():
            text, data = more(found)
        if as_json:
            print_json(found.to_json() | data)
        else:
            print_text("\n\n".join(filter(None, [findings.summary(groups, found.library), text])))
        if any(map(_has_sygus, [*sources, given.get("tasks"), given.get("test")])):
            click.echo(SYGUS_NOTE, err=as_json)
    if python is not None:
        solved = [task for results in groups.values() for task in results if task.solved]
        findings.write_modules(solved, domain, Path(python))
    if stop is not None:
        raise stop


def _has_sygus(tasks: str | None) -> bool:
    files = [Path(tasks), *Path(tasks).glob("*")] if tasks else []
    return any(file.suffix.lower() == ".sl" for file in files)
