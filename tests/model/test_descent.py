import autograd.numpy as anp
import numpy as np

from ecsynth.model.descent import minimise


def test_a_linear_fit_agrees_with_the_closed_form():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(20, 3)), rng.normal(size=(20, 2))

    def loss(w):
        return anp.sum((x @ w["matrix"] + w["bias"] - y) ** 2)

    found = minimise(loss, {"matrix": np.zeros((3, 2)), "bias": [0, 0]}, steps=200)
    exact = np.linalg.lstsq(np.column_stack([x, np.ones(20)]), y)[0]
    assert np.allclose(np.vstack([found.arrays["matrix"], found.arrays["bias"]]), exact, atol=1e-6)
    assert found.loss == loss(found.arrays)


def test_it_steps_back_from_where_the_loss_has_no_value():
    found = minimise(lambda w: 100 * w["x"] - anp.log(w["x"]), {"x": 0.5}, steps=100)
    assert np.isclose(found.arrays["x"], 0.01)
    assert minimise(lambda w: anp.log(w["x"]), {"x": -1.0}, steps=100).loss == np.inf


def test_it_stops_when_the_loss_is_small_enough_or_the_steps_run_out():
    def valley(w):
        return (1 - w["x"]) ** 2 + 100 * (w["y"] - w["x"] ** 2) ** 2

    start = {"x": -1.2, "y": 1.0}
    whole = minimise(valley, start, steps=500)
    early = minimise(valley, start, steps=500, enough=0.1)
    assert whole.loss < 1e-20 < early.loss <= 0.1
    assert minimise(valley, start, steps=5).steps < early.steps < whole.steps
