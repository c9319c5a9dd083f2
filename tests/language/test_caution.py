"""Primitives that would turn a large integer into a value that no machine could hold."""

import pytest

from ecsynth import Domain, Undefined, evaluate


def power(base: int, exponent: int) -> int:
    return base**exponent


def repeat(text: str, count: int) -> str:
    return text * count


def square(side: int) -> list[list[int]]:
    return [[0] * side for _ in range(side)]


def times(a: int, b: int) -> int:
    return a * b


DOMAIN = Domain("explosive", primitives=[power, repeat, square, times])


@pytest.mark.parametrize(
    "text",
    [
        "(power 3 1000000000000)",
        '(repeat "ab" 1000000000000)',
        "(square 1000000)",
        "(power 999999999 999999999)",
    ],
)
def test_the_value_is_never_built(text):
    with pytest.raises(Undefined, match="too large"):
        evaluate(DOMAIN.parse(text))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("(power -1 1000000000001)", -1),
        ("(power 3000000000 2)", 9 * 10**18),
        ('(repeat "" 1000000000000)', ""),
        ('(repeat "a" 50000)', "a" * 50_000),
        ("(times 1000000000000 -9000000)", -9 * 10**18),
    ],
    ids=range(5),
)
def test_large_arguments_with_small_results_keep_their_values(text, value):
    assert evaluate(DOMAIN.parse(text)) == value
