"""The figures of the bundled domains, with every solution judged by a second evaluator.

\b
text, strings           search alone on the SyGuS problems: uniform library, one job
forum                   `strings` on its own suite, from a few examples, judged on 30 more
circuits, polynomials   `learn` on their own training tasks
towers, logo            search alone on both parts of the suite. `nats` is the mean length, and
                        `of snapshots` its ratio to the shortest in SUITES/../compression/snapshots
origami, physics        search alone. `fitted` counts the best programs with a real literal

SUITES is the folder of public suites, and --tools that of reference.py.
"""

import itertools
import json
import re
import runpy
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

import click
from tabulate import tabulate

import ecsynth
from ecsynth import Results, Task
from ecsynth.domains import samples, string_tasks

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
STRING = r'"((?:[^"]|"")*)"'

Row = dict[str, Any]


@dataclass
class Experiment:
    suites: Path
    tools: Path | None
    seed: int
    seconds: float | None
    examples: int

    @cached_property
    def reference(self) -> dict[str, Any]:
        return runpy.run_path(str((self.tools or self.suites / "../../tools") / "reference.py"))

    def solve(self, domain: str, tasks: Any, seconds: float = 60) -> Results:
        """Search alone: the uniform library, and one job."""
        budget = self.seconds or seconds
        return ecsynth.solve(domain, tasks, time=budget, jobs=1, seed=self.seed, progress=False)

    def learn(self, domain: str) -> tuple[ecsynth.Run, Row]:
        tasks = ecsynth.load_domain(domain).tasks
        run = ecsynth.learn(domain, tasks, time=self.seconds or 120, seed=self.seed, progress=False)
        data = {task.name: record(task.examples) for task in tasks}
        row = judged(run.train, lambda name, text: self.reference["solves"](text, data[name]))
        return run, row | {"inventions": len(run.library.inventions)}

    def string_solves(self, text: str, data: Row) -> bool:
        """Judges a program of `strings` with the reference evaluator and string_oracle.py."""
        names = self._string_primitives | {
            token: json.loads(token) for token in re.findall(r'"(?:[^"\\]|\\.)*"', text)
        }
        program, same = self.reference["parse"](text), self.reference["same"]
        try:
            return all(
                same(self.reference["run"](program, *e["inputs"], primitives=names), e["output"])
                for e in data["examples"]
            )
        except (ArithmeticError, LookupError, ValueError):
            return False

    @cached_property
    def _string_primitives(self) -> Row:
        oracle = runpy.run_path(str(Path(__file__).with_name("string_oracle.py")))["BY_ARITY"]
        curry = self.reference["curry"]
        own = {name: curry(n, f) if n else f for n in oracle for name, f in oracle[n].items()}
        return {**self.reference["PRIMITIVES"], **own}


def record(examples: Any) -> Row:
    return {"examples": [{"inputs": list(i), "output": o} for i, o in examples]}


def judged(results: Results, solves: Callable[[str, str], bool]) -> Row:
    """`solves` takes a task's name and a program."""
    solved = [task for task in results if task.solved]
    verified = sum(all(solves(t.name, str(p.program)) for p in t.programs) for t in solved)
    return {"tasks": len(results), "solved": len(solved), "verified": verified}


def sygus_record(path: Path) -> Row:
    """The examples of a problem in strings alone, read without ecsynth."""
    claims = path.read_text().split("(constraint")[1:]
    rows = [[s.replace('""', '"') for s in re.findall(STRING, claim)] for claim in claims]
    return record((row[:-1], row[-1]) for row in rows)


def sygus(e: Experiment, domain: str, solves: Callable[[str, Row], bool]) -> Row:
    folder = e.suites / "sygus"
    return judged(e.solve(domain, folder), lambda n, p: solves(p, sygus_record(folder / f"{n}.sl")))


def text(e: Experiment) -> Row:
    return sygus(e, "text", e.reference["solves"])


def strings(e: Experiment) -> Row:
    return sygus(e, "strings", e.string_solves)


