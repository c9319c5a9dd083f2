import contextlib
import math
import typing
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NewType, TypeVar

import numpy as np
import pytest

from ecsynth import Domain, EcsynthError, Task, constant, primitive
from ecsynth.domains.lists import domain
from ecsynth.language.evaluation import Evaluator, Undefined, evaluate
from ecsynth.language.program import Primitive
from ecsynth.language.types import INT

A = TypeVar("A")
Metres = NewType("Metres", float)
FOREVER = "(length (unfold 0 (lambda (eq? 0 1)) (lambda $0) (lambda $0)))"


def run(text, *inputs, extra=(), **constants):
    wider = Domain("wider", primitives=[*domain.primitives.values(), *extra], constants=constants)
    return evaluate(wider.parse(text), *inputs)


def test_only_the_branch_taken_is_evaluated():
    assert run("(lambda (if (empty? $0) 0 (car $0)))", []) == 0


def test_a_lazy_primitive_can_be_partly_applied():
    assert run("(lambda (map (if (eq? 0 0) 1) $0))", [5, 6]) == [1, 1]
    assert run("(lambda (map (if (eq? 0 1) 1) $0))", [5, 6]) == [5, 6]
    with pytest.raises(Undefined):  # what is passed early is passed by value
        run("(map (if (eq? 0 1) (car empty)) empty)")


def test_a_primitive_may_return_a_function_that_is_then_applied():
    assert run("(if (eq? 0 0) + - 1 1)") == 2


@pytest.mark.parametrize(
    "text",
    [
        FOREVER,
        "(range 1000000000)",
        "(map (lambda (range 99999)) (range 99999))",
        "(unfold empty (lambda (eq? 0 1)) (lambda 0) (lambda (cons 0 $0)))",
        "(* 4294967296 4294967296)",
        "(fold (range 99) 3 (lambda (lambda (* $0 $0))))",
        "((lambda ($0 $0)) (lambda ($0 $0)))",
        "(car empty)",
        "(mod 1 0)",
    ],
)
def test_runaway_and_failing_programs_have_no_value_even_in_a_thread(text):
    with ThreadPoolExecutor(1) as pool, pytest.raises(Undefined):
        pool.submit(run, text).result()


def test_the_budget_is_exact_and_renewed_for_each_call():
    program = domain.parse("(lambda (+ $0 (+ $0 1)))")
    evaluator = Evaluator(program, max_steps=3)
    assert [evaluator(n) for n in range(3)] == [1, 3, 5]
    with pytest.raises(Undefined, match="budget"):
        evaluate(program, 1, max_steps=2)


@pytest.mark.parametrize("caught", [Exception, BaseException])
def test_a_primitive_that_catches_exceptions_cannot_outlive_the_budget(caught):
    def attempt(body: Callable[[], int]) -> int:
        with contextlib.suppress(caught):
            return body()
        return -1

    assert run("(attempt (car empty))", extra=[attempt]) == -1
    with pytest.raises(Undefined, match="budget"):
        run(f"(attempt {FOREVER})", extra=[attempt])


def test_a_function_that_is_returned_keeps_a_budget():
    add = run("(lambda (lambda (length (range (+ $0 $1)))))", 50_000)
    assert [add(1) for _ in range(120)] == [50_001] * 120
    with pytest.raises(Undefined):
        run(f"(lambda (lambda {FOREVER}))", 1)(2)


def test_a_looping_function_inside_a_value_is_only_a_bad_score():
    task = Task("inside", type="list(int -> int)", log_likelihood=lambda fs: fs[0](1))
    assert task.score(domain.parse(f"(cons (lambda {FOREVER}) empty)")) == -math.inf


def test_inputs_and_constants_survive_a_primitive_that_changes_them():
    def pop(items: list[int]) -> int:
        return items.pop()

    given, fixed = [1, 2], [3, 4]
    text = "(lambda (+ (pop $0) (+ (pop fixed) (pop fixed))))"
    assert run(text, given, extra=[pop], fixed=fixed) == 10
    assert (given, fixed) == ([1, 2], [3, 4])


def test_two_domains_may_each_have_a_plus():
    def join(a: int, b: int) -> int:
        return 10 * a + b

    other = Domain("digits", primitives=[primitive(join, name="+")], constants={"1": 1})
    assert other.parse("(+ 1 1)") != domain.parse("(+ 1 1)")
    assert (evaluate(other.parse("(+ 1 1)")), run("(+ 1 1)")) == (11, 2)


@pytest.mark.parametrize(("expected", "text"), [(True, "1"), (1, "1.0"), (1, "(eq? 0 0)")])
def test_an_equal_value_of_another_type_is_no_solution(expected, text):
    assert Task("one", [((), expected)]).score(domain.parse(text)) == -math.inf


def test_a_bare_signature_cannot_be_run():
    with pytest.raises(EcsynthError, match="no definition"):
        evaluate(Primitive("unknown", INT))


def annotated(parameter, result=int):
    def function(x):
        return x

    function.__annotations__ = {"x": parameter, "return": result}
    return function


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        (list[A], "list(t0)"),
        (Sequence[str], "list(str)"),
        (tuple[bool, float], "tuple(bool, real)"),
        (Callable[[A, int], A], "(t0 -> int -> t0)"),
        (Callable[[], A], "t0"),
        (Metres, "Metres"),
        (np.ndarray, "ndarray"),
        (np.typing.NDArray[np.int64], "ndarray"),
    ],
)
def test_annotations_give_the_type(annotation, expected):
    assert str(primitive(annotated(annotation)).type) == f"{expected} -> int"


@pytest.mark.parametrize(
    "annotation", [list, Sequence, typing.Sequence, Any, int | None, Callable, "Missing", 3]
)
def test_unusable_annotations_name_the_primitive(annotation):
    with pytest.raises(EcsynthError, match="primitive function: "):
        primitive(annotated(annotation))


def test_a_missing_annotation_names_the_parameter():
    with pytest.raises(EcsynthError, match="parameter 'n' has no type"):
        primitive(lambda n: n, name="same")


def test_a_function_that_returns_a_function_is_curried():
    def adder(a: int) -> Callable[[int], int]:
        return lambda b: a + b

    assert run("(lambda (map (adder 1) $0))", [1, 2], extra=[adder]) == [2, 3]


def test_a_constant_can_be_given_a_type():
    assert str(constant("none", [], "list(int)").type) == "list(int)"
