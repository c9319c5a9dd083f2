"""One run of a sweep: what it is to do, doing it, and what its folder says of it."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import msgspec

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
from ecsynth.search.rules import rules_of

COMMANDS: dict[str, Callable[..., Any]] = {"learn": api.learn, "solve": api.solve}

JOB_FILE, RESULT_FILE, LOG_FILE, LOCK_FILE = "job.json", "result.json", "log.txt", "job.lock"
PLACEMENT = ("jobs", "cluster")
"""The settings that say where a run is made. They may change while a sweep is under way."""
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
    seed: int = 0
    folder: Path = Path()

    @classmethod
    def of(
        cls,
        name: str,
        variant: str,
        source: Domain | PathLike,
        command: str,
        settings: dict[str, Any],
    ) -> Job:
        """Reads every file, so that a bad one is refused before any run starts."""
        domain = load_domain(source)
        rules_of(domain, settings.get("off", ()))
        train, test = _tasks(domain, command, settings)
        model = api.read_model(settings.get("library"), domain)
        contents = {
            "primitives": of_primitives(domain),
            "tasks": of_tasks(train),
            "test": of_tasks(test),
            "library": library_to_json(model),
        }
        asked = {key: value for key, value in settings.items() if key not in PLACEMENT}
        asked |= {key: _digest(content) for key, content in contents.items()}
        return cls(name, variant, source, command, settings, asked | {"command": command})

    def seeded(self, seed: int, folder: Path) -> Job:
        return replace(self, seed=seed, folder=folder)

    def within(self, cores: int) -> Job:
        jobs = min(cores, self.settings.get("jobs", cores))
        return replace(self, settings={**self.settings, "jobs": jobs})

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
        if not (self.folder / LOG_FILE).exists():
            return False
        try:
            with self._locked(0):
                return False
        except TimeoutError:
            return True

    def carry_out(self) -> None:
        """Make the run, or the rest of it, in this process."""
        with self._locked(HANDOVER):
            if (note := self.read()) is None or note.measures is None:
                self.write(error=None)
                result, measures = self._learn() if self.command == "learn" else self._solve()
                store.write_whole(self.folder / RESULT_FILE, json_text(result))
                self.write(measures=measures)

    @contextmanager
    def _locked(self, patience: float) -> Iterator[None]:
        from filelock import FileLock

        with FileLock(self.folder / LOCK_FILE, timeout=patience):
            yield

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
