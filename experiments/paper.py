"""DreamCoder's experiments, over several seeds, with ablations at equal time.

\b
full              learn with the defaults
no-recognition    the same without the network
reweighting       no compression: only the weights are learned
search-alone      the uniform library on the test tasks, for the whole time
no-deduction      the full loop with the search's rules switched off

SUITES is the folder of public suites. Without it, each domain's own suite is used. The runs are a
sweep in --out, so the same command goes on where it stopped. Their learning curves are in the page
that it leaves there.

\b
solved      test tasks (all tasks, where a suite has no test tasks): the median, then each seed
verified    whether reference.py accepts every program of every solved task
nats        the median length of the solutions, under the run's own library
used        the share of the inventions that those solutions use, directly or through others
count       what `solve` has solved after 60 s with the uniform library; then the seconds to reach
            that count: with that library, with each run's, and with its network if it kept one
search      the last two again on one core, less the start-up: the seconds to a trivial solution
"""

import json
import runpy
from collections import defaultdict
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

import click
from tabulate import tabulate

import ecsynth

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
SPLITS = {
    "lists": {"tasks": "lists-train.json", "test": "lists-test.json"},
    "text": {"tasks": "text-train.json", "test": "sygus"},
    "towers": {"tasks": "towers-train.json", "test": "towers-test.json"},
    "logo": {"tasks": "logo-train.json", "test": "logo-test.json"},
    "physics": {"tasks": "physics.json"},
    "origami": {"tasks": "origami.json"},
}
VARIANTS = {
    "full": {},
    "no-recognition": {"recognition": False},
    "reweighting": {"compression": False},
    "search-alone": {"command": "solve"},
    "no-deduction": {"off": ["rules"]},
}
BASELINE_SECONDS, RACE_SECONDS, REPEATS = 60, 8, 3

Row = dict[str, Any]


def judged_on(run: ecsynth.SweepRun) -> list[Row]:
    result = run.result()
    return result.get("test") or result.get("train") or result["tasks"]


def verifier(paths: Row, tools: Path) -> Callable[[list[Row]], bool]:
    solves = runpy.run_path(str(tools / "reference.py"))["solves"]
    sygus_record = runpy.run_path(str(Path(__file__).with_name("domains.py")))["sygus_record"]
    data = {}
    for path in paths.values():
        if path.is_dir():
            data |= {file.stem: sygus_record(file) for file in path.glob("*.sl")}
        else:
            data |= {task["name"]: task for task in json.loads(path.read_text())}
    return lambda tasks: all(
        solves(entry["program"], data[task["name"]])
        for task in tasks
        for entry in (task["programs"] if task["solved"] else ())
    )


def every_task(run: ecsynth.SweepRun) -> list[Row]:
    return [task for part in ("train", "test", "tasks") for task in run.result().get(part, ())]


def share_used(run: ecsynth.SweepRun) -> float | None:
    """An invention is written out wherever it is used, also inside another."""
    productions = run.result().get("library", {}).get("productions", ())
    inventions = [p["expression"] for p in productions if p["expression"].startswith("#")]
    programs = " ".join(t["programs"][0]["program"] for t in judged_on(run) if t["solved"])
    return sum(text in programs for text in inventions) / len(inventions) if inventions else None


def arrivals(results: ecsynth.Results) -> list[float]:
    return sorted(round(task.seconds, 2) for task in results if task.solved)


def race(run: ecsynth.SweepRun, tasks: Any, count: int, **options: Any) -> float | None:
    """The median of a few tries, as the times are short.

    None if the count is not reached in time, or if the run has no network to race with.
    """
    learned = ecsynth.load(run.folder, run.domain)
    if options["recognition"] and not learned.recognises:
        return None
    seconds, found = RACE_SECONDS, []
    for _ in range(REPEATS):
        times = arrivals(learned.solve(tasks, time=seconds, seed=run.seed, **options))
        if not 0 < count <= len(times):
            return None
        found.append(times[count - 1])
        seconds = min(1.6 * found[0], RACE_SECONDS)
    return median(found)


