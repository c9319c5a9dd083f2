"""The hidden library, learned by whole processes that are then varied, interrupted and killed."""

import json
import os
import signal

import pytest

LEARN = """
    import json, os, sys
    import ecsynth

    try:
        run = ecsynth.learn(os.environ["SCRAMBLES"], {options})
    except KeyboardInterrupt:
        sys.exit(130)
    data = run.to_json()
    print(json.dumps(data | {{"train": [task | {{"seconds": 0}} for task in data["train"]]}}))
"""
BUDGET = "steps=300_000, iterations=3"


def learn(start, options, **environment):
    return start(LEARN.format(options=options), **environment)


def result(process):
    """The pipes close only when the workers, which hold them too, are gone."""
    output, errors = process.communicate(timeout=200)
    assert process.returncode == 0, errors
    return json.loads(output)


def await_iteration(process):
    assert any(line.startswith("iteration 1:") for line in process.stderr)


def levels(run):
    return {task["name"].partition(",")[0] for task in run["train"] if task["solved"]}


def test_jobs_hash_seed_and_kill_change_nothing_and_learning_is_the_cause(start):
    whole = learn(start, f"{BUDGET}, jobs=2", PYTHONHASHSEED="1")
    killed = learn(start, f"{BUDGET}, jobs=2, out='run'", PYTHONHASHSEED="2")
    await_iteration(killed)
    killed.kill()
    killed.communicate(timeout=100)
    resumed = learn(start, f"{BUDGET}, jobs=1, out='run'", PYTHONHASHSEED="3")
    run = result(whole)
    assert result(resumed) == run
    assert levels(run) == {"level 1", "level 2", "level 3"}
    assert levels(result(learn(start, f"{BUDGET}, compression=False"))) == {"level 1"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_to_the_group_saves_the_run_and_leaves_no_worker(start, tmp_path, number):
    process = learn(start, "time=20, compression=False, out='run'")
    await_iteration(process)
    os.killpg(process.pid, number)
    _, errors = process.communicate(timeout=100)
    assert process.returncode == 130 and "Traceback" not in errors
    saved = json.loads((tmp_path / "run/run.json").read_text())
    assert saved["iterations"] and not saved["learned"]


def test_processes_that_find_no_cache_compile_once_between_them(start, tmp_path):
    source = """
        import os, pathlib, time
        from ecsynth.compiling import announcing
        from ecsynth.runs.compilation import load_kernel
        from kernel import double

        def compile_kernel(announce):
            with announcing(announce):
                double(1)

        def await_the_other():
            pathlib.Path(f"{os.getpid()}.announced").touch()
            while len(list(pathlib.Path().glob("*.announced"))) < 2:
                time.sleep(0.01)

        load_kernel("double", compile_kernel, await_the_other)
        print(sum(double.stats.cache_hits.values()))
    """
    kernel = "import numba\ndouble = numba.njit(cache=True)(lambda x: 2 * x)\n"
    (tmp_path / "kernel.py").write_text(kernel)
    nodes = [tmp_path / "one", tmp_path / "other"]  # they share the cache, and no temporary folder
    processes = [start(source, TMPDIR=str(node)) for node in nodes if not node.mkdir()]
    assert sorted(map(result, processes)) == [0, 1]
