"""Small domains, written as a user would write them, and a way to run them in a new process."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from ecsynth import Domain, Task

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "experiments"))  # its clusters and trials of survival serve here too


def add(a: int, b: int) -> int:
    return a + b


def times(a: int, b: int) -> int:
    return a * b


@pytest.fixture(scope="session")
def task_of():
    return lambda name, function: Task(name, [((x,), function(x)) for x in range(-3, 5)])


@pytest.fixture(scope="session")
def arithmetic(task_of):
    """Eighteen tasks, enough for two groups, and two more to test on."""

    def polynomial(a, b):
        return task_of(f"{a}x^2 + {b}x + 1", lambda x: a * x * x + b * x + 1)

    tasks = [polynomial(a, b) for a in range(3) for b in range(6)]
    test = [polynomial(3, 0), polynomial(3, 1)]
    return Domain("sums", primitives=[add, times], constants={"1": 1}, tasks=tasks, test=test)


@pytest.fixture
def start(tmp_path):
    """Start a script in a session of its own. It is killed if the test leaves it running."""
    started = []

    def start(source, **environment):
        path = tmp_path / f"script{len(started)}.py"
        path.write_text(textwrap.dedent(source))
        process = subprocess.Popen(
            [sys.executable, path],
            cwd=tmp_path,
            env=os.environ
            | {"SCRAMBLES": str(ROOT / "experiments/hidden/scrambles.py")}
            | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()
