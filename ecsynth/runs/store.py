"""The run folder: one JSON file, replaced whole, and a lock. docs/learning.md gives the format."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from ecsynth.errors import EcsynthError, located
from ecsynth.language.program import Program
from ecsynth.loop import Iteration, State
from ecsynth.model import serial
from ecsynth.model.domain import Domain
from ecsynth.model.library import Library
from ecsynth.model.result import Outcome, Result
from ecsynth.recognition.network import Recogniser
from ecsynth.runs.fingerprint import Fingerprint, differences, of_primitives
from ecsynth.runs.settings import Settings

RUN_FILE, VERSION = "run.json", 3
FORMAT_2_RULES = 0.2
"""Its networks gave each rule log odds, of which this part sways a search about as much now."""

Phase = Literal["start-up", "search", "compression", "recognition", "test"]
Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e300)]


class Timing(msgspec.Struct):
    """Of one iteration: the run's age and inventions at its end, and its own seconds by phase."""

    elapsed: Seconds
    inventions: Annotated[int, msgspec.Meta(ge=0)]
    seconds: dict[Phase, Seconds]


@dataclass
class Record:
    """A run. `state`, and `spent` if it counts steps, are as the last complete iteration left them.
    `pending` holds the training results of the iteration that has begun."""

    domain: str
    settings: Settings
    primitives: Fingerprint
    train_tasks: Fingerprint
    test_tasks: Fingerprint
    state: State[Library]
    spent: float = 0.0
    pending: tuple[Result, ...] = ()
    test: tuple[Result, ...] = ()
    train_seconds: dict[str, float] = field(default_factory=dict)
    test_seconds: dict[str, float] = field(default_factory=dict)
    learned: bool = False
    tested: bool = False
    versions: dict[str, str] = field(default_factory=dict)
    seconds: dict[Phase, float] = field(default_factory=dict)
    """In all, over every command that worked on the run."""
    timings: list[Timing | None] = field(default_factory=list)
    """One for each iteration. None for those of format 1, which had none."""
    first_solutions: dict[str, Program] = field(default_factory=dict)
    """A training task's best program when the first search that solved it ended."""
    recogniser: Recogniser | None = None


class IterationData(msgspec.Struct):
    solved: int
    objective: float
    share: Annotated[float, msgspec.Meta(gt=0)]
    timing: Timing | None = None


class ResultData(msgspec.Struct, rename="camel"):
    """What a result has beyond its frontier."""

    outcome: Outcome
    closest: str | None
    closest_right: int


class RunData(msgspec.Struct, rename="camel"):
    version: int
    domain: str
    settings: Settings
    primitives: Fingerprint
    train_tasks: Fingerprint
    test_tasks: Fingerprint
    spent: Annotated[float, msgspec.Meta(ge=0)]
    learned: bool
    tested: bool
    iterations: list[IterationData]
    train_seconds: dict[str, float]
    test_seconds: dict[str, float]
    library: Any = msgspec.field(name="DSL")
    frontiers: list[Any]
    pending: list[Any]
    test: list[Any]
    versions: dict[str, str] = {}
    seconds: dict[Phase, Seconds] = {}
    first_solutions: dict[str, str] = {}
    recognition: Any = None


CONVERTED = ("state", "pending", "test", "timings", "first_solutions", "recogniser")
COPIED = [f.name for f in fields(Record) if f.name not in CONVERTED]
"""The fields that a Record and its file hold in the same form."""


