"""How good is the search? Uniform library, no learning, and one job but for the part `jobs`.

\b
suite    solved, right on fresh examples, near the shortest known, and peak memory
jobs     two jobs against one, at equal steps
renamed  `lists` against a copy with other names, loaded as a user's file
users    banks alone against banks with rules, on the domains in user_domains/
rules    each rule off in turn, at equal steps, on the suites, those domains and some bundled ones

SUITES are files of tasks for `lists`. Without them, its own tasks are used.
"""

import json
import runpy
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import psutil
from tabulate import tabulate

import ecsynth
from ecsynth import Domain, Results, Task

FOLDER = Path(__file__).parent / "user_domains"
USER_DOMAINS = ("grids", "sets", "dates", "more_lists")
BUNDLED, MOST_TASKS = ("text", "strings", "circuits", "origami", "physics"), 62
FILE = click.Path(exists=True, path_type=Path)

Row = dict[str, Any]


@dataclass
class Experiment:
    suites: tuple[Path, ...]
    seed: int
    seconds: float
    steps: int
    fresh: Path | None
    shortest: Path | None
    tools: Path | None
    only: tuple[str, ...]

    def solve(self, domain: Domain, tasks: list[Task], **options: Any) -> Results:
        """The budget is `steps` if they are given, and else the time."""
        budget = {} if "steps" in options else {"time": self.seconds}
        options = {"jobs": 1} | budget | options
        return ecsynth.solve(domain, tasks, seed=self.seed, progress=False, **options)

    def timed(
        self, clock: Callable[[], float], source: str | Path, jobs: int
    ) -> tuple[Results, float]:
        domain, tasks = self.problem(source)
        start = clock()
        return self.solve(domain, tasks, steps=self.steps, jobs=jobs), round(clock() - start, 2)

    def problem(self, source: str | Path = "lists") -> tuple[Domain, list[Task]]:
        domain = ecsynth.load_domain(source)
        tasks = [task for path in self.suites for task in ecsynth.read_tasks(path, domain)]
        return domain, tasks or domain.tasks + domain.test

    def suite(self) -> Iterator[Row]:
        domain, tasks = self.problem()
        with PeakMemory() as memory:
            results = self.solve(domain, tasks)
        row = {"seconds": self.seconds, "tasks": len(tasks), "solved": results.solved}
        best = {task.name: task.best for task in results if task.solved}
        if self.fresh:
            fresh = [t for t in ecsynth.read_tasks(self.fresh, domain) if t.name in best]
            right = sum(t.score(best[t.name].program) == 0 for t in fresh)
            row |= {"with fresh examples": len(fresh), "right on them": right}
        if self.shortest:
            nats = json.loads(self.shortest.read_text())
            known = [task.name for task in tasks if task.name in nats]
            near = sum(name in best and -best[name].log_prior <= nats[name] + 1 for name in known)
            row |= {"with a shortest": len(known), "within 1 nat": near}
        if self.tools:
            solves = runpy.run_path(str(self.tools / "reference.py"))["solves"]
            data = {t["name"]: t for path in self.suites for t in json.loads(path.read_text())}
            verdicts = [solves(str(p.program), data[t.name]) for t in results for p in t.programs]
            row |= {"programs": len(verdicts), "accepted": sum(verdicts)}
        yield row | {"peak MB": memory.peak >> 20}

    def jobs(self) -> Iterator[Row]:
        runs = {n: self.timed(time.perf_counter, "lists", n) for n in (1, 2)}
        for jobs, (results, seconds) in runs.items():
            same = programs(results) == programs(runs[1][0])
            row = {"jobs": jobs, "solved": results.solved, "same programs": same}
            yield row | {"seconds": seconds, "speed": round(runs[1][1] / seconds, 2)}

    def renamed(self) -> Iterator[Row]:
        sources = "lists", FOLDER / "renamed_lists.py"
        runs = {Path(s).stem: self.timed(cpu_seconds, s, 1) for s in sources}
        for name, (results, seconds) in runs.items():
            differing = len(solved(results) ^ solved(runs["lists"][0]))
            row = {"domain": name, "solved": results.solved, "tasks that differ": differing}
            yield row | {"CPU seconds": seconds, "speed": round(runs["lists"][1] / seconds, 2)}

    def users(self) -> Iterator[Row]:
        for domain in user_domains():
            for search, off in ("banks", ["rules"]), ("banks and rules", []):
                results = self.solve(domain, domain.tasks, off=off)
                pairs = zip(results, domain.prepare(domain.test), strict=True)
                right = sum(r.solved and test.score(r.best.program) == 0 for r, test in pairs)
                row = {"domain": domain.name, "search": search, "tasks": len(results)}
                yield row | {"solved": results.solved, "right on held-out": right}

    def rules(self) -> Iterator[Row]:
        others = [*user_domains(), *map(ecsynth.load_domain, BUNDLED)]
        problems = [self.problem(), *((domain, domain.tasks[:MOST_TASKS]) for domain in others)]
        full: dict[str, Results] = {}
        for off in [], *([name] for name in self.only or [*ecsynth.rule_names(), "rules"]):
            row, longer = {"off": "".join(off) or "none"}, 0.0
            for domain, tasks in problems:
                share = self.steps * len(tasks) // len(problems[0][1])
                results = self.solve(domain, tasks, steps=share, off=off)
                base = full.setdefault(domain.name, results)
                both = sorted(solved(base) & solved(results))
                longer += sum(base[n].best.log_prior - results[n].best.log_prior for n in both)
                row[domain.name] = results.solved
            yield row | {"nats added": round(longer)}


