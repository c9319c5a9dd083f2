"""One small run, whose names, values and pictures all try to be markup."""

import shutil

import pytest

import ecsynth

DOMAIN = """
from ecsynth import Domain, Task, primitive

MARKUP = "</script><img src=x onerror='document.title=1'>"


def add(a: int, b: int) -> int:
    return a + b


def times(a: int, b: int) -> int:
    return a * b


def draw(n):
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20" onload="alert(1)">'
        f'<script>alert(2)</script><text y="15">{n}</text></svg>'
    )


def task(name, function):
    return Task(name, [((x,), function(x)) for x in range(-2, 6)])


def cubic(a, b):
    return task(f"{a}x^3 + {b}", lambda x: a * x**3 + b)


tasks = [cubic(a, b) for a in (1, 2) for b in range(4)] + [
    task(MARKUP, lambda x: x + x),
    task("nearly the same", lambda x: x if x < 5 else 1009),
    Task("torn", [((1,), 1), ((1,), 2)]),
    Task("words", [((1,), MARKUP)]),
]
domain = Domain(
    MARKUP,
    primitives=[add, primitive(times, name="<b>")],
    constants={"1": 1},
    tasks=tasks,
    test=[cubic(1, 4)],
    draw=lambda value: draw(int(value)),
)
"""


@pytest.fixture(scope="session")
def cubics(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cubics")
    (file := folder / "cubics.py").write_text(DOMAIN)
    options = {"steps": 60_000, "iterations": 2, "jobs": 1, "progress": False}
    run = ecsynth.learn(file, out=folder / "run", **options)
    assert run.library.inventions and run.train.solved == 9
    return run


@pytest.fixture
def folder(cubics, tmp_path):
    """A copy of the run's folder."""
    return shutil.copytree(cubics.folder, tmp_path / "run")
