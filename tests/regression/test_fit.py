"""`fit`, its command, its estimator and its domain, as users meet them."""

import json
import math
import os
import subprocess
import sys

import numpy as np
import pytest
import sympy
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import ecsynth
from ecsynth import EcsynthError, Task
from ecsynth.cli import main
from ecsynth.model.fitting import shortest
from ecsynth.regression import algebra
from ecsynth.regression.rewriting import rewrites

RANDOM = np.random.default_rng(0)
A, B, C = RANDOM.uniform(1, 3, (3, 80))
FAR = dict(zip("abc", RANDOM.uniform(0.2, 12, (3, 50)), strict=True))


def fit(table, target, steps=400_000, **options):
    return ecsynth.fit(table, target, steps=steps, **options)


def value(expression, columns):
    return eval(expression, {**vars(np), "numpy": np, **columns})


def command(tmp_path, text, *arguments):
    (path := tmp_path / "data.csv").write_text(text, "utf-8")
    given = ["fit", str(path), "--target", "y", "--steps", "30000", *map(str, arguments)]
    return CliRunner().invoke(main, given)


def as_csv(columns):
    rows = np.transpose(list(columns.values())).tolist()
    return "\n".join([",".join(columns), *[",".join(map(repr, row)) for row in rows]])


@pytest.mark.parametrize(
    "truth",
    [
        "6.674e-11 * a * b / c**2",
        "a * exp(-0.37 * b)",
        "a * (b / c)**1.4",
        "sqrt(a**2 + b**2) * c",
        "(a + b) / (1 + 0.21 * c)",
        "a * cos(2.7 * b) - 4.1",
    ],
)
def test_laws_are_right_far_outside_their_data(truth):
    table = {"a": A, "b": B, "c": C}
    found = fit(table, value(truth, table))
    np.testing.assert_allclose(value(found.expression, FAR), value(truth, FAR), rtol=1e-8)
    assert found.steps < 400_000


def test_a_form_that_holds_only_on_the_data_gives_way_to_a_shorter_one():
    angle = algebra.alone(algebra.Base(algebra.POSITIVE))
    sine = algebra.operate("square", algebra.operate("sin", angle))
    formula = algebra.operate("sqrt", algebra.operate("sub", algebra.ONE, sine))
    assert algebra.operate("cos", angle) in [b for a in rewrites(formula) for b in rewrites(a)]


@given(st.floats(), st.floats())
def test_any_number_has_a_shortest_decimal(value, error):
    found = shortest(value, error)
    assert found is value or abs(found - value) <= error


def test_constants_snap_to_simple_numbers_only_where_the_data_allow():
    a, b = sympy.symbols("a b")
    assert fit({"a": A}, 4 / 3 * math.pi * A**3).best.sympy() == 4 * sympy.pi * a**3 / 3
    assert fit({"a": A}, A / 9.81).expression == "a / 9.81"
    saved = [[float(f"{v:.6g}") for v in column] for column in (A, B, 8.314 * A / (B + 0.37))]
    assert fit(np.transpose(saved[:2]), saved[2], 60_000).expression == "8.314 * x0 / (x1 + 0.37)"
    assert fit({"a": A}, 2.0001 * A).expression == "2.0001 * a"
    noisy = A * B**2 + 0.05 * np.random.default_rng(1).normal(size=80)
    assert fit({"a": A, "b": B, "c": C}, noisy, 40_000).best.sympy() == a * b**2


@pytest.mark.parametrize("noise", ["absolute", "relative"])
def test_the_kind_of_noise_is_told(noise):
    clean = (A * B) ** 3
    errors = 0.01 * np.random.default_rng(1).normal(size=80)
    target = clean + errors * (clean if noise == "relative" else 30)
    assert fit({"a": A, "b": B}, target, 20_000).noise == noise