@contextmanager
def blamed(path: Path) -> Iterator[None]:
    with located(path):
        try:
            yield
        except OSError as error:
            raise EcsynthError(error.strerror or str(error)) from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder, and keep other runs out of it. The lock ends with its process."""
    from filelock import FileLock, Timeout

    with blamed(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(folder / "run.lock").acquire(blocking=False)
        except Timeout:
            raise EcsynthError("another run is using this folder") from None
    with held:
        yield


def save(record: Record, folder: Path) -> None:
    write_data(data_of(record), folder)


def data_of(record: Record) -> RunData:
    return RunData(
        version=VERSION,
        iterations=[
            IterationData(*iteration, timing)
            for iteration, timing in zip(record.state.history, record.timings, strict=True)
        ],
        first_solutions={name: str(program) for name, program in record.first_solutions.items()},
        recognition=record.recogniser and record.recogniser.to_json(),
        library=serial.library_to_json(record.state.model),
        frontiers=_results_to_json(record.state.results),
        pending=_results_to_json(record.pending),
        test=_results_to_json(record.test),
        **{name: getattr(record, name) for name in COPIED},
    )


def write_data(data: RunData, folder: Path) -> None:
    write_whole(folder / RUN_FILE, json.dumps(msgspec.to_builtins(data)))


def write_whole(path: Path, text: str) -> None:
    """Whenever this is cut short, the last complete file is still there."""
    draft = path.with_name(f"{path.name}.part")
    with blamed(path):
        try:
            with draft.open("w", encoding="utf-8", errors="backslashreplace") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def read_data(file: Path) -> RunData:
    """A run's file as plain data, which needs no domain."""
    with blamed(file):
        try:
            raw = json.loads(file.read_bytes())
        except (ValueError, RecursionError) as error:
            raise EcsynthError(f"not JSON: {error}") from None
        return serial.versioned(raw, RunData, VERSION, "a saved run")


def read(path: Path, domain: Domain) -> Record:
    """The run in a folder or in its file. The domain may have gained primitives since."""
    path = path / RUN_FILE if path.is_dir() else path
    data = read_data(path)
    with located(path):
        needed = {k: v for k, v in of_primitives(domain).items() if k in data.primitives}
        if found := differences("primitives", data.primitives, needed):
            raise EcsynthError(f"the run was made with another domain; {'; '.join(found)}")
        library = serial.library_from_json(data.library, domain.primitives, domain.grammar)
        train, pending, test = (
            tuple(_result(item, number, domain, library) for number, item in enumerate(items, 1))
            for items in (data.frontiers, data.pending, data.test)
        )
        for results, tasks in (
            (train, data.train_tasks),
            (pending or train, data.train_tasks),
            (test, data.test_tasks),
        ):
            if [result.frontier.name for result in results] != list(tasks):
                raise EcsynthError("the frontiers are not those of the run's tasks")
        with located("firstSolutions"):
            first = {name: domain.parse(text) for name, text in data.first_solutions.items()}
        with located("recognition"):
            recogniser = data.recognition and Recogniser.from_json(data.recognition)
    if recogniser and data.version == 2:
        recogniser = recogniser.with_rules_times(FORMAT_2_RULES)
    history = tuple(Iteration(i.solved, i.objective, i.share) for i in data.iterations)
    return Record(
        state=State(library, train, history),
        pending=pending,
        test=test,
        timings=[iteration.timing for iteration in data.iterations],
        first_solutions=first,
        recogniser=recogniser or None,
        **{name: getattr(data, name) for name in COPIED},
    )


def _results_to_json(results: Iterable[Result]) -> list[dict[str, Any]]:
    return [
        serial.frontier_to_json(r.frontier)
        | msgspec.to_builtins(ResultData(r.outcome, _text(r.closest), r.closest_right))
        for r in results
    ]


def _result(item: Any, number: int, domain: Domain, library: Library) -> Result:
    with located(f"frontier {number}"):
        data = serial.validated(item, ResultData)
        frontier = serial.frontier_from_json(item, domain.primitives, library)
        if frontier.solved != (data.outcome is Outcome.SOLVED):
            raise EcsynthError(f"its programs do not bear out the outcome '{data.outcome}'")
        closest = None if data.closest is None else domain.parse(data.closest)
    return Result(frontier, data.outcome, closest, data.closest_right)


def _text(program: Program | None) -> str | None:
    return None if program is None else str(program)
