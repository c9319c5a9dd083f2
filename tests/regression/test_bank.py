"""Operators over rows, and the bank, against plain Python."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecsynth import Bank, EcsynthError
from ecsynth.regression.operators import BUNDLED, function_of, operators, over_rows

FIVE = ["add", "mul", "min", "max", "mod"]
XS = np.arange(10.0) - 3


def plainly(function, *arguments):
    try:
        return function(*arguments)
    except (ArithmeticError, ValueError):
        return math.nan


def picky(a):
    if a < 0:
        raise ValueError("negative")
    return a + 1


def worded(a, b):
    return float(f"{a / b:.1f}")


@pytest.mark.parametrize("operator", [*BUNDLED.values(), *operators([picky, worded, np.cbrt])])
def test_a_loop_computes_what_its_function_does(operator):
    arity = str(operator.type).count("->")
    rows = list(itertools.product([-2.5, -1.0, 0.0, 0.5, 3.0], repeat=arity))
    got = over_rows(operator)(*np.transpose(rows))
    expected = [plainly(function_of(operator), *row) for row in rows]
    np.testing.assert_allclose(np.where(np.isfinite(got), got, math.nan), expected)


def test_depths_have_the_known_counts_and_merging_loses_no_behaviour():
    whole, merged = Bank.of(FIVE, [XS, 4, 5], merge=False), Bank.of(FIVE, [XS, 4, 5])
    for count in (48, 11_523):
        whole.deepen()
        merged.deepen()
        assert len(whole) == count
        behaviours = {tuple(line) for line in whole.values if np.isfinite(line).all()}
        assert sorted(map(tuple, merged.values)) == sorted(behaviours)
    with pytest.raises(EcsynthError, match="closest"):
        whole.deepen()


@given(st.lists(st.floats(-50, 50), min_size=10, max_size=10))
def test_the_closest_is_the_best_of_the_next_depth(target):
    bank = Bank.of(FIVE, [XS, 4, 5])
    bank.deepen()
    quick, slow = bank.closest(target), bank.closest(target, abandon=False)
    assert quick[:3] == slow[:3] and quick.computed < slow.computed
    bank.deepen()
    assert quick.error == pytest.approx(((bank.values - target) ** 2).mean(axis=1).min())


def test_growth_by_cost_misses_no_cheap_behaviour():
    costs = {BUNDLED["sub"]: 1.5, BUNDLED["mul"]: 2.0, BUNDLED["sin"]: 3.2}
    leaves = np.random.default_rng(0).normal(size=(2, 6))
    grown, deep = Bank(costs, leaves, [1.0, 1.7]), Bank(costs, leaves, [1.0, 1.7], merge=False)
    grown.grow(3000, np.random.default_rng(0))
    deep.deepen()
    deep.deepen()
    for line, nats in zip(deep.values, deep.nats, strict=True):
        if nats < 12:
            assert grown.nats[np.isclose(grown.values, line).all(axis=1)].min() <= nats + 1


def test_a_term_and_its_negative_stay_apart():
    bank = Bank.of(["sub"], [XS + 0.5, 4])
    bank.deepen()
    assert sorted(bank.values[:, 0]) == [-6.5, -2.5, 0.0, 4.0, 6.5]
