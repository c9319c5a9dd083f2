"""The kernel against the plain evaluator, on sampled programs."""

import copy
import itertools
import json
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from searching import LISTS, A, B, fix1, keep, lists_with, weighted

from ecsynth import Domain, Undefined, parse_type, sample_programs
from ecsynth.language.evaluation import Evaluator, Plain
from ecsynth.language.program import leaves, unwrap
from ecsynth.language.values import agrees
from ecsynth.machine.kernel.layout import UNDEFINED
from ecsynth.machine.machine import Limits, Machine


def new_machine():
    return Machine(64 << 20, Limits(length=200, size=2000, fuel=20_000))


def run(machine, program, inputs):
    """The kernel's value on each row of inputs, or Undefined."""
    rows = machine.rows([tuple(map(machine.values.intern, row[::-1])) for row in inputs])
    found = machine.run(unwrap(program)[0], rows)
    return [Undefined if v == UNDEFINED else machine.values.value(v) for v in found]


def check(machine, program, inputs):
    """Compare wherever the plain evaluator ends well within the kernel's limits."""
    plain = Evaluator(program, max_steps=400, semantics=Plain(150))
    for row, got in zip(inputs, run(machine, program, inputs), strict=True):
        try:
            assert agrees(got, expected := plain(*row)), (
                f"{program} on {row}: {got}, not {expected}"
            )
        except Undefined as error:
            assert got is Undefined or " raised " not in str(error), f"{program} on {row}: {got}"


def check_samples(library, request, inputs, seed, *, using=(), count=20):
    """On one machine, so that later programs meet what was remembered from earlier ones."""
    machine = new_machine()
    library = weighted(library, dict.fromkeys(using, 1.0))
    drawn = sample_programs(library, parse_type(request), seed=seed, max_size=12)
    wanted = (p for p in drawn if not using or any(str(u) in str(p) for u in using))
    for program in itertools.islice((p for p in wanted if len([*leaves(p)]) > 1), count):
        check(machine, program, inputs)


def few(count):
    return settings(max_examples=count)


SEEDS = st.integers(0, 2**32)
ROWS = st.lists(st.tuples(st.lists(st.integers(-3, 12), max_size=5)), min_size=2, max_size=5)
FIXED = [([],), ([3, 1, 3],), ([0, 10, 2],), ([2, 2, 0],), ([1],), ([0],), ([5, -4, 0, 5],)]


@few(12)
@given(SEEDS, ROWS, st.sampled_from(["int", "bool", "list(int)", "list(list(int))"]))
def test_lists(seed, rows, result):
    check_samples(LISTS.library, f"list(int) -> {result}", rows + FIXED, seed)


def distinct(items: list[A]) -> list[A]:
    return [item for i, item in enumerate(items) if item not in items[:i]]


def tally(item: A, items: list[A]) -> int:
    return items.count(item)


def hashed(items: list[A]) -> list[A]:
    return list(dict.fromkeys(items))


def ordered(items: list[A]) -> list[A]:
    return sorted(items)


def ordered_if_possible(items: list[A]) -> list[A]:
    try:
        return sorted(items)
    except TypeError:
        return items


def printed(items: list[A]) -> int:
    return len(f"{items}")


def dumped(items: list[A]) -> int:
    return len(json.dumps(items))


def truthy(items: list[A]) -> list[A]:
    return [item for item in items if item]


def not_zero(items: list[A]) -> list[A]:
    return [item for item in items if item != 0]


def integers(items: list[A]) -> list[A]:
    return [item for item in items if isinstance(item, int)]


def exact_integers(items: list[A]) -> list[A]:
    return [item for item in items if type(item) is int]


def copied(items: list[A]) -> list[A]:
    return copy.deepcopy(items[1:])


def rolled(items: list[A]) -> list[A]:
    return np.roll(np.array(items), 1, axis=0).tolist()


def flat(rows: list[list[A]]) -> list[A]:
    return [item for row in rows for item in row]


def sort_by(key: Callable[[A], int], items: list[A]) -> list[A]:
    return sorted(items, key=key)


def best_by(key: Callable[[A], B], items: list[A]) -> A:
    return max(items, key=key)


def scan(f: Callable[[int, int], int], items: list[int]) -> list[int]:
    return list(itertools.accumulate(items, f))


