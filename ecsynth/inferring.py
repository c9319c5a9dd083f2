"""`infer` and `sampler`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from ecsynth.api import Interrupted, Location, Run, read_model
from ecsynth.check import preflight
from ecsynth.errors import EcsynthError
from ecsynth.files.domains import load_domain
from ecsynth.inference.kernel.entry import compile_kernel
from ecsynth.inference.posterior import Posterior
from ecsynth.inference.samplers import SAMPLERS, Sampler
from ecsynth.inference.settings import Settings
from ecsynth.model.analysis import inhabited
from ecsynth.model.domain import Domain
from ecsynth.model.grammar.grammar import Grammar
from ecsynth.model.library import Library
from ecsynth.model.task import Task
from ecsynth.runs import settings as runs
from ecsynth.runs.budget import Budget
from ecsynth.runs.compilation import load_kernel

DEFAULT_STEPS, ENDLESS = 300_000, 2**62


def _load(method: str, compiling: Callable[[], None] = lambda: None) -> None:
    def announce() -> None:
        compiling()
        print("Compiling the inference kernel. This happens once.", file=sys.stderr)

    if method != "enumerate":
        load_kernel("inference", compile_kernel, announce)


def budget_for(method: str, time: float | None, steps: int | None) -> Budget:
    """A budget that starts now, and from which compiling the method's kernel is left out."""
    budget = Budget(runs.Settings(time, steps))
    _load(method, budget.pause)
    budget.resume()
    return budget


def sampler(
    domain: Domain | Grammar | Location,
    task: Task,
    *,
    library: Library | Run | Location | None = None,
    **options: Any,
) -> Sampler:
    """A method of inference, ready to be iterated. The arguments are those of `infer`."""
    known = [field.name for field in fields(Settings)]
    if unknown := sorted(options.keys() - set(known)):
        raise EcsynthError(f"no option {unknown[0]!r}: there are {', '.join(known)}")
    settings, domain = Settings(**options), load_domain(domain)
    model, (task,) = read_model(library, domain), domain.prepare([task])
    preflight(domain, [task])
    if not inhabited(model, task.request):
        raise EcsynthError(f"task {task.name!r}: no program of this type: {task.request}")
    _load(settings.method)
    return SAMPLERS[settings.method](model, task, settings)


def infer(
    domain: Domain | Grammar | Location,
    task: Task,
    *,
    time: float | None = None,
    steps: int | None = None,
    **options: Any,
) -> Posterior:
    """The posterior over the programs of a grammar or a domain, given one task.

    method: "mh" (the default), "enumerate", "prior" or "evolve".
    time, steps: the budget, in seconds or in programs proposed. By default 300,000 steps.
    library: a library, a run or a path, whose weights and inventions are the prior.
    prior: a function of a hypothesis, whose value is added to its log prior.

    docs/inference.md has the other options.
    """
    steps = DEFAULT_STEPS if time is None and steps is None else steps
    budget, until = (
        budget_for(options.get("method", Settings.method), time, steps),
        steps or ENDLESS,
    )
    method = sampler(domain, task, **options)
    try:
        with budget.interruptible():
            while method.steps < until and not method.finished:
                method.advance(until)
                if budget.interrupted or budget.left <= 0:
                    break
    except KeyboardInterrupt:
        stop = Interrupted()
        stop.result = method.posterior()
        raise stop from None
    return method.posterior()
