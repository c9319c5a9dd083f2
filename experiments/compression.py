"""Compression beside its peers: DreamCoder's recorded results, and Stitch in the same run.

DATA is a folder with snapshots/, dreamcoder-results.json and corpora/. Times are CPU seconds on
one core, without start-up.
"""

import importlib
import json
import multiprocessing
import random
import re
import resource
import sys
from collections.abc import Callable
from pathlib import Path
from time import process_time
from typing import Any

import click
from tabulate import tabulate

import ecsynth

Row = dict[str, Any]

PARTS = ("snapshots", "corpora", "scaling")
STITCH = {"inventions": 10, "arity": 3}
LEAF = re.compile(r"[^\s()]+")
NUMBER = re.compile(r"(?<= )-?[0-9.]+(?=[ )])")
REDRAWN = 0.01
"""The share of its numbers that are drawn anew in each copy of a program, for a larger corpus."""


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = process_time()
    return work(*arguments, **options), round(process_time() - start, 2)


def peak_megabytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit >> 20


def warm_up() -> None:
    ecsynth.compress([])


def size(text: str) -> int:
    """Stitch's measure: 100 a leaf, 1 an application, 1 a lambda."""
    tokens = LEAF.findall(text)
    lambdas = tokens.count("lam")
    return 101 * (len(tokens) - lambdas) - 1 + lambdas


def snapshots(data: Path, tools: Path | None, **options: Any) -> list[Row]:
    if tools:
        sys.path.insert(0, str(tools))
        prior = importlib.import_module("prior")
    rows = []
    for name, record in json.loads((data / "dreamcoder-results.json").read_text()).items():
        if "dreamcoder_objective" in record:
            snapshot = json.loads((data / "snapshots" / name).read_text())
            result, seconds = timed(ecsynth.compress, snapshot, **options)
            output, before = result.to_json(), record["objective_before"]
            after = (
                prior.objective(output["DSL"], output["frontiers"], snapshot)
                if tools
                else result.after
            )
            gains = {"gain": after - before, "DreamCoder": record["dreamcoder_objective"] - before}
            rows.append({"snapshot": name, **gains, "seconds": seconds})
    totals = {key: sum(row[key] for row in rows) for key in ("gain", "DreamCoder", "seconds")}
    return [*rows, {"snapshot": "all", **totals, "peak MB": peak_megabytes()}]


def corpora(data: Path, **options: Any) -> list[Row]:
    try:
        stitch = importlib.import_module("stitch_core")
    except ImportError:
        raise click.ClickException("this needs Stitch: pip install 'ecsynth[benchmarks]'") from None
    rows = []
    for path in sorted((data / "corpora").glob("*.json")):
        programs = json.loads(path.read_text())
        ours, seconds = timed(ecsynth.compress, programs, **STITCH, **options)
        theirs, their_seconds = timed(
            stitch.compress, programs, STITCH["inventions"], STITCH["arity"], threads=1
        )
        row = {"corpus": path.stem, "before": ours.before}
        for name, output in ("ours", ours.to_json()), ("Stitch", theirs.json):
            bodies = [abstraction["body"] for abstraction in output["abstractions"]]
            row[name] = sum(map(size, bodies + output["rewritten"]))
        rows.append(row | {"seconds": seconds, "Stitch seconds": their_seconds})
    return [*rows, {"corpus": "all"} | {k: sum(row[k] for row in rows) for k in [*rows[0]][1:]}]


def copies(path: Path, count: int, seed: int, options: dict[str, Any]) -> Row:
    """Run in a process of its own, whose peak memory then belongs to this corpus."""
    programs, rng = json.loads(path.read_text()), random.Random(seed)
    numbers = NUMBER.findall(" ".join(programs))

    def redraw(number: re.Match[str]) -> str:
        return rng.choice(numbers) if rng.random() < REDRAWN else number[0]

    programs = [NUMBER.sub(redraw, program) for program in programs * count]
    warm_up()
    idle = peak_megabytes()
    _, seconds = timed(ecsynth.compress, programs, **STITCH, **options)
    measured = {"seconds": seconds, "peak MB": peak_megabytes(), "idle MB": idle}
    return {"corpus": path.stem, "programs": len(programs)} | measured


def scaling(data: Path, seed: int, **options: Any) -> list[Row]:
    paths = sorted((data / "corpora").glob("*.json"))
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        return [pool.apply(copies, (path, n, seed, options)) for path in paths for n in (1, 10)]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, help="Default: all.")
@click.option(
    "--tools",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with an independent prior.py, which then scores the snapshots.",
)
@click.option("--effort", type=float, help="How long to revise; 0 only adds inventions.")
@click.option("--seed", default=0, help="Draws the larger corpora.")
@click.option("--time", type=float, help="The most seconds for one compression.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(
    data: Path, parts: tuple[str, ...], tools: Path | None, seed: int, as_json: bool, **options: Any
) -> None:
    warm_up()
    runs: dict[str, Callable[[], list[Row]]] = {
        "snapshots": lambda: snapshots(data, tools, **options),
        "corpora": lambda: corpora(data, **options),
        "scaling": lambda: scaling(data, seed, **options),
    }
    results = {part: runs[part]() for part in parts or PARTS}
    tables = [tabulate(rows, headers="keys", floatfmt=".2f") for rows in results.values()]
    click.echo(json.dumps(results) if as_json else "\n\n".join(tables))


if __name__ == "__main__":
    main()
