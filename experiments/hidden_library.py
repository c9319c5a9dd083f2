"""Is learning the cause? Tasks from a hidden library, learned with and without compression."""

import json
from collections import Counter

import click
from hidden.scrambles import LEVELS, make_domain
from tabulate import tabulate

import ecsynth


@click.command(help=__doc__)
@click.option("--seed", default=0, help="Draws the hidden library, and seeds the search.")
@click.option("--time", "seconds", default=60.0, help="Seconds for each of the four runs.")
@click.option("--jobs", type=int, help="Worker processes.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(seed: int, seconds: float, jobs: int | None, as_json: bool) -> None:
    rows = []
    for form in ("examples", "likelihoods"):
        for compression in (True, False):
            domain = make_domain(seed, likelihoods=form == "likelihoods")
            run = ecsynth.learn(domain, time=seconds, seed=seed, jobs=jobs, compression=compression)
            solved = Counter(task.name.partition(",")[0] for task in run.train if task.solved)
            rows.append(
                {"tasks as": form, "compression": compression}
                | {f"level {n}": solved[f"level {n}"] for n in range(1, LEVELS + 1)}
                | {"solved": run.train.solved, "of": len(run.train)}
                | {"inventions": len(run.library.inventions)}
            )
    click.echo(json.dumps({"runs": rows}) if as_json else tabulate(rows, headers="keys"))


if __name__ == "__main__":
    main()
