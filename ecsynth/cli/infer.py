"""`infer`."""

from __future__ import annotations

from typing import Any

import click

import ecsynth
from ecsynth.cli import options
from ecsynth.cli.output import diverted, print_json, print_text, table
from ecsynth.errors import EcsynthError
from ecsynth.inference.settings import METHODS, Settings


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
@click.option("--jobs", type=int, metavar="N", help="Worker processes. Default: one a core.")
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
    top: int,
    noise: tuple[float, float] | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Give the posterior over programs for each task. The tasks share the budget equally."""
    from ecsynth.api import required_tasks

    settings = {name: value for name, value in given.items() if value is not None}
    try:
        with diverted():
            loaded = ecsynth.load_domain(domain)
            chosen = [_noisy(t, *noise) if noise else t for t in required_tasks(tasks, loaded)]
            found = ecsynth.infer_each(loaded, chosen, keep=max(top, Settings.keep), **settings)
    except (ecsynth.Interrupted, ecsynth.Aborted) as stop:
        if reached := [posterior for posterior in stop.result if posterior.steps]:
            _print(reached, top, as_json)
        raise
    _print(found, top, as_json)


def _noisy(task: ecsynth.Task, alpha: float, outcomes: float) -> ecsynth.Task:
    if not task.examples:
        raise EcsynthError(f"--noise is for examples, and task {task.name!r} has none")
    likelihood = ecsynth.noisy(alpha, outcomes)
    return ecsynth.Task(
        task.name,
        task.examples,
        type=task.type,
        likelihood=likelihood,
        constants=task.constants,
        queries=task.queries,
    )


def _print(found: list[ecsynth.Posterior], top: int, as_json: bool) -> None:
    if as_json:
        print_json({"tasks": [posterior.to_json(top) for posterior in found]})
    else:
        print_text("\n\n".join(_text(posterior, top) for posterior in found))


def _text(posterior: ecsynth.Posterior, top: int) -> str:
    if not posterior.steps:
        return f"{posterior.task.name!r}: no step was taken"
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
