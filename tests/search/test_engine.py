"""Whole searches: outcomes, awkward examples, noise, likelihoods, memory and repeatability."""

import math
import os
import random
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from searching import (
    LISTS,
    TEXT,
    computes,
    examples,
    fix1,
    keep,
    letters,
    lists_with,
    never,
    number,
    numbers,
    result,
    search,
    shout,
    solution,
    task_of,
    weighted,
    word,
)

import ecsynth
from ecsynth import Outcome, Reduction, Task, Undefined, evaluate, primitive
from ecsynth.machine.machine import Machine
from ecsynth.search import engine as engine_module
from ecsynth.search.rules import RULES

STEPS = 200_000
ARITHMETIC = lists_with("+ - * 1")


def test_each_outcome_in_one_search():
    def flip(b: bool) -> bool:
        return not b

    tasks = {
        Outcome.SOLVED: task_of(lambda n: n + 1, number).examples,
        Outcome.BUDGET_SPENT: task_of(lambda n: n * 7919 % 1009, number).examples,
        Outcome.EXHAUSTED: [((True,), True), ((False,), True)],
        Outcome.CONTRADICTORY: [((1,), 2), ((2,), 2), ((1,), 3)],
        Outcome.UNINHABITED: [((1,), "one")],
    }
    engine = search(lists_with("+ * 1", flip), [Task(*item) for item in tasks.items()], 30_000)
    assert [r.outcome for r in engine.results()] == list(tasks)
    assert engine.solved == {Outcome.SOLVED}


@pytest.mark.parametrize("output", ["AB", "ba"], ids=["solved", "exhausted"])
def test_a_search_ends_when_nothing_is_left_to_gain(output):
    engine = search(lists_with("", shout), [Task("t", [(("ab",), output)])], STEPS, until=never)
    assert not engine.advance()
    assert engine.results()[0].outcome == (Outcome.SOLVED if output == "AB" else Outcome.EXHAUSTED)


def test_the_closest_program_is_shown_and_is_no_solution():
    rows = examples(lambda xs: [x + 1 for x in xs], lambda s: [3, *numbers(s)])
    rows[4], rows[9] = (rows[4][0], [977, -5]), (rows[9][0], [-811])
    found = result(
        LISTS, Task("nearly", rows), STEPS, until=lambda e: e.results()[0].closest_right == 10
    )
    assert (found.outcome, found.frontier.entries) == (Outcome.BUDGET_SPENT, ())
    assert sum(evaluate(found.closest, *i) == o for i, o in rows) == found.closest_right == 10


def test_random_outputs_get_no_lookup_table():
    source = random.Random(0)

    def drawn(name, make, count):
        return Task(name, [((n,), make()) for n in source.sample(range(40), count)])

    tasks = [
        *(drawn(f"{count} numbers", lambda: source.randrange(10), count) for count in (8, 12)),
        drawn("lists", lambda: source.choices(range(3), k=2), 10),
        drawn("tests", lambda: source.random() < 0.5, 36),
    ]
    engine = search(lists_with("if eq? gt? + 0 1 cons empty"), tasks, 150_000)
    assert [str(e.program) for r in engine.results() for e in r.frontier.entries] == []


def test_the_banks_give_no_lookup_table_either():
    def task(*inputs):
        return Task("sign", [((n,), "+" if n > 0 else "-" if n else "o") for n in inputs])

    domain = lists_with("if gt? 0", constants={"plus": "+", "minus": "-", "nought": "o"})
    assert not result(domain, task(-4, 0, 7), 30_000).frontier.solved
    assert evaluate(solution(domain, task(-4, -1, 0, 2, 7), 30_000), -9) == "-"


def test_a_frontier_is_ordered_distinct_and_exactly_scored():
    task = task_of(lambda n: 2 * n + 1, number, type="int -> int")
    entries = result(ARITHMETIC, task, 30_000, until=never, frontier_size=3).frontier.entries
    priors = [ARITHMETIC.library.log_prior(e.program, task.request) for e in entries]
    assert 1 <= len({e.program for e in entries}) == len(entries) <= 3
    assert [e.log_prior for e in entries] == pytest.approx(sorted(priors, reverse=True))