def curried(f: Callable[[int], Callable[[int], int]], n: int) -> int:
    return f(n)(n + 1)


def with_adder(n: int, user: Callable[[Callable[[int], int]], A]) -> A:
    return user(lambda m: m + n)


def compose(f: Callable[[B], int], g: Callable[[A], B]) -> Callable[[A], int]:
    return lambda x: f(g(x))


def head_or(items: list[A], default: Callable[[], A]) -> A:
    return items[0] if items else default()


def attempt(first: Callable[[], A], second: Callable[[], A]) -> A:
    try:
        return first()
    except Exception:
        return second()


AWKWARD = [
    *(distinct, tally, hashed, ordered, ordered_if_possible, printed, dumped, truthy, not_zero),
    *(integers, exact_integers, copied, rolled, flat, keep, sort_by, best_by, scan, curried),
    *(with_adder, compose, head_or, attempt, fix1),
]


@pytest.mark.parametrize("function", AWKWARD, ids=lambda f: f.__name__)
@few(3)
@given(seed=SEEDS)
def test_a_users_primitive(function, seed):
    domain = lists_with("map cons car cdr empty empty? - 1", function)
    using = [domain.primitives[function.__name__]]
    check_samples(domain.library, "list(int) -> list(int)", FIXED, seed, using=using, count=12)


@few(5)
@given(SEEDS)
def test_inventions(seed):
    using = [
        LISTS.parse(
            "#(lambda (lambda (fold $0 empty (lambda (lambda (if ($3 $1) (cons $1 $0) $0))))))"
        ),
        LISTS.parse("#(lambda (#(lambda (lambda ($1 ($1 $0)))) (lambda (cdr $0)) $0))"),
        LISTS.parse("#(lambda (lambda (if (empty? $1) $0 (car $1))))"),
        LISTS.parse("#(map (+ 1))"),
    ]
    library = lists_with("cons car empty is-prime + 1").library
    for invention in using:
        library = library.with_invention(invention)
    check_samples(library, "list(int) -> list(int)", FIXED, seed, using=using)


