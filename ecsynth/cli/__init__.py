"""The command line. A command imports what it needs when it runs, so that `--help` is quick."""

from __future__ import annotations

import os
from typing import Any

import click

from ecsynth.cli.check import check
from ecsynth.cli.completion import complete_values
from ecsynth.cli.compress import compress
from ecsynth.cli.fit import fit
from ecsynth.cli.infer import infer
from ecsynth.cli.programs import enumerate_, score
from ecsynth.cli.reports import export, rename, report
from ecsynth.cli.searches import learn, solve
from ecsynth.cli.sweep import sweep
from ecsynth.errors import EcsynthError

BAD_INPUT, INTERRUPTED = 2, 130


class Commands(click.Group):
    """Gives every command the same exit statuses."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EcsynthError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(
    cls=Commands,
    commands=[
        learn,
        solve,
        infer,
        fit,
        enumerate_,
        score,
        compress,
        report,
        rename,
        export,
        sweep,
        check,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="ecsynth")
def main() -> None:
    """A program synthesizer that learns its own language.

    DOMAIN is an installed domain's name, such as lists, or a Python file that defines `domain`.
    """
    from ecsynth.runs.allotment import ONE_THREAD

    os.environ.update(ONE_THREAD)  # numpy is not loaded yet


complete_values(main)
