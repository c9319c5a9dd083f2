"""The prior, and what is built on its choices: enumeration, sampling and inhabitation."""

import itertools
import json
import math
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecsynth import EcsynthError
from ecsynth.domains.lists import domain
from ecsynth.files.domains import installed_domains, load_domain
from ecsynth.language.inference import infer_type
from ecsynth.language.program import Index, Literal, Primitive, leaves
from ecsynth.language.syntax import parse_program, parse_type
from ecsynth.language.types import INT, Context, canonical
from ecsynth.model.analysis import inhabited
from ecsynth.model.enumeration import enumerate_programs
from ecsynth.model.holes import Filling, Hole, assemble
from ecsynth.model.library import Library, content_nats
from ecsynth.model.sampling import sample_programs

LISTS = parse_type("list(int) -> list(int)")
SIGNATURES = {
    "zero": "int",
    "plus": "int -> int -> int",
    "even": "int -> bool",
    "nil": "list(t0)",
    "wrap": "t0 -> list(t0)",
    "first": "list(t0) -> t0",
    "count": "list(t0) -> int",
    "each": "(t0 -> t1) -> list(t0) -> list(t1)",
    "words": "str -> list(str)",
    "if": "bool -> t0 -> t0 -> t0",
    "fix": "t0 -> ((t0 -> t1) -> t0 -> t1) -> t1",
    "pair": "t0 -> t1 -> tuple(t0, t1)",
    "left": "tuple(t0, t1) -> t0",
    "with_grid": "(grid -> t0) -> t0",
    "flip": "grid -> grid",
    "STRING": "str",
}
PRIMITIVES = {name: Primitive(name, parse_type(t)) for name, t in SIGNATURES.items()}
REQUESTS = ["int", "grid", "str -> list(int)", "list(int) -> bool", "(int -> grid) -> list(grid)",
    "t0 -> list(t0)", "int -> int -> tuple(int, bool)", "list(list(str))"]  # fmt: skip
requests = st.sampled_from(REQUESTS).map(parse_type)
libraries = st.builds(
    Library,
    st.dictionaries(
        st.sampled_from(list(PRIMITIVES.values())), st.floats(-3, 0), min_size=2, max_size=7
    ),
    st.floats(-3, 1),
)


def library_of(names):
    return Library.uniform(PRIMITIVES[name] for name in names.split())


def brute_force(library, request, size):
    """Every program of at most `size` leaves, with no regard to its cost."""

    def extend(fillings, holes, context):
        if not holes:
            yield assemble(fillings)
        elif len(fillings) + len(holes) <= size:
            hole, lambdas = holes[0].entered(context)
            for head, _, arguments, after in library.choices(hole.type, hole.scope, context):
                filled = [*fillings, Filling(lambdas, head, len(arguments))]
                yield from extend(filled, hole.inner(arguments) + holes[1:], after)

    wanted, context = Context().instantiate(request)
    return extend([], (Hole(wanted),), context)


def test_a_prior_worked_by_hand():
    library, request = library_of("zero plus even"), parse_type("int -> int -> bool")
    program = parse_program("(lambda (lambda (even (plus $1 zero))))", PRIMITIVES)
    assert library.log_prior(program, request) == pytest.approx(math.log(1 / 3 * 1 / 6 * 1 / 3))


def test_a_program_has_the_prior_of_its_eta_long_form():
    short, long = map(domain.parse, ["(map (+ 1))", "(lambda (map (lambda (+ 1 $0)) $0))"])
    assert domain.library.log_prior(short, LISTS) == domain.library.log_prior(long, LISTS) > -20


@pytest.mark.parametrize(
    "text", ["1", "(lambda (#cdr $0))", "(lambda (cons 7 $0))", "(lambda ($0 $0))"]
)
def test_what_the_library_cannot_generate_has_no_probability(text):
    assert domain.library.log_prior(domain.parse(text), LISTS) == -math.inf


