"""Each method against the exact posterior, which brute force and the plain evaluator give."""

import json
import math
import subprocess
import sys
from itertools import islice, pairwise, product
from typing import TypeVar

import pytest
from grammars import arithmetic, binding, recursive
from hypothesis import given, settings
from hypothesis import strategies as st

import ecsynth
from ecsynth import Domain, EcsynthError, Grammar, Task, Undefined, infer, noisy
from ecsynth.language.program import leaves
from ecsynth.language.types import Context
from ecsynth.model.holes import Filling, Hole, assemble

A, B = TypeVar("A"), TypeVar("B")
TWELVE = Task("twelve", [((3,), 12)], likelihood=noisy(alpha=0.99, outcomes=100))


def polymorphic():
    """What fills the first argument of `same` or `second` changes what may fill the next."""

    def same(a: A, b: A) -> bool:
        return a == b

    def second(a: A, b: B) -> B:
        return b

    def count(flag: bool) -> int:
        return int(flag)

    return Domain("poly", primitives=[same, second, count], constants={"one": 1, "yes": True})


def up_to(model, request, size):
    """Every program with at most so many leaves."""
    pending = [((), (Hole(request),), Context())]
    while pending:
        done, holes, context = pending.pop()
        if not holes:
            yield assemble(done)
        elif len(done) + len(holes) <= size:
            hole, lambdas = holes[0].entered(context)
            for head, _, arguments, after in model.choices(hole.type, hole.scope, context):
                filled = (*done, Filling(lambdas, head, len(arguments)))
                pending.append((filled, hole.inner(arguments) + holes[1:], after))


def exact(domain, task, size, term=lambda program: 0.0):
    (task,), model = domain.prepare([task]), domain.library
    joint = {
        p: math.exp(model.log_prior(p, task.request) + term(p) + task.score(p))
        for p in up_to(model, task.request, size)
    }
    return {p: mass / sum(joint.values()) for p, mass in joint.items() if mass}


def distance(weights, truth):
    total = sum(weights.values())
    return sum(abs(weights.get(p, 0) / total - truth.get(p, 0)) for p in {*weights, *truth}) / 2


CASES = {
    "bound variables": (binding, Task("t", [((2,), 4)], likelihood=noisy(0.9, 10)), 9),
    "exact match": (binding, Task("t", [((2,), 4), ((3,), 6)]), 9),
    "recursion": (recursive, Task("t", [((2,), 1), ((0,), 0)], likelihood=noisy(0.8, 4)), 8),
    "polymorphism": (polymorphic, Task("t", [((1,), 1), ((2,), 0)], likelihood=noisy(0.8, 3)), 6),
    "function": (binding, Task("t", type="a -> b", log_likelihood=lambda f: -abs(f(2) - 5)), 8),
}
CHAINS = {
    "regeneration": {"insert_delete": 0},
    "mostly insert and delete": {"insert_delete": 0.9},
    "tempering": {"temperatures": [1, 2, 5], "chains": 2},
}


@pytest.mark.parametrize("case", CASES)
def test_visit_frequencies_match_the_exact_posterior(case):
    make, task, size = CASES[case]
    domain = ecsynth.load_domain(make())
    truth = exact(domain, task, size)
    assert len(truth) > 20 and max(truth.values()) < 0.9
    common = {"steps": 2_000_000, "max_size": size, "keep": 10_000}
    for options in CHAINS.values():
        posterior = infer(domain, task, **common, **options)
        assert distance({h.program: h.visits for h in posterior.programs}, truth) < 0.025
        assert distance({h.program: h.posterior for h in posterior.programs}, truth) < 0.002
        assert posterior.r_hat < 1.01
    drawn = infer(domain, task, method="prior", **common).programs
    assert (
        distance({h.program: h.visits * math.exp(h.log_likelihood) for h in drawn}, truth) < 0.025
    )


