"""A library that does not suit a task only delays its solution."""

import math
from dataclasses import replace

import pytest
from searching import LISTS, computes, lists_with, number, numbers, search, task_of, weighted

from ecsynth import Outcome, Reduction, Task
from ecsynth.model.guide import UNLEARNED, Guide
from ecsynth.search import approaches
from ecsynth.search.examples import ExamplePursuit
from ecsynth.search.rules import RULES

ARITHMETIC = lists_with("+ - * mod 1")
STEPS = 400_000


def cubic(a, b):
    return a * b * a - b * b * (a - 1)


def unsuited(domain):
    """Nearly all of its weight is on inventions that the tasks here have no use for."""
    library, constant = domain.library, "1"
    for _ in range(12):
        constant = f"(+ 1 {constant})"
        text = f"#(lambda (lambda (mod (+ $0 (* $1 {constant})) (* {constant} {constant}))))"
        library = library.with_invention(domain.parse(text))
    return weighted(library, dict.fromkeys(library.inventions, 4.0))


@pytest.mark.parametrize("by_likelihood", [False, True])
def test_an_unsuited_library_costs_a_bounded_factor(by_likelihood, monkeypatch):
    task = task_of(cubic, number, number)
    if by_likelihood:
        cases = task.examples

        def likelihood(f):
            return 0.0 if all(f(*inputs) == output for inputs, output in cases) else -math.inf

        task = Task("task", type="int -> int -> int", log_likelihood=likelihood, solved_at=0.0)
    library, off = unsuited(ARITHMETIC), ["rules"]
    steps = 4 * search(ARITHMETIC, [task], STEPS, off=off).steps + 20_000
    [result] = search(ARITHMETIC, [task], steps, model=library, off=off).results()
    program, log_prior, _ = result.frontier.entries[0]
    assert computes(program, cubic, number, number)
    assert log_prior == pytest.approx(library.log_prior(program, result.frontier.request))
    monkeypatch.setattr(approaches, "UNLEARNED_TICKS", math.inf)
    assert not search(ARITHMETIC, [task], steps, model=library, off=off).solved


def test_a_primitive_that_the_library_lacks_stays_out(monkeypatch):
    monkeypatch.setattr(approaches, "UNLEARNED_TICKS", 0)
    library = unsuited(ARITHMETIC)
    kept = {p: w for p, w in library.weights.items() if p != LISTS.primitives["-"]}
    task = task_of(lambda a, b: a - b, number, number)
    assert search(ARITHMETIC, [task], 80_000, model=library).solved
    assert not search(ARITHMETIC, [task], 80_000, model=replace(library, weights=kept)).solved


def test_a_rule_may_name_an_invention_that_only_the_library_has(monkeypatch):
    monkeypatch.setattr(approaches, "UNLEARNED_TICKS", 0)
    cube, calls = "#(lambda (* $0 (* $0 $0)))", []

    def cubed(goal):
        calls.append(goal)
        yield Reduction(f"({cube} $0)")

    domain = lists_with("+ * 1", rules=[cubed])
    library, task = domain.library.with_invention(domain.parse(cube)), task_of(abs, number)
    assert not search(domain, [task], 20_000, model=library, off=RULES).solved
    assert len({id(goal.stock) for goal in calls}) == 2


def test_an_interruption_leaves_a_task_open(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    engine = search(ARITHMETIC, [task_of(cubic, number, number)], 0)
    monkeypatch.setattr(ExamplePursuit, "pose", interrupted)
    with pytest.raises(KeyboardInterrupt):
        engine.advance()
    assert engine.results()[0].outcome is Outcome.BUDGET_SPENT


def test_what_the_unlearned_approach_finds_is_shortened_with_the_library(monkeypatch):
    monkeypatch.setattr(approaches, "UNLEARNED_TICKS", 0)
    text = "(cons (car (cdr $0)) (cons (length $0) (map (lambda {}) $0)))"

    def unlearned_only(goal):
        if not any(p.head == cube for p in goal.stock.productions("int")):
            yield Reduction(text.format("(* $0 (* $0 $0))"))

    def shortened(engine):
        return any(entry.program == short for entry in engine.results()[0].frontier.entries)

    domain = lists_with(" ".join(LISTS.primitives), rules=[unlearned_only])
    cube = domain.parse("#(lambda (* $0 (* $0 $0)))")
    short = domain.parse(f"(lambda {text.format(f'({cube} $0)')})")
    task = task_of(lambda xs: [xs[1], len(xs), *(x**3 for x in xs)], numbers)
    library, off = domain.library.with_invention(cube), set(RULES) - {"shorten"}
    assert shortened(search(domain, [task], 60_000, model=library, until=shortened, off=off))


def test_a_guide_brings_the_hedge_forward_and_the_route_names_it():
    task, library = task_of(cubic, number, number), unsuited(ARITHMETIC)
    plain, guided = (
        search(ARITHMETIC, [task], STEPS, model=library, off=["rules"], guides={task.name: guide})
        for guide in (Guide(), Guide(rules={UNLEARNED: 6.0}))
    )
    before, after = plain.routes[task.name], guided.routes[task.name]
    assert after.steps < before.steps - 6000 and before.rules == after.rules == {UNLEARNED}
    assert set(before.effort) == {frozenset(), before.rules}


def test_inputs_that_differ_in_their_last_bits_are_checked_apart():
    def sharp(x: float) -> bool:
        return x > 1

    examples = [((1.0,), False), ((1 + 2.0**-50,), False), ((3.0,), True), ((0.5,), False)]
    assert search(lists_with("", sharp), [Task("t", examples[::2])], 2000).solved
    assert not search(lists_with("", sharp), [Task("t", examples)], 2000).solved