def test_a_literal_costs_its_production_and_its_content():
    library, request = library_of("STRING words"), parse_type("list(str)")
    program = parse_program('(words "abc")', PRIMITIVES)
    assert library.log_prior(program, request) == pytest.approx(-3 * math.log(96))
    digits = [content_nats(domain.parse(t)) / math.log(10) for t in ("9.8", "-0.001", "105", "0.0")]
    assert digits == pytest.approx([2, 1, 3, 1])


def test_only_the_innermost_continuation_ends_a_sequence():
    library = replace(library_of("zero"), continuation=INT)
    assert [c.head for c in library.choices(INT, (INT, INT), Context())] == [
        Index(0),
        PRIMITIVES["zero"],
    ]


def test_an_invention_gets_a_name_that_is_free():
    library = Library.uniform([Primitive("f1", INT)]).with_invention(domain.parse("#(+ 1)"))
    assert list(library.names.values()) == ["f2"]
    assert library.with_invention(domain.parse("#(+ 1)")) is library


@pytest.mark.shared
def test_types_and_priors_match_the_oracle(shared, prior):
    signatures = {name: Primitive(name, parse_type(t)) for name, t in prior.TYPES.items()}
    for oracle in json.loads((shared / "data/oracles/priors.json").read_text()):
        data = oracle["library"]
        numerals = [p["expression"] for p in data["productions"] if p["expression"].isdigit()]
        known = signatures | {n: Primitive(n, INT) for n in numerals}
        if oracle["domain"] in installed_domains():
            known = load_domain(oracle["domain"]).primitives
        weights = {
            parse_program(p["expression"], known): p["logProbability"] for p in data["productions"]
        }
        continuation = data.get("continuationType", {}).get("constructor")
        library = Library(weights, data["logVariable"], continuation and parse_type(continuation))
        assert oracle["programs"]
        for entry in oracle["programs"]:
            program = parse_program(entry["program"], known)
            content = sum(content_nats(x) for x in leaves(program) if isinstance(x, Literal))
            assert infer_type(program) == canonical(parse_type(entry["principal_type"]))
            found = library.log_prior(program, parse_type(entry["request"])) + content
            assert found == pytest.approx(entry["log_prior"], abs=1e-5)


@pytest.mark.shared
@pytest.mark.parametrize(("pruning", "most"), [(True, 13), (False, 11)])
def test_counts_match_the_oracle(shared, pruning, most):
    for oracle in json.loads((shared / "data/oracles/counts.json").read_text()):
        request = parse_type(oracle["request"])
        found = list(enumerate_programs(domain.library, request, nats=most, pruning=pruning))
        for nats, count in oracle["programs_below_nats"].items():
            assert int(nats) > most or sum(-score < int(nats) for _, score in found) == count


@given(libraries, requests)
def test_enumeration_is_ordered_complete_and_unchanged_by_pruning(library, request_):
    found = list(enumerate_programs(library, request_, nats=5, depth=3))
    assert found == list(enumerate_programs(library, request_, nats=5, depth=3, pruning=False))
    scores = [score for _, score in found]
    assert scores == pytest.approx(sorted(scores, reverse=True))
    assert scores == pytest.approx([library.log_prior(p, request_) for p, _ in found])
    assert len(dict(found)) == len(found) and sum(map(math.exp, scores)) < 1 + 1e-9
    small = {p for p in brute_force(library, request_, 3) if library.log_prior(p, request_) > -5}
    assert small <= dict(found).keys()


def test_depth_alone_bounds_enumeration():
    library = library_of("zero plus")
    counts = [len(list(enumerate_programs(library, INT, depth=d))) for d in range(5)]
    assert counts == [0, 1, 2, 5, 26]


def test_a_fold_onto_the_empty_list_is_enumerated():
    found = dict(enumerate_programs(domain.library, LISTS, nats=11))
    assert domain.parse("(lambda (fold $0 empty (lambda (lambda $0))))") in found


