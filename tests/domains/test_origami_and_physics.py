"""The domains `origami` and `physics`, recursion, and fitted constants."""

import itertools
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ecsynth
from ecsynth import Domain, Task
from ecsynth.domains import origami, physics, samples
from ecsynth.language.program import Literal, leaves
from ecsynth.model import fitting
from ecsynth.search.engine import Search

MODULES = {"origami": origami, "physics": physics}
INPUTS = {
    "origami": ("int", [(0, []), (3, [2, -1, 0]), (-2, [5])]),
    "physics": ("real", [(0.0, []), (1.5, [2.0, -0.5, 0.0]), (-2.0, [3.0])]),
}


def best(domain, task, steps=600_000):
    """The best program, a little while after the first."""
    search = Search(domain, domain.library, domain.prepare([task]))
    while search.steps < steps and search.advance():
        if search.solved:
            steps = min(steps, search.steps + 20_000)
    [result] = search.results()
    return result.frontier.entries[0].program if result.frontier.solved else None


def literals(program):
    return [leaf.value for leaf in leaves(program) if isinstance(leaf, Literal)]


def law(function, *makers, examples=12):
    return samples.task("law", (function, makers), examples, 0)


@pytest.mark.shared
@pytest.mark.parametrize("name", MODULES)
def test_the_primitives_are_dreamcoders(name, shared, prior):
    snapshot = json.loads((shared / f"data/compression/snapshots/{name}-00.json").read_text())
    theirs = {p["expression"] for p in snapshot["DSL"]["productions"]}
    ours = MODULES[name].domain.primitives
    assert set(ours) == theirs | ({"REAL"} if name == "physics" else set())
    for key, primitive in ours.items():
        assert primitive.type == ecsynth.parse_type("int" if key.isdigit() else prior.TYPES[key])


@pytest.mark.shared
@pytest.mark.parametrize("name", MODULES)
def test_random_programs_agree_with_the_reference(name, reference, monkeypatch):
    monkeypatch.setattr(reference, "MAX_STEPS", 5000)
    domain, (t, rows), used = MODULES[name].domain, INPUTS[name], set()
    for result in t, f"list({t})":
        request = ecsynth.parse_type(f"{t} -> list({t}) -> {result}")
        draws = itertools.islice(ecsynth.sample_programs(domain.library, request, max_size=14), 600)
        for text, inputs in itertools.product(sorted(set(map(str, draws))), rows):
            program = domain.parse(text.replace("REAL", "-2.5"))
            try:
                expected = reference.run(reference.parse(str(program)), *inputs)
            except (reference.Undefined, ArithmeticError, IndexError, RecursionError, ValueError):
                with pytest.raises(ecsynth.Undefined):
                    ecsynth.evaluate(program, *inputs, max_steps=5000)
            else:
                assert repr(ecsynth.evaluate(program, *inputs)) == repr(expected), text
                used |= set(map(str, leaves(program)))
    assert used >= set(domain.primitives) - {"REAL"}


@pytest.mark.parametrize("name", MODULES)
def test_the_suite_is_split_and_seeded(name):
    domain, recipes = MODULES[name].domain, MODULES[name].RECIPES
    assert sorted(task.name for task in domain.tasks + domain.test) == sorted(recipes)
    assert len(domain.test) == len(recipes) // 3
    assert [task.examples for task in domain.tasks] == [task.examples for task in domain.tasks]


def test_a_law_is_shown_beside_a_programs_answer():
    [task] = physics.domain.prepare([Task("t", [((2.0, [1 / 3, 1e7]), math.pi)])])
    broken = physics.domain.parse("(lambda (lambda (/. $1 0.)))")
    assert physics.domain.show(task) == "2 [0.3333, 1e+07] -> 3.142"
    assert physics.domain.show(task, broken) == "2 [0.3333, 1e+07] -> None"


@pytest.mark.parametrize(
    ("name", "recipe"),
    [
        *(("origami", r) for r in ("without ones", "up from one", "item n", "pairwise gaps")),
        *(("physics", r) for r in ("flux", "parallel resistors", "distance fallen", "direction")),
    ],
)
def test_a_solution_generalises(name, recipe):
    module = MODULES[name]
    program = best(module.domain, samples.task(recipe, module.RECIPES[recipe], 12, 0))
    assert samples.task(recipe, module.RECIPES[recipe], 30, 1).score(program) == 0


@pytest.mark.parametrize(
    ("function", "fitted"),
    [
        (lambda x: 9.81 * x, [9.81]),
        (lambda x: x + 273.15, [273.15]),
        (lambda x: x**1.37, [1.37]),
        (lambda x: 6.674e-3 / (x * x), [6.674e-3]),
        (lambda x: x / 2, []),
        (lambda x: x / math.sqrt(2), []),
        (lambda x: 2 * math.pi / x, []),
    ],
)
def test_a_constant_is_fitted_only_where_no_exact_one_serves(function, fitted):
    assert literals(best(physics.domain, law(function, physics.positive))) == fitted


def test_a_constant_is_fitted_to_three_examples():
    task = law(lambda x: 9.81 * x, physics.positive, examples=3)
    assert literals(best(physics.domain, task)) == [9.81]


def test_nothing_is_fitted_without_the_production_or_to_noise():
    exact = [p for name, p in physics.domain.primitives.items() if name != "REAL"]
    task = law(lambda x: 9.80665 * x, physics.positive)
    assert best(Domain("exact", primitives=exact), task, 60_000) is None
    assert best(physics.domain, law(lambda x: x * 1e6 % 1, physics.positive), 60_000) is None


def test_a_square_root_is_undone():
    def root(x: float) -> float:
        return math.sqrt(x)

    domain = Domain("roots", primitives=[root], tasks=[law(math.sqrt, physics.positive)])
    assert "root is invertible" in ecsynth.check_domain(domain).laws


@given(st.integers(1, 99_999), st.integers(-12, 12), st.floats(0.1, 100))
def test_a_decimal_is_recovered_from_rounded_arithmetic(digits, exponent, x):
    constant, xs = float(f"{digits}e{exponent}"), x * np.array([1.0, 1.3, 7.7])
    line = constant * xs / xs
    assert fitting.steady(line)
    assert fitting.shortest(*fitting.interval(line)) == constant


def test_what_is_no_number_is_not_steady():
    with np.errstate(invalid="ignore"):
        assert not fitting.steady(np.array([[np.nan] * 3, [np.inf] * 3, [1, 1, 1.001]])).any()
