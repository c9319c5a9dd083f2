import json
import math
import random
import runpy
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import autograd.numpy as anp
import numpy as np
import pytest
from autograd import grad
from hypothesis import given
from hypothesis import strategies as st

import ecsynth
from ecsynth import Domain, EcsynthError, Task, load_trained, search_and_train, train, weight
from ecsynth.language.weights import with_values
from ecsynth.weights import graphs
from ecsynth.weights.gradients import tracked

SOURCE = Path(__file__).parents[2] / "experiments/user_domains/recurrent.py"
R = SimpleNamespace(**runpy.run_path(str(SOURCE)))
SEQUENCE = "list(real) -> real"


def plus(x: float, y: float) -> float:
    return x + y


def times(x: float, y: float) -> float:
    return x * y


def root(x: float) -> float:
    return anp.sqrt(x)


def opaque(x: float) -> float:
    return math.tanh(x)


def linear(m: np.ndarray, x: np.ndarray) -> np.ndarray:
    return x @ m


SCALARS = Domain(
    "scalars",
    primitives=[plus, times, root, opaque, linear, weight("k"), weight("m", (3, 2))],
    literals={"real": lambda task: []},
)
SCALED = SCALARS.parse("(lambda (times k $0))")


@pytest.fixture(scope="module")
def xor():
    return train(R.xor, R.parity([2]))


def by_hand(w, bits):
    state = bits[0]
    for bit in bits[1:]:
        state = (w["a"] @ anp.tanh(w["b"] * bit + w["c"] * state))[0, 0]
    return state


def test_xor_of_two_bits_extends_to_eight():
    right = 0
    for seed in range(10):
        w = train(R.xor, R.parity([2]), seed=seed, starts=1).weights
        right += all(round(by_hand(w, *bits)) == out for bits, out in R.parity(range(1, 9)))
    assert right >= 9


@given(st.lists(st.floats(-2, 2), min_size=2, max_size=6), st.integers(0, 1000))
def test_values_and_gradients_are_those_of_the_recursion_by_hand(bits, seed):
    rng = np.random.default_rng(seed)
    w = {each.name: each.draw(rng) for each in (R.a, R.b, R.c)}
    assert ecsynth.evaluate(with_values(R.xor, w), bits) == by_hand(w, bits)
    ours = grad(lambda w: tracked(with_values(R.xor, w))(bits))(w)
    assert all(np.allclose(ours[name], grad(by_hand)(w, bits)[name]) for name in w)


def test_a_name_is_one_weight_even_inside_an_invention_and_each_real_is_its_own():
    examples = [((x,), 3 * x + 1) for x in (0.0, 1.0, 2.0)]
    shared = train(SCALARS.parse("(lambda (plus (#(lambda (times k $0)) $0) k))"), examples)
    assert not shared.solved
    assert shared.weights == {"k": pytest.approx((1 + 2 * 4 + 3 * 7) / (1 + 4 + 9))}
    apart = train(SCALARS.parse("(lambda (plus (times REAL $0) REAL))"), examples)
    assert apart.solved and apart.weights == {}
    assert ecsynth.evaluate(SCALARS.parse(str(apart.program)), 10.0) == pytest.approx(31)


def test_a_matrix_on_a_noisy_batch_is_the_least_squares_one():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 3))
    y = x @ rng.normal(size=(3, 2)) + rng.normal(0, 0.1, (200, 2))
    program = SCALARS.parse("(lambda (linear m $0))")
    fits = [
        train(program, Task("", [((x,), y)], likelihood=ecsynth.gaussian(s))) for s in (0.1, 0.05)
    ]
    assert [fit.solved for fit in fits] == [True, False]
    assert np.allclose(fits[0].weights["m"], np.linalg.lstsq(x, y)[0], atol=1e-6)


def test_a_users_likelihoods_are_maximised():
    def poisson(rate, count):
        return count * anp.log(rate) - rate

    counts = Task("counts", [((1.0,), 2), ((3.0,), 8)], likelihood=poisson)
    assert train(SCALED, counts).weights["k"] == pytest.approx(10 / 4)
    near = Task("near", type="real -> real", log_likelihood=lambda f: 1 - (f(2.0) - 7) ** 2)
    assert (found := train(SCALED, near)).solved and found.weights["k"] == pytest.approx(3.5)


def test_draws_without_a_value_are_drawn_again():
    program = SCALARS.parse("(lambda (times (root k) $0))")
    assert all(train(program, [((1.0,), 0.1)], seed=seed).solved for seed in range(6))


def test_a_descent_steps_back_from_where_a_primitive_raises():
    def capped(x: float) -> float:
        if x > 5:
            raise ValueError("too far")
        return x

    program = Domain("", primitives=[capped, weight("k")]).parse("(capped k)")
    assert 4 < train(program, [((), 6)]).weights["k"] <= 5


def test_a_seed_repeats_and_training_resumes(xor):
    assert np.array_equal(train(R.xor, R.parity([2])).weights["b"], xor.weights["b"])
    assert not np.array_equal(train(R.xor, R.parity([2]), seed=1).weights["b"], xor.weights["b"])
    resumed = train(xor.program, R.parity([2, 3]), seed=1, initial=xor.weights)
    assert np.allclose(resumed.weights["b"], xor.weights["b"])


def test_the_search_finds_the_fold_and_trains_the_cell():
    found = search_and_train(R.cells, Task("p", R.parity([1, 2, 3]), type=SEQUENCE), steps=3000)
    assert found.solved and "(fold $0 0.0" in str(found.program)
    assert all(round(found(*inputs)) == output for inputs, output in R.parity(range(1, 9)))


