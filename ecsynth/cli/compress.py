"""`compress`, which needs programs and no tasks."""

from __future__ import annotations

from typing import Any

import click

import ecsynth
from ecsynth.cli import options
from ecsynth.cli.output import diverted, print_json, print_text, table


@click.command()
@click.argument("file")
@click.option(
    "--domain", help="Gives a snapshot's types. Default: the one that has all its primitives."
)
@click.option(
    "--inventions",
    type=click.IntRange(min=0),
    metavar="N",
    help="The most to add. Default: as many as pay.",
)
@click.option(
    "--arity",
    type=click.IntRange(min=0),
    metavar="K",
    help="The most parameters of a pattern. Default: the snapshot's own, or 3.",
)
@click.option(
    "--first-order", is_flag=True, help="No parameter of a typed invention is a function."
)
@click.option(
    "--schemes/--no-schemes", default=True, help="Prefer general recursion schemes, or score alone."
)
@click.option("--effort", type=float, metavar="X", help="How long to revise; 0 only adds.")
@click.option("--off", multiple=True, metavar="RULE", help="Switch a pruning rule off. Repeatable.")
@options.time_option("none")
@click.option("--jobs", type=click.IntRange(min=1), hidden=True, expose_value=False)
@click.option("--seed", type=click.IntRange(min=0), hidden=True, expose_value=False)
@options.json_option
def compress(file: str, off: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Invent a library for a DreamCoder snapshot or a Stitch corpus.

    It uses one core and no randomness, so --jobs and --seed are accepted and change nothing.
    """
    try:
        with diverted():
            result = ecsynth.compress(file, off=frozenset(off), **settings)
    except ecsynth.Interrupted as stop:
        _print(stop.result, as_json)
        raise
    _print(result, as_json)


def _print(result: ecsynth.SnapshotCompression | ecsynth.CorpusCompression, as_json: bool) -> None:
    if as_json:
        print_json(result.to_json())
        return
    is_typed = isinstance(result, ecsynth.SnapshotCompression)
    rows = [(i.name, i.uses, i.type or i.arity, i.body) for i in result.inventions]
    if rows:
        print_text(table(["name", "uses", "type" if is_typed else "arity", "body"], rows))
    measure = "objective {:.2f} to {:.2f}" if is_typed else "size {:,} to {:,}"
    print_text(f"{measure.format(result.before, result.after)} in {result.seconds:.2f} s")
