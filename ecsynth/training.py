"""`train`, `search_and_train`, and the trained programs that they give."""

from __future__ import annotations

import copy
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

import msgspec
import numpy as np

from ecsynth.api import Run, read_model
from ecsynth.check import preflight
from ecsynth.errors import EcsynthError, located
from ecsynth.files.domains import load_domain
from ecsynth.files.reading import PathLike, read_json
from ecsynth.language.evaluation import Undefined, evaluate
from ecsynth.language.inference import infer_type
from ecsynth.language.program import Program, required_program
from ecsynth.language.readable import readable
from ecsynth.language.types import split
from ecsynth.language.weights import Weight, weights_of
from ecsynth.model.descent import Arrays
from ecsynth.model.domain import Domain
from ecsynth.model.library import Library
from ecsynth.model.serial import versioned
from ecsynth.model.task import Task
from ecsynth.runs.settings import Settings, require_whole
from ecsynth.runs.store import write_whole
from ecsynth.weights import drawing, graphs
from ecsynth.weights.gradients import Objective, reals
from ecsynth.weights.structures import find
from ecsynth.weights.training import Template, fit

VERSION = 1
SEARCH_SECONDS = 60.0

Examples = Iterable[tuple[Sequence[Any], Any]]


@dataclass(frozen=True, repr=False)
class Trained:
    """A program whose weights have values. Call it on inputs.

    `loss` is the mean squared error, or minus the task's own log-likelihood. `steps` is how many
    were spent on finding it.
    """

    program: Program
    loss: float
    solved: bool
    steps: int

    def __call__(self, *inputs: Any) -> Any:
        return evaluate(self.program, *inputs)

    @property
    def weights(self) -> dict[str, Any]:
        """A copy of each weight's value, by name."""
        return {name: evaluate(weight) for name, weight in weights_of(self.program).items()}

    def __str__(self) -> str:
        return readable(self.program)

    def __repr__(self) -> str:
        return f"<Trained {self}: loss {self.loss:.3g}, {'' if self.solved else 'not '}solved>"

    def draw(self) -> str:
        """The template with the values of its weights, as an SVG document."""
        return drawing.svg(graphs.template(self.program), self.weights)

    _repr_svg_ = draw

    def draw_unrolled(self, *inputs: Any) -> str:
        """The computation graph for one input, as an SVG document."""
        return drawing.svg(graphs.unrolled(self.program, inputs), self.weights)

    def save(self, path: PathLike) -> None:
        """Write the JSON file that `load_trained` reads."""
        values = {name: np.asarray(value).tolist() for name, value in self.weights.items()}
        data = _TrainedData(VERSION, str(self.program), values, self.loss, self.solved, self.steps)
        write_whole(Path(path), json.dumps(msgspec.to_builtins(data)))


class _TrainedData(msgspec.Struct):
    version: int
    program: str
    weights: dict[str, Any]
    loss: float
    solved: bool
    steps: int


def load_trained(path: PathLike, domain: Domain | PathLike) -> Trained:
    """What `Trained.save` wrote. The domain gives the primitives, and the shapes of the weights."""
    domain = load_domain(domain)
    with located(path):
        data = versioned(read_json(path), _TrainedData, VERSION, "a trained program")
        infer_type(program := domain.parse(data.program))
        template = Template(program)
        arrays = _arrays(data.weights, template)
        if missing := [name for name in template.weights if name not in arrays]:
            raise EcsynthError(f"weight {missing[0]} has no value")
    return Trained(template.filled(arrays), data.loss, data.solved, data.steps)


def train(
    program: Program,
    task: Task | Examples,
    *,
    seed: int = 0,
    steps: int = 1000,
    starts: int = 3,
    initial: Mapping[str, Any] | None = None,
) -> Trained:
    """Fit a program's weights, and each `REAL` in it, to a task or to examples.

    steps: how many gradients one descent may compute.
    starts: how many descents, each from a new draw, may be made until one solves the task.
    initial: values, by name, from which the first descent starts in place of drawn ones.
    """
    for name, value, least in ("seed", seed, 0), ("steps", steps, 1), ("starts", starts, 1):
        require_whole(name, value, least)
    template = Template(required_program(program))
    task = _as_task(task)
    with located("initial"):
        given = _arrays({} if initial is None else initial, template)
    arity = len(split(infer_type(program))[0])
    with located(f"task {task.name!r}"), np.errstate(all="ignore"):
        for number, (inputs, _) in enumerate(task.examples, 1):
            if len(inputs) != arity:
                raise EcsynthError(
                    f"example {number} has {len(inputs)} input(s); the program takes {arity}"
                )
        objective, rng = Objective(task), np.random.default_rng(seed)
        try:
            return Trained(*fit(template, objective, rng, starts=starts, steps=steps, given=given))
        except Undefined as error:
            raise EcsynthError(f"training cannot start: {error}") from error


def search_and_train(
    domain: Domain | PathLike,
    task: Task | Examples,
    *,
    library: Library | Run | PathLike | None = None,
    time: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    pruning: bool = True,
) -> Trained | None:
    """The likeliest program that training makes a solution, or else the one of least loss.

    It is None if no program that was tried has a value.

    time, steps: the budget, in seconds or in programs and gradients. By default 60 seconds.
    pruning: whether to pass over the programs that random draws show to be no use.
    """
    time = SEARCH_SECONDS if time is None and steps is None else time
    Settings(time, steps, seed=seed)
    deadline, domain = monotonic() + (time or math.inf), load_domain(domain)
    model, task = read_model(library, domain), _prepared(_as_task(task), domain)
    preflight(_drawn(domain), [task] if task.examples else [])
    with located(f"task {task.name!r}"), np.errstate(all="ignore"):
        found = find(model, Objective(task), seed, steps or math.inf, deadline, pruning)
    return None if found is None else Trained(*found)


def _as_task(task: Task | Examples) -> Task:
    return task if isinstance(task, Task) else Task("examples", task)


def _prepared(task: Task, domain: Domain) -> Task:
    """With weights about, a list of numbers would be taken for an array, and never be folded."""
    [prepared] = domain.prepare([task])
    if task.type is None:
        for given, read in zip(task.examples[0].inputs, prepared.examples[0].inputs, strict=True):
            if isinstance(given, list) and isinstance(read, np.ndarray):
                raise EcsynthError(
                    f"task {task.name!r}: an input may be a list or an array; state the task's "
                    "type, as in type='list(real) -> real'"
                )
    return prepared


def _drawn(domain: Domain) -> Domain:
    """The domain with constants for its weights, on which its primitives can be tried."""
    rng, drawn = np.random.default_rng(0), copy.copy(domain)
    drawn.primitives = {
        name: p.holding(p.draw(rng)) if isinstance(p, Weight) else p
        for name, p in domain.primitives.items()
    }
    return drawn


def _arrays(values: Mapping[str, Any], template: Template) -> Arrays:
    if not isinstance(values, Mapping):
        raise EcsynthError("weights are given in a dict, by name")
    arrays = {}
    for name, value in values.items():
        with located(f"weight {name}"):
            if name not in template.weights:
                raise EcsynthError("the program has none of that name")
            arrays[name], shape = reals(value), template.weights[name].shape
            if arrays[name].shape != shape:
                raise EcsynthError(f"its shape is {shape}, not {arrays[name].shape}")
            if not np.isfinite(arrays[name]).all():
                raise EcsynthError("a number is not finite")
    return arrays
