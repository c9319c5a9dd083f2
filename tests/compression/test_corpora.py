"""Untyped corpora: every result expands back to its input, and sizes are as reported."""

import json
import re
import signal

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecsynth
from ecsynth import EcsynthError
from ecsynth.compression.optimiser import Optimiser
from ecsynth.compression.terms import MAX_DEPTH, deep_recursion


def read(text):
    """As ("app", f, x), ("lam", body) or a token."""
    stack = [[]]
    for token in re.findall(r"[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        elif token != ")":
            stack[-1].append(token)
        elif (items := stack.pop())[0] == "lam":
            stack[-1].append(tuple(items))
        else:
            for item in items[1:]:
                items[0] = ("app", items[0], item)
            stack[-1].append(items[0])
    return stack[0][0]


def mapped(term, leaf, depth=0):
    if isinstance(term, str):
        return leaf(term, depth)
    return term[0], *[mapped(part, leaf, depth + (term[0] == "lam")) for part in term[1:]]


def shifted(term, by):
    def leaf(token, depth):
        return f"${int(token[1:]) + by}" if token[0] == "$" and int(token[1:]) >= depth else token

    return mapped(term, leaf)


def expanded(term, library):
    """Innermost first, so a call that lacks an argument is an error."""
    arguments = []
    while not isinstance(term, str) and term[0] == "app":
        term, arguments = term[1], [expanded(term[2], library), *arguments]
    if not isinstance(term, str):
        term = "lam", expanded(term[1], library)
    elif term in library:
        (arity, body), given = library[term], arguments
        term = mapped(body, lambda t, d: shifted(given[int(t[1:])], d) if t[0] == "#" else t)
        arguments = given[arity:]
    for argument in arguments:
        term = "app", term, argument
    return term


def size(term):
    return 100 if isinstance(term, str) else 1 + sum(map(size, term[1:]))


def checked(programs, **options):
    result = ecsynth.compress(programs, **options)
    data, library = json.loads(json.dumps(result.to_json())), {}
    with deep_recursion():
        for item in data["abstractions"]:
            library[item["name"]] = item["arity"], expanded(read(item["body"]), library)
        assert [expanded(read(p), library) for p in data["rewritten"]] == [*map(read, programs)]
        texts = [*data["rewritten"], *[item["body"] for item in data["abstractions"]]]
        assert result.after == sum(size(read(text)) for text in texts)
        assert result.before == sum(size(read(text)) for text in programs)
    return result


def terms(bound, depth):
    leaf = st.sampled_from(["a", "b", *[f"${i}" for i in range(bound)]])
    if not depth:
        return leaf
    call = st.lists(terms(bound, depth - 1), min_size=2, max_size=4).map(" ".join)
    return leaf | call.map("({})".format) | terms(bound + 1, depth - 1).map("(lam {})".format)


@settings(max_examples=25)
@given(st.lists(terms(2, 2), min_size=4, max_size=10), st.integers(0, 3))
def test_any_corpus_expands_back(bodies, arity):
    programs = [
        f"(lam (lam (f (p q r) {a} (lam (g $0 $2 {b})))))" for a in bodies[:2] for b in bodies
    ]
    result = checked(programs, arity=arity, effort=0.2)
    assert result.after < result.before
    assert all(invention.arity <= arity for invention in result.inventions)


def test_an_argument_under_a_lambda_is_shifted_and_a_bound_one_is_no_match():
    programs = [f"(lam (f (g h) (lam (k $0 {x} {x}))))" for x in ("$1", "(p $1)", "q", "$0")]
    result = checked(programs, inventions=1)
    assert result.inventions[0].body == "(f (g h) (lam (k $0 #0 #0)))"
    assert result.rewritten[:3] == ["(lam (fn_0 $0))", "(lam (fn_0 (p $0)))", "(lam (fn_0 q))"]
    assert result.rewritten[3] == programs[3]


@pytest.mark.parametrize(
    "programs", [[], ["(f (g a b c) (g a b c) (g a b c)  (g a b c))"], ["(f  a)", "(g b)"]]
)
def test_nothing_to_invent_leaves_the_input_unchanged(programs):
    result = checked(programs)
    assert (result.inventions, result.rewritten) == ([], programs)


def test_a_name_that_the_corpus_uses_is_not_given_again():
    result = checked([f"(fn_0 (fn_1 a b c d) {x})" for x in "wxyz"])
    assert [invention.name for invention in result.inventions] == ["fn_2"]


def test_uses_and_dependencies():
    inner = [f"(p q r s {i})" for i in range(6)]
    result = checked(inner + [f"(t u v w (p q r s {i}) x y)" for i in "abcde"])
    first, second = result.inventions
    assert (first.uses, second.uses, second.needs) == (6, 5, (first.name,))
    assert list(networkx.topological_sort(result.graph)) == [second.name, first.name]


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("(f (g a)", "character 9: the program ends too early"),
        ("(f a))", r"character 6: '\)' comes after the end"),
        ("(f ())", "character 5: expected a term"),
        ("(lam $1)", r"character 6: no lambda binds \$1"),
        ("(lam a b)", r"character 8: expected '\)'"),
        ("(f #0)", "character 4: #0 is how"),
        ("", "ends too early"),
        (7, "expected text, found 7"),
        ("(" * 100_000, "nested more than"),
        ("(f" + " a" * 100_000 + ")", "nested more than"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_program_is_named_with_the_position(program, message):
    with pytest.raises(EcsynthError, match=f"program 2: .*{message}"):
        ecsynth.compress(["(f a)", program])


def test_the_deepest_programs_allowed_are_compressed():
    count = MAX_DEPTH - 10
    programs = [f"(lam ({x}" + " $0" * count + "))" for x in "ab"]
    assert checked(programs, arity=0, inventions=1).rewritten == programs
    nested = [f"({x} " + "(g " * (count // 2) + "z" + ")" * (count // 2) + ")" for x in "ab"]
    assert len(checked(nested, arity=0, inventions=1, effort=0).inventions) == 1


def test_a_time_that_is_over_at_once_gives_the_input():
    programs = [f"(f a b c d {x})" for x in "wxyz"]
    assert checked(programs, time=1e-9).rewritten == programs


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "stitch"),
    [("nuts-bolts", 172_854), ("dials", 936_010), ("bridge", 801_781), ("house", 480_702)],
)
def test_the_public_corpora_come_out_smaller_than_stitch_makes_them(shared, name, stitch):
    programs = json.loads((shared / f"data/compression/corpora/{name}.json").read_text())
    result = checked(programs, inventions=10, arity=3)
    assert len(result.inventions) == 10
    assert result.after <= stitch


def test_an_unknown_option_is_refused():
    with pytest.raises(EcsynthError, match="no option 'iterations': there are arity, inventions"):
        ecsynth.compress([], iterations=3)


def test_ctrl_c_keeps_the_library_so_far(monkeypatch):
    def add_and_interrupt(*arguments):
        state = add(*arguments)
        signal.raise_signal(signal.SIGINT)
        return state

    add = Optimiser._best_addition
    monkeypatch.setattr(Optimiser, "_best_addition", add_and_interrupt)
    with pytest.raises(ecsynth.Interrupted) as stop:
        ecsynth.compress(["(a b c d e 1)", "(a b c d e 2)", "(p q r s 1)", "(p q r s 2)"])
    assert stop.value.result.rewritten == ["(fn_0 1)", "(fn_0 2)", "(p q r s 1)", "(p q r s 2)"]