def test_enumeration_pays_no_heed_to_names():
    renamed = [Primitive(f"p{i}", p.type) for i, p in enumerate(domain.primitives.values())]
    scores = [
        [score for _, score in enumerate_programs(library, LISTS, nats=11)]
        for library in (domain.library, Library.uniform(renamed))
    ]
    assert scores[0] == scores[1]


@pytest.mark.parametrize(
    ("names", "text", "expected"),
    [
        ("plus", "int", False),
        ("plus", "int -> int", True),
        ("zero plus if", "bool", False),
        ("words count first", "str -> list(int)", False),
        ("words count first each", "str -> list(int)", True),
        ("words count first each wrap pair left flip if even", "str -> grid", False),
        ("nil first", "grid", True),
        ("zero fix", "grid", True),
        ("with_grid", "grid", True),
        ("zero", "(int -> grid) -> grid", True),
        ("zero", "(bool -> grid) -> grid", False),
        ("zero wrap", "list(list(list(list(list(list(list(int)))))))", True),
        ("first", "list(list(list(list(list(list(list(int))))))) -> int", True),
        ("", "t0 -> t1", True),
        ("", "int", False),
    ],
)
def test_inhabitation(names, text, expected):
    assert inhabited(library_of(names), parse_type(text)) is expected


@pytest.mark.parametrize("text", [text for text in REQUESTS if "t0" not in text])
def test_a_type_with_a_program_is_never_called_empty(text):
    request, refuted = parse_type(text), 0
    for names in itertools.islice(itertools.combinations(SIGNATURES, 4), 0, None, 13):
        library = library_of(" ".join(names))
        if not inhabited(library, request):
            refuted += 1
            assert next(brute_force(library, request, 5), None) is None, names
    assert refuted


def test_a_type_with_no_program_ends_enumeration_and_sampling_at_once():
    library = library_of("plus if even")
    assert list(enumerate_programs(library, INT)) == []
    with pytest.raises(EcsynthError, match=r"no program of this type.*plus"):
        next(sample_programs(library, INT))


def test_sample_frequencies_match_the_prior_given_the_size_limit():
    weights = {"zero": 0.0, "plus": -1.0, "count": -0.5, "nil": -1.0, "each": -1.0, "first": -2.0}
    library = Library({PRIMITIVES[name]: w for name, w in weights.items()}, 0.5)
    request, draws = parse_type("list(int) -> int -> int"), 100_000
    counts = Counter(itertools.islice(sample_programs(library, request, max_size=4), draws))
    masses = {p: math.exp(library.log_prior(p, request)) for p in brute_force(library, request, 4)}
    assert counts.keys() <= masses.keys() and len(counts) > 20
    for program, mass in masses.items():
        expected = draws * mass / sum(masses.values())
        assert abs(counts[program] - expected) < 4 * math.sqrt(expected) + 2


def test_samples_depend_on_the_seed_alone():
    def draw(seed):
        return list(
            itertools.islice(sample_programs(domain.library, LISTS, seed=seed, max_size=9), 30)
        )

    assert draw(1) == draw(1) != draw(2)


def test_a_library_of_finite_expected_size_needs_no_limit():
    library = Library({PRIMITIVES["zero"]: math.log(0.75), PRIMITIVES["plus"]: math.log(0.25)})
    sizes = [len(list(leaves(p))) for p in itertools.islice(sample_programs(library, INT), 5000)]
    assert sum(sizes) / len(sizes) == pytest.approx(1 / (1 - 2 * 0.25), rel=0.06)


def test_infinite_expected_size_gives_a_message_that_names_the_rules():
    library = Library({PRIMITIVES["zero"]: 0.0, PRIMITIVES["plus"]: 1.0})
    with pytest.raises(EcsynthError, match=r"infinite.*plus"):
        list(itertools.islice(sample_programs(library, INT), 100))
    with pytest.raises(EcsynthError, match="within 2 leaves"):
        next(
            sample_programs(library_of("zero plus pair"), parse_type("tuple(int, int)"), max_size=2)
        )
