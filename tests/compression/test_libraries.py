"""Typed frontiers: what is invented, and what rewriting must keep."""

import math
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecsynth import EcsynthError, Undefined, evaluate, infer_type, parse_type, readable
from ecsynth.compression import Settings, compress_library, objective
from ecsynth.compression.settings import RULES
from ecsynth.domains.lists import domain
from ecsynth.language.program import Invention, leaves
from ecsynth.language.reduction import beta_reduce, eta_long
from ecsynth.language.types import is_arrow, split
from ecsynth.model.frontier import Entry, Frontier

NUMBERS = ["0", "1", "(length $0)", "(car $0)", "(index 1 $0)", "(- 0 1)"]


def frontier(name, *texts, request="list(int) -> list(int)"):
    entries = tuple(Entry(domain.parse(text), 0.0, 0.0) for text in texts)
    return Frontier(name, parse_type(request), entries)


def tasks(texts, **options):
    return [frontier(f"task {i}", text, **options) for i, text in enumerate(texts)]


def library_with(*texts):
    library = domain.library
    for text in texts:
        library = library.with_invention(domain.parse(text))
    return library


def meanings(frontier):
    normal = [beta_reduce(entry.program, inline=True) for entry in frontier.entries]
    return list(dict.fromkeys(eta_long(program, frontier.request) for program in normal))


def bodies(library):
    return [readable(invention.body, library.names) for invention in library.inventions]


def compressed(frontiers, library=domain.library, valid=None, **options):
    """The result, once it is seen to keep everything that it must."""
    chosen = Settings(**options)
    new, rewritten = compress_library(library, frontiers, chosen, valid=valid)
    if new is library:
        assert rewritten == frontiers
        return new, rewritten
    assert objective(new, rewritten, chosen) > objective(library, frontiers, chosen)
    assert len(set(new.names.values())) == len(new.inventions)
    for invention in new.inventions:
        assert all(p in new.weights for p in leaves(invention.body) if isinstance(p, Invention))
    for old, now in zip(frontiers, rewritten, strict=True):
        assert (now.name, now.request, meanings(now)) == (old.name, old.request, meanings(old))
        programs = [entry.program for entry in now.entries]
        assert len(set(programs)) == len(programs)
        assert {*map(infer_type, programs)} == {infer_type(entry.program) for entry in old.entries}
        for program, log_prior, _ in now.entries:
            assert program == eta_long(program, now.request)
            assert -math.inf < log_prior == pytest.approx(new.log_prior(program, now.request))
    return new, rewritten


def draw(rng, wanted, depth, scope):
    """A program of type "i" (int) or "l" (list), from few shapes so that fragments repeat."""
    atoms = [f"${i}" for i, t in enumerate(scope) if t == wanted]
    if depth <= 0:
        return rng.choice(atoms + {"i": ["0", "1"], "l": ["empty"]}[wanted])
    shapes = {
        "i": [
            ("(+ 1 {})", "i"),
            ("(* {0} {0})", "i"),
            ("(car (cdr {}))", "l"),
            ("(length {})", "l"),
        ],
        "l": [
            ("(map (lambda (+ $0 {})) {})", "ii", "l"),
            ("(fold {} empty (lambda (lambda (if (gt? {} $1) (cons $1 $0) $0))))", "l", "ili"),
            ("(fold {0} {0} (lambda (lambda (cons {1} $0))))", "l", "ili"),
            ("(cons {} (cdr {}))", "i", "l"),
        ],
    }
    template, *holes = rng.choice(shapes[wanted])
    return template.format(
        *[draw(rng, h[0], depth - rng.randint(1, 2), h[1:] + scope) for h in holes]
    )


def drawn(seed, count=12):
    rng = random.Random(seed)
    texts = [{f"(lambda {draw(rng, 'l', 3, 'l')})": 0 for _ in range(3)} for _ in range(count)]
    return [frontier(f"task {i}", *programs) for i, programs in enumerate(texts)]


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.integers(1, 4), st.booleans())
def test_rewriting_keeps_types_and_normal_forms(seed, arity, first_order):
    options = {"arity": arity, "first_order": first_order, "effort": 0.1, "structure_penalty": 0.5}
    library, frontiers = compressed(drawn(seed), **options)
    assert library.inventions
    library, _ = compressed(frontiers + drawn(seed + 1, 6), library, **options)
    if first_order:
        assert not any(is_arrow(t) for i in library.inventions for t in split(infer_type(i))[0])


