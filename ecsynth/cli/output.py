"""Standard output, which holds a command's result and nothing else."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

import click

from ecsynth.files.reading import json_text


@contextmanager
def diverted() -> Iterator[None]:
    """Send to standard error whatever users' code prints in the block, from Python or below."""
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(original, 1)
        os.close(original)


def print_json(data: Any) -> None:
    click.echo(json_text(data))


def print_text(text: str) -> None:
    """What the terminal's encoding lacks is escaped."""
    encoding = sys.stdout.encoding
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The last column may be long, so it is left unpadded. Control characters are escaped."""
    from tabulate import tabulate

    cells = [[_printable(str(cell)) for cell in row] for row in rows]
    lines = tabulate(cells, headers, "plain", disable_numparse=True).splitlines()
    return "\n".join(line.rstrip() for line in lines)


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
