"""`solve`, `learn` and `load`."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ecsynth.check import preflight, worth_trying
from ecsynth.errors import EcsynthError
from ecsynth.files.domains import load_domain
from ecsynth.files.libraries import read_library, read_recogniser
from ecsynth.files.reading import PathLike
from ecsynth.files.tasks import Tasks, given_tasks
from ecsynth.loop import Iteration
from ecsynth.model.domain import Domain
from ecsynth.model.frontier import DEFAULT_SIZE
from ecsynth.model.grammar.grammar import Grammar
from ecsynth.model.library import Library
from ecsynth.model.serial import library_from_json, library_to_json
from ecsynth.model.task import Task
from ecsynth.recognition.network import Recogniser
from ecsynth.runs import store
from ecsynth.runs.allotment import memory_of_a_job
from ecsynth.runs.results import Results
from ecsynth.runs.settings import Settings
from ecsynth.runs.unit import Learned

SOLVE_SECONDS, LEARN_SECONDS = 10.0, 60.0
"""The budgets when none is given."""


@dataclass(frozen=True, repr=False)
class Run:
    """What `learn` made: a library, the results for its tasks, and how each iteration went."""

    domain: Domain
    library: Library
    train: Results
    test: Results
    iterations: tuple[Iteration, ...]
    record: store.Record = field(compare=False)
    """All that `run.json` holds."""
    folder: Path | None = field(default=None, compare=False)
    tasks: tuple[Sequence[Task], Sequence[Task]] = field(default=((), ()), compare=False)
    """The prepared training and test tasks. A run that was loaded has none."""

    @property
    def recognises(self) -> bool:
        """Whether the run kept a recognition model, which it does only if that helped."""
        return self.record.recogniser is not None

    def solve(self, tasks: Tasks | None = None, **options: Any) -> Results:
        """Search with the learned library and recogniser. The options are those of `solve`."""
        return solve(self.domain, tasks, library=self, **options)

    def __repr__(self) -> str:
        solved = f"{self.train.solved} of {len(self.train)} solved"
        return f"<Run on {self.domain.name!r}: {solved}, {len(self.library.inventions)} inventions>"

    def __str__(self) -> str:
        library = self.library.inventions and self.library
        parts = {"Library": library, "Training tasks": self.train, "Test tasks": self.test}
        return "\n\n".join(f"{title}\n{part}" for title, part in parts.items() if part)

    def _repr_html_(self) -> str:
        from ecsynth.reports.pages import notebook  # jinja2 is slow to import

        return notebook(self.record, self.train, self.test)

    def to_json(self) -> dict[str, Any]:
        return {
            "train": self.train.to_json()["tasks"],
            "test": self.test.to_json()["tasks"],
            "library": library_to_json(self.library),
            "iterations": [{"solved": i.solved, "objective": i.objective} for i in self.iterations],
        }


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or a signal ended a search. `result` holds what had been found."""

    result: Any


class Aborted(EcsynthError):
    """A fault, such as a primitive that never returns, ended a search. `result` is as above."""

    result: Any


def solve(
    domain: Domain | Grammar | PathLike,
    tasks: Tasks | None = None,
    *,
    library: Library | Run | PathLike | None = None,
    time: float | None = None,
    steps: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    seed: int = 0,
    recognition: bool = True,
    frontier: int = DEFAULT_SIZE,
    memory: int | None = None,
    off: Iterable[str] = (),
    progress: bool = True,
) -> Results:
    """Search for programs with a fixed library.

    domain: a Domain, a Grammar, an installed domain's name, or the path of a Python file.
    tasks: one task, several, or a path. By default the domain's own.
    library: a library, a run, a library file or a run folder. By default the uniform one.
    time, steps: the budget, in seconds or in repeatable units of work. By default 10 seconds.
    jobs: worker processes. By default one for each core that this process may use.
    cluster: the address of a Dask scheduler, whose workers search instead; at most `jobs` of them.
    recognition: whether to use the run's recognition model, if it has one.
    frontier: how many programs to keep for a task.
    memory: the bytes that one job may use. By default 2 GB, or with `time` its share if less.
    off: names of search rules to switch off.
    progress: whether to show progress on standard error.
    """
    from ecsynth.runs.exploration import Exploration, running  # joblib is slow to import

    time = SOLVE_SECONDS if time is None and steps is None else time
    memory = memory_of_a_job(jobs, bool(steps or cluster)) if memory is None else memory
    settings = Settings(time, steps, None, seed, False, frontier, memory, _names(off), recognition)
    with running(settings, jobs, progress, cluster) as runner:
        domain = load_domain(domain)
        model = read_model(library, domain)
        learned = Learned(model, _recogniser(library) if recognition else None)
        search = Exploration(runner, domain, required_tasks(tasks, domain))
        runner.check(preflight, domain, worth_trying(search.tasks))

        def results() -> Results:
            return Results(search.results.values(), model, search.seconds)

        with keeping(results):
            search.explore(learned, runner.budget.left, "searching")
        return results()


