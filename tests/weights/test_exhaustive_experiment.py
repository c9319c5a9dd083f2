import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

E = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "experiments/exhaustive.py")))
NUMBERS = st.lists(st.integers(-400, 400).map(lambda n: n / 20), min_size=10, max_size=10)


def test_the_experiment_lists_counts_and_agrees_with_itself():
    points = [word for x in range(-4, 6) for word in ("--point", str(x), str(x**5 % 17))]
    tables = json.loads(CliRunner().invoke(E.main, ["--json", "--time", "0", *points]).output)
    assert [row["trees"] for row in tables["sizes"]] == [48, 11_523, 663_897_648]
    assert len({row["tree"] for row in tables["depth 1"]}) == 48
    assert [row["tree"] for row in tables["zero error"]] == ["(x * x)"]
    quick, slow = tables["savings"][:2]
    assert quick["error"] == slow["error"] and quick["values"] < slow["values"]


def test_the_count_of_operators_is_that_of_the_trees():
    bank = E.bank_of(np.arange(10.0), 2, merge=False)
    held = [bank.fold(t, lambda _: 0, lambda _, a, b: 1 + a + b) for t in range(len(bank))]
    assert sum(held) == E.sizes()[1]["operators in them"]


@settings(max_examples=8)
@given(NUMBERS, NUMBERS)
def test_depth_two_is_brute_force_and_a_planted_tree_of_depth_three_is_met(xs, ys):
    xs, ys = np.array(xs), np.array(ys)
    assert E.scan(xs, ys, 2)["error"] == pytest.approx(E.brute_force(xs, ys))
    planted = (xs * xs + xs % 5) * np.maximum(xs + 4, np.minimum(xs, 5))
    assert E.scan(xs, planted)["error"] == 0
