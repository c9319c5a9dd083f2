import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecsynth import EcsynthError
from ecsynth.domains.lists import domain
from ecsynth.language.syntax import parse_type
from ecsynth.model import serial
from ecsynth.model.frontier import Entry, Frontier
from ecsynth.model.library import VARIABLE, Library

DOUBLE = "#(lambda (+ $0 $0))"


def library_of(*productions, **more):
    items = [{"logProbability": 0} | p for p in productions]
    return serial.library_from_json(
        {"logVariable": 0, "productions": items} | more, domain.primitives
    )


@given(st.randoms(use_true_random=True))
def test_a_library_and_a_frontier_come_back_exactly(rng):
    library = Library.uniform(domain.primitives.values(), parse_type("list(int)"))
    library = library.with_invention(domain.parse(DOUBLE))
    library = library.with_weights({p: rng.gauss(0, 3) for p in (*library.weights, VARIABLE)})
    program, request = domain.parse(f"(lambda ({DOUBLE} $0))"), parse_type("int -> int")
    entry = Entry(program, library.log_prior(program, request), -rng.random())
    frontier = Frontier("../x", request, (entry,), solved_at=-2.0)
    text = json.dumps([serial.library_to_json(library), serial.frontier_to_json(frontier)])
    library_data, frontier_data = json.loads(text)
    assert serial.library_from_json(library_data, domain.primitives) == library
    assert serial.frontier_from_json(frontier_data, domain.primitives, library) == frontier


def test_an_unnamed_invention_gets_a_name_that_no_other_has():
    library = library_of({"expression": DOUBLE}, {"expression": "#(+ 1 1)", "name": "f2"})
    assert library.names[domain.parse("#(+ 1 1)")] == "f2"
    assert len(set(library.names.values())) == 2


@pytest.mark.parametrize(
    ("productions", "message"),
    [
        ([{"expression": "nope"}], "production 1.*unknown name"),
        ([{"expression": "+"}, {"expression": "+"}], "production 2.*twice"),
        ([{"expression": "(+ 1)"}], "neither a primitive nor an invention"),
        ([{"expression": "#(+ empty)"}], "type error"),
        ([{"expression": DOUBLE, "name": "map"}], "taken"),
        ([{"expression": DOUBLE, "name": "print()"}], "no identifier"),
        ([{"expression": "+", "logProbability": float("nan")}], r"productions\[0\].logProbability"),
    ],
)
def test_a_bad_library_is_refused_with_the_place(productions, message):
    with pytest.raises(EcsynthError, match=message):
        library_of(*productions)


def test_a_malformed_type_is_refused():
    with pytest.raises(EcsynthError, match=r"continuationType.*0 arguments"):
        library_of(continuationType={"constructor": "->"})


def test_a_program_of_another_type_is_refused():
    data = {"request": "bool", "programs": [{"program": "1", "logLikelihood": 0}]}
    with pytest.raises(EcsynthError, match=r"program 1.*of type int"):
        serial.frontier_from_json(data, domain.primitives, domain.library)


@pytest.mark.shared
def test_the_independent_prior_reads_what_is_written(shared, prior):
    snapshot = json.loads((shared / "data/compression/snapshots/lists-01.json").read_text())
    library = serial.library_from_json(snapshot["DSL"], domain.primitives)
    written = serial.library_to_json(library)
    frontiers = [
        serial.frontier_from_json(f, domain.primitives, library) for f in snapshot["frontiers"]
    ]
    assert prior.objective(written, map(serial.frontier_to_json, frontiers), snapshot) == (
        pytest.approx(prior.objective(snapshot["DSL"], snapshot["frontiers"], snapshot))
    )