def test_a_known_frontier_is_kept_and_improved():
    task = task_of(lambda n: n + 1, number)
    known = result(lists_with("- 1"), task, STEPS).frontier
    assert search(ARITHMETIC, [task], 0, known=[known]).solved == {task.name}
    best = solution(ARITHMETIC, task, 30_000, until=never, known=[known])
    assert str(best) in ("(lambda (+ $0 1))", "(lambda (+ 1 $0))")


def test_many_solved_tasks_do_not_hold_up_an_unsolved_one():
    hard = task_of(lambda xs: [x for x in xs if x % 2 == 0], numbers)
    easy = [
        Task(str(k), examples(lambda xs: [x * x + 1 for x in xs], numbers, seed=k))
        for k in range(40)
    ]
    known = [r.frontier for r in search(LISTS, easy, STEPS).results()]
    alone = search(LISTS, [hard], STEPS).steps
    assert hard.name in search(LISTS, [hard, *easy], 2.5 * alone, known=known).solved


@pytest.mark.parametrize(("zeros", "displaced"), [([], True), ([0] * 3, False)])
def test_a_shorter_program_that_often_has_no_value_is_taken_for_an_accident(zeros, displaced):
    """Both programs fit, but the shorter has no value on a list that holds a zero."""
    rule = "(fold $0 (is-prime 0) (lambda (lambda (if (eq? $1 (+ 1 (+ 1 1))) (eq? 0 0) $0))))"
    accident = "(is-square (fold $0 (+ 1 (+ 1 1)) (lambda (lambda (mod $0 $1)))))"

    def both(goal):
        if goal.request == task.request:
            yield from map(Reduction, (rule, accident))

    lists = [[3], [], [13, 3, 5], [16, 6, 8], [8, 7], [3, 15], [6, 3], [9], [3, 3], [14, 5], [7, 3]]
    task = Task("three", [((xs,), 3 in xs) for xs in lists], type="list(int) -> bool")
    other = Task("other", examples(len, lambda s: s.choices([*zeros, *range(1, 9)], k=4), count=60))
    domain = lists_with(" ".join(LISTS.primitives), rules=[both])
    engine = search(domain, [task, other], 5000, until=never, off=RULES)
    best = engine.results()[0].frontier.entries[0].program
    assert str(best) == f"(lambda {accident if displaced else rule})"


def test_weights_steer_the_search():
    task = task_of(lambda a, b: a * b * a - b, number, number)
    library = weighted(
        LISTS.library, {p: -4.0 for n, p in LISTS.primitives.items() if n not in "*-"}
    )
    engine = search(LISTS, [task], STEPS, model=library, off=["rules"])
    assert engine.solved
    assert not search(LISTS, [task], 1.2 * engine.steps, off=["rules"]).solved


def test_a_production_with_a_tiny_weight_is_still_tried():
    library = weighted(LISTS.library, {LISTS.primitives["length"]: -60.0})
    assert computes(solution(LISTS, task_of(len, numbers), STEPS, model=library), len, numbers)


def test_what_looks_constant_on_other_tasks_inputs_is_not_lost():
    def has_nine(items: list[int]) -> bool:
        return len(items) == 9

    def function(xs):
        return xs[1:] if len(xs) == 9 else xs

    def long(source):
        return source.choices(range(12), k=source.choice([8, 9, 10]))

    crowd = [Task(str(i), examples(len, numbers, count=48, seed=i)) for i in range(20)]
    task = task_of(function, long, count=6)
    engine = search(lists_with("if cdr length", has_nine), [task, *crowd], STEPS, off=["rules"])
    assert computes(engine.results()[0].frontier.entries[0].program, function, long)


@pytest.mark.parametrize("function", [sum, lambda xs: [x + 1 for x in xs]], ids=["sum", "map"])
def test_lists_of_a_thousand_items(function):
    task = task_of(function, lambda source: source.choices(range(50), k=1000), count=3)
    assert computes(solution(LISTS, task, STEPS), function, numbers)


