import math
from collections import Counter
from itertools import islice

import pytest
from grammars import arithmetic, binding, recursive
from hypothesis import given
from hypothesis import strategies as st

import ecsynth
from ecsynth import EcsynthError, Grammar, Task, Undefined, evaluate
from ecsynth.model.frontier import Entry, Frontier


def weights(grammar):
    return {rule.name: math.exp(w) for rule, w in grammar.model.weights.items()}


def test_variables_count_in_the_normalisation_wherever_they_are_in_scope():
    expected = (1.5 / 6) * (1.5 / 9) * (1 / 12) * (3 / 12) ** 2 * (3 / 9) * (2 / 6)
    text = "(lambda y: (lambda y2: (y + y2))(y))(x)"
    grammar = binding()
    assert grammar.log_prior(text) == pytest.approx(math.log(expected), abs=1e-12)
    assert evaluate(grammar.parse(text), 5) == 10
    with pytest.raises(EcsynthError, match="does not derive"):
        grammar.parse("(y + 1)")


def test_enumeration_scoring_and_sampling_agree():
    grammar = binding()
    listed = dict(ecsynth.enumerate_programs(grammar.model, grammar.request, nats=9))
    assert len(listed) > 100 and sum(map(math.exp, listed.values())) < 1
    assert all(grammar.log_prior(p) == pytest.approx(prior) for p, prior in listed.items())
    small = {p: math.exp(prior) for p, prior in listed.items() if str(p).count(" ") <= 5}
    counts = Counter(islice(grammar.sample(seed=1, max_size=60), 4000))
    likeliest = max(small, key=small.get)
    for program, p in small.items():
        expected = counts[likeliest] * p / small[likeliest]
        assert abs(counts[program] - expected) < 4 * math.sqrt(expected) + 3


@given(st.sampled_from([arithmetic(), binding(), recursive()]), st.integers(0, 10_000))
def test_shown_programs_parse_back_and_compute_what_python_computes(grammar, seed):
    program = next(grammar.sample(seed=seed, max_size=20))
    text = grammar.show(program)
    assert grammar.parse(text) == program
    assert ecsynth.load_domain(grammar).parse(str(program)) == program
    try:
        value = evaluate(program, 3)
    except Undefined:
        return
    python = {}
    exec(f"recurse = lambda {grammar.arguments[0]}: {text}", python)
    assert python["recurse"](3) == value


def test_names_of_bound_variables_make_no_difference():
    def stored(prefix):
        grammar = Grammar("EXPR")
        grammar.add("EXPR", "({})(1)", ["F"])
        grammar.bind("F", "EXPR", "EXPR", prefix=prefix)
        return grammar.log_prior(f"(lambda {prefix}: {prefix})(1)")

    assert stored("y") == stored("z") == pytest.approx(math.log(0.5))
    grammar = binding()
    listed = [p for p, _ in ecsynth.enumerate_programs(grammar.model, grammar.request, nats=9)]
    assert len({grammar.show(program) for program in listed}) == len(listed)


def test_the_untaken_branch_is_not_evaluated():
    calls = []

    def note(value):
        calls.append(value)
        return 1 / value

    grammar = Grammar("E", ["x"])
    grammar.add("E", "({} if {} else {})", ["E", "E", "E"])
    grammar.add("E", "({} or {})", ["E", "E"])
    grammar.add("E", note, ["E"])
    grammar.add("E", "x")
    assert evaluate(grammar.parse("(note(x) if x else x)"), 0) == 0
    assert evaluate(grammar.parse("(x or note(x))"), 2) == 2
    assert calls == []


def test_templates_see_local_names_builtins_and_arguments():
    def shade(thing):
        return thing["colour"]

    grammar = Grammar("B", ["things", "t1"])
    grammar.add("B", "exists({}, things)", ["TEST"])
    grammar.add("B", "(shade({}) == t1)", ["THING"])
    grammar.bind("TEST", "B", "THING", prefix="o")
    program = grammar.parse("exists(lambda o: (shade(o) == t1), things)")
    things = [{"colour": "red"}, {"colour": "blue"}]
    assert [evaluate(program, things, colour) for colour in ("red", "green")] == [True, False]
    assert shade(things[0]) == "red"


