"""`report`, `rename` and `export`."""

from __future__ import annotations

import click

import ecsynth
from ecsynth.cli import options
from ecsynth.cli.output import diverted, print_json, print_text
from ecsynth.errors import EcsynthError


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path())
@click.option(
    "--out",
    "-o",
    metavar="PAGE.html",
    help="Default: report.html in the one folder given, or else in the current one.",
)
@options.json_option
def report(runs: tuple[str, ...], out: str | None, as_json: bool) -> None:
    """Write one self-contained HTML page about runs.

    RUN is a run's folder, or a folder that holds runs, such as a sweep's.
    """
    page = str(ecsynth.report(*runs, out=out))
    if as_json:
        print_json({"page": page})
    else:
        print_text(page)


@click.command()
@click.argument("run", type=click.Path())
@click.argument("pairs", metavar="OLD=NEW...", nargs=-1, required=True)
def rename(run: str, pairs: tuple[str, ...]) -> None:
    """Give a run's inventions names of your own."""
    names: dict[str, str] = {}
    for pair in pairs:
        old, equals, new = pair.partition("=")
        if not equals:
            raise EcsynthError(f"{pair!r} is not a pair such as f1=double")
        if names.setdefault(old, new) != new:
            raise EcsynthError(f"{old!r} is given two names")
    ecsynth.rename(run, names)


@click.command()
@options.domain_argument
@click.argument("run", type=click.Path())
@click.option("--out", "-o", metavar="MODULE.py", help="Default: standard output.")
def export(domain: str, run: str, out: str | None) -> None:
    """Write a run's library and solutions as a Python module."""
    with diverted():
        source = ecsynth.export(run, out, domain=domain)
    if out is None:
        click.echo(source.encode(), nl=False)
