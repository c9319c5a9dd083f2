"""`infer`."""

from __future__ import annotations

from typing import Any

import click

import ecsynth
from ecsynth.cli import options
from ecsynth.cli.output import diverted, print_json, print_text, table
from ecsynth.errors import EcsynthError
from ecsynth.inference.settings import METHODS, Settings

DEFAULT_SECONDS = 10.0
SEARCHING = 0.85
"""The part of a task's time that is spent before its results are gathered."""


def _temperatures(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


@click.command()
@options.domain_argument
@options.tasks_option
@options.library_option
@click.option("--method", type=click.Choice(METHODS), default="mh", show_default=True)
@click.option("--top", type=click.IntRange(min=1), default=10, metavar="N", help="Default: 10.")
@options.time_option("10s")
@click.option("--steps", type=click.IntRange(min=1), metavar="N", help="Or so many proposals.")
@click.option("--seed", type=int, metavar="N", help="Default: 0.")
@click.option("--jobs", type=int, expose_value=False, help="Changes nothing: it uses one core.")
@click.option(
    "--noise",
    type=(float, float),
    metavar="ALPHA OUTCOMES",
    help="Let examples be wrong, as in `--noise 0.99 100`. Default: the tasks' own likelihood.",
)
@click.option("--max-size", type=int, metavar="N", help=f"Default: {Settings.max_size} leaves.")
@click.option("--chains", type=int, metavar="N", help=f"Default: {Settings.chains}.")
@click.option("--temperatures", type=_temperatures, metavar="1,2,4", help="Parallel tempering.")
@click.option("--population", type=int, metavar="N", help=f"Default: {Settings.population}.")
@options.json_option
def infer(
    domain: str,
    tasks: str | None,
    library: str | None,
    top: int,
    time: float | None,
    steps: int | None,
    noise: tuple[float, float] | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Give the posterior over programs for each task. The tasks share the budget equally."""
    from ecsynth.api import read_model, required_tasks
    from ecsynth.inferring import budget_for

    found: list[ecsynth.Posterior] = []
    settings = {name: value for name, value in given.items() if value is not None}
    settings["keep"] = max(top, Settings.keep)
    budget = budget_for(given["method"], time or (None if steps else DEFAULT_SECONDS), steps)
    try:
        with diverted():
            loaded = ecsynth.load_domain(domain)
            model, chosen = read_model(library, loaded), required_tasks(tasks, loaded)
            for done, task in enumerate(chosen):
                if (share := budget.left / (len(chosen) - done)) <= 0:
                    found.append(ecsynth.Posterior(task, (), 0, 0))
                    continue
                settings |= {"steps": max(int(share), 1)} if steps else {"time": SEARCHING * share}
                task = task if noise is None else _noisy(task, *noise)
                found.append(ecsynth.infer(loaded, task, library=model, **settings))
                budget.charge(found[-1].steps if steps else 0)
    except KeyboardInterrupt as stop:
        found += [stop.result] if isinstance(stop, ecsynth.Interrupted) else []
        _print(found, top, as_json)
        raise
    _print(found, top, as_json)


def _noisy(task: ecsynth.Task, alpha: float, outcomes: float) -> ecsynth.Task:
    if not task.examples:
        raise EcsynthError(f"--noise is for examples, and task {task.name!r} has none")
    likelihood = ecsynth.noisy(alpha, outcomes)
    return ecsynth.Task(task.name, task.examples, type=task.type, likelihood=likelihood)


def _print(found: list[ecsynth.Posterior], top: int, as_json: bool) -> None:
    if as_json:
        print_json({"tasks": [posterior.to_json(top) for posterior in found]})
    else:
        print_text("\n\n".join(_text(posterior, top) for posterior in found))


def _text(posterior: ecsynth.Posterior, top: int) -> str:
    facts = [f"{posterior.steps:,} steps", f"{posterior.distinct:,} distinct programs"]
    facts += [f"{move} accepted {rate:.0%}" for move, rate in posterior.acceptance.items()]
    if posterior.r_hat is not None:
        facts.append(f"R-hat {posterior.r_hat:.2f}")
    if posterior.unseen is not None:
        facts.append(f"unseen mass at most {posterior.unseen:.3g}")
    rows = [
        (f"{h.posterior:.4f}", f"{h.log_prior:.3f}", f"{h.log_likelihood:.3f}", h)
        for h in posterior.top(top)
    ]
    body = table(["posterior", "log prior", "log likelihood", "program"], rows)
    if not rows:
        closest = f"; the closest, not a solution: {posterior.closest}" * bool(posterior.closest)
        body = f"No program that the data allow was found{closest}"
    return f"{posterior.task.name!r}: {', '.join(facts)}\n{body}"