@settings(max_examples=20)
@given(
    st.integers(0, 10**6),
    st.sampled_from([1, 2, 3, 7, 40]),
    st.sampled_from([1e-30, 1, 1e30]),
    st.sampled_from(["add,sub,mul,div,sin,cos,exp,log,sqrt,square", "add,mul", "sub,max,mod,abs",
                     "mul,div,pow,tanh,arctan,add", "sin"]),
)  # fmt: skip
def test_every_form_of_a_formula_predicts_alike(seed, rows, scale, operators):
    random = np.random.default_rng(seed)
    table = {"a": random.normal(size=rows) * scale, "b": random.integers(0, 3, rows) * 1.0}
    target = np.tanh(table["a"] / scale - table["b"]) * random.choice([scale, 1])
    found = fit(table, target, 12_000, operators=operators, seed=seed)
    sizes, losses = zip(*[(f.size, f.loss) for f in found.front], strict=True)
    assert found.best in found.front
    assert (np.diff(sizes) > 0).all() and (np.diff(losses) < 0).all()
    for formula in found.front:
        predicted, near = formula.predict(table), 1e-7 * abs(target).max()
        used = str(formula.program).replace("(", " ").replace(")", " ").split()
        assert set(filter(str.isalpha, used)) <= {"lambda", "pi", *operators.split(",")}
        np.testing.assert_allclose(value(formula.expression, table), predicted, atol=near)
        first = ecsynth.evaluate(formula.program, float(table["a"][0]), float(table["b"][0]))
        assert first == pytest.approx(predicted[0], abs=near)
        assert formula.loss == pytest.approx(np.mean((predicted - target) ** 2), abs=near**2)


def test_a_rare_row_beyond_the_sample_counts():
    x = np.random.default_rng(0).uniform(1, 2, 30_000)
    other = np.random.default_rng(1).uniform(0, 1.01, 30_000)
    found = fit({"x": x, "z": other}, np.maximum(x, other), operators="add,max")
    assert found.best.loss == 0 and found.best.size == 3


def test_awkward_names_mean_their_columns(tmp_path):
    table = {"E": A, "I": B, "lambda": C, "sin": A[::-1], "mass (kg)": B[::-1]}
    target = np.prod(list(table.values()), axis=0) * np.sin(A)
    done = command(tmp_path, as_csv(table | {"y": target}), "--json", "--latex")
    found = json.loads(done.stdout)
    assert list(found["variables"].values()) == ["E", "I", "lambda_", "sin", "mass_kg"]
    columns = {found["variables"][name]: column for name, column in table.items()}
    np.testing.assert_allclose(value(found["expression"], columns), target)
    assert r"\text{mass (kg)}" in found["latex"] and r"\lambda" in found["latex"]
    assert {s.name for s in fit(table, target).best.sympy().free_symbols} == set(table)


def test_names_stay_text_and_stay_apart(tmp_path):
    table = {"a b": A, "a_b": B, r"$\input{x}$": C}
    found = fit(table, A * B / C)
    assert len(set(found.variables.values())) == 3 and found.variables["a_b"] == "a_b"
    assert r"\input" not in found.best.latex()
    found.plot().savefig(tmp_path / "plot.svg")


@pytest.mark.parametrize(
    ("text", "expression"),
    [
        ("x,y\n1,7.5\n2,7.5\n3,7.5\n", "7.5"),
        ("x,y\n1,0\n2,0\n", "0"),
        ("x,y\n2,5\n", "5"),
        ("\ufeffx;y\r\n1,5;4,5\r\n2;6\r\n0,5;1,5\r\n4;12\r\n", "3 * x"),
    ],
)
def test_odd_tables_get_right_answers(tmp_path, text, expression):
    assert json.loads(command(tmp_path, text, "--json").stdout)["expression"] == expression


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("x,name,y\n1,ann,2\n", [], "line 2, column 'name'"),
        ("x,y\n1,2\n,3\n", [], "line 3, column 'x': an empty cell"),
        ("x,y\n1,2\n2,inf\n", [], "line 3, column 'y'"),
        ("x,z\n1,2\n", [], "no column 'y': there are 'x', 'z'"),
        ("x,x,y\n1,2,3\n", [], "'x'"),
        ("x,y\n", [], "no rows"),
        ("x,y\n1,2\n", ["--operators", "add,sine"], "no operator 'sine'"),
        ("x,y\n1,2\n", ["--plot", "out.csv"], "give a .png"),
    ],
)
def test_bad_tables_are_refused_with_the_place(tmp_path, text, arguments, message):
    done = command(tmp_path, text, *arguments)
    assert done.exit_code == 2 and message in done.stderr and not done.stdout


def test_a_text_column_can_be_left_out(tmp_path):
    done = command(tmp_path, "name,x,y\na,1,2\nb,2,4\nc,4,8\nd,7,14\n", "--column", "x")
    assert done.stdout.splitlines()[-1] == "y = 2 * x"


def test_bad_arrays_and_operators_are_refused():
    def slip(x):
        return math.sine(x)

    with pytest.raises(EcsynthError, match="row 2, column 'x': None"):
        fit({"x": [1, None]}, [1, 2])
    with pytest.raises(EcsynthError, match="list of 2 numbers"):
        fit({"x": [1, 2, 3]}, [1, 2])
    with pytest.raises(EcsynthError, match=r"operator slip .* AttributeError"):
        fit({"x": A}, B, operators=["add", slip])