@pytest.mark.parametrize("rule", RULES)
def test_a_pruning_rule_changes_no_invention(rule):
    frontiers = drawn(0, 4)
    expected = compressed(frontiers, effort=0, arity=1)
    assert expected[0].inventions
    assert compressed(frontiers, effort=0, arity=1, off=frozenset({rule})) == expected


FILTER = "(lambda (fold $0 empty (lambda (lambda (if {} (cons $1 $0) $0)))))"
FILTERS = [
    FILTER.format(t) for t in ("(is-prime $1)", "(is-square $1)", "(gt? $1 1)", "(eq? 0 $1)")
]


def test_an_argument_that_mentions_a_bound_variable_becomes_a_function():
    library, frontiers = compressed(tasks(FILTERS))
    assert [str(infer_type(i)) for i in library.inventions] == [
        "list(t0) -> (t0 -> bool) -> list(t0)"
    ]
    program = frontiers[2].entries[0].program
    assert readable(program, library.names) == "(lambda (x) (f1 x (lambda (y) (gt? y 1))))"


def test_first_order_inventions_do_without_it():
    library, _ = compressed(tasks(FILTERS), first_order=True)
    assert not any(is_arrow(t) for i in library.inventions for t in split(infer_type(i))[0])


def test_a_fragment_used_at_two_types_is_polymorphic():
    append = "(lambda (fold $0 (cons {} empty) (lambda (lambda (cons $1 $0)))))"
    booleans = tasks(
        [append.format(f"(is-prime {n})") for n in "01"], request="list(bool) -> list(bool)"
    )
    library, frontiers = compressed(tasks([append.format(n) for n in "01"]) + booleans)
    [invention] = library.inventions
    assert "t0" in str(infer_type(invention))
    assert all(invention in leaves(f.entries[0].program) for f in frontiers)


def test_one_parameter_never_ties_the_types_of_two_polymorphic_arguments():
    shape = (
        "(lambda (fold (cdr (cdr (cdr {0}))) {0} (lambda (lambda (cons (length (range $1)) $0)))))"
    )
    other = "(lambda (if (empty? (cons 1 (cdr (cdr {0})))) {0} {0}))"
    lists = ["$0", "(cdr $0)", "(range 1)", "(range 0)", "empty"]
    _, frontiers = compressed(tasks([s.format(x) for s in (shape, other) for x in lists]))
    assert str(infer_type(frontiers[-1].entries[0].program)) == "t0 -> list(t1)"


def test_constants_and_partial_applications():
    three = "(+ 1 (+ 1 1))"
    uses = ["(range {})", "(cons {} $0)", "(range (* {} 0))", "(cons (index {} $0) empty)"]
    library, _ = compressed(tasks([f"(lambda {use.format(three)})" for use in uses]))
    assert bodies(library) == [three]
    calls = [f"(lambda (range (mod (* 1 (+ 1 1)) {n})))" for n in NUMBERS]
    library, _ = compressed(tasks(calls), inventions=1, arity=0)
    assert bodies(library) == ["(mod (* 1 (+ 1 1)))"]


def test_a_fragment_of_one_task_is_no_invention():
    repeats = [f"(lambda (cons (* (+ 1 (+ 1 1)) (+ 1 (+ 1 1))) (range {n})))" for n in NUMBERS[:5]]
    frontiers = [frontier("one", *repeats), frontier("other", "(lambda (cdr $0))")]
    assert compressed(frontiers, structure_penalty=0.1)[0].inventions == []


@pytest.mark.parametrize(
    "frontiers", [[], [frontier("unsolved")], tasks(FILTERS[:1]), tasks(["(lambda $0)"] * 2)]
)
def test_nothing_to_invent_leaves_the_input_unchanged(frontiers):
    library = library_with("#(lambda (cdr (cdr $0)))")
    assert compress_library(library, frontiers) == (library, frontiers)


def test_an_unsolved_task_keeps_its_place():
    _, frontiers = compressed([frontier("unsolved"), *tasks(FILTERS), frontier("too")])
    assert [len(f.entries) for f in frontiers] == [0, 1, 1, 1, 1, 0]


