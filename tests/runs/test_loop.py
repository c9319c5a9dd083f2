"""The loop, its schedule and the groups, without workers."""

import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecsynth import Domain, Task
from ecsynth.loop import LEAST_BATCH, Iteration, State, batch, iterate, next_share
from ecsynth.model.frontier import Entry, Frontier
from ecsynth.model.result import Outcome, Result
from ecsynth.runs.groups import LARGEST, deal, fixed_count


def add(a: int, b: int) -> int:
    return a + b


def test_the_loop_learns_from_solutions_only_and_stops_at_convergence():
    domain = Domain("sums", primitives=[add], constants={"0": 0, "1": 1})
    request = domain.primitives["1"].type
    results = tuple(
        Result(Frontier(text, request, (Entry(domain.parse(text), -1.0, score),)), outcome)
        for text, score, outcome in [("1", 0.0, Outcome.SOLVED), ("0", -1.0, Outcome.EXHAUSTED)]
    )
    states = list(
        iterate(
            State(domain.library, results),
            allot=lambda history: float(len(history) < 10),
            explore=lambda state, share: state.results,
            compress=lambda library, solutions, share: (library, solutions),
            objective=lambda library, solutions: library.bound(solutions),
        )
    )
    assert [state.history[-1].solved for state in states] == [1, 1]
    assert states[-1].converged
    news = (*results, results[0])  # solved since the last iteration
    assert not State(domain.library, news, states[-1].history).converged
    library, (one, zero) = states[-1].model, [r.frontier.entries[0] for r in states[-1].results]
    assert library.weights[one.program] > library.weights[zero.program]
    assert library.weights[zero.program] == pytest.approx(library.weights[domain.parse("add")])
    assert zero.log_prior == library.log_prior(zero.program, request)


@given(st.floats(0.001, 2), st.none() | st.integers(1, 30), st.randoms(use_true_random=True))
def test_the_schedule_ends_within_the_budget_and_uses_most_of_it(first, limit, rng):
    history, left, solved = [], 1.0, 0
    while share := next_share(history, first, left, limit):
        left -= share
        solved += rng.random() < 0.5
        history.append(Iteration(solved, 0.0, share))
    assert 0 <= left < 0.5
    assert len(history) == limit if limit else len(history) < 40


def test_effort_grows_faster_when_nothing_is_found():
    def after(*solved):
        return next_share([Iteration(n, 0.0, 0.01) for n in solved], 0.01, 1.0, None)

    assert 0.01 < after(3, 5) < after(5, 5) == after(0)


def tasks_of(types):
    return [Task(str(i), type=t, log_likelihood=float) for i, t in enumerate(types)]


@given(
    st.lists(st.sampled_from(["int -> int", "int -> bool", "bool"]), min_size=1), st.integers(1, 9)
)
def test_every_task_is_in_one_group_and_no_group_is_huge(types, count):
    tasks = tasks_of(types)
    groups = deal(tasks, {t.name for t in tasks[::3]}, count)
    assert Counter(t for group in groups for t in group) == Counter(tasks)
    assert 0 < len(groups) <= count
    assert max(map(len, groups)) <= 2 * len(tasks) / count + 2


def test_unsolved_tasks_are_spread_evenly_and_a_small_family_stays_together():
    tasks = tasks_of(["int -> int"] * 20 + ["bool -> int"] * 4)
    solved = {t.name for t in tasks[:20:2]}
    groups = deal(tasks, solved, 2)
    assert [sum(t.name not in solved for t in group) for group in groups] == [7, 7]
    assert any(set(tasks[20:]) <= set(group) for group in groups)


@given(st.integers(16, 10_000))
def test_groups_under_steps_come_in_pairs(tasks):
    assert fixed_count(tasks) % 2 == 0
    assert tasks / fixed_count(tasks) <= LARGEST


@pytest.mark.parametrize(("solved", "unsolved"), [(30, 40), (0, 1000), (990, 10), (500, 500)])
def test_a_batch_favours_unsolved_tasks_and_in_time_reaches_all(solved, unsolved):
    outcomes = [Outcome.SOLVED] * solved + [Outcome.BUDGET_SPENT] * unsolved
    results = [Result(Frontier(str(i), None), outcome) for i, outcome in enumerate(outcomes)]
    batches = [batch(results, 1000, random.Random(seed)) for seed in range(100)]
    for names in batches:
        assert len(names) == min(LEAST_BATCH, len(results))
        assert sum(int(name) >= solved for name in names) >= min(unsolved, LEAST_BATCH * 3 // 4)
        assert any(int(name) < solved for name in names) == bool(solved)
    assert len(set().union(*batches)) == len(results) == len(batch(results, 1e9, random.Random()))


def test_a_small_suite_is_searched_whole_whatever_its_outcomes():
    results = [Result(Frontier(outcome.name, None), outcome) for outcome in Outcome]
    assert batch(results, 1, random.Random(0)) == {outcome.name for outcome in Outcome}