@pytest.mark.parametrize("law", [lambda x: 2.5 * x, lambda x: 0.3 * x * x, lambda x: x + 1.7])
def test_pruning_changes_only_the_steps(law):
    domain = Domain("", primitives=[plus, times, weight("k", scale=0)])
    task = Task("law", [((x,), law(x)) for x in (1.0, 2.0, -3.0)])
    on, off = (search_and_train(domain, task, steps=5000, pruning=p) for p in (True, False))
    assert on.solved and str(on) == str(off) and on.steps <= off.steps
    assert on(7.0) == pytest.approx(law(7.0))


def test_a_spent_budget_gives_the_closest_program():
    found = search_and_train(R.cells, Task("p", R.parity([2]), type=SEQUENCE), steps=40)
    assert not found.solved and found.loss == pytest.approx(0.25)
    assert search_and_train(R.cells, Task("p", [((1.0,), True)]), steps=9) is None


def test_parity_from_nand_is_right_at_length_1000():
    task = Task("parity", R.parity([1, 2, 3], bool))
    best = ecsynth.solve(R.gates, task, steps=3000, jobs=1, progress=False)["parity"].best
    source = random.Random(0)
    for _ in range(10):
        bits = source.choices((False, True), k=1000)
        assert best(bits) == (sum(bits) % 2 == 1)


def test_saving_and_exporting_keep_every_bit(xor, tmp_path):
    xor.save(tmp_path / "xor.json")
    loaded, module = load_trained(tmp_path / "xor.json", R.layers), {"domain": R.layers}
    exec(ecsynth.to_python(xor.program), module)
    bits = [0.3, 0.9, 0.2]
    assert loaded(bits) == xor(bits) == module["program"](bits)
    assert (loaded.loss, loaded.solved) == (xor.loss, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format 2"),
        ({"program": "(lambda (times j $0))"}, "unknown name 'j'"),
        ({"program": "(k k)"}, "type error"),
        ({"weights": {}}, "weight k has no value"),
        ({"weights": {"k": 1, "j": 1}}, "weight j: the program has none"),
        ({"weights": {"k": [1, 2]}}, r"weight k: its shape is \(\), not \(2,\)"),
        ({"weights": {"k": "1"}}, "not a number"),
        ({"weights": {"k": [[1], 2]}}, "not a number"),
        ({"weights": {"k": 10**400}}, "not a number"),
        ({"weights": {"k": math.nan}}, "not finite"),
    ],
)
def test_a_bad_file_is_refused(change, message, tmp_path):
    train(SCALED, [((1.0,), 2.0)]).save(path := tmp_path / "k.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(EcsynthError, match=f"k.json: .*{message}"):
        load_trained(path, SCALARS)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: weight("w", (2, 0)), "positive whole numbers"),
        (lambda: weight("w", (1000, 1000)), "fewer than 100,000"),
        (lambda: ecsynth.evaluate(SCALED, 1.0), "weight k has no value yet"),
        (lambda: ecsynth.sampler(SCALARS, Task("t", [((1.0,), 1.0)])), "search_and_train"),
        (lambda: train(SCALED, [((1.0, 2.0), 1.0)]), "example 1 has 2 input"),
        (lambda: train(SCALED, [((1.0,), "one")]), "example 1: 'one' is not a number"),
        (lambda: train(SCALED, [((1.0,), math.inf)]), "example 1: the output is not finite"),
        (lambda: train(SCALED, [((1.0,), [1.0, 2.0])]), r"wants numbers of shape \(2,\)"),
        (lambda: train(SCALED, [((math.nan,), 1.0)]), "the loss is not finite"),
        (lambda: train(SCALED, Task("t", [((1,), 1)], likelihood=ecsynth.noisy())), "no gradient"),
        (lambda: train(SCALARS.parse("(root (times k 0.0))"), [((), 1)]), "gradient is not finite"),
        (lambda: train(SCALARS.parse("(opaque k)"), [((), 0.5)]), "cannot follow .* opaque"),
        (lambda: search_and_train(R.cells, Task("t", R.parity([2]))), "a list or an array"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(EcsynthError, match=message):
        mistake()


def texts(document):
    return [e.text for e in ElementTree.fromstring(document).iter() if e.tag.endswith("text")]


def test_the_template_is_drawn_with_the_values_of_its_weights(xor):
    drawn = texts(xor.draw())
    assert [drawn.count(label) for label in ("fold", "scale", "tanh", "a")] == [1, 2, 1, 1]
    assert all(f"{value:.2f}" in drawn for w in xor.weights.values() for value in w.ravel())


def test_the_unrolled_graph_computes_the_programs_value(xor):
    bits = [0.3, 0.9, 0.2, 0.6]
    sources = xor.weights | {f"x[{i}]": bit for i, bit in enumerate(bits)}

    def value(node):
        if not node.operands:
            return sources[node.label]
        operands = [value(operand) for operand in node.operands]
        return operands[0][0, 0] if node.label == "[0, 0]" else getattr(np, node.label)(*operands)

    assert value(graphs.unrolled(xor.program, [bits])) == xor(bits)
    assert texts(xor.draw_unrolled(bits)).count("tanh") == 3
    with pytest.raises(EcsynthError, match="too many to draw"):
        xor.draw_unrolled([1.0] * 500)


def test_names_stay_text_in_a_drawing():
    domain = Domain("", primitives=[times, weight("<b>&")])
    found = train(domain.parse("(lambda (times <b>& $0))"), [((1.0,), 2.0)])
    assert "<b>&" in texts(found.draw()) and "<b>&" in texts(found.draw_unrolled(1.0))


def test_a_search_takes_bare_examples_as_training_does():
    domain = Domain("lines", primitives=[times, weight("k")])
    found = search_and_train(domain, [((x,), 3.0 * x) for x in (1.0, 2.0)], steps=500)
    assert found(5.0) == pytest.approx(15)