def test_one_example_in_thousands_decides():
    rows = [((n,), n) for n in range(3000)]
    rows.insert(1777, ((-5,), 5))
    program = solution(lists_with("if gt? - 0"), Task("magnitude", rows), STEPS)
    assert all(evaluate(program, *inputs) == output for inputs, output in rows)


def scale(a: float, b: float) -> float:
    return a * b


def shift(a: float, b: float) -> float:
    return a + b


def turn(grid: np.ndarray) -> np.ndarray:
    return np.rot90(grid)


def stack(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.vstack([a, b])


def merge(a: dict[str, int], b: dict[str, int]) -> dict[str, int]:
    return a | b


def entry(key: str, value: int) -> dict[str, int]:
    return {key: value}


def later(day: date, days: int) -> date:
    return day + timedelta(days)


def real(source):
    return source.uniform(-5, 5)


REALS = lists_with("map", scale, shift, constants={"tenth": 0.1})
AWKWARD = {
    "long lists": (LISTS, lambda xs: [x + 1 for x in xs], [lambda s: s.choices(range(99), k=300)]),
    "long text": (TEXT, lambda t: t.upper() + "-" + t, [lambda s: word(s) * 1000]),
    "large numbers": (ARITHMETIC, lambda n: n * n + 1, [lambda s: s.randrange(2**31)]),
    "a long range": (LISTS, lambda n: list(range(n)), [lambda s: s.randrange(300)]),
    "a long range on the way": (
        lists_with("range fold + 0"),
        lambda n: sum(range(n)),
        [lambda s: s.randrange(100, 200)],
    ),
    "rounded reals": (REALS, lambda x: float(f"{x * x + 0.1:.8g}"), [real]),
    "rounded lists": (
        REALS,
        lambda xs: [float(f"{x * 0.1:.8g}") for x in xs],
        [lambda s: [real(s), real(s)]],
    ),
    "NaN": (REALS, lambda x: x + x, [lambda s: s.choice([math.nan, math.inf, real(s)])]),
    "arrays": (
        lists_with("", turn, stack),
        lambda g: np.vstack([g, g[::-1, ::-1]]),
        [lambda s: np.array([s.sample(range(9), 3), [0, 1, 0]])],
    ),
    "dicts": (
        lists_with("1", merge, entry, letters, shout),
        lambda t: {t: 1, t.upper(): len(t)},
        [word],
    ),
    "dates": (
        lists_with("+ 1", later),
        lambda d: later(d, 3),
        [lambda s: date(2020, 2, s.randint(1, 29))],
    ),
    "nested lists": (
        LISTS,
        lambda rows: [len(r) for r in rows],
        [lambda s: [numbers(s) for _ in range(3)]],
    ),
    "no inputs": (ARITHMETIC, lambda: 9, []),
    "a misleading name": (
        lists_with("1", primitive(letters, name="+"), primitive(shout, name="car")),
        lambda t: t.upper(),
        [word],
    ),
    "a fixpoint": (lists_with("if empty? car cdr + 0", fix1), sum, [numbers]),
    "a user's filter": (
        lists_with("gt? car", keep),
        lambda xs: [x for x in xs if x > xs[0]],
        [numbers],
    ),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tasks_are_solved(name):
    domain, function, makers = AWKWARD[name]
    assert computes(solution(domain, task_of(function, *makers), STEPS), function, *makers)


def test_inputs_may_be_functions():
    def function(f, xs):
        return [f(f(x)) for x in xs]

    makers = [lambda s: s.choice([abs, lambda n: n + 3, lambda n: -2 * n]), numbers]
    task = task_of(function, *makers, type="(int -> int) -> list(int) -> list(int)")
    assert computes(solution(LISTS, task, STEPS), function, *makers)


def test_reals_beyond_the_tolerance_are_not_matched():
    assert not search(lists_with("", shift), [task_of(lambda x: 2.00001 * x, real)], 10_000).solved


def test_a_product_is_not_wrapped_round_into_a_solution():
    task = task_of(lambda n: (n * n + 2**63) % 2**64 - 2**63, lambda s: s.randrange(2**40, 2**41))
    assert not search(ARITHMETIC, [task], 10_000).solved


@pytest.mark.parametrize(
    "function",
    [
        lambda xs: xs[1:],
        lambda xs: [x for x in xs if x % 2 == 0],
        lambda xs: [x * x + 3 for x in xs],
    ],
    ids=["banks", "branches", "elementwise"],
)
def test_a_wrong_example_does_not_hide_the_rule(function):
    rows = examples(function, lambda s: [*numbers(s), s.randrange(9)], count=15)
    rows[3] = rows[3][0], [41, 97]
    task = Task("noisy", rows, likelihood=ecsynth.noisy(alpha=0.95, outcomes=1000))
    best = result(LISTS, task, 2 * STEPS).frontier.entries[0]
    assert computes(best.program, function, lambda s: [1, *numbers(s)])
    assert best.log_likelihood == pytest.approx(14 * math.log(0.95 + 5e-5) + math.log(5e-5))


def test_noise_does_not_excuse_random_outputs():
    source = random.Random(0)
    task = task_of(lambda _: source.randrange(100), number, likelihood=ecsynth.noisy())
    assert not search(LISTS, [task], 20_000).solved


def test_noisy_examples_may_contradict_each_other():
    rows = [*examples(lambda n: n * n, number), ((3,), 9), ((3,), 10)]
    program = solution(ARITHMETIC, Task("t", rows, likelihood=ecsynth.noisy(alpha=0.9)), STEPS)
    assert computes(program, lambda n: n * n, number)


def test_a_likelihood_of_each_example():
    source = random.Random(0)
    task = task_of(
        lambda x: x * x + x + source.gauss(0, 0.01),
        real,
        likelihood=lambda got, expected: -((got - expected) ** 2),
        solved_at=-0.01,
    )
    assert computes(solution(REALS, task, STEPS), lambda x: x * x + x, real)


def target(n):
    return n * n + n + 1


def graded(f):
    return -sum(abs(f(n) - target(n)) for n in range(6))


def short_circuiting(f):
    return 0.0 if all(f(n) == target(n) for n in (0, 1, -1, 2, 7, 20)) else -math.inf


def adaptive(f):
    """The inputs depend on the program's own answers."""
    return -abs(f(f(f(1))) - target(target(target(1)))) - abs(f(f(4)) - target(target(4)))


def many_inputs(f):
    return -sum(f(n) != target(n) for n in range(-75, 75))


@pytest.mark.parametrize("likelihood", [graded, short_circuiting, adaptive, many_inputs])
def test_a_likelihood_alone(likelihood):
    task = Task("t", type="int -> int", log_likelihood=likelihood)
    assert computes(solution(ARITHMETIC, task, STEPS), target, number)


def test_a_likelihood_that_only_a_late_input_decides():
    def likelihood(f):
        return 0.0 if all(f(n) == abs(n) for n in [*range(200), -7]) else -math.inf

    task = Task("t", type="int -> int", log_likelihood=likelihood)
    assert evaluate(solution(lists_with("if gt? - 0"), task, STEPS), -7) == 7


@pytest.mark.parametrize(
    ("request_", "likelihood"),
    [
        ("int", lambda n: -abs(n - 11)),
        ("int -> int -> int", lambda f: -abs(f(3, 5) - 12) - abs(f(7)(2) - 7)),
        (
            "list(int) -> list(int)",
            lambda f: 0.0 if f([4, 9]) == [5, 10] and not f([]) else math.nan,
        ),
        ("list(int) -> int", lambda f: math.log(f([6, 2]) == 2 and f([1, 8, 3]) == 8)),
    ],
    ids=["a value", "curried", "NaN", "raises"],
)
def test_likelihoods_of_other_shapes(request_, likelihood):
    task = Task("t", type=request_, log_likelihood=likelihood)
    assert task.score(solution(LISTS, task, STEPS)) == 0


def test_a_likelihood_may_want_no_value():
    def likelihood(f):
        try:
            f([])
        except Undefined:
            return -abs(f([4, 2]) - 4)
        return -math.inf

    task = Task("t", type="list(int) -> int", log_likelihood=likelihood)
    assert str(solution(LISTS, task, STEPS)) == "(lambda (car $0))"


def test_an_unsolved_likelihood_keeps_its_best_programs():
    task = Task("t", type="int -> int", log_likelihood=lambda f: -1 - 50 * abs(f(5) - 25))
    found = result(ARITHMETIC, task, 10_000)
    assert not found.frontier.solved
    assert (str(found.frontier.entries[0].program), found.frontier.entries[0].log_likelihood) == (
        "(lambda (* $0 $0))",
        -1,
    )


def test_a_search_outlives_a_small_memory(monkeypatch):
    budgets = []
    monkeypatch.setattr(engine_module, "MIN_BYTES", 4 << 20)
    monkeypatch.setattr(engine_module, "Machine", lambda *a: budgets.append(a[0]) or Machine(*a))
    hopeless = Task("hopeless", examples(lambda xs: hash(tuple(xs)) % 9973, numbers))
    tasks = [task_of(sum, numbers), hopeless]
    engine = search(
        LISTS, tasks, 1_000_000, memory=1, until=lambda e: e.solved and len(budgets) > 2
    )
    first, second = engine.results()
    assert len(budgets) > 2
    assert computes(first.frontier.entries[0].program, sum, numbers)
    assert second.outcome == Outcome.BUDGET_SPENT


SCRIPT = """
from searching import *

def union(a: frozenset[str], b: frozenset[str]) -> frozenset[str]:
    return a | b

def single(text: str) -> frozenset[str]:
    return frozenset({text})

def least(a: frozenset[str]) -> str:
    return min(a)

def image(f: Callable[[str], str], a: frozenset[str]) -> frozenset[str]:
    return frozenset(map(f, sorted(a)))

def where(test: Callable[[str], bool], a: frozenset[str]) -> frozenset[str]:
    return frozenset(filter(test, sorted(a)))

sets = lists_with("gt? 1", union, single, least, image, where, letters, *TEXT.primitives.values())
functions = [
    lambda a: a | {min(a).upper()},
    lambda a: frozenset(t.upper() + "-" + t[1:] for t in a),
    lambda a: frozenset(t for t in a if len(t) > len(min(a))),
]
tasks = [
    Task(str(i), examples(f, lambda s: frozenset(word(s) for _ in range(4))))
    for i, f in enumerate(functions)
]
for engine in search(LISTS, LISTS.tasks[::8], 30_000), search(sets, tasks, 30_000, until=never):
    print(engine.steps, [str(e.program) for r in engine.results() for e in r.frontier.entries])
"""


def test_the_hash_seed_changes_nothing():
    outputs = [
        subprocess.run(
            [sys.executable, "-c", SCRIPT],
            cwd=Path(__file__).parent,
            env=os.environ | {"PYTHONHASHSEED": seed},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout.splitlines()
        for seed in ("1", "2")
    ]
    assert [("lambda" in line) for line in outputs[0]] == [True, True]
    assert outputs[0] == outputs[1]


def scramble(n: int) -> int:
    return (n * n * 31 + 7) % 100_003


def blend(a: int, b: int) -> int:
    return (a * 17 + b * b) % 100_003


@pytest.mark.parametrize(
    ("domain", "maker", "count"),
    [(lists_with("", scramble, blend), lambda s: s.randrange(10**5), 8), (LISTS, numbers, 32)],
    ids=["scattered", "coinciding"],
)
def test_probes_are_few_only_where_values_seldom_coincide(domain, maker, count):
    engine = search(domain, [task_of(lambda x: x, maker, count=40)], 1)
    (rows,) = engine._pursuits[0].tree.workshop.banks.anchors.values()
    assert count - 4 < len(rows) <= count
