import functools
import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecsynth import EcsynthError
from ecsynth.domains.lists import domain
from ecsynth.language.syntax import parse_type
from ecsynth.model import reweighting
from ecsynth.model.enumeration import enumerate_programs
from ecsynth.model.frontier import Entry, Frontier, log_sum
from ecsynth.model.library import VARIABLE, Library

REQUEST = parse_type("list(int) -> int")
COMPETITORS = [VARIABLE, *domain.primitives.values()]


@functools.cache
def programs():
    return [program for program, _ in enumerate_programs(domain.library, REQUEST, nats=12)]


def frontier(*pairs):
    return Frontier("task", REQUEST, tuple(Entry(p, 0.0, score) for p, score in pairs))


entries = st.tuples(st.deferred(lambda: st.sampled_from(programs())), st.floats(-5, 0))
corpora = st.lists(
    st.lists(entries, min_size=1, max_size=4).map(lambda e: frontier(*e)), max_size=8
)
libraries = st.lists(st.floats(-8, 3), min_size=23, max_size=23).map(
    lambda weights: domain.library.with_weights(dict(zip(COMPETITORS, weights, strict=True)))
)
pseudo_counts = st.sampled_from([0.01, 1.0, 30.0])


@given(libraries, corpora, pseudo_counts)
def test_the_bound_is_the_evidence_plus_the_pseudo_count_term(library, frontiers, pseudo):
    evidence = sum(
        log_sum(library.log_prior(e.program, REQUEST) + e.log_likelihood for e in f.entries)
        for f in frontiers
    )
    weights = [library.weight(c) for c in COMPETITORS]
    term = pseudo * sum(w - log_sum(weights) + math.log(len(weights)) for w in weights)
    assert library.bound(frontiers, pseudo) == pytest.approx(evidence + term, abs=1e-8)


@given(libraries, corpora, pseudo_counts)
def test_no_single_step_lowers_the_bound(library, frontiers, pseudo):
    bounds = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reweighting, "MAX_ITERATIONS", 1)
        for _ in range(5):
            bounds.append(library.bound(frontiers, pseudo))
            library = library.reweighted(frontiers, pseudo)
    assert all(after >= before - 1e-9 for before, after in itertools.pairwise(bounds))


def test_the_result_is_a_maximum_in_every_weight():
    frontiers = [frontier((p, 0.0), (q, -1.0)) for p, q in itertools.pairwise(programs()[::15])]
    fitted = domain.library.reweighted(frontiers)
    weights = {c: fitted.weight(c) for c in COMPETITORS}
    for competitor, change in itertools.product(COMPETITORS, (-0.01, 0.01)):
        moved = fitted.with_weights({**weights, competitor: weights[competitor] + change})
        assert moved.bound(frontiers) < fitted.bound(frontiers)


def test_with_one_kind_of_hole_the_weights_are_smoothed_counts():
    zero, one = domain.parse("0"), domain.parse("1")
    library = Library.uniform([zero, one])
    frontiers = [Frontier("task", parse_type("int"), (Entry(p, 0, 0),)) for p in [zero] * 9 + [one]]
    fitted = library.reweighted(frontiers, 1.0)
    assert fitted.weights[zero] - fitted.weights[one] == pytest.approx(math.log(10 / 2), abs=1e-4)


def test_unused_productions_stay_within_reach():
    total = domain.parse("(lambda (fold $0 0 (lambda (lambda (+ $0 $1)))))")
    fitted = domain.library.reweighted([frontier((total, 0.0))] * 100)
    lead = fitted.weights[domain.parse("+")] - fitted.weights[domain.parse("*")]
    assert 1 < lead < 4
    assert fitted.log_prior(total, REQUEST) > domain.library.log_prior(total, REQUEST) + 3


def test_frontiers_with_nothing_to_teach_leave_the_weights_uniform():
    useless = [frontier(), frontier((domain.parse("7"), 0.0)), frontier((programs()[0], -math.inf))]
    assert domain.library.reweighted(useless) == domain.library
    assert domain.library.bound(useless) == pytest.approx(0)


def test_extreme_weights_stay_finite():
    weights = {c: -2000.0 * (i % 2) for i, c in enumerate(COMPETITORS)}
    frontiers = [frontier((p, 0.0), (q, -900.0)) for p, q in itertools.pairwise(programs()[:30])]
    library = domain.library.with_weights(weights)
    assert library.bound(frontiers) < library.reweighted(frontiers).bound(frontiers) < 0


@pytest.mark.parametrize("pseudo", [0, -1, math.nan])
def test_pseudo_counts_must_be_positive(pseudo):
    with pytest.raises(EcsynthError, match="pseudo_counts"):
        domain.library.reweighted([], pseudo)