def user_domains() -> list[Domain]:
    return [ecsynth.load_domain(FOLDER / f"{name}.py") for name in USER_DOMAINS]


def solved(results: Results) -> set[str]:
    return {task.name for task in results if task.solved}


def programs(results: Results) -> list[list[str]]:
    return [[str(candidate.program) for candidate in task.programs] for task in results]


def process_tree() -> list[psutil.Process]:
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def cpu_seconds() -> float:
    """User and system time of this process and its descendants, living or ended."""
    return sum(sum(process.cpu_times()[:4]) for process in process_tree())


class PeakMemory(threading.Thread):
    """The most resident bytes that this process and its descendants held together."""

    def __enter__(self) -> "PeakMemory":
        self.peak, self._done = 0, threading.Event()
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self.join()

    def run(self) -> None:
        while not self._done.wait(0.2):
            try:
                self.peak = max(self.peak, sum(p.memory_info().rss for p in process_tree()))
            except psutil.NoSuchProcess:
                continue


@click.command(help=__doc__)
@click.argument("part", type=click.Choice(["suite", "jobs", "renamed", "users", "rules"]))
@click.argument("suites", nargs=-1, type=FILE)
@click.option("--seed", default=0, help="Seeds the search.")
@click.option("--time", "seconds", default=10.0, help="Seconds for each run of suite and users.")
@click.option("--steps", default=2_000_000, help="Steps for the suites, in the other parts.")
@click.option("--fresh", type=FILE, help="Further examples for the tasks, as a task file.")
@click.option("--shortest", type=FILE, help="JSON: the nats of each task's shortest program.")
@click.option("--tools", type=FILE, help="The folder of reference.py, which judges each program.")
@click.option("--rule", "only", multiple=True, help="In the part `rules`, try only these.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(part: str, as_json: bool, **settings: Any) -> None:
    if settings["tools"] and not settings["suites"]:
        raise click.UsageError("--tools needs suite files")
    experiment = Experiment(**settings)
    ecsynth.solve("lists", steps=1, jobs=1, progress=False)  # so that no run pays for compiling
    rows = list(getattr(experiment, part)())
    click.echo(json.dumps({part: rows}) if as_json else tabulate(rows, headers="keys"))


if __name__ == "__main__":
    main()