def test_moves_of_limited_reach_keep_the_balance_among_sizes():
    grammar = Grammar("E")
    grammar.add("E", "({} + 1)", ["E"], 19)
    grammar.add("E", "0")
    task = Task("odd", type="int", log_likelihood=lambda n: n % 2)
    posterior = infer(grammar, task, steps=1_000_000, max_size=40)
    truth = exact(ecsynth.load_domain(grammar), task, 40)
    assert distance({h.program: h.visits for h in posterior.programs}, truth) < 0.015


def test_a_term_is_added_to_the_prior():
    def term(program):
        return -math.inf if "+" in str(program) else 0.3 * len(list(leaves(program)))

    domain, task = ecsynth.load_domain(binding()), CASES["bound variables"][1]
    posterior = infer(domain, task, steps=1_000_000, max_size=9, prior=lambda h: term(h.program))
    truth = exact(domain, task, 9, term)
    assert distance({h.program: h.visits for h in posterior.programs}, truth) < 0.02
    listed = infer(domain, task, method="enumerate", steps=50, prior=lambda h: term(h.program))
    assert listed.best.log_prior == pytest.approx(posterior.best.log_prior)


@pytest.mark.parametrize(
    ("method", "steps"), [("mh", 100_000), ("prior", 10**6), ("enumerate", 500)]
)
def test_the_three_best_for_twelve(method, steps):
    first, *others = infer(arithmetic(), TWELVE, method=method, steps=steps, seed=0).top(3)
    assert str(first) == "0" and first.log_joint == pytest.approx(-9.928066856837376, abs=1e-9)
    assert {str(h) for h in others} == {"(x * 4)", "(4 * x)"}
    for h in others:
        assert h.log_joint == pytest.approx(-9.987174796293544, abs=1e-9) and h(5) == 20


@settings(max_examples=12)
@given(st.sampled_from(["lists", arithmetic(), binding(), recursive()]), st.integers(0, 99))
def test_the_kernel_scores_as_the_model_and_the_evaluator_do(source, seed):
    domain = ecsynth.load_domain(source)
    rows = [(([3, 1],), 1), (([],), 0)] if source == "lists" else [((3,), 6), ((0,), 0), ((3,), 4)]
    (task,) = domain.prepare([Task("t", rows, likelihood=noisy(0.5, 3))])
    method = ["mh", "evolve"][seed % 2]
    for h in infer(domain, task, method=method, steps=1500, seed=seed, keep=150).programs:
        assert h.log_prior == pytest.approx(domain.library.log_prior(h.program, task.request))
        assert h.log_likelihood == pytest.approx(task.score(h.program))


def test_enumeration_bounds_the_mass_that_it_has_not_seen():
    grammar = Grammar("E")
    grammar.add("E", "({} + 1)", ["E"])
    grammar.add("E", "0")
    task = Task("five", [((), 5)], likelihood=noisy(0.9, 10))
    joint = [0.5 ** (n + 1) * (0.91 if n == 5 else 0.01) for n in range(100)]
    bounds = [infer(grammar, task, method="enumerate", steps=n).unseen for n in (3, 6, 20)]
    for n, bound in zip((3, 6, 20), bounds, strict=True):
        assert sum(joint[n:]) / sum(joint) <= bound < 1
    assert bounds[-1] < 1e-4


def test_enumeration_of_a_finite_grammar_ends():
    grammar = Grammar("E")
    grammar.add("E", "1", weight=3)
    grammar.add("E", "2")
    task = Task("t", [((), 2)], likelihood=noisy(0.5, 2))
    posterior = infer(grammar, task, method="enumerate")
    assert (posterior.steps, posterior.unseen) == (2, 0)
    assert dict(posterior.predictive()) == pytest.approx({1: 0.5, 2: 0.5})


@pytest.mark.parametrize("bad", [math.nan, -math.inf])
@pytest.mark.parametrize("method", ["mh", "prior", "enumerate", "evolve"])
def test_a_start_with_no_likelihood_is_left_and_never_listed(method, bad):
    task = Task("t", [((3,), 12)], likelihood=lambda got, wanted: 0.0 if got == wanted else bad)
    posterior = infer(
        arithmetic(), task, method=method, steps=400 if method == "enumerate" else 50_000
    )
    assert posterior.solved and all(h(3) == 12 for h in posterior.programs)
    assert sum(h.posterior for h in posterior.programs) == pytest.approx(1)


