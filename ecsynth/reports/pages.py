"""The HTML. Every value is escaped, and a page's policy lets it load nothing from anywhere."""

from __future__ import annotations

import base64
import functools
import hashlib
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2

from ecsynth.model.domain import Domain
from ecsynth.model.library import Library
from ecsynth.model.task import Task
from ecsynth.reports import charts, comparison
from ecsynth.reports.cells import Cells
from ecsynth.reports.exhibits import Code, Exhibits, Picture
from ecsynth.reports.view import RunView
from ecsynth.runs import store
from ecsynth.runs.results import Results

FILE = "report.html"
SIGNATURE = '<meta name="generator" content="ecsynth">'
MAX_TASKS = 20_000
"""Once a page lists so many, further runs appear without their tasks."""


def page(runs: Sequence[RunView]) -> str:
    listed, total = [], 0
    for run in runs:
        listed.append(total < MAX_TASKS)
        total += len(run.tasks)
    suites = comparison.compare(runs) if len(runs) > 1 else []
    return _rendered("report.html", runs=runs, listed=listed, suites=suites)


def is_free(path: Path) -> bool:
    """Whether a page can be written there without the loss of someone else's file."""
    if not path.is_file():
        return True
    with store.blamed(path), path.open("rb") as file:
        return SIGNATURE.encode() in file.read(1000)


def gallery(domain: Domain, tasks: Sequence[Task], results: Results) -> str:
    """Each task beside what its best program gives."""
    cells = Cells(domain, tasks)
    shown = [
        (result, cells.examples(task, result.best.program if result.best else None, result.solved))
        for task, result in zip(tasks, results, strict=True)
    ]
    return _rendered("gallery.html", domain=domain.name, shown=shown)


def notebook(record: store.Record, train: Results, test: Results) -> str:
    """A fragment without scripts, whose style cannot reach the rest of the notebook."""
    run = RunView(record.domain, store.data_of(record), Exhibits())
    parts: dict[str, Library | Results] = {
        "Library": train.library,
        "Training tasks": train,
        "Test tasks": test,
    }
    tables = {title: part._repr_html_() for title, part in parts.items() if part}
    return _rendered("notebook.html", run=run, tables=tables)


def _rendered(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = (resources.files(__package__) / "templates/report.js").read_text("utf-8")
    environment.globals.update(
        signature=SIGNATURE,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        geometry=charts,
        figures=comparison.figures,
    )
    environment.filters.update(number=_number, duration=_duration, image=_image)
    environment.tests.update(
        picture=lambda cell: isinstance(cell, Picture), code=lambda cell: isinstance(cell, Code)
    )
    return environment


def _number(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0") if abs(value) < charts.HUGE else "-"


def _duration(seconds: float) -> str:
    unit, length = ("s", 1) if seconds < 120 else ("min", 60) if seconds < 7200 else ("h", 3600)
    return f"{seconds / length:,.1f} {unit}"


def _image(picture: Picture) -> str:
    """As an image, an SVG document can neither run a script nor load anything."""
    return "data:image/svg+xml," + quote(picture.svg, " ,=/:", errors="replace")