@few(5)
@given(SEEDS)
def test_inputs_that_are_functions(seed):
    functions = [lambda n: n + 2, lambda n: 6 // n, abs]
    rows = [(f, items) for f in functions for (items,) in FIXED]
    library = lists_with("map cons car cdr + 0").library
    check_samples(library, "(int -> int) -> list(int) -> list(int)", rows, seed)


def pair(a: A, b: B) -> tuple[A, B]:
    return a, b


def second(both: tuple[A, B]) -> B:
    return both[1]


def counts(items: list[int]) -> dict[int, int]:
    return dict(Counter(items))


def get(table: dict[A, B], key: A) -> B:
    return table[key]


def keys(table: dict[A, B]) -> list[A]:
    return list(table)


def members(items: list[A]) -> set[A]:
    return set(items)


def listed(items: set[int]) -> list[int]:
    return sorted(items)


def array(items: list[int]) -> np.ndarray:
    return np.array(items, int)


def summed(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a + b


def peak(a: np.ndarray) -> int:
    return a.max()


@dataclass
class Box:
    items: list[int]


def box(items: list[int]) -> Box:
    return Box(items)


def unbox(b: Box) -> list[int]:
    return b.items


CONTAINERS = {
    "tuples": [pair, second],
    "dicts": [counts, get],
    "sets": [members, listed],
    "arrays": [array, summed, peak],
    "dataclasses": [box, unbox],
}


@pytest.mark.parametrize("kind", CONTAINERS)
@few(3)
@given(seed=SEEDS)
def test_containers(kind, seed):
    domain = lists_with("map cons cdr 1", *CONTAINERS[kind])
    using = [domain.primitives[function.__name__] for function in CONTAINERS[kind]]
    check_samples(domain.library, "list(int) -> list(int)", FIXED, seed, using=using, count=12)


def test_dicts_that_differ_in_order_are_told_apart():
    program = lists_with("", counts, keys).parse("(lambda (keys (counts $0)))")
    assert run(new_machine(), program, [([1, 2],), ([2, 1],)]) == [[1, 2], [2, 1]]


def minus(a: float, b: float) -> float:
    return a - b


def over(a: float, b: float) -> float:
    return a / b


def missing(a: float) -> bool:
    return math.isnan(a)


@few(5)
@given(SEEDS)
def test_reals_with_nan_and_infinity(seed):
    domain = lists_with("map cons car if", minus, over, missing, constants={"tenth": 0.1})
    rows = [([],), ([math.nan, 1.0],), ([math.inf, 0.3, -2.5],), ([0.0, 1e-3],), ([7.25],)]
    check_samples(domain.library, "list(real) -> list(real)", rows, seed)


def test_python_may_intern_more_lists_than_the_index_first_holds():
    values = new_machine().values
    lists = [[a, b] for a in range(200) for b in range(200)]
    assert [values.value(number) for number in map(values.intern, lists)] == lists


def test_one_and_true_stay_apart_side_by_side():
    inputs = [([1, 1],), ([1.0, 1.0],), ([True, True],)]
    found = run(new_machine(), LISTS.parse("(lambda (cdr $0))"), inputs)
    assert repr(found) == "[[1], [1.0], [True]]"


@pytest.mark.parametrize(
    "body",
    [
        "(unfold $0 (lambda (gt? 0 1)) (lambda $0) (lambda $0))",
        "(fix1 $0 (lambda (lambda (cons $0 ($1 $0)))))",
        "(range (* $0 (* $0 $0)))",
        "(fold (range (+ 1 (+ 1 1))) $0 (lambda (lambda (* $0 $0))))",
        "(fold (range (mod $0 (- $0 (+ 1 1)))) (billion $0) (lambda (lambda $0)))",
    ],
)
def test_endless_and_huge_computations_have_no_value(body):
    def billion(n: int) -> list[int]:
        return [0] * min(n**3, 10**6)

    domain = lists_with(" ".join(LISTS.primitives), fix1, billion)
    assert run(new_machine(), domain.parse(f"(lambda {body})"), [(1000,)]) == [Undefined]


def test_a_primitive_that_changes_its_argument_corrupts_nothing():
    def spoil(b: Box) -> int:
        b.items.append(9)
        return len(b.items)

    def grow(items: list[int]) -> int:
        items.append(9)
        return len(items)

    domain, machine = lists_with("+", box, unbox, spoil, grow), new_machine()
    run(machine, domain.parse("(lambda (+ (spoil (box $0)) (grow $0)))"), [([1, 2],)])
    assert run(machine, domain.parse("(lambda (unbox (box $0)))"), [([1, 2],)]) == [[1, 2]]


def test_a_first_order_primitive_is_called_once_for_each_argument():
    calls = []

    def double(n: int) -> int:
        calls.append(n)
        return 2 * n

    program = lists_with("map", double).parse("(lambda (map (lambda (double $0)) $0))")
    assert run(new_machine(), program, [([1, 2, 1],), ([2, 3],)]) == [[2, 4, 2], [4, 6]]
    assert sorted(calls) == [1, 2, 3]


def test_a_generic_higher_order_primitive_is_called_once_for_each_shape():
    calls = []

    def each(f: Callable[[A], B], items: list[A]) -> list[B]:
        calls.append(len(items))
        return [f(item) for item in items]

    domain, machine = lists_with("+ * 1", each), new_machine()
    rows = [([i, i + 1, 7][: 2 + i % 2],) for i in range(20)]
    for body, f in {"(+ $0 1)": lambda n: n + 1, "(* $0 $0)": lambda n: n * n}.items():
        program = domain.parse(f"(lambda (each (lambda {body}) $0))")
        assert run(machine, program, rows) == [list(map(f, items)) for (items,) in rows]
    assert sorted(calls) == [2, 3]


def test_a_monomorphic_one_is_called_once_for_each_set_of_answers():
    calls = []

    def where(test: Callable[[int], bool], items: frozenset[int]) -> frozenset[int]:
        calls.append(items)
        return frozenset(filter(test, sorted(items)))

    domain, machine = Domain("sets", primitives=[where, *LISTS.primitives.values()]), new_machine()
    tests = ["(gt? $0 1)", "(is-prime $0)", "(gt? (* $0 $0) 1)", "(is-square $0)"]
    programs = [domain.parse(f"(lambda (where (lambda {test}) $0))") for test in tests]
    found = [run(machine, program, [(frozenset({1, 2, 3}),)])[0] for program in programs]
    assert found == [{2, 3}, {2, 3}, {2, 3}, {1}]
    assert len(calls) == 2
