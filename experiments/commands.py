"""Wall-clock seconds of every command and of its Python twin, on a small and a large input.

The inputs are generated, and the large ones are ten times the small ones or more. Searches get a
budget of steps. A command's time includes its start-up; its twin runs in this process, after a
first call has done the imports and the compiling.
"""

import json
import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path

import click
import numpy as np
from resilience import write_tasks
from tabulate import tabulate

import ecsynth

REQUEST = "list(int) -> list(int)"

Case = tuple[str, str, Callable[[], object]]
"""What the input is, the command, and its twin."""


def expression(rng: random.Random, depth: int) -> str:
    if not depth:
        return rng.choice("abc012")
    return f"({rng.choice('fg')} {expression(rng, depth - 1)} {expression(rng, depth // 2)})"


def cases(scale: int, seed: int) -> Iterator[Case]:
    """Writes its inputs in the current folder."""
    rng, count, steps = random.Random(seed), 20 * scale, 40_000 * scale
    tasks = write_tasks(Path("tasks.jsonl"), count, seed)
    lists, given = ecsynth.load_domain("lists"), f"{count} tasks"
    quiet = {"steps": steps, "progress": False}
    yield given, f"check lists --tasks {tasks}", lambda: ecsynth.check_domain("lists", tasks)
    yield (
        f"{given}, {steps:,} steps",
        f"solve lists --tasks {tasks} --steps {steps}",
        lambda: ecsynth.solve("lists", tasks, **quiet),
    )
    yield (
        f"{given}, {steps:,} steps",
        f"learn lists --tasks {tasks} --steps {steps} --iterations 2 --out run",
        lambda: ecsynth.learn("lists", tasks, iterations=2, out=fresh(), **quiet),
    )
    yield "that run", "report run", lambda: ecsynth.report("run")
    yield "that run", "export lists run", lambda: ecsynth.export("run", domain="lists")
    name = next(iter(ecsynth.load("run", lists).library.names.values()))
    yield "that run", f"rename run {name}=one", lambda: ecsynth.rename("run", {"one": "two"})
    yield (
        f"{given}, {steps:,} steps",
        f"infer lists --tasks {tasks} --steps {steps} --noise 0.9 100",
        lambda: ecsynth.infer_each("lists", noisy(ecsynth.read_tasks(tasks, lists)), **quiet),
    )
    program = f"(lambda {'(cdr ' * 8 * scale}$0{')' * 8 * scale})"
    yield (
        f"{8 * scale + 1} leaves",
        f"score lists '{program}' --type '{REQUEST}'",
        lambda: lists.library.log_prior(lists.parse(program), REQUEST),
    )
    nats = round(12 + 1.2 * np.log(scale))
    yield (
        f"below {nats} nats",
        f"enumerate lists --type '{REQUEST}' --nats {nats}",
        lambda: [str(p) for p, _ in ecsynth.enumerate_programs(lists.library, REQUEST, nats=nats)],
    )
    Path("corpus.json").write_text(json.dumps([expression(rng, 5) for _ in range(2 * count)]))
    yield (
        f"{2 * count} programs",
        "compress corpus.json --inventions 10",
        lambda: ecsynth.compress("corpus.json", inventions=10),
    )
    x, z = np.random.default_rng(seed).uniform(1, 5, (2, 1000 * scale**2))
    table = np.column_stack([x, z, 2.7 * x * np.exp(-z / x)])
    np.savetxt("table.csv", table, delimiter=",", header="x,z,y", comments="")
    yield f"{len(x):,} rows", "fit table.csv --target y", lambda: ecsynth.fit("table.csv", "y")
    Path("plan.toml").write_text(
        f'domains = ["lists"]\nseeds = {scale}\n[settings]\ncommand = "solve"\nsteps = 10000\n'
    )
    yield f"{scale} runs", "sweep plan.toml", lambda: ecsynth.sweep("plan.toml", out=fresh())


def fresh() -> str:
    return tempfile.mkdtemp(dir=".")


def noisy(tasks: list[ecsynth.Task]) -> list[ecsynth.Task]:
    likelihood = ecsynth.noisy(alpha=0.9, outcomes=100)
    return [ecsynth.Task(t.name, t.examples, type=t.type, likelihood=likelihood) for t in tasks]


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return round(time.perf_counter() - start, 2)


def command(line: str, seconds: float) -> float:
    arguments = [sys.executable, "-m", "ecsynth", *shlex.split(line)]
    return timed(
        lambda: subprocess.run(arguments, check=True, capture_output=True, timeout=seconds)
    )


@click.command(help=__doc__)
@click.option("--seed", default=0, help="Draws the inputs.")
@click.option("--time", "seconds", default=120.0, help="The most that one command may take.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(seed: int, seconds: float, as_json: bool) -> None:
    rows = []
    for scale, counted in (1, False), (1, True), (10, True):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for given, line, twin in cases(scale, seed):
                row = {"command": line.split()[0], "input": given}
                row |= {"command line": command(line, seconds), "Python": timed(twin)}
                rows += [row] * counted
    rows.append({"command": "--help", "command line": command("--help", seconds)})
    rows.sort(key=lambda row: row["command"])
    click.echo(json.dumps({"commands": rows}) if as_json else tabulate(rows, headers="keys"))


if __name__ == "__main__":
    main()