def forum(e: Experiment) -> Row:
    def tasks(count: int, seed: int) -> dict[str, Task]:
        return {n: samples.task(n, r, count, seed) for n, r in string_tasks.RECIPES.items()}

    given, fresh = tasks(e.examples, e.seed), tasks(30, e.seed + 1)
    results = e.solve("strings", given.values())
    best = {task.name: str(task.best.program) for task in results if task.best}
    right = sum(e.string_solves(p, record(fresh[name].examples)) for name, p in best.items())
    row = judged(results, lambda name, p: e.string_solves(p, record(given[name].examples)))
    return row | {"right on fresh": right}


def circuits(e: Experiment) -> Row:
    run, row = e.learn("circuits")
    gates = {(1, (True, False)): "NOT", (2, (False, False, False, True)): "AND"}
    gates[2, (False, True, True, True)] = "OR"
    found = set()
    for invention in run.library.inventions:
        arity = str(ecsynth.infer_type(invention)).count("->")
        rows = itertools.product((False, True), repeat=arity)
        found.add(gates.get((arity, tuple(ecsynth.evaluate(invention, *r) for r in rows))))
    return row | {"gates": " ".join(gate for gate in gates.values() if gate in found)}


def polynomials(e: Experiment) -> Row:
    return e.learn("polynomials")[1]


def laws(e: Experiment, name: str) -> Row:
    file = e.suites / f"{name}.json"
    data = {task["name"]: task for task in json.loads(file.read_text())}
    results = e.solve(name, file)
    fitted = sum(bool(re.search(r"\d[.e][-\d]", str(t.best.program))) for t in results if t.best)
    row = judged(results, lambda task, p: e.reference["solves"](p, data[task]))
    return row | {"fitted": fitted}


def pictures(e: Experiment, name: str) -> Row:
    domain = ecsynth.load_domain(name)
    files = [e.suites / f"{name}-{part}.json" for part in ("train", "test")]
    data = {task["name"]: task for file in files for task in json.loads(file.read_text())}
    results = e.solve(name, [task for file in files for task in ecsynth.read_tasks(file, domain)])
    ours = {task.name: -task.best.log_prior for task in results if task.best}
    theirs: dict[str, float] = {}
    for file in e.suites.glob(f"../compression/snapshots/{name}-*.json"):
        for frontier in json.loads(file.read_text())["frontiers"]:
            task, texts = frontier["name"], [entry["program"] for entry in frontier["programs"]]
            for program in texts if task in ours else ():
                opened = ecsynth.beta_reduce(domain.parse(program), inline=True)
                nats = -domain.library.log_prior(opened, results[task].type)
                theirs[task] = min(nats, theirs.get(task, nats))
    ratios = [ours[task] / nats for task, nats in theirs.items()]
    return judged(results, lambda task, p: e.reference["solves"](p, data[task])) | {
        "nats": round(fmean(ours.values()), 1) if ours else None,
        "of snapshots": round(fmean(ratios), 2) if ratios else None,
        "over 1.1": f"{sum(ratio > 1.1 for ratio in ratios)} of {len(ratios)}",
    }


FIGURES: dict[str, Callable[[Experiment], Row]] = {
    "text": text,
    "strings": strings,
    "forum": forum,
    "circuits": circuits,
    "polynomials": polynomials,
    "origami": lambda e: laws(e, "origami"),
    "physics": lambda e: laws(e, "physics"),
    "towers": lambda e: pictures(e, "towers"),
    "logo": lambda e: pictures(e, "logo"),
}


@click.command(help=__doc__)
@click.argument("suites", type=FOLDER)
@click.option("--domain", "names", type=click.Choice(list(FIGURES)), multiple=True, help="Or all.")
@click.option("--tools", type=FOLDER, help="Default: SUITES/../../tools.")
@click.option("--seed", default=0, help="Seeds the search.")
@click.option("--time", "seconds", type=float, help="Seconds each. Default: 60, and 120 to learn.")
@click.option("--examples", default=3, help="How many each task of forum has.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(names: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    experiment, rows = Experiment(**settings), []
    ecsynth.solve("lists", steps=1, jobs=1, progress=False)  # so that no run pays for compiling
    for name in names or FIGURES:
        start, row = time.perf_counter(), FIGURES[name](experiment)
        rows.append({"domain": name, **row, "seconds": round(time.perf_counter() - start, 1)})
    click.echo(json.dumps({"domains": rows}) if as_json else tabulate(rows, headers="keys"))


if __name__ == "__main__":
    main()
