"""Small versions of experiments/resilience.py, and what bounds the cost of many tasks."""

import gc
import signal
import subprocess

import cloudpickle
import pytest
import resilience
from hypothesis import given
from hypothesis import strategies as st

import ecsynth
from ecsynth import Domain, Task
from ecsynth.check import worth_trying
from ecsynth.runs import groups, progress
from ecsynth.runs.budget import SIGNALS, Budget
from ecsynth.runs.pool import Job, Pool
from ecsynth.runs.settings import Settings


@pytest.fixture
def submitted(monkeypatch):
    """For each unit: its tasks' names, its size in bytes, and how many jobs were alive."""
    seen, submit = [], Pool.submit

    def noting(pool, work):
        if hasattr(work, "known"):
            gc.collect()
            alive = sum(type(item) is Job for item in gc.get_objects())
            seen.append(([t.name for t in work.tasks], len(cloudpickle.dumps(work)), alive))
        return submit(pool, work)

    monkeypatch.setattr(Pool, "submit", noting)
    return seen


def test_a_full_disk_and_then_kills_change_nothing(tmp_path):
    if subprocess.run("unshare -rm mount -t tmpfs tmpfs /mnt", shell=True).returncode:
        pytest.skip("this system gives a user no file system of their own")
    tasks = resilience.write_tasks(tmp_path / "tasks.jsonl", 20, seed=0)
    options = ["--steps", 30_000, "--iterations", 3, "--jobs", 1]
    learn = resilience.command("learn", "lists", "--tasks", tasks, *options)
    whole, broken = tmp_path / "one job", tmp_path / "broken"
    resilience.finish(resilience.start([*learn, "--out", whole]))
    size = (whole / "run.json").stat().st_size
    assert not resilience.on_a_small_disk(learn, broken, size * 3 // 2)["learned"]
    resilience.killed_often(learn, broken, kills=1, iterations=3, seed=0)
    for folder in tmp_path.glob("broken*"):
        assert resilience.essence(folder) == resilience.essence(whole)
    assert resilience.saved(whole)["firstSolutions"]


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_asks_to_stop_and_a_scheduler_may_repeat_itself(number):
    budget, before = Budget(Settings(time=1)), signal.signal(number, signal.SIG_DFL)
    saved = False
    try:
        with pytest.raises(KeyboardInterrupt), budget.interruptible():
            signal.raise_signal(number)
            assert budget.interrupted
            signal.raise_signal(signal.SIGTERM)
            saved = True
    finally:
        assert signal.signal(number, before) is signal.SIG_DFL
    assert saved


def test_a_log_gets_plain_lines_during_a_search(arithmetic, monkeypatch, capfd):
    monkeypatch.setattr(progress, "LOG_EVERY", 0)
    ecsynth.solve(arithmetic, steps=5_000, jobs=1)
    log = capfd.readouterr().err
    assert "of 18 solved, " in log and "% of the budget" in log
    assert log.replace("\n", "").isprintable()


def test_timed_groups_take_turns_and_none_is_starved_by_a_hopeless_one(
    arithmetic, task_of, submitted, monkeypatch
):
    monkeypatch.setattr(groups, "LARGEST_TIMED", 2)
    easy = [task_of(f"{k}x", lambda x, k=k: k * x) for k in (1, 2, 3)]
    hopeless = [task_of(f"-{k}", lambda x, k=k: -k) for k in (1, 2, 3)]
    solved, hear = set(), Pool._hear

    def hearing(pool, job, message):
        hear(pool, job, message)
        solved.update(job.report.solved)

    monkeypatch.setattr(Pool, "_hear", hearing)
    monkeypatch.setattr(Budget, "elapsed", property(lambda _: 21.0 * len(solved)))
    results = ecsynth.solve(arithmetic, easy + hopeless, time=60, jobs=1)
    assert [len(names) for names, _, _ in submitted] == [2, 2, 2]
    assert [task.solved for task in results] == [True] * 3 + [False] * 3


@given(st.integers(1, 10**5), st.integers(1, 1000), st.floats(0.1, 10**4))
def test_timed_groups_are_bounded_and_go_evenly_to_the_workers(tasks, workers, seconds):
    count = groups.timed_count(tasks, workers, seconds)
    assert count % workers == 0 and tasks <= count * groups.LARGEST_TIMED


def test_neither_a_large_suite_nor_earlier_iterations_weigh_on_a_unit(arithmetic, submitted):
    suite = [Task(str(k), [((k,), -k - 1)]) for k in range(10_000)]
    domain = Domain("large", primitives=arithmetic.primitives.values(), tasks=suite)
    ecsynth.learn(domain, suite[:2], steps=20_000, iterations=3, compression=False, jobs=1)
    assert len(submitted) >= 3 and len({alive for _, _, alive in submitted}) == 1
    assert max(size for _, size, _ in submitted) < len(suite)


def test_the_trial_of_many_tasks_takes_a_sample_but_every_likelihood():
    tasks = [Task(str(k), [((k,), k)]) for k in range(10_000)]
    tasks[4321] = Task("scored", type="int", log_likelihood=float)
    assert tasks[4321] in (tried := worth_trying(tasks)) and 300 < len(tried) < 700
    assert worth_trying(tasks[:500]) == tasks[:500]
