import pickle

import cloudpickle
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecsynth import Domain, EcsynthError, constant
from ecsynth.domains.lists import domain
from ecsynth.language.evaluation import evaluate
from ecsynth.language.inference import infer_type
from ecsynth.language.program import Abstraction, Application, Index, Invention, Literal, Primitive
from ecsynth.language.readable import readable
from ecsynth.language.reduction import beta_reduce, eta_long, shift
from ecsynth.language.syntax import MAX_NESTING, is_name, parse_program, parse_type
from ecsynth.language.types import (
    BOOL,
    CHAR,
    INT,
    REAL,
    STR,
    Constructor,
    Context,
    TypeMismatch,
    TypeVariable,
    arrow,
    list_of,
    substitute,
)

parse = domain.parse
NUMBERED = [TypeVariable(i) for i in range(3)]
types = st.recursive(
    st.sampled_from([INT, BOOL, *NUMBERED]),
    lambda inner: (
        st.builds(list_of, inner)
        | st.builds(arrow, inner, inner)
        | st.builds(lambda a, b: Constructor("tuple", (a, b)), inner, inner)
    ),
    max_leaves=6,
)
literals = (
    st.builds(Literal, st.text(), st.just(STR))
    | st.builds(Literal, st.characters(), st.just(CHAR))
    | st.builds(
        Literal, st.integers(-(2**70), 2**70).filter(lambda n: n not in (0, 1)), st.just(INT)
    )
    | st.builds(Literal, st.floats(allow_nan=False, allow_infinity=False), st.just(REAL))
)
terms = st.recursive(
    literals | st.sampled_from([*domain.primitives.values(), Abstraction(Index(0))]),
    lambda t: st.builds(Application, t, t) | st.builds(Abstraction, t) | st.builds(Invention, t),
    max_leaves=10,
)


@given(types)
def test_types_round_trip(t):
    assert parse_type(str(t)) == t


@given(types, types)
def test_a_unifier_makes_both_sides_equal(a, b):
    context = Context({}, 3).unify(a, b)
    assert (context is None) == (Context({}, 3).unify(b, a) is None)
    assert context is None or context.resolve(a) == context.resolve(b)


@given(types, types)
def test_a_type_unifies_with_its_instances(t, replacement):
    instance, context = Context({}, 3).instantiate(substitute(t, {NUMBERED[0]: replacement}))
    assert context.unify(t, instance) is not None


@given(terms)
def test_programs_round_trip(program):
    assert parse(str(program)) == program
    assert str(pickle.loads(cloudpickle.dumps(program))) == str(program)


@pytest.mark.parametrize(
    "text", ["#(lambda (#(lambda (+ $0 $0)) $0))", "'('", r'"a \"b\" (c)"', "-1", "1e-3", "' '"]
)
def test_awkward_texts_round_trip(text):
    assert parse(str(parse(text))) == parse(text)


def test_equal_numbers_of_different_types_are_different_literals():
    assert len({parse("2"), parse("2.0"), parse('"2"'), parse("'2'")}) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "ends too early"),
        ("(+ 1", "character 5: the program ends too early"),
        ("(+ 1 1))", "character 8: .* after the end"),
        ("()", "expected a term"),
        ("(lambda $1)", r"no lambda binds \$1"),
        ("(lambda #$0)", r"no lambda binds \$0"),
        ("(plus 1 1)", "character 2: unknown name 'plus'"),
        ("1e999", "unknown name"),
        ("9" * 200, "unknown name"),
        ("(" * 100_000, "nested more than"),
        ("(+" + " 1" * 5000 + ")", "nested more than"),
        ("(+ " * 50 + "1" + (" 1" * 100 + ")") * 50, "nested more than"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_programs_name_the_place_and_the_cause(text, message):
    with pytest.raises(EcsynthError, match=message):
        parse(text)


@pytest.mark.parametrize(
    "text", ["", "int ->", "list", "list(int", "int int", "3", "(" * 9999], ids=len
)
def test_bad_types_are_refused(text):
    with pytest.raises(EcsynthError, match="character"):
        parse_type(text)


@pytest.mark.parametrize("name", ["", "a b", "$0", "#a", "f(", "lambda", "'", '"a'])
def test_names_that_would_not_be_read_back(name):
    assert not is_name(name)


def test_a_constant_may_be_called_lambda():
    optics = Domain("optics", primitives=[domain.primitives["+"]], constants={"lambda": 5})
    program = optics.parse("(lambda (+ lambda $0))")
    assert optics.parse(str(program)) == program
    assert evaluate(program, 1) == 6
    with pytest.raises(EcsynthError, match="cannot name"):
        constant("lambda", abs, "int -> int")


@pytest.mark.parametrize(
    ("opening", "levels"),
    [
        ("(cdr ", MAX_NESTING - 1),
        ("(#(lambda (cdr $0)) ", MAX_NESTING - 4),
        ("(if (eq? 0 1) empty ", MAX_NESTING - 5),
    ],
)
def test_the_deepest_program_fits_the_stack(opening, levels):
    text = "(lambda " + opening * levels + "$0" + ")" * (levels + 1)
    program, request = parse(text), parse_type("list(int) -> list(int)")
    assert str(program) == str(pickle.loads(cloudpickle.dumps(program))) == text
    assert program == parse(text) == eta_long(program, request)
    assert readable(program).endswith(" x" + ")" * (levels + 1))
    assert infer_type(program) == parse_type("list(t0) -> list(t0)")
    assert (
        domain.library.with_invention(parse("#(lambda (cdr $0))")).log_prior(program, request)
        < -levels
    )
    assert evaluate(program, [7] * 300)[0] == 7


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(lambda $0)", "t0 -> t0"),
        ("(lambda (lambda ($1 ($1 $0))))", "(t0 -> t0) -> t0 -> t0"),
        ("(map car)", "list(list(t0)) -> list(t0)"),
        ("(#(lambda $0) + (#(lambda $0) 1))", "int -> int"),
    ],
)
def test_principal_types(text, expected):
    assert str(infer_type(parse(text))) == expected


