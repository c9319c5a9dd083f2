import math

import pytest

from ecsynth import EcsynthError, Task
from ecsynth.domains.lists import domain
from ecsynth.language.types import INT
from ecsynth.model.frontier import Entry, Frontier

ZERO, ONE, TWO = map(domain.parse, ["0", "1", "(+ 1 1)"])


def test_a_frontier_keeps_its_best_distinct_programs_with_solutions_first():
    entries = [Entry(ZERO, -1, -1), Entry(TWO, -9, 0), Entry(ONE, -5, 0), Entry(ONE, -5, 0)]
    frontier = Frontier("task", INT).merged(entries, 3)
    assert [e.program for e in frontier.entries] == [ONE, TWO, ZERO]
    assert frontier.merged([], 2) == frontier.solutions()
    assert frontier.solved
    assert frontier.log_evidence == pytest.approx(math.log(sum(map(math.exp, (-2, -5, -9)))))


def test_rescoring_reorders_and_drops_what_the_library_cannot_generate():
    entries = tuple(Entry(p, 0, 0) for p in (TWO, domain.parse("7"), ONE))
    rescored = Frontier("task", INT, entries).rescored(domain.library)
    assert [e.program for e in rescored.entries] == [ONE, TWO]


def test_examples_must_all_agree():
    task = Task("double", [((1,), 2), ((2,), 4)])
    assert task.score(domain.parse("(lambda (+ $0 $0))")) == 0
    assert task.score(domain.parse("(lambda (+ $0 1))")) == -math.inf


@pytest.mark.parametrize(
    ("likelihood", "expected"),
    [
        (lambda f: -f(5, 3), -2),
        (lambda f: -f(5)(3), -2),
        (lambda f: math.log(f(1, 1)), -math.inf),
        (lambda f: math.nan, -math.inf),
    ],
)
def test_a_likelihood_gets_the_program_as_a_function(likelihood, expected):
    task = Task("any", type="int -> int -> int", log_likelihood=likelihood)
    assert task.score(domain.parse("-")) == expected


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"examples": [(1, 2)]},
        {"log_likelihood": abs},
        {"examples": [((1,), 2)], "type": "int ->"},
    ],
)
def test_a_malformed_task_is_named(arguments):
    with pytest.raises(EcsynthError, match="task 'bad'"):
        Task("bad", **arguments)