def test_a_variable_may_be_a_function_and_a_lambda_may_have_two():
    grammar = Grammar("E", ["x"])
    grammar.add("E", "({})(abs, x)", ["F"])
    grammar.add("E", "({0} * {0})", ["E"])
    grammar.bind("F", "E", "E", prefix="f", takes=["E"])
    grammar.bind("F", "E", "E", 2.0, prefix="v")
    program = grammar.parse("(lambda f, v: f(v))(abs, x)")
    assert evaluate(program, -3) == 3
    assert grammar.log_prior(program) == pytest.approx(math.log(1 / 2 * 1 / 5 * 2 / 5))
    assert "E -> f(E)" in str(grammar) and "F -> lambda f, v: E" in str(grammar)


def test_recursion_beyond_its_depth_is_undefined():
    grammar = recursive(depth=10)
    triangle = grammar.parse("(n if n == 0 else (n + recurse((n - 1))))")
    assert evaluate(triangle, 10) == 55
    for program, n in [(triangle, 11), (grammar.parse("recurse(n)"), 1)]:
        with pytest.raises(Undefined):
            evaluate(program, n)


def test_a_tower_of_powers_is_undefined_at_once():
    grammar = Grammar("E")
    grammar.add("E", "({} ** {})", ["E", "E"])
    grammar.add("E", 9)
    with pytest.raises(Undefined):
        evaluate(grammar.parse("(9 ** (9 ** 9))"))


def test_a_tree_is_drawn():
    grammar = arithmetic()
    lines = grammar.tree(grammar.parse("((x + 1) * 4)")).splitlines()
    assert lines == ["(_ * _)", "|- (_ + _)", "|  |- x", "|  `- 1", "`- 4"]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([("E", "({} + {})", ["E", "E"])], r"ever ends: E -> \(E \+ E\)"),
        ([("E", "1"), ("E", "-{}", ["F"])], "E -> -F needs F, which has no rules"),
        ([("E", "missing({})", ["E"]), ("E", "1")], "'missing' is no argument"),
        ([("E", "{} +", ["E"]), ("E", "1")], "not a Python expression"),
        ([("E", "1 / 0")], "raises ZeroDivisionError"),
        ([("E", "{} + {}", ["E"])], "one {} for each"),
        ([("E", "{1, 2}")], "brace is doubled"),
        ([("E", "-{}", "E")], "a list of names"),
        ([("E", "1", [], 0)], "positive number"),
        ([("E", "1"), ("x", "2")], "x is a lambda or an argument"),
        ([], "needs E"),
    ],
)
def test_faults_name_the_rule(rules, message):
    with pytest.raises(EcsynthError, match=message):
        grammar = Grammar("E", ["x"])
        for rule in rules:
            grammar.add(*rule)
        ecsynth.load_domain(grammar)


def test_an_infinite_expected_size_names_the_rules():
    grammar = Grammar("E")
    grammar.add("E", "({} + {})", ["E", "E"], 3)
    grammar.add("E", "1")
    with pytest.raises(EcsynthError, match=r"expected size .* infinite.*opened by \+"):
        list(islice(grammar.sample(), 50))


def test_weights_from_programs_are_smoothed_frequencies():
    grammar = arithmetic()
    programs = [grammar.parse(text) for text in ("(x + 1)", "(x + x)", "x")]
    found = weights(fitted := grammar.fitted(programs, pseudo_counts=0.5))
    assert [found[name] * 14.5 for name in "+x1*"] == pytest.approx([2.5, 4.5, 1.5, 0.5], abs=1e-4)
    assert fitted.log_prior(programs[2]) == pytest.approx(math.log(4.5 / 14.5), abs=1e-4)
    assert weights(grammar)["+"] == 1


def test_fitting_recovers_the_weight_of_a_bound_variable():
    grammar = Grammar("E")
    grammar.add("E", "({})(0)", ["F"], 3)
    grammar.add("E", "1", weight=1)
    grammar.bind("F", "E", "E", 0.5)
    found = weights(grammar.fitted(islice(grammar.sample(), 3000), pseudo_counts=0.01))
    assert found["y"] / found["1"] == pytest.approx(0.5, rel=0.12)


def test_inside_outside_is_em_over_all_derivations():
    grammar = Grammar("S")
    grammar.add("S", "{} {}", ["S", "S"])
    grammar.add("S", "a {}", ["S"])
    grammar.add("S", "a", weight=2)
    grammar.add("S", "b", weight=2)
    texts = ["a b", "a a b", "b a b a", "a", "a b"]
    everything = [p for p, _ in ecsynth.enumerate_programs(grammar.model, grammar.request, depth=4)]
    frontiers = [
        Frontier(
            "", grammar.request, tuple(Entry(p, 0, 0) for p in everything if grammar.show(p) == t)
        )
        for t in texts
    ]
    assert [len(frontier.entries) for frontier in frontiers[:2]] == [2, 6]
    assert weights(grammar.fitted(texts)) == pytest.approx(
        weights(grammar.fitted(frontiers)), abs=1e-5
    )


