"""One run of a sweep: what it is to do, doing it, and what its folder says of it."""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import msgspec
from filelock import FileLock, Timeout

from ecsynth import api
from ecsynth.errors import located
from ecsynth.files.domains import load_domain
from ecsynth.files.reading import PathLike, json_text, read_json
from ecsynth.files.tasks import given_tasks
from ecsynth.model.domain import Domain
from ecsynth.model.serial import library_to_json, validated
from ecsynth.model.task import Task
from ecsynth.runs import store
from ecsynth.runs.fingerprint import of_primitives, of_tasks
from ecsynth.runs.pool import pickled
from ecsynth.search.rules import rules_of

COMMANDS: dict[str, Callable[..., Any]] = {"learn": api.learn, "solve": api.solve}

JOB_FILE, RESULT_FILE, LOG_FILE, LOCK_FILE = "job.json", "result.json", "log.txt", "job.lock"
HANDOVER = 30
"""Seconds that a job waits for the folder, as its last process may still be saving."""


class Ticket(msgspec.Struct, frozen=True):
    """A place in a Slurm job array, by the array's name, which is known before it is submitted."""

    name: str
    index: int


class Note(msgspec.Struct):
    """What `job.json` holds. A run is finished once it has `measures`."""

    asked: dict[str, Any]
    ticket: Ticket | None = None
    error: str | None = None
    measures: dict[str, int] | None = None
    version: Literal[1] = 1


@dataclass(frozen=True)
class Job:
    """`asked` is all that the result depends on, with digests in the place of files."""

    name: str
    variant: str
    domain: Domain | PathLike
    command: str
    settings: Mapping[str, Any]
    asked: dict[str, Any]
    seed: int
    folder: Path

    @property
    def cores(self) -> int | None:
        """Those that it takes where it is started. None if all."""
        return self.settings.get("jobs") and (
            1 if "cluster" in self.settings else self.settings["jobs"]
        )

    def within(self, cores: int) -> Job:
        if "cluster" in self.settings:
            return self
        return replace(self, settings={**self.settings, "jobs": min(cores, self.cores or cores)})

    def __str__(self) -> str:
        return f"{self.name}, {self.variant}, seed {self.seed}"

    def read(self) -> Note | None:
        with located(path := self.folder / JOB_FILE):
            return validated(read_json(path), Note) if path.is_file() else None

    def write(self, **news: Any) -> None:
        note = msgspec.structs.replace(self.read() or Note({}), asked=self.asked, **news)
        with store.blamed(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        store.write_whole(self.folder / JOB_FILE, json.dumps(msgspec.to_builtins(note)))

    @property
    def running(self) -> bool:
        """Whether a process has the folder."""
        with store.blamed(path := self.folder / LOCK_FILE):
            try:
                with FileLock(path, timeout=0):
                    return False
            except Timeout:
                return True

    def carry_out(self) -> None:
        """Make the run, or the rest of it, in this process."""
        with FileLock(self.folder / LOCK_FILE, timeout=HANDOVER):
            if (note := self.read()) is None or note.measures is None:
                self.write(error=None)
                result, measures = self._learn() if self.command == "learn" else self._solve()
                store.write_whole(self.folder / RESULT_FILE, json_text(result))
                self.write(measures=measures)

    def _learn(self) -> tuple[Any, dict[str, int]]:
        run = api.learn(self.domain, seed=self.seed, out=self.folder, **self.settings)
        sizes = {"inventions": len(run.library.inventions), "iterations": len(run.iterations)}
        return run.to_json(), _counts("train", run.train) | _counts("test", run.test) | sizes

    def _solve(self) -> tuple[Any, dict[str, int]]:
        domain = load_domain(self.domain)
        train, test = _tasks(domain, self.command, self.settings)
        settings = {k: v for k, v in self.settings.items() if k not in ("tasks", "test")}
        results = api.solve(domain, test or train, seed=self.seed, **settings)
        return results.to_json(), _counts("test" if test else "train", results)


def contents(
    source: Domain | PathLike, command: str, settings: Mapping[str, Any]
) -> dict[str, str]:
    """Digests of what a job reads. So a bad file is refused before any run starts."""
    if isinstance(source, Domain):
        pickled(source, source)
    with _apart():
        domain = load_domain(source)
        rules_of(domain, settings.get("off", ()))
        train, test = _tasks(domain, command, settings)
        found = {
            "primitives": of_primitives(domain),
            "tasks": of_tasks(train),
            "test": of_tasks(test),
        }
        if "library" in settings:
            found["library"] = library_to_json(api.read_model(settings["library"], domain))
    return {key: _digest(content) for key, content in found.items()}


@contextmanager
def _apart() -> Iterator[None]:
    """Forget a domain file's folder and the modules from it, whose names another's may have."""
    path, modules = list(sys.path), set(sys.modules)
    try:
        yield
    finally:
        added = [folder for folder in sys.path if folder not in path]
        for name in sys.modules.keys() - modules:
            file = getattr(sys.modules[name], "__file__", None) or ""
            top = name.partition(".")[0]
            if file.startswith(tuple(str(Path(folder, top)) for folder in added)):
                del sys.modules[name]
        sys.path[:] = path


def _tasks(
    domain: Domain, command: str, settings: Mapping[str, Any]
) -> tuple[list[Task], list[Task]]:
    """For training and for testing. Search alone is judged where learning is: on the test tasks."""
    test = given_tasks(settings.get("test", () if "tasks" in settings else domain.test), domain)
    if command == "solve" and test:
        return [], test
    return api.required_tasks(settings.get("tasks"), domain), test


def _counts(kind: str, results: Any) -> dict[str, int]:
    return {f"{kind}_solved": results.solved, f"{kind}_tasks": len(results)} if results else {}


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
