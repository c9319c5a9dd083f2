import json
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import ecsynth
from ecsynth import Domain, EcsynthError, Task
from ecsynth.model.result import Outcome
from ecsynth.runs.pool import Pool


def test_results_are_right_and_say_why_the_search_stopped(arithmetic, task_of):
    tasks = [
        task_of("square", lambda x: x * x),
        Task("near", type="int -> int", log_likelihood=lambda f: -abs(f(3) - 4) - abs(f(7) - 8)),
        Task("torn", [((1,), 1), ((1,), 2)]),
        Task("odd one", [((1,), 2), ((2,), 4), ((3,), -1)]),
        Task("truth", [((1,), True), ((2,), False)]),
    ]
    results = ecsynth.solve(arithmetic, tasks, steps=20_000, frontier=2)
    assert [r.outcome for r in results] == [
        *(Outcome.SOLVED, Outcome.SOLVED, Outcome.CONTRADICTORY),
        *(Outcome.BUDGET_SPENT, Outcome.UNINHABITED),
    ]
    square, odd = results["square"], results["odd one"]
    assert (square.best(12), results[1].best(12)) == (144, 13)
    assert square.best.log_prior == pytest.approx(
        arithmetic.library.log_prior(square.best.program, square.type)
    )
    assert len(square.programs) <= 2 and square.seconds > 0
    assert (odd.best, odd.seconds, odd.closest_right, odd.closest(2)) == (None, None, 2, 4)
    assert "not a solution" in str(odd)
    data = json.loads(json.dumps(results.to_json(), allow_nan=False))["tasks"]
    assert [task["solved"] for task in data] == [True, True, False, False, False]
    assert arithmetic.parse(data[0]["programs"][0]["program"]) == square.best.program
    assert not multiprocessing.active_children()


def test_an_idle_worker_takes_over_unsolved_tasks(arithmetic, task_of, monkeypatch):
    groups, submit = [], Pool.submit

    def noting(pool, work):
        groups.append([task.name for task in work.tasks])
        if len(groups) == 4:  # the check, two groups, and what was handed over
            raise KeyboardInterrupt
        return submit(pool, work)

    monkeypatch.setattr(Pool, "submit", noting)
    hard = [task_of(name, lambda x: -abs(x) - 1) for name in "ab"]
    torn = [Task(name, [((True,), 1), ((True,), 2)]) for name in "cd"]
    with pytest.raises(ecsynth.Interrupted):
        ecsynth.solve(arithmetic, hard + torn, time=60, jobs=2)
    assert groups[1:] == [["a", "b"], ["c", "d"], ["b"]]


def test_two_threads_solve_at_once_with_closures_of_one_name(task_of):
    def solve(step):
        def shift(x: int) -> int:
            return x + step

        domain = Domain("shifts", primitives=[shift])
        return ecsynth.solve(domain, task_of("six", lambda x: x + 6), steps=5_000)[0].best.program

    with ThreadPoolExecutor(2) as threads:
        assert [str(p).count("shift") for p in threads.map(solve, [2, 3])] == [3, 2]


def test_a_script_needs_no_guard_and_keeps_its_output_and_numba_apart(start):
    process = start(
        """
        import sys
        from dataclasses import dataclass
        import ecsynth

        @dataclass
        class Box:
            content: int

        def grow(box: Box) -> Box:
            print("growing", flush=True)
            return Box(box.content + 1)

        tasks = [ecsynth.Task(str(n), [((Box(x),), Box(x + n)) for x in (0, 5)]) for n in (1, 2)]
        results = ecsynth.solve(ecsynth.Domain("boxes", primitives=[grow]), tasks, time=5, jobs=2)
        print(results.solved, "numba" in sys.modules)
        """
    )
    output, errors = process.communicate(timeout=100)
    assert (process.returncode, output) == (0, "2 False\n"), errors


def test_a_domain_that_cannot_be_copied_is_refused(task_of):
    lock = threading.Lock()

    def locked(x: int) -> int:
        with lock:
            return x

    with pytest.raises(EcsynthError, match=r"cannot be sent to a worker.*lock"):
        ecsynth.solve(Domain("d", primitives=[locked]), task_of("same", lambda x: x))
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": 1, "steps": 1}, "one budget"),
        ({"time": float("nan")}, "time must be"),
        ({"time": "1m"}, "time must be"),
        ({"steps": 0}, "steps must be"),
        ({"jobs": 0}, "jobs must be"),
        ({"frontier": 0}, "frontier must be"),
        ({"memory": 2}, "in bytes"),
        ({"iterations": -1}, "iterations must be"),
        ({"tasks": []}, "no tasks"),
    ],
)
def test_bad_options_are_refused(arithmetic, options, message):
    with pytest.raises(EcsynthError, match=message):
        ecsynth.learn(arithmetic, **options)
