"""Inference on worker processes, against the same inference in the calling one."""

import multiprocessing
import os
from dataclasses import replace

import pytest
from grammars import arithmetic, binding

from ecsynth import Aborted, Domain, EcsynthError, Task, infer, infer_each, noisy
from ecsynth.inference.posterior import pooled

TASKS = [Task(f"to {n}", [((3,), n)], likelihood=noisy(0.99, 100)) for n in (12, 7, 5)]
TRAP = 2**8


def test_workers_give_what_the_calling_process_does():
    grammar = binding()
    found = infer_each(grammar, TASKS, steps=6001, jobs=2, seed=4)
    for task, posterior, steps in zip(TASKS, found, (2001, 2000, 2000), strict=True):
        here = infer(grammar, task, steps=steps, seed=4)
        assert posterior.to_json(500) == here.to_json(500)
        assert posterior.programs == here.programs
        assert posterior.best(2) == here.best(2)


def test_workers_to_spare_share_the_chains():
    posterior = infer(arithmetic(), TASKS[0], time=1, jobs=2, chains=3)
    assert len({chain.mean for chain in posterior.chains}) == 3
    assert sum(chain.visits for chain in posterior.chains) == pytest.approx(posterior.steps, abs=9)
    assert len({h.program for h in posterior.programs}) == len(posterior.programs) > 0


def test_pooling_adds_visits_and_normalises_again():
    whole = infer(arithmetic(), TASKS[0], steps=5000)
    a, b, c = whole.top(3)
    parts = [replace(whole, programs=(b, c)), replace(whole, programs=(a, b))]
    both = pooled(whole.task, parts, keep=2)
    assert [(h, h.visits) for h in both.programs] == [(a, a.visits), (b, 2 * b.visits)]
    assert both.best.posterior == pytest.approx(a.posterior / (a.posterior + b.posterior))
    assert (both.steps, both.acceptance) == (10_000, whole.acceptance)


def spin():
    while True:
        pass


@pytest.mark.parametrize(
    ("misbehave", "cause"), [(spin, "did not return"), (lambda: os._exit(3), "exit status 3")]
)
def test_a_primitive_that_misbehaves_is_named(misbehave, cause):
    def twice(x: int) -> int:
        if x == TRAP:
            misbehave()
        return 2 * x

    task = Task("far", [((1,), 2**40)])
    with pytest.raises(Aborted, match=rf"twice, called with \({TRAP}\), .*{cause}") as stop:
        infer(Domain("trapped", primitives=[twice]), task, time=2, jobs=1)
    assert stop.value.result.task.name == "far"
    assert not multiprocessing.active_children()


def test_several_tasks_are_not_for_infer():
    with pytest.raises(EcsynthError, match="`infer_each` takes several"):
        infer(arithmetic(), TASKS)


def test_a_task_with_no_program_leaves_the_budget_to_the_others(capfd):
    tasks = [Task("text", [((1,), "a")]), Task("same", [((1,), 1)])]
    text, same = infer_each(Domain("one", constants={"2": 2}), tasks, steps=50, jobs=1)
    assert (text.steps, text.solved, same.steps, same.solved) == (0, False, 50, True)
    assert "'text': no program of this type: int -> " in capfd.readouterr().err
