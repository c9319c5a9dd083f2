"""What `learn` and `solve` found: as text, and as the files that options ask for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import ecsynth
from ecsynth.cli.output import table
from ecsynth.errors import EcsynthError

if TYPE_CHECKING:
    from ecsynth.files.sheets import Sheet

SHOWN_DOUBTS = 20

Addition = tuple[str, dict[str, Any]]
"""More output: as text, and as keys of the JSON object."""


def shown(domain: ecsynth.Domain, tasks: list[ecsynth.Task], results: ecsynth.Results) -> Addition:
    rows = []
    for task, result in zip(tasks, results, strict=True):
        best = result.best or result.closest
        got = domain.show(task, best.program) if best else ""
        rows.append({"task": task.name, "wanted": domain.show(task), "got": got})
    return table(["task", "wanted", "got"], map(list, map(dict.values, rows))), {"shown": rows}


def filled(sheet: Sheet, result: ecsynth.TaskResult) -> Addition:
    if not result.solved:
        return f"{sheet.out} is not written, as no program fits all the examples", {"fill": None}
    with writing(sheet.out):
        count, doubts = sheet.fill(result.programs)
    lines = [f"Wrote {sheet.out}, with {count} row(s) filled in", *map(str, doubts[:SHOWN_DOUBTS])]
    if len(doubts) > SHOWN_DOUBTS:
        lines.append(f"and {len(doubts) - SHOWN_DOUBTS} more such rows, which --json lists")
    data = {
        "out": str(sheet.out),
        "filled": count,
        "no_value": [doubt._asdict() for doubt in doubts if not doubt.values],
        "disagree": [doubt._asdict() for doubt in doubts if doubt.values],
    }
    return "\n".join(lines), {"fill": data}


def grouped(run: ecsynth.Run | ecsynth.Results) -> dict[str, ecsynth.Results]:
    if isinstance(run, ecsynth.Results):
        return {"Tasks": run}
    return {"Training tasks": run.train} | ({"Test tasks": run.test} if run.test else {})


def summary(groups: dict[str, ecsynth.Results], library: ecsynth.Library) -> str:
    """What matters most comes last, where a long listing does not push it off the screen."""
    parts = []
    for title, results in groups.items():
        solved = [
            (t.name, f"{-t.best.log_prior:.1f}", t.best) for t in results if t.solved and t.best
        ]
        unsolved = [(t.name, t.outcome, _closest(t)) for t in results if not t.solved]
        if solved:
            parts.append(f"{title}, solved\n" + table(["task", "nats", "program"], solved))
        if unsolved:
            headers = ["task", "stopped", "closest program (not a solution)"]
            parts.append(f"{title}, unsolved\n" + table(headers, unsolved))
    if inventions := library.definitions():
        parts.append("Library\n" + table(["name", "type", "definition"], inventions))
    totals = [f"{title}: {r.solved} of {len(r)} solved" for title, r in groups.items()]
    return "\n\n".join([*parts, "\n".join(totals)])


def _closest(task: ecsynth.TaskResult) -> str:
    if task.best is not None:
        return f"{task.best}  [log-likelihood {task.best.log_likelihood:.4g}]"
    return "" if task.closest is None else f"{task.closest}  [{task.closest_right} right]"


def write_modules(tasks: Iterable[ecsynth.TaskResult], domain: str, folder: Path) -> None:
    """One module a task. Its name can neither leave the folder nor hide a standard module."""
    source = str(Path(domain).resolve()) if Path(domain).is_file() else domain
    taken: set[str] = set()
    for task in tasks:
        name = f"task_{word(task.name)}"
        stem = name if name not in taken else f"{name}__{len(taken) + 1}"
        taken.add(stem)
        best = task.programs[0]
        code = ecsynth.to_python(best.program, best.names, domain=source)
        with writing(path := folder / f"{stem}.py"):
            path.write_text(f"# Solves {task.name!a}: {task.type}\n{code}", encoding="utf-8")
    click.echo(f"Wrote {len(taken)} Python modules to {folder}", err=True)


def word(text: str) -> str:
    return "_".join(re.findall("[a-z0-9]+", text.lower()))[:60]


@contextmanager
def writing(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EcsynthError(f"{path}: cannot be written: {error.strerror}") from None
