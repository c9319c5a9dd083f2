"""The HTML in which a notebook shows things. It takes its colours from the notebook."""

from __future__ import annotations

import html
import itertools
from collections.abc import Iterable, Sequence

MAX_ROWS = 60
CODE = "text-align: left; font-family: monospace; white-space: pre-wrap; vertical-align: top"
FRAME = '<div class="tex2jax_ignore mathjax_ignore">{}</div>'
"""Keeps a notebook from reading text between dollar signs as mathematics."""


def listing(code: str, note: str = "") -> str:
    code, note = html.escape(code), html.escape(note)
    return FRAME.format(f'<div style="{CODE}">{code}</div><small>{note}</small>')


def table(caption: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, style: str, cells: Sequence[object]) -> str:
        texts = (f'<{tag} style="{style}">{html.escape(str(cell))}</{tag}>' for cell in cells)
        return f"<tr>{''.join(texts)}</tr>"

    rows = iter(rows)
    body = "".join(line("td", CODE, row) for row in itertools.islice(rows, MAX_ROWS))
    more = f"<p>and {left:,} more</p>" if (left := sum(1 for _ in rows)) else ""
    head = line("th", "text-align: left", headers)
    title = f"<p><b>{html.escape(caption)}</b></p>"
    return FRAME.format(f"{title}<table><thead>{head}</thead><tbody>{body}</tbody></table>{more}")
