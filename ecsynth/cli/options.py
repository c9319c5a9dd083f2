"""Options that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

from ecsynth.quantities import duration, memory

Command = TypeVar("Command", bound=Callable[..., Any])

domain_argument = click.argument("domain")
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else, on stdout."
)
tasks_option = click.option(
    "--tasks",
    metavar="PATH",
    help="A JSON, JSON Lines, CSV or SyGuS file of tasks, or a folder. Default: the domain's own.",
)
library_option = click.option(
    "--library",
    metavar="FILE_OR_RUN",
    help="A library file, a snapshot or a run's folder. Default: the uniform library.",
)


def time_option(default: str) -> Callable[[Command], Command]:
    text = f"Wall-clock budget of the whole command: 90s, 10m, 1h. Default: {default}."
    return click.option("--time", type=duration, metavar="DURATION", help=text)


def search_options(command: Command) -> Command:
    """What `solve` and `learn` have in common. An option that is not given is None or empty."""
    positive = click.IntRange(min=1)
    options = [
        click.option(
            "--steps",
            type=positive,
            metavar="N",
            help="A budget in units of work instead, which makes the result repeatable.",
        ),
        click.option(
            "--jobs", type=positive, metavar="N", help="Worker processes. Default: one a core."
        ),
        click.option(
            "--cluster", metavar="ADDRESS", help="Search on the workers of this Dask scheduler."
        ),
        click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Default: 0."),
        click.option(
            "--frontier", type=positive, metavar="K", help="Programs kept a task. Default: 5."
        ),
        click.option(
            "--memory",
            type=lambda text: int(memory(text)),
            metavar="SIZE",
            help="The memory of one job: 500M, 4G. Default: 2G, if so much is allotted.",
        ),
        click.option(
            "--off", multiple=True, metavar="RULE", help="Switch a search rule off. Repeatable."
        ),
        click.option(
            "--python", metavar="DIR", help="Write each solution there, as a Python module."
        ),
        json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command
