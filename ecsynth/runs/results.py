"""What `solve` and `learn` found, as people use it from Python."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ecsynth.language.notebook import table
from ecsynth.language.types import Type
from ecsynth.model.candidate import Candidate
from ecsynth.model.library import Library
from ecsynth.model.result import Outcome, Result


@dataclass(frozen=True)
class TaskResult:
    """`programs` come best first, and `seconds` is the time to the first solution.

    An unsolved task with examples has no programs. Its `closest` is not a solution: it is the
    program that got most examples right, `closest_right` in number.
    """

    name: str
    type: Type
    outcome: Outcome
    programs: tuple[Candidate, ...]
    closest: Candidate | None
    closest_right: int
    seconds: float | None

    @property
    def solved(self) -> bool:
        return self.outcome is Outcome.SOLVED

    @property
    def best(self) -> Candidate | None:
        return self.programs[0] if self.programs else None

    def __str__(self) -> str:
        if self.solved:
            return f"{self.name}: {self.best}"
        near = self.best or self.closest
        return f"{self.name}: {self.outcome}" + (f"; closest, not a solution: {near}" * bool(near))

    def _repr_html_(self) -> str:
        shown = self.programs or ([self.closest] if self.closest else [])
        rows = [(f"{p.log_prior:.2f}", f"{p.log_likelihood:.4g}", p) for p in shown]
        heading = "program" if self.solved else "closest program, not a solution"
        caption = f"{self.name} ({self.type}): {self.outcome}"
        return table(caption, ["log prior", "log-likelihood", heading], rows)

    def to_json(self) -> dict[str, Any]:
        data = {
            "name": self.name,
            "type": str(self.type),
            "solved": self.solved,
            "outcome": str(self.outcome),
            "programs": [program.to_json() for program in self.programs],
            "seconds": self.seconds,
        }
        if self.closest is not None:
            text = {"program": str(self.closest.program), "readable": self.closest.readable}
            data["closest"] = text | {"examples_right": self.closest_right}
        return data


class Results:
    """A result for each task, in the tasks' order. Index it by position or by name."""

    def __init__(
        self, results: Iterable[Result], library: Library, seconds: Mapping[str, float]
    ) -> None:
        self.library = library
        self.tasks = [self._present(result, seconds) for result in results]
        self._by_name = {task.name: task for task in self.tasks}

    def _present(self, result: Result, seconds: Mapping[str, float]) -> TaskResult:
        frontier, library, closest = result.frontier, self.library, None
        if result.closest is not None:
            log_prior = self.library.log_prior(result.closest, frontier.request)
            closest = Candidate(result.closest, log_prior, float("-inf"), library)
        return TaskResult(
            frontier.name,
            frontier.request,
            result.outcome,
            tuple(Candidate(*entry, library) for entry in frontier.entries),
            closest,
            result.closest_right,
            seconds.get(frontier.name) if frontier.solved else None,
        )

    @property
    def solved(self) -> int:
        """How many of the tasks are solved."""
        return sum(task.solved for task in self.tasks)

    def __getitem__(self, key: int | str) -> TaskResult:
        return self._by_name[key] if isinstance(key, str) else self.tasks[key]

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __iter__(self) -> Iterator[TaskResult]:
        return iter(self.tasks)

    def __len__(self) -> int:
        return len(self.tasks)

    def __repr__(self) -> str:
        return f"<Results: {self.solved} of {len(self)} solved>"

    def __str__(self) -> str:
        return "\n".join([*map(str, self.tasks), f"{self.solved} of {len(self)} solved"])

    def _repr_html_(self) -> str:
        """The unsolved tasks come first, as a long table is cut short."""
        tasks = sorted(self.tasks, key=lambda task: task.solved)
        rows = ((t.name, t.outcome, t.best if t.solved else "") for t in tasks)
        return table(f"{self.solved} of {len(self)} solved", ["task", "outcome", "program"], rows)

    def to_json(self) -> dict[str, Any]:
        return {"tasks": [task.to_json() for task in self.tasks]}