def test_a_cycle_of_rules_without_text_is_refused():
    grammar = Grammar("A")
    grammar.add("A", "{}", ["A"])
    grammar.add("A", "1")
    with pytest.raises(EcsynthError, match="derives itself"):
        grammar.parse("1")


def test_likelihoods():
    grammar = Grammar("E")
    for text in ("{{2, 4}}", "3.0", "({} / 0)"):
        grammar.add("E", text, ["E"] * text.count("{}"))
    pair, three, undefined = map(grammar.parse, ("{2, 4}", "3.0", "(3.0 / 0)"))
    members = Task("", [((), 2), ((), 3)], likelihood=ecsynth.size_principle(0.9, 10))
    assert members.score(pair) == pytest.approx(math.log(0.46 * 0.01))
    assert members.score(undefined) == members.score(three) == pytest.approx(math.log(1e-4))
    near = Task("", [((), 4)], likelihood=ecsynth.gaussian(2))
    assert near.score(three) == pytest.approx(math.log(math.exp(-1 / 8) / math.sqrt(8 * math.pi)))
    assert near.score(pair) == near.score(undefined) == -math.inf
    assert near.solved_at < near.score(three)


def test_solve_uses_bound_variables():
    grammar = Grammar("L", ["xs"])
    grammar.add("L", "map({}, {})", ["F", "L"])
    grammar.add("L", "xs")
    grammar.add("N", "({} * {})", ["N", "N"])
    grammar.add("N", "3")
    grammar.bind("F", "N", "N")
    task = Task("squares", [(([1, 2, 5],), [3, 12, 75])])
    best = ecsynth.solve(grammar, task, steps=30_000, jobs=1, progress=False)[0].best
    assert best([10]) == [300] and str(best).startswith("map(lambda y: ")
    assert best.log_prior == pytest.approx(grammar.log_prior(str(best)))


def test_solve_recurses():
    grammar = Grammar("E", ["n"])
    grammar.add("E", "(1 if n == 0 else {})", ["E"])
    grammar.add("E", "n * {}", ["E"])
    grammar.add("E", "n - 1")
    grammar.recurse(["E"])
    task = Task("factorial", [((n,), math.factorial(n)) for n in range(6)])
    best = ecsynth.solve(grammar, task, steps=50_000, jobs=1, progress=False)[0].best
    assert best(10) == math.factorial(10)


def test_learn_invents_on_a_grammar_and_the_run_loads(tmp_path):
    grammar = arithmetic()
    tasks = [
        Task(f"{a} {b}", [((x,), a * (x * x + x + 7) + b) for x in range(5)])
        for a in (1, 2, 3)
        for b in (0, -8, 30)
    ]
    run = ecsynth.learn(grammar, tasks, steps=300_000, jobs=1, out=tmp_path, progress=False)
    assert run.train.solved >= 6 and run.library.inventions
    loaded = ecsynth.load(tmp_path, grammar)
    for task, result in zip(tasks, loaded.train, strict=True):
        if result.solved:
            assert task.score(result.best.program) == 0
            assert result.best.log_prior == pytest.approx(run.train[task.name].best.log_prior)
    assert str(loaded) == str(run)
    assert weights(grammar.fitted(run.train))["+"] > 0.1 > 1 / sum(weights(grammar).values())


def test_a_hypothesis_or_text_will_do_for_a_program():
    grammar = arithmetic()
    best = ecsynth.infer(grammar, Task("nine", [((3,), 9), ((4,), 16)]), steps=5000).best
    for form in (best, "(x * x)"):
        assert grammar.show(form) == "(x * x)"
        assert grammar.log_prior(form) == pytest.approx(best.log_prior)
        assert grammar.tree(form) == grammar.tree(best.program)
    assert str(grammar.fitted([best])) == str(grammar.fitted([best.program]))
    assert str(grammar.fitted("(x * x)")) == str(grammar.fitted(["(x * x)"]))
    with pytest.raises(EcsynthError, match="expected a program"):
        grammar.show(4)


def test_functions_of_one_name_read_differently():
    grammar = Grammar("N", ["x"])
    grammar.add("N", lambda n: 2 * n, ["N"])
    grammar.add("N", lambda n: 3 * n, ["N"])
    grammar.add("N", "x")
    assert ecsynth.evaluate(grammar.parse("function(function_2(function_2(x)))"), 1) == 18