def test_a_chain_that_has_recovered_stays_possible():
    chain = ecsynth.sampler(arithmetic(), Task("t", [((3,), 12)]), chains=1, temperatures=[1, 3])
    possible = [h.log_likelihood == 0 for h in islice(chain, 10_000)]
    assert not possible[0] and possible[-1] and possible == sorted(possible)
    assert chain.steps == 20_000


def test_hypotheses_that_differ_in_variable_names_are_one():
    posterior = infer(binding(), CASES["exact match"][1], steps=100_000)
    texts = [str(h) for h in posterior.programs]
    assert "(lambda y: (y + y))(x)" in texts and "(lambda y2: (y2 + y2))(x)" not in texts
    assert len({h.program for h in posterior.programs}) == len(set(texts)) == len(texts)


def test_chains_that_are_stuck_apart_disagree():
    grammar = Grammar("E")
    grammar.add("E", "({}, {}, {}, {}, {}, {}, {}, {})", ["B"] * 8)
    for digit in range(4):
        grammar.add("B", digit)
    task = Task("t", type="a", log_likelihood=lambda v: 30 * max(map(v.count, v)) + v[0])
    assert infer(grammar, task, steps=8000, burn_in=4000, chains=8).r_hat > 1.5


def test_the_result_depends_on_the_seed_and_the_steps_alone():
    def run(**options):
        posterior = infer(arithmetic(), TWELVE, steps=1_500_000, **options)
        return [(str(h), h.visits) for h in posterior.top(5)], posterior.distinct

    (roomy, few), (cramped, more) = run(), run(memory=2**24)
    assert more > few  # it has had to forget, and so counts some programs again
    assert roomy == cramped != run(seed=1)[0]


def test_a_library_whose_situations_fill_the_memory_gives_the_same_chain():
    task = Task("t", [(([3, 1],), 1), (([5, 4, 2],), 4)], likelihood=noisy(0.5, 3))
    roomy, cramped = (infer("lists", task, steps=30_000, memory=m, keep=20) for m in (2**30, 2**24))
    assert cramped.distinct > roomy.distinct
    assert [(h, h.visits) for h in roomy.top(5)] == [(h, h.visits) for h in cramped.top(5)]


