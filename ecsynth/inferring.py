"""`infer`, `infer_each` and `sampler`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ecsynth.api import (
    SOLVE_SECONDS,
    Aborted,
    Interrupted,
    Run,
    keeping,
    read_model,
    required_tasks,
)
from ecsynth.check import preflight
from ecsynth.errors import EcsynthError
from ecsynth.files.domains import load_domain
from ecsynth.files.reading import PathLike
from ecsynth.files.tasks import Tasks
from ecsynth.inference.posterior import Posterior
from ecsynth.inference.settings import ENDLESS, Settings
from ecsynth.model.analysis import inhabited
from ecsynth.model.domain import Domain
from ecsynth.model.grammar.grammar import Grammar
from ecsynth.model.library import Library
from ecsynth.model.task import Task
from ecsynth.runs import settings as runs
from ecsynth.runs.budget import Budget
from ecsynth.runs.compilation import Announce, announce_here, load_kernel
from ecsynth.runs.settings import configured

if TYPE_CHECKING:
    from ecsynth.inference.samplers import Sampler

DEFAULT_STEPS = 300_000


def _load(settings: Settings, pause: Announce = bool) -> type[Sampler]:
    from ecsynth.inference.samplers import SAMPLERS  # numba is slow to import

    method = SAMPLERS[settings.method]
    load_kernel("inference", method.compile_kernel, lambda: announce_here("inference", pause))
    return method


def _one(task: Task) -> list[Task]:
    if not isinstance(task, Task):
        raise EcsynthError(f"expected one Task, not {task!r:.40}: `infer_each` takes several")
    return [task]


def sampler(
    domain: Domain | Grammar | PathLike,
    task: Task,
    *,
    library: Library | Run | PathLike | None = None,
    **options: Any,
) -> Sampler:
    """A method of inference, ready to be iterated. The arguments are those of `infer`."""
    settings, domain = configured(Settings, options), load_domain(domain)
    model, [task] = read_model(library, domain), domain.prepare(_one(task))
    preflight(domain, [task])
    if not inhabited(model, task.request):
        raise EcsynthError(f"task {task.name!r}: no program of this type: {task.request}")
    return _load(settings)(model, task, settings)


def infer(
    domain: Domain | Grammar | PathLike,
    task: Task,
    *,
    time: float | None = None,
    steps: int | None = None,
    jobs: int | None = None,
    library: Library | Run | PathLike | None = None,
    **options: Any,
) -> Posterior:
    """The posterior over the programs of a grammar or a domain, given one task.

    method: "mh" (the default), "enumerate", "prior" or "evolve".
    time, steps: the budget, in seconds or in programs proposed. By default 300,000 steps.
    jobs: worker processes, as for `infer_each`. By default it runs in the calling process.
    library: a library, a run or a path, whose weights and inventions are the prior.
    prior: a function of a hypothesis, whose value is added to its log prior.

    docs/inference.md has the other options.
    """
    steps = DEFAULT_STEPS if time is None and steps is None else steps
    if jobs is not None:
        try:
            return infer_each(
                domain, _one(task), library=library, time=time, steps=steps, jobs=jobs, **options
            )[0]
        except (Interrupted, Aborted) as stop:
            [stop.result] = stop.result
            raise
    budget = Budget(runs.Settings(time, steps))
    _load(configured(Settings, options), budget.pause)
    budget.resume()
    method = sampler(domain, task, library=library, **options)
    with keeping(method.posterior), budget.interruptible():
        method.run(steps or ENDLESS, lambda: not budget.interrupted and budget.left > 0)
    return method.posterior()


def infer_each(
    domain: Domain | Grammar | PathLike,
    tasks: Tasks | None = None,
    *,
    library: Library | Run | PathLike | None = None,
    time: float | None = None,
    steps: int | None = None,
    jobs: int | None = None,
    progress: bool = True,
    **options: Any,
) -> list[Posterior]:
    """A posterior for each task, from workers that name a primitive that hangs or crashes.

    The tasks share the budget equally. With `time`, workers to spare share out a task's chains.
    The arguments are those of `solve`, and the options those of `infer`.
    """
    from ecsynth.runs.exploration import running  # joblib is slow to import
    from ecsynth.runs.inference import Inference

    settings = configured(Settings, options)
    time = SOLVE_SECONDS if time is None and steps is None else time
    limits = runs.Settings(time, steps, memory=max(settings.memory, runs.DEFAULT_MEMORY))
    with running(limits, jobs, progress) as runner:
        domain = load_domain(domain)
        model, chosen = read_model(library, domain), required_tasks(tasks, domain)
        inference = Inference(runner, domain, model, chosen, settings)
        runner.check(preflight, domain, chosen)
        with keeping(inference.posteriors):
            inference.run()
        return inference.posteriors()
