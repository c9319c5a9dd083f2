"""Inputs that once broke a parser, and a few seeded edits of the texts from which it starts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from parsers import LISTS, TARGETS, check

from ecsynth import EcsynthError

FOUND = [
    ("program", "(cons '(' (cons -0 -03 12))"),
    ("program", "01"),
    ("template", "await x"),
    ("template", "lambda y, y: 1"),
    ("template", "1 if x else ({}:=1)"),
    ("template", "0x" + "f" * 5000),
    ("template", "x+" * 400 + "x"),
    ("template", "-" * 100_000 + "x"),
]


@pytest.mark.parametrize(("target", "text"), FOUND, ids=lambda text: text[:20])
def test_inputs_that_broke_a_parser(target, text):
    check(target, text)


@pytest.mark.parametrize("target", TARGETS)
@given(data=st.data())
def test_edited_seeds(target, data):
    seed = data.draw(st.sampled_from(TARGETS[target].seeds))
    start = data.draw(st.integers(0, len(seed)))
    end = start + data.draw(st.integers(0, 4))
    check(target, seed[:start] + data.draw(st.text(seed, max_size=4)) + seed[end:])


def test_a_huge_program_is_refused_where_it_passes_the_limit():
    text = "1"
    for _ in range(13):
        text = f"(+ {text} {text})"
    with pytest.raises(EcsynthError, match="at most 10,000 leaves"):
        LISTS.parse(text)
