"""Saying what is wrong with a domain or its tasks before a long run does."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ecsynth.errors import EcsynthError
from ecsynth.files.domains import load_domain
from ecsynth.files.reading import PathLike
from ecsynth.files.tasks import Tasks, given_tasks
from ecsynth.language.program import SUPPLIERS, Constant, Function, Primitive
from ecsynth.language.types import Context, Type, arrow, split
from ecsynth.language.weights import Weight
from ecsynth.model.analysis import inhabited
from ecsynth.model.domain import Domain
from ecsynth.model.grammar.grammar import Grammar
from ecsynth.model.inputs import MAX_EXAMPLES
from ecsynth.model.task import Task
from ecsynth.runs.settings import Settings
from ecsynth.search.laws.description import describe_laws
from ecsynth.trials import Fault, Trials

STAND_FOR_LITERALS = {*SUPPLIERS.values(), "CHAR"}


@dataclass(frozen=True)
class Diagnosis:
    """`errors` would stop a search, and `warnings` would not. `tasks` gives each task's type."""

    primitives: dict[str, str]
    tasks: dict[str, str]
    errors: list[str]
    warnings: list[str]
    laws: list[str]

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


def preflight(domain: Domain, tasks: Sequence[Task]) -> None:
    """Raise EcsynthError at the first fault that would make a search wrong or pointless."""
    for fault in _faults(domain, tasks):
        if fault.fatal:
            raise EcsynthError(f"domain {domain.name!r}: {fault.message}")


def worth_trying(tasks: Sequence[Task]) -> list[Task]:
    """The tasks that `preflight` needs: those with code of their own, and a sample of the rest."""
    stride = math.ceil(len(tasks) / MAX_EXAMPLES)
    return [t for n, t in enumerate(tasks) if t.log_likelihood or t.likelihood or n % stride == 0]


def check_domain(domain: Domain | Grammar | PathLike, tasks: Tasks | None = None) -> Diagnosis:
    """Try every primitive and likelihood, and look for tasks that no program can solve.

    Without `tasks`, the domain's own are checked. Input that cannot be read, and a primitive that
    never returns or ends its process, raise EcsynthError.
    """
    from ecsynth.runs.exploration import running  # joblib is slow to import

    with running(Settings(time=60), jobs=1, progress=False) as runner:
        domain = load_domain(domain)
        if tasks is None:
            prepared = domain.prepare(domain.tasks) + domain.prepare(domain.test)
        else:
            prepared = given_tasks(tasks, domain)
        return runner.check(_diagnose, domain, prepared)


def _diagnose(domain: Domain, tasks: Sequence[Task]) -> Diagnosis:
    faults = list(_faults(domain, tasks))
    errors = [fault.message for fault in faults if fault.fatal]
    warnings = [fault.message for fault in faults if not fault.fatal]
    warnings += [*_hopeless_tasks(domain, tasks), *_useless_primitives(domain, tasks)]
    laws = [] if errors else describe_laws(domain, domain.library, tasks)
    primitives = {name: str(p.type) for name, p in domain.primitives.items()}
    return Diagnosis(primitives, {t.name: str(t.type) for t in tasks}, errors, warnings, laws)


def _faults(domain: Domain, tasks: Sequence[Task]) -> Iterator[Fault]:
    if not domain.primitives:
        yield Fault("it has no primitives")
        return
    bare = [name for name, p in domain.primitives.items() if p.meaning is None]
    if weights := [name for name in bare if isinstance(domain.primitives[name], Weight)]:
        yield Fault(f"it has weights, such as {weights[0]}, so only `search_and_train` searches it")
        return
    if bare := [name for name in bare if name not in STAND_FOR_LITERALS]:
        yield Fault(
            f"it cannot be searched: {len(bare)} of its primitives, such as {bare[0]}, have a type "
            "but no definition. It serves `score`, `enumerate` and `compress`"
        )
        return
    trials = Trials(domain, tasks)
    for p in domain.primitives.values():
        match p.meaning:
            case Function() as meaning if fault := trials.primitive(p, meaning):
                yield fault
            case Constant(value) if fault := trials.constant(p, value):
                yield fault
    scored = [task for task in tasks if task.log_likelihood or task.likelihood]
    yield from filter(None, map(trials.likelihood, scored))


def _hopeless_tasks(domain: Domain, tasks: Sequence[Task]) -> Iterator[str]:
    library = domain.library
    empty = {t for t in {task.request for task in tasks} if not inhabited(library, t)}
    for task in tasks:
        if task.request in empty:
            yield f"task {task.name!r}: no program has its type, {task.request}"
        if pair := task.contradiction():
            yield (
                f"task {task.name!r}: examples {pair[0] + 1} and {pair[1] + 1} are contradictory, "
                "with the same inputs and different outputs"
            )


def _useless_primitives(domain: Domain, tasks: Sequence[Task]) -> Iterator[str]:
    """Those that surely appear in no program for any of the tasks."""
    if not tasks:
        return
    library, primitives = domain.library, list(domain.primitives.values())
    requests = list(dict.fromkeys(task.request for task in tasks))
    # Every variable that some program could have: the tasks' inputs, and lambdas' parameters.
    holes = [*requests, *(t for p in primitives for t in split(p.type)[0])]
    scope = list(dict.fromkeys(t for hole in holes for t in split(hole)[0]))
    wanted = [split(t)[1] for t in requests] + [t for s in scope for t in split(s)[0]]

    def missing(p: Primitive) -> Type | None:
        return next((t for t in split(p.type)[0] if not inhabited(library, arrow(*scope, t))), None)

    unused = []
    for p in primitives:
        if (t := missing(p)) is None:
            unused.append(p)
        else:
            yield f"no program can use {p}: nothing gives the {t} that it takes"
    while used := [p for p in unused if any(_fits(split(p.type)[1], t) for t in wanted)]:
        wanted = [split(t)[1] for p in used for t in split(p.type)[0]]
        unused = [p for p in unused if p not in used]
    for p in unused:
        yield f"no program can use {p}: nothing needs the {split(p.type)[1]} that it gives"


def _fits(a: Type, b: Type) -> bool:
    a, context = Context().instantiate(a)
    b, context = context.instantiate(b)
    return context.unify(a, b) is not None
