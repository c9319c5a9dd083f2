"""How far each run of a sweep is, and one table of the finished ones."""

from __future__ import annotations

import csv
import io
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from tabulate import tabulate

from ecsynth.errors import located
from ecsynth.files.reading import read_json
from ecsynth.files.sheets import FORMULA_STARTS
from ecsynth.runs.store import RUN_FILE
from ecsynth.sweeps import slurm
from ecsynth.sweeps.job import RESULT_FILE, Job, Note

State = Literal["finished", "running", "queued", "waiting", "stopped", "failed", "changed"]

MEASURES = ("train_solved", "test_solved", "inventions", "iterations")
SPREAD = ("mean", "sd", "min", "max")
COLUMNS = (
    *("domain", "variant", "seeds", "finished", "train_tasks", "test_tasks"),
    *(f"{measure}_{part}" for measure in MEASURES for part in SPREAD),
)
MOST_LISTED = 20


@dataclass(frozen=True)
class SweepRun:
    """One domain, variant and seed. `reason` says why it has failed or counts as changed."""

    domain: str
    variant: str
    seed: int
    folder: Path
    state: State
    reason: str
    measures: dict[str, int]

    def result(self) -> Any:
        """What `--json` of `learn` or `solve` gives for a finished run."""
        with located(path := self.folder / RESULT_FILE):
            return read_json(path)


def survey(jobs: Sequence[Job]) -> list[SweepRun]:
    """An unfinished job's note is read again last, so one that ends meanwhile is seen as it is."""
    notes = [job.read() for job in jobs]
    held = slurm.held({n.ticket for n in notes if n and n.ticket and n.measures is None})
    runs = []
    for job, note in zip(jobs, notes, strict=True):
        running = False
        if note and note.measures is None:
            running, note = job.running, job.read()
        state, reason = _state(job, note, running, bool(note and note.ticket in held))
        measures = note.measures if note and note.measures and state == "finished" else {}
        runs.append(SweepRun(job.name, job.variant, job.seed, job.folder, state, reason, measures))
    return runs


def _state(job: Job, note: Note | None, running: bool, queued: bool) -> tuple[State, str]:
    if note is None:
        return "waiting", ""
    saved = (job.folder / RUN_FILE).exists()
    if note.asked != job.asked and (saved or running or queued or note.measures is not None):
        keys = sorted(k for k in note.asked | job.asked if note.asked.get(k) != job.asked.get(k))
        return "changed", f"the plan now differs in {', '.join(keys)}"
    if note.measures is not None:
        return "finished", ""
    if running or queued:
        return "running" if running else "queued", ""
    if note.error:
        return "failed", note.error
    if note.ticket:
        logs = f"{slurm.FOLDER}/{note.ticket.name}"
        return "failed", f"Slurm no longer has its job; see task {note.ticket.index} in {logs}"
    return "stopped" if saved else "waiting", ""


@dataclass(frozen=True, repr=False)
class Sweep:
    """The runs of a plan as they stand. `commands` are the submissions that a dry run held back."""

    out: Path
    runs: Sequence[SweepRun]
    commands: Sequence[str] = ()

    @property
    def finished(self) -> bool:
        return all(run.state == "finished" for run in self.runs)

    @property
    def table(self) -> list[dict[str, Any]]:
        """A row for each domain and variant, over its finished seeds. What is unknown is None."""
        groups = defaultdict(list)
        for run in self.runs:
            groups[run.domain, run.variant].append(run)
        return [_row(runs) for runs in groups.values()]

    def to_json(self) -> dict[str, Any]:
        return {
            "out": str(self.out),
            "finished": self.finished,
            "runs": [asdict(run) | {"folder": str(run.folder)} for run in self.runs],
            "table": self.table,
            "commands": list(self.commands),
        }

    def to_csv(self) -> str:
        """The table. A name that a spreadsheet would run is marked as text."""
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(COLUMNS)
        writer.writerows(map(_inert, row.values()) for row in self.table)
        return text.getvalue()

    @property
    def _counts(self) -> str:
        counts = Counter(run.state for run in self.runs)
        return ", ".join(f"{count} {state}" for state, count in counts.items())

    def __repr__(self) -> str:
        return f"<Sweep: {self._counts}>"

    def __str__(self) -> str:
        rows = [
            [r["domain"], r["variant"], f"{r['finished']} of {r['seeds']}"]
            + [_cell(r, measure) for measure in MEASURES]
            for r in self.table
        ]
        headers = ["domain", "variant", "seeds", *(m.replace("_", " ") for m in MEASURES)]
        unfinished = [
            f"{run.state}: {run.domain}, {run.variant}, seed {run.seed}"
            + f": {run.reason}" * bool(run.reason)
            for run in sorted(self.runs, key=lambda run: not run.reason)
            if run.state != "finished"
        ]
        if unfinished[MOST_LISTED:]:
            unfinished[MOST_LISTED:] = [f"and {len(unfinished) - MOST_LISTED} more"]
        parts = [
            "\n".join(unfinished),
            "\n".join(self.commands),
            tabulate(rows, headers, "plain", disable_numparse=True),
            f"{self._counts}, in {self.out}",
        ]
        return "\n\n".join(filter(None, parts))


def _row(runs: Sequence[SweepRun]) -> dict[str, Any]:
    done = [run.measures for run in runs if run.state == "finished"]
    row: dict[str, Any] = dict.fromkeys(COLUMNS)
    row.update(domain=runs[0].domain, variant=runs[0].variant, seeds=len(runs), finished=len(done))
    row.update({key: m[key] for m in done for key in m if key in row})
    for measure in MEASURES:
        if values := [measures[measure] for measures in done if measure in measures]:
            deviation = statistics.stdev(values) if values[1:] else None
            spread = statistics.fmean(values), deviation, min(values), max(values)
            row.update(zip((f"{measure}_{part}" for part in SPREAD), spread, strict=True))
    return row


def _cell(row: dict[str, Any], measure: str) -> str:
    mean, deviation = row[f"{measure}_mean"], row[f"{measure}_sd"]
    if mean is None:
        return "-"
    text = f"{mean:.0f}" if deviation is None else f"{mean:.1f} +- {deviation:.1f}"
    total = row.get(f"{measure.removesuffix('_solved')}_tasks")
    return f"{text} of {total}" if total else text


def _inert(cell: object) -> object:
    return (
        f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell
    )
