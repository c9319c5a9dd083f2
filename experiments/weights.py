"""Parity three ways: train a written recursion, find a fold round a cell, and find one of nand."""

import json
import random
from pathlib import Path
from time import perf_counter, process_time

import click
from tabulate import tabulate
from user_domains.recurrent import cells, gates, parity, xor

from ecsynth import Task, search_and_train, solve, train

SHORT, LONG, SAMPLES = (1, 2, 3), 1000, 10


def timed(function, *arguments, **options):
    wall, cpu = perf_counter(), process_time()
    result = function(*arguments, **options)
    return result, {"seconds": perf_counter() - wall, "cpu seconds": process_time() - cpu}


def judged(program, kind: type, seed: int) -> dict:
    """On all 510 inputs of up to 8 bits, and on random long ones."""
    source = random.Random(seed)
    long = [source.choices((0, 1), k=LONG) for _ in range(SAMPLES)]
    suites = {
        "to 8 bits": parity(range(1, 9), kind),
        f"at {LONG}": [(([kind(bit) for bit in bits],), sum(bits) % 2) for bits in long],
    }
    worst = {n: max(abs(program(*i) - o) for i, o in suite) for n, suite in suites.items()}
    return {f"right {name}": bool(error < 0.5) for name, error in worst.items()} | {
        "worst error to 8 bits": float(worst["to 8 bits"])
    }


@click.command(help=__doc__)
@click.option("--seed", default=0, help="The first seed.")
@click.option("--seeds", default=10, help="How many seeds.")
@click.option("--time", "seconds", default=30.0, help="The most seconds for one search.")
@click.option("--draw", type=click.Path(file_okay=False, path_type=Path), help="A folder for SVG.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(seed: int, seeds: int, seconds: float, draw: Path | None, as_json: bool) -> None:
    tables: dict[str, list[dict]] = {"written": [], "found": [], "discrete": []}
    task = Task("parity", parity(SHORT), type="list(real) -> real")
    for each in range(seed, seed + seeds):
        written, cost = timed(train, xor, parity([2]), seed=each, starts=1)
        scores = judged(written, float, each)
        tables["written"].append({"seed": each, "steps": written.steps} | cost | scores)
        if draw and each == seed:
            draw.mkdir(parents=True, exist_ok=True)
            (draw / "xor-template.svg").write_text(written.draw(), "utf-8")
            (draw / "xor-unrolled.svg").write_text(written.draw_unrolled([1.0, 0.0, 1.0]), "utf-8")
        found, cost = timed(search_and_train, cells, task, seed=each, time=seconds)
        scores = {"steps": found.steps} | judged(found, float, each) if found else {}
        tables["found"].append({"seed": each} | cost | scores | {"program": str(found)})

    task = Task("parity", parity(SHORT, bool))
    result = solve(gates, task, time=seconds, jobs=1, seed=seed, frontier=1)["parity"]
    scores = judged(result.best, bool, seed) if result.solved else {}
    tables["discrete"].append({"seconds": result.seconds} | scores | {"program": str(result.best)})

    text = (f"{name}\n{tabulate(rows, 'keys', floatfmt='.2g')}" for name, rows in tables.items())
    click.echo(json.dumps(tables) if as_json else "\n\n".join(text))


if __name__ == "__main__":
    main()