@pytest.mark.parametrize(
    "text", ["(lambda ($0 $0))", "(+ empty)", "(1 1)", "(lambda (cons $0 $0))"]
)
def test_type_errors(text):
    with pytest.raises(TypeMismatch, match="cannot be applied"):
        infer_type(parse(text))


@pytest.mark.parametrize(
    "signature", ["t0 -> tuple(t0, t0)", "t0 -> list(list(list(list(list(t0)))))"]
)
def test_types_that_explode_are_refused(signature):
    grow = {"grow": Primitive("grow", parse_type(signature))}
    with pytest.raises(TypeMismatch, match="parts"):
        infer_type(parse_program("(lambda " + "(grow " * 150 + "$0" + ")" * 151, grow))


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ("((lambda (+ $0 $0)) 1)", "(+ 1 1)"),
        ("(lambda ((lambda (lambda (+ $1 $0))) $0))", "(lambda (lambda (+ $1 $0)))"),
        ("(lambda (lambda ((lambda ($0 $2)) (lambda (+ $0 $1)))))", "(lambda (lambda (+ $1 $0)))"),
        ("(#(lambda (#(lambda (* $0 $0)) $0)) 1)", "(* 1 1)"),
    ],
)
def test_beta_reduction(text, normal):
    assert str(beta_reduce(parse(text), inline=True)) == normal


def test_inventions_stay_closed_unless_inlined():
    program = parse("(#(lambda (+ $0 $0)) 1)")
    assert beta_reduce(program) == program


def test_shifting_leaves_bound_variables_alone():
    assert str(shift(parse("(lambda (lambda (+ $0 $1)))").body, 2)) == "(lambda (+ $0 $3))"


TWICE = "(lambda (lambda ($1 ($1 $0))))"


@pytest.mark.parametrize(
    "text",
    [
        "((lambda ($0 $0)) (lambda ($0 $0)))",
        f"({TWICE} {TWICE} {TWICE} {TWICE} {TWICE} (+ 1) 0)",
        "((lambda (+ $0 $0)) " * 60 + "1" + ")" * 60,
    ],
    ids=["no normal form", "deep", "wide"],
)
def test_reductions_that_explode_are_refused(text):
    with pytest.raises(EcsynthError, match="too large"):
        beta_reduce(parse(text))


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("+", "(lambda (lambda (+ $1 $0)))"),
        ("(map (+ 1))", "(lambda (map (lambda (+ 1 $0)) $0))"),
        ("(lambda (fold $0 0 +))", "(lambda (fold $0 0 (lambda (lambda (+ $1 $0)))))"),
        ("(lambda (map $0))", "(lambda (lambda (map (lambda ($2 $0)) $0)))"),
    ],
)
def test_eta_long_form(text, expanded):
    assert str(eta_long(parse(text))) == expanded
    assert eta_long(parse(expanded)) == parse(expanded)


def test_eta_long_form_checks_the_request():
    with pytest.raises(TypeMismatch, match="not bool"):
        eta_long(parse("1"), BOOL)
