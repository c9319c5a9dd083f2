"""Task files. A format is a function from a file's path to its tasks, listed in FORMATS."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ecsynth.errors import EcsynthError, located
from ecsynth.files.columns import table_examples
from ecsynth.files.domains import load_domain
from ecsynth.files.reading import PathLike, json_values, read_text
from ecsynth.files.sygus import sygus_task
from ecsynth.files.tables import read_table
from ecsynth.model.domain import Domain
from ecsynth.model.task import Task

Tasks = Task | Iterable[Task] | PathLike

EXAMPLE = '{"inputs": [1, 2], "output": 3}'
LOCK = "~$"
"""How Excel starts the name of the file that it keeps beside an open one."""


def given_tasks(tasks: Tasks, domain: Domain) -> list[Task]:
    """The prepared tasks that a `tasks=` argument stands for."""
    if isinstance(tasks, str | os.PathLike):
        return read_tasks(tasks, domain)
    return domain.prepare(tasks if isinstance(tasks, Iterable) else [tasks])


def read_tasks(path: PathLike, domain: Domain | PathLike) -> list[Task]:
    """The prepared tasks of a file, or of the task files in a folder in order of their names."""
    path, domain = Path(path), load_domain(domain)
    if not os.path.isdir(path):
        read = FORMATS.get(path.suffix.lower())
        assumed = read is None and os.path.isfile(path)
        with located(f"{path} (read as JSON, not .csv, .tsv or .sl)" if assumed else path):
            return domain.prepare((read or _json)(path, domain))
    sources: dict[str, Path] = {}
    tasks = []
    for file in sorted(path.glob("[!.]*")):
        if file.suffix.lower() in FORMATS and not (file.is_dir() or file.name.startswith(LOCK)):
            for task in read_tasks(file, domain):
                if (first := sources.setdefault(task.name, file)) != file:
                    raise EcsynthError(f"{file}: {first} also has a task called {task.name!r}")
                tasks.append(task)
    if not tasks:
        raise EcsynthError(f"{path}: the folder has no task files ({', '.join(FORMATS)})")
    return tasks


def _json(path: Path, domain: Domain) -> list[Task]:
    records = []
    for data in json_values(read_text(path)):
        if isinstance(data, dict):
            data = _fields(data).get("tasks", [data])
        if not isinstance(data, list):
            raise EcsynthError(f"expected a list of tasks, found {reprlib.repr(data)}")
        records += data
    return _tasks(records, path.stem, domain)


def _table(path: Path, domain: Domain) -> list[Task]:
    return [Task(path.stem, table_examples(read_table(read_text(path)), domain))]


def _sygus(path: Path, domain: Domain) -> list[Task]:
    return [sygus_task(path.stem, read_text(path))]


FORMATS: dict[str, Callable[[Path, Domain], list[Task]]] = {
    ".json": _json,
    ".jsonl": _json,
    ".ndjson": _json,
    ".csv": _table,
    ".tsv": _table,
    ".sl": _sygus,
}


def _tasks(records: list[Any], stem: str, domain: Domain) -> list[Task]:
    """Records are tasks, or else the examples of one task."""
    if not records:
        raise EcsynthError("the file has no tasks")
    if isinstance(records[0], dict) and _fields(records[0]).keys() & {"output", "o"}:
        records = [{"examples": records}]
    tasks = []
    for number, record in enumerate(records, 1):
        with located(f"task {number}"):
            fields = _fields(record)
        name = fields.get("name")
        if name is None:
            name = stem if len(records) == 1 else f"{stem}-{number}"
        with located(f"task {name!r}"):
            pairs = _examples(fields, domain)
            request = _request(fields.get("type"))
        tasks.append(Task(str(name) if type(name) is int else name, pairs, type=request))
    return tasks


def _examples(fields: dict[str, Any], domain: Domain) -> list[Any]:
    if "examples" not in fields and domain.read_examples is not None:
        try:
            return list(domain.read_examples(fields))
        except EcsynthError:
            raise
        except KeyError as key:
            raise EcsynthError(f"it needs {key} or 'examples'") from None
        except Exception as error:  # the reader is a user's code
            raise EcsynthError(f"it cannot be read ({type(error).__name__}: {error})") from None
    if not isinstance(examples := fields.get("examples"), list):
        raise EcsynthError(f'it needs "examples", a list such as [{EXAMPLE}]')
    return [_example(i, example) for i, example in enumerate(examples, 1)]


def _fields(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise EcsynthError(f"expected an object in braces, found {reprlib.repr(record)}")
    return {key.strip().lower(): value for key, value in record.items()}


def _example(number: int, record: Any) -> tuple[list[Any], Any]:
    with located(f"example {number}"):
        match fields := _fields(record):
            case {"inputs": list(inputs), "output": output}:
                return inputs, output
            case {"inputs": inputs, "output": _}:
                raise EcsynthError(f'"inputs" is a list of arguments: [{reprlib.repr(inputs)}]')
            case {"input": value, "output": output} | {"i": value, "o": output}:
                return [value], output
        raise EcsynthError(f"it has the keys {reprlib.repr(list(fields))}; write it as {EXAMPLE}")


def _request(data: Any) -> str | None:
    """The text of a type. DreamCoder's list tasks give `{"input": "list-of-int", ...}`."""
    match _fields(data) if isinstance(data, dict) else data:
        case None | str():
            return data or None
        case {"input": str(given), "output": str(wanted)}:
            sides = [s.replace("-of-", "(") + ")" * s.count("-of-") for s in (given, wanted)]
            return " -> ".join(sides)
    raise EcsynthError(f'a type is text such as "list(int) -> int", not {reprlib.repr(data)}')
