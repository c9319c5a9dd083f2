"""Shell completion of values. click completes commands, options and choices by itself."""

from __future__ import annotations

import click
from click.shell_completion import CompletionItem
from click.types import StringParamType


class _Completed(StringParamType):
    """Text for which the shell offers files, unless it starts an installed domain's name."""

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        names = []
        if param.name == "domain":
            from ecsynth.files.domains import installed_domains

            names = [name for name in sorted(installed_domains()) if name.startswith(incomplete)]
        return list(map(CompletionItem, names)) or [CompletionItem(incomplete, "file")]


def complete_values(group: click.Group) -> None:
    """Without this, a shell offers nothing where a command takes text, as most paths are."""
    for command in group.commands.values():
        for parameter in command.params:
            if parameter.type is click.STRING:
                parameter.type = _Completed()