def test_an_operator_of_ones_own_even_under_a_bundled_name():
    def exp(x):
        return math.erf(x - 2)

    found = fit({"a": A, "b": B}, 2.5 * B * np.vectorize(exp)(A), operators=["add", "mul", exp])
    assert found.expression == "2.5 * b * exp(a)"
    assert found.predict({"a": [9.0], "b": [2.0]}) == pytest.approx([5.0])


def test_steps_repeat_whatever_the_jobs_and_the_hash_seed(tmp_path):
    here = command(
        tmp_path, as_csv({"a": A, "b": B, "y": np.tan(A / B / 2)}), "--json", "--jobs", 1
    )
    options = ["--target", "y", "--steps", "30000", "--json", "--jobs", "2"]
    arguments = [sys.executable, "-m", "ecsynth", "fit", tmp_path / "data.csv", *options]
    there = subprocess.check_output(arguments, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert json.loads(there) == json.loads(here.stdout)


def test_the_estimator_keeps_the_contract():
    from sklearn.utils.estimator_checks import check_estimator

    from ecsynth.estimator import SymbolicRegressor

    check_estimator(SymbolicRegressor(steps=12_000))
    model = SymbolicRegressor().fit(np.transpose([A, B]), A / B)
    assert model.expression_ == "x0 / x1" and model.predict([[1, 8]]) == [0.125]


def test_a_shared_subformula_becomes_an_invention_that_fit_uses():
    def task(name, outputs):
        return Task(name, zip(np.transpose([A, B, C]).tolist(), outputs.tolist(), strict=True))

    laws = [np.hypot(A, B), np.hypot(B, C) * A, A / np.hypot(A, C), np.hypot(A, B) / C]
    tasks = [task(f"law {i}", law) for i, law in enumerate([*laws, 2.5 * np.hypot(B, C)])]
    run = ecsynth.learn("formulas", tasks, steps=2_000_000, iterations=2, jobs=1, progress=False)
    assert run.train.solved == 5
    assert 5 in [ecsynth.evaluate(f, 3.0, 4.0) for f in run.library.inventions if
                 str(ecsynth.infer_type(f)).count("->") == 2]  # fmt: skip
    found = fit({"a": A, "b": B, "c": C}, np.hypot(A, C) * B, library=run)
    assert "#" in str(found.best.program) and found.best.loss < 1e-20


def test_fit_holds_blas_to_one_thread_and_lets_go(monkeypatch):
    from threadpoolctl import threadpool_info, threadpool_limits

    from ecsynth.runs.regression import Islands

    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen = []
    monkeypatch.setattr(Islands, "run", lambda *_: seen.append(threads()))
    with threadpool_limits(2):
        before = threads()
        fit({"a": A}, B)
        assert seen == [{1}] and threads() == before


def test_predict_needs_only_the_columns_in_use_and_names_a_bad_one():
    found = fit({"a": A, "b": B, "c": C}, A / C)
    assert found.predict({"a": [1, 3], "c": 2}).tolist() == [0.5, 1.5]
    assert fit({"a": A}, 0 * A + 2).predict({"a": [1, 3]}).tolist() == [2, 2]
    for table, message in [
        ({"a": [1]}, "no column 'c'"),
        ({"a": [1], "c": ["n/a"]}, "column 'c'.*n/a"),
        ({"a": [1, 2], "c": [1, 2, 3]}, "differ in length"),
        ("new.csv", "'new.csv' is no mapping"),
    ]:
        with pytest.raises(EcsynthError, match=message):
            found.predict(table)


def test_a_coefficient_near_one_is_shown_if_it_improves_predictions():
    product, errors = A * B, np.random.default_rng(1).normal(size=80)
    errors -= product * (errors @ product) / (product @ product)
    table = {"a": A, "b": B}
    assert fit(table, product + errors, 20_000, operators="mul").expression == "a * b"
    found = fit(table, 0.95 * product + errors, 20_000, operators="mul")
    assert found.expression == "0.95 * a * b" and "a * b" in map(str, found.front)


def test_an_interrupted_fit_prints_and_draws_what_it_has(tmp_path, monkeypatch):
    from ecsynth.runs.regression import Islands

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Islands, "run", interrupt)
    done = command(tmp_path, "x,y\n1,2\n2,2\n", "--plot", plot := tmp_path / "plot.svg")
    assert done.exit_code == 130 and "y = 2" in done.stdout and plot.exists()
