"""Primitives that misbehave on one argument, which only the search reaches."""

import multiprocessing
import os
import re
import signal
import sys
import time

import pytest

import ecsynth
from ecsynth import Domain, Task
from ecsynth.api import Aborted

TRAP = 2**25
TASKS = [Task("double", [((1,), 2)]), Task("far", [((1,), 2**40)]), Task("never", [((1,), 3)])]


def trapped(misbehave):
    def twice(x: int) -> int:
        if x == TRAP:
            misbehave()
        return 2 * x

    return Domain("trapped", primitives=[twice])


def spin():
    while True:
        pass


def hoard():
    kept = []
    while True:
        kept.append(b"x" * 2**24)


@pytest.mark.parametrize(
    ("misbehave", "cause"),
    [
        (spin, "did not return"),
        (lambda: re.match("(a*)*b", "a" * 99), "froze or ended its process"),
        (lambda: os._exit(3), "ended its process .exit status 3"),
        (sys.exit, "ended its process"),
        (hoard, "used up the memory|did not return"),
    ],
)
def test_a_fault_stops_the_run_and_names_the_call(misbehave, cause):
    with pytest.raises(Aborted, match=rf"primitive twice, called with \({TRAP}\), .*({cause})"):
        ecsynth.solve(trapped(misbehave), TASKS, time=2, jobs=1, memory=2**26)
    assert not multiprocessing.active_children()


def test_a_fault_keeps_what_was_found(tmp_path):
    def explode(f):
        if (tmp_path / "run.json").read_text().count('"share"'):
            raise TypeError("a typo")
        return -1.0

    def check(f):
        return explode(f) if (tmp_path / "run.json").exists() else -1.0

    domain = trapped(int)
    tasks = [TASKS[0], Task("judged", type="int -> int", log_likelihood=check)]
    with pytest.raises(Aborted, match=r"task 'judged'.*TypeError: a typo") as stop:
        ecsynth.learn(domain, tasks, steps=10**6, out=tmp_path)
    assert stop.value.result.train["double"].solved
    assert ecsynth.load(tmp_path, domain).train["double"].best(4) == 8


def test_a_value_too_large_to_allocate_is_dropped(capfd):
    results = ecsynth.solve(trapped(lambda: [0] * 10**12), TASKS, steps=10**5)
    assert [task.solved for task in results] == [True, False, False]
    assert capfd.readouterr().err.count(f"twice, called with ({TRAP}), asked for too much") == 1


def test_the_work_of_a_worker_killed_once_is_repeated(tmp_path):
    def die_once():
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    domain = trapped(die_once)
    first, second = (ecsynth.solve(domain, TASKS, steps=10**5) for _ in range(2))
    assert (tmp_path / "died").exists() and first["far"].solved
    assert [task.programs for task in first] == [task.programs for task in second]


def test_slow_primitives_are_no_fault():
    def slow_next(x: int) -> int:
        time.sleep(0.002)
        return x + 1

    def slow_sum(a: int, b: int) -> int:
        time.sleep(0.002)
        return a + b

    domain = Domain("slow", primitives=[slow_next, slow_sum])
    tasks = [Task("next", [((1,), 2)]), Task("never", [((x,), -x) for x in range(1, 9)])]
    assert not ecsynth.solve(domain, tasks, time=2, jobs=1)["never"].solved