def start_up() -> float:
    domain = ecsynth.Domain("trivial", constants={"1": 1})
    task = ecsynth.Task("same", [((2,), 2), ((3,), 3)])
    return median(ecsynth.solve(domain, task, steps=100, jobs=1)[0].seconds for _ in range(3))


def middle(values: list[float | None], digits: int) -> float | None:
    known = [value for value in values if value is not None]
    return round(median(known), digits) if known else None


def summary(runs: list[ecsynth.SweepRun]) -> Row:
    solved = [[task for task in judged_on(run) if task["solved"]] for run in runs]
    nats = [middle([-task["programs"][0]["log_prior"] for task in tasks], 9) for tasks in solved]
    return {
        "tasks": len(judged_on(runs[0])),
        "solved": median(map(len, solved)),
        "seeds": [len(tasks) for tasks in solved],
        "nats": middle(nats, 1),
        "inventions": middle([run.measures.get("inventions") for run in runs], 1),
        "used": middle([share_used(run) for run in runs], 2),
    }


def races(runs: list[ecsynth.SweepRun], paths: Row, jobs: int | None) -> Row:
    name, options = runs[0].domain, {"jobs": jobs, "progress": False}
    tasks = paths.get("test") or paths.get("tasks") or ecsynth.load_domain(name).test or None
    for seconds in RACE_SECONDS, BASELINE_SECONDS:  # the first is enough if it solves all
        uniform = ecsynth.solve(name, tasks, time=seconds, seed=runs[0].seed, **options)
        if (count := uniform.solved) == len(uniform):
            break
    times, start = defaultdict(list), start_up()
    for run, (suffix, guided) in product(runs, [("", False), (" with network", True)]):
        times["learned" + suffix].append(race(run, tasks, count, recognition=guided, **options))
        alone = race(run, tasks, count, recognition=guided, **options | {"jobs": 1})
        times["search" + suffix].append(alone and round(alone - start, 2))
    return {"count": count, "uniform": max(arrivals(uniform), default=None), **times}


@click.command(help=__doc__)
@click.argument("suites", type=FOLDER, required=False)
@click.option("--domain", "names", type=click.Choice(list(SPLITS)), multiple=True, help="Or all.")
@click.option(
    "--variant", "kinds", type=click.Choice(list(VARIANTS)), multiple=True, help="Or all."
)
@click.option("--seed", default=0, help="The first seed.")
@click.option("--seeds", default=3, help="How many.")
@click.option("--time", "seconds", default=300.0, help="Seconds for each run.")
@click.option("--jobs", type=int, help="Cores for each run. Default: all.")
@click.option("--out", default="runs/paper", type=click.Path(path_type=Path))
@click.option("--tools", type=FOLDER, help="Of reference.py. Default: SUITES/../../tools.")
@click.option("--race/--no-race", "racing", default=True, help="Measure the seconds to the count.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(suites, names, kinds, seed, seeds, seconds, jobs, out, tools, racing, as_json) -> None:
    paths = {
        name: {part: suites / file for part, file in SPLITS[name].items()} if suites else {}
        for name in names or SPLITS
    }
    plan = {
        "domains": [{"domain": name, **own} for name, own in paths.items()],
        "seeds": list(range(seed, seed + seeds)),
        "settings": {"time": seconds} | ({"jobs": jobs} if jobs else {}),
        "variants": {kind: VARIANTS[kind] for kind in kinds or VARIANTS},
    }
    sweep = ecsynth.sweep(plan, out=out)
    if not sweep.finished:
        raise click.ClickException(str(sweep))
    groups, rows = defaultdict(list), []
    for run in sweep.runs:
        groups[run.domain, run.variant].append(run)
    for (name, kind), runs in groups.items():
        rows.append(row := {"domain": name, "variant": kind, **summary(runs)})
        if suites:
            accepts = verifier(paths[name], tools or suites / "../../tools")
            row["verified"] = all(accepts(every_task(run)) for run in runs)
        if kind == "full" and racing:
            row |= races(runs, paths[name], jobs)
    if set(plan["variants"]) != {"search-alone"}:
        click.echo(f"The learning curves are in {ecsynth.report(out)}", err=True)
    click.echo(json.dumps({"rows": rows}) if as_json else tabulate(rows, headers="keys"))


if __name__ == "__main__":
    main()
