"""A page of pictures, for a domain that can draw its values."""

from __future__ import annotations

import html
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import ecsynth

HEAD = (
    '<!doctype html>\n<meta charset="utf-8">\n<title>Tasks and solutions</title>\n'
    "<style>td { padding: 8px; border-top: 1px solid #ccc } img { width: 180px }</style>\n"
    "<table>\n<tr><th>Task<th>Wanted<th>Got<th>Program\n"
)


def gallery(domain: ecsynth.Domain, tasks: Sequence[ecsynth.Task], results: ecsynth.Results) -> str:
    """For each task, the output of its first example beside what its best program gives there."""

    def image(value: Any) -> str:
        assert domain.draw is not None
        return f'<img alt="" src="data:image/svg+xml,{quote(domain.draw(value))}">'

    rows = []
    for task, result in zip(tasks, results, strict=True):
        wanted = got = ""
        for inputs, output in task.examples[:1]:
            wanted = image(output)
            got = image(result.best(*inputs)) if result.best and result.solved else ""
        said = html.escape(str(result.best if result.solved else result.outcome))
        rows.append(f"<tr><td>{html.escape(task.name)}<td>{wanted}<td>{got}<td><code>{said}</code>")
    return HEAD + "\n".join(rows) + "\n</table>\n"
