"""`check`."""

from __future__ import annotations

from collections import Counter
from textwrap import indent

import click

import ecsynth
from ecsynth.cli import options
from ecsynth.cli.output import diverted, print_json, print_text, table
from ecsynth.errors import EcsynthError


@click.command()
@options.domain_argument
@options.tasks_option
@options.json_option
def check(domain: str, tasks: str | None, as_json: bool) -> None:
    """Say what is wrong with a domain or its tasks.

    Errors would stop a search, and give exit status 2. Warnings would not.
    """
    with diverted():
        found = ecsynth.check_domain(domain, tasks)
    if as_json:
        print_json(found.to_json())
    else:
        print_text(_text(found))
    if found.errors:
        raise EcsynthError("\n".join(f"{domain}: {error}" for error in found.errors))


def _text(found: ecsynth.Diagnosis) -> str:
    types = [(count, t) for t, count in Counter(found.tasks.values()).most_common()]
    parts = [table(["primitive", "type"], found.primitives.items())]
    parts += [table(["tasks", "type"], types)] * bool(types)
    for title, lines in ("Laws", found.laws), ("Warnings", found.warnings):
        parts += ["\n".join([title, *(indent(line, "  ") for line in lines)])] * bool(lines)
    counts = {name: len(getattr(found, name)) for name in ("tasks", "errors", "warnings")}
    return "\n\n".join([*parts, ", ".join(f"{name}: {n}" for name, n in counts.items())])