def test_programs_that_become_one_are_counted_once():
    twice = "#(lambda (cdr (cdr $0)))"
    both = frontier("both", f"(lambda ({twice} $0))", "(lambda (cdr (cdr $0)))", "(lambda $0)")
    _, frontiers = compressed([both, *tasks(FILTERS)], library_with(twice))
    assert [str(e.program) for e in frontiers[0].entries] == [
        "(lambda (cdr (cdr $0)))",
        "(lambda $0)",
    ]


def test_special_inventions_are_merged_into_a_general_one():
    special = [f"#{text}" for text in FILTERS[:3]]
    frontiers = tasks([f"(lambda ({s} $0))" for s in special])
    library, _ = compressed(frontiers, library_with(*special), structure_penalty=2)
    assert list(library.names.values()) == ["f4"]
    assert bodies(library) == bodies(compressed(tasks(FILTERS))[0])


def test_an_earlier_invention_is_rewritten_inside_and_keeps_its_name_and_weight():
    primes = domain.parse(f"#{FILTERS[0]}")
    start = replace(
        domain.library, weights={**domain.library.weights, primes: -0.5}, names={primes: "primes"}
    )
    users = [f"(lambda ({primes} (range {n})))" for n in NUMBERS]
    library, _ = compressed(tasks(FILTERS[1:] + users), start, inventions=1, effort=0)
    [kept] = [invention for invention, name in library.names.items() if name == "primes"]
    assert readable(kept.body, library.names) == "(lambda (x) (f2 x is-prime))"
    assert library.weights[kept] == -0.5


def test_a_match_may_reach_across_an_earlier_invention():
    old = "#(lambda (lambda (cons (* $0 $0) (cdr (cdr $1)))))"
    calls = [f"(lambda (map (lambda (+ $0 $0)) ({old} $0 {n})))" for n in NUMBERS[:2]]
    opened = [
        f"(lambda (map (lambda (+ $0 $0)) (cons (* {n} {n}) (range 1))))" for n in NUMBERS[2:4]
    ]
    library, _ = compressed(tasks(calls + opened), library_with(old))
    assert "(lambda (x y) (map (lambda (z) (+ z z)) (cons (* x x) y)))" in bodies(library)


def test_a_vetoed_program_stays_as_it_was():
    guarded = "(lambda (cons (if (empty? (cdr (cdr $0))) (- 0 (+ 1 1)) {}) $0))"
    frontiers = tasks([guarded.format(n) for n in ("0", "1", "(length $0)", "(index (+ 1 1) $0)")])

    def valid(_, program):
        try:
            return bool(evaluate(program, [5, 6]))
        except Undefined:
            return False

    _, careless = compressed(frontiers)
    assert not valid("", careless[3].entries[0].program)
    library, careful = compressed(frontiers, valid=valid)
    assert library.inventions
    assert all(valid("", f.entries[0].program) for f in careful)
    assert compressed(frontiers, valid=lambda *_: False)[0].inventions == []


def test_stopping_at_any_moment_gives_a_sound_result():
    frontiers, sizes = drawn(3), set()
    for polls in (0, 1, 5, 50, 400):
        answers = iter([False] * polls)
        library, rewritten = compress_library(
            domain.library, frontiers, stop=lambda answers=answers: next(answers, True)
        )
        assert [*map(meanings, rewritten)] == [*map(meanings, frontiers)]
        sizes.add(len(library.inventions))
    assert 0 in sizes
    assert len(sizes) > 1


def test_inventions_that_stand_for_huge_terms_stay_folded():
    tower = ["#(lambda (+ $0 $0))"]
    for _ in range(8):
        tower.append(f"#(lambda ({tower[-1]} ({tower[-1]} $0)))")
    frontiers = tasks([*FILTERS, f"(lambda (range ({tower[-1]} 1)))"])
    library, _ = compress_library(library_with(*tower), frontiers)
    assert any("fold" in body for body in bodies(library))


def test_a_program_that_the_library_cannot_generate_is_refused():
    with pytest.raises(EcsynthError, match="frontier 'task 0'"):
        objective(domain.library, tasks(["(lambda (#(lambda (cdr $0)) $0))"]))
    with pytest.raises(EcsynthError, match="frontier 'task 0'"):
        objective(domain.library, tasks(["(lambda (car $0))"]))


@pytest.mark.parametrize(
    "options",
    [{"arity": -1}, {"arity": 99}, {"aic": math.nan}, {"pseudo_counts": 0}, {"off": {"luck"}}],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(EcsynthError):
        Settings(**options)