def learn(
    domain: Domain | Grammar | PathLike,
    tasks: Tasks | None = None,
    *,
    test: Tasks | None = None,
    time: float | None = None,
    steps: int | None = None,
    iterations: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    compression: bool = True,
    recognition: bool = True,
    frontier: int = DEFAULT_SIZE,
    memory: int | None = None,
    off: Iterable[str] = (),
    progress: bool = True,
) -> Run:
    """Learn a library from tasks: explore, compress and reweight, within 60 seconds by default.

    test: tasks that are searched once learning has ended. Without `tasks`, the domain's own.
    iterations: the most iterations. By default as many as the budget allows.
    out: the folder in which the run is saved, and from which it is resumed.
    compression: whether to invent. Without it, only the weights are learned.
    recognition: whether to train a network that guides the search for each task.

    The other arguments are those of `solve`.
    """
    from ecsynth.reports.making import leaving_page
    from ecsynth.runs.exploration import running
    from ecsynth.runs.learning import Learning

    time = LEARN_SECONDS if time is None and steps is None else time
    memory = memory_of_a_job(jobs, bool(steps or cluster)) if memory is None else memory
    settings = Settings(
        time, steps, iterations, seed, compression, frontier, memory, _names(off), recognition
    )
    folder = None if out is None else Path(out)
    with running(settings, jobs, progress, cluster) as runner:
        domain = load_domain(domain)
        train = required_tasks(tasks, domain)
        own_test = domain.test if tasks is None and test is None else ()
        held_out = given_tasks(own_test if test is None else test, domain)
        runner.check(preflight, domain, worth_trying(train))
        if held_out:
            runner.check(preflight, domain, worth_trying(held_out))
        with nullcontext() if folder is None else store.locked(folder):
            learning = Learning(runner, domain, train, held_out, folder)
            result = partial(run_of, learning.record, domain, folder, (train, held_out))
            with keeping(result):
                with leaving_page(runner, domain, learning.record, folder, train, held_out):
                    learning.run()
                runner.budget.check()  # a signal may have come while the page was made
        return result()


def load(path: PathLike, domain: Domain | Grammar | PathLike) -> Run:
    """The run saved in a folder. Its files are data, and name no code: the caller gives that."""
    domain = load_domain(domain)
    path = Path(path)
    return run_of(store.read(path, domain), domain, path if path.is_dir() else path.parent)


def run_of(
    record: store.Record,
    domain: Domain,
    folder: Path | None,
    tasks: tuple[Sequence[Task], Sequence[Task]] = ((), ()),
) -> Run:
    state = record.state
    train = Results(record.pending or state.results, state.model, record.train_seconds)
    test = Results(record.test, state.model, record.test_seconds)
    return Run(
        domain, state.model, train, test, state.history, record, folder and folder.absolute(), tasks
    )


@contextmanager
def keeping(result: Callable[[], object]) -> Iterator[None]:
    """Hand what was found to whoever catches the end of a search."""
    try:
        yield
    except (KeyboardInterrupt, EcsynthError) as cause:
        stop = Aborted(str(cause)) if isinstance(cause, EcsynthError) else Interrupted()
        stop.result = result()
        raise stop from None


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(sorted(set(names)))


def required_tasks(tasks: Tasks | None, domain: Domain) -> list[Task]:
    if found := given_tasks(domain.tasks if tasks is None else tasks, domain):
        return found
    own = f", and domain {domain.name!r} has none of its own" if tasks is None else ""
    raise EcsynthError(f"no tasks were given{own}")


def _recogniser(library: Library | Run | PathLike | None) -> Recogniser | None:
    if library is None or isinstance(library, Library):
        return None
    return library.record.recogniser if isinstance(library, Run) else read_recogniser(library)


def read_model(library: Library | Run | PathLike | None, domain: Domain) -> Library:
    """The library that a `library=` argument stands for."""
    if library is None:
        return domain.library
    if isinstance(library, Library | Run):
        # It may come from another copy of the domain, whose primitives are not this one's.
        given = library.library if isinstance(library, Run) else library
        return library_from_json(library_to_json(given), domain.primitives, domain.grammar)
    if not isinstance(library, str | os.PathLike):
        raise EcsynthError(f"library is a Library, a Run or a path, not {reprlib.repr(library)}")
    return read_library(library, domain)