def test_recursion_learns_the_triangular_numbers():
    task = Task("t", [((n,), n * (n + 1) // 2) for n in range(6)], likelihood=noisy())
    assert infer(recursive(), task, steps=300_000, temperatures=[1, 2, 4]).best(20) == 210


def test_recursion_on_two_arguments_stops_at_its_depth():
    grammar = Grammar("E", ["a", "b"])
    grammar.add("E", "(a if b == 0 else {})", ["E"])
    grammar.add("A", "b")
    grammar.add("B", "a % b")
    grammar.recurse(["A", "B"], depth=3)
    task = Task("gcd", [((12, 18), 6), ((13, 8), 1)], likelihood=noisy(0.5, 2))
    best = infer(grammar, task, steps=1000).best
    assert str(best) == "(a if b == 0 else recurse(b, a % b))"
    assert best.log_likelihood == pytest.approx(math.log(0.75 * 0.25))
    assert best.log_likelihood == pytest.approx(task.score(best.program))


def test_the_predictive_counts_programs_with_no_value():
    grammar = Grammar("E", ["x"])
    grammar.add("E", "1 // x")
    grammar.add("E", "x", weight=3)
    posterior = infer(grammar, Task("t", [((1,), 1)]), steps=1000)
    assert dict(posterior.predictive(0)) == pytest.approx({0: 0.75, Undefined: 0.25})
    assert [bar.get_width() for bar in posterior.plot_top().axes[0].patches] == pytest.approx(
        [0.75, 0.25]
    )
    assert len(posterior.plot_predictive(0).axes[0].patches) == 2


def test_the_size_principle_serves_a_typed_library():
    task = Task("t", [((), 0), ((), 1)], type="list(int)", likelihood=ecsynth.size_principle())
    assert sorted(infer("lists", task, steps=20_000).best()) == [0, 1]


def test_evolution_solves_the_multiplexer_within_the_size_limit():
    grammar = Grammar("B", list("abcdef"))
    grammar.add("B", "({} if {} else {})", ["B"] * 3, 2)
    grammar.add("B", "({} and {})", ["B"] * 2, 2)
    for name in "abcdef":
        grammar.add("B", name)
    rows = [(r, r[2 + 2 * r[0] + r[1]]) for r in product([False, True], repeat=6)]
    posterior = infer(grammar, Task("mux", rows), method="evolve", max_size=30)
    assert all(posterior.best(*inputs) == output for inputs, output in rows)
    assert posterior.steps < 300_000 and len(list(leaves(posterior.best.program))) <= 30


def test_evolution_takes_any_fitness_and_keeps_its_elite():
    task = Task("big", type="int -> int", log_likelihood=lambda f: -abs(f(3) - 1234))
    options = {"method": "evolve", "population": 60, "patience": 1000}
    fitness = [h.log_likelihood for h in islice(ecsynth.sampler(arithmetic(), task, **options), 60)]
    assert all(a <= b for a, b in pairwise(fitness)) and fitness[-1] > -10 > fitness[0]


def test_evolution_on_a_typed_library():
    task = Task("second", [(([1, 2, 3],), 2), (([9, 7],), 7), (([5, 4, 4, 8],), 4)])
    assert infer("lists", task, method="evolve", population=100).best([6, 8, 1]) == 8


def test_the_closest_program_is_shown_when_nothing_fits():
    posterior = infer(binding(), Task("t", [((1,), 2), ((2,), 4), ((3,), -1)]), steps=5000)
    assert not posterior.solved and posterior.best is None and posterior.closest(2) == 4


def test_a_learned_library_is_the_prior():
    domain = ecsynth.load_domain(grammar := arithmetic())
    invention = domain.parse("#(lambda (* (x $0) (x $0)))")
    task = Task("t", [((n,), n**4) for n in range(4)])
    best = infer(grammar, task, library=grammar.model.with_invention(invention)).best
    assert str(best) == "(f1(x) * f1(x))"


def test_a_bug_in_a_users_function_comes_out():
    def typo(n):
        return n + missing  # noqa: F821

    with pytest.raises(NameError):
        infer(arithmetic(), TWELVE, prior=typo)
    grammar = arithmetic()
    grammar.add("EXPR", typo, ["EXPR"])
    with pytest.raises(EcsynthError, match="primitive typo has a bug"):
        infer(grammar, TWELVE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gibbs"}, "no method"),
        ({"chain": 2}, "no option 'chain'"),
        ({"temperatures": [2, 3]}, "temperatures are 1"),
        ({"temperatures": 3}, "temperatures are 1"),
        ({"prior": 3}, "prior must be a function"),
        ({"steps": 0}, "steps must be"),
        ({"elite": 500}, "elite"),
        ({"max_size": 2}, "within max_size"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(EcsynthError, match=message):
        infer(recursive(), TWELVE, **options)


def test_the_command(tmp_path):
    examples = [{"inputs": [], "output": n} for n in range(2, 100, 2)]
    (tmp_path / "evens.json").write_text(json.dumps(examples))
    arguments = ["infer", "numbers", "--tasks", tmp_path / "evens.json", "--steps", "60000"]
    command = [sys.executable, "-m", "ecsynth", *arguments, "--top", "3", "--json"]
    (task,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["tasks"]
    assert (task["name"], task["solved"], len(task["programs"])) == ("evens", True, 3)
    assert task["programs"][0]["readable"] == "map(lambda y: (y + y), range(1, 100))"
    assert task["programs"][0]["log_likelihood"] == pytest.approx(49 * math.log(0.99 / 50 + 1e-4))


def test_enumeration_shows_the_closest_program_if_none_is_possible():
    task = Task("nearly", [((2,), 4), ((3,), 9), ((5,), 25), ((7,), "no")])
    posterior = infer(arithmetic(), task, method="enumerate", steps=1000)
    assert (posterior.best, str(posterior.closest)) == (None, "(x * x)")
