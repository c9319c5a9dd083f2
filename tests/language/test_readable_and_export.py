import itertools
from collections.abc import Callable

import pytest

from ecsynth import Domain, EcsynthError, constant, primitive
from ecsynth.domains.lists import domain
from ecsynth.language.evaluation import Undefined, evaluate
from ecsynth.language.export import to_python
from ecsynth.language.program import Primitive
from ecsynth.language.readable import readable
from ecsynth.language.syntax import parse_type
from ecsynth.language.types import INT
from ecsynth.model.sampling import sample_programs

DOUBLE = "#(lambda (+ $0 $0))"


def exported(program, source=domain, names=None):
    namespace = {"domain": source, "__builtins__": {}}
    exec(to_python(program, names), namespace)
    return namespace["program"]


def test_variables_and_inventions_are_named():
    program = domain.parse(f"(lambda (lambda (map (lambda ({DOUBLE} (+ $0 $2))) $0)))")
    named = readable(program, {domain.parse(DOUBLE): "double"})
    assert named == "(lambda (x y) (map (lambda (z) (double (+ z x))) y))"
    assert readable(domain.parse(f"({DOUBLE} 1)")) == "(#(lambda (x) (+ x x)) 1)"


def test_a_variable_never_takes_the_name_of_a_primitive_or_an_invention():
    source = Domain("letters", primitives=domain.primitives.values(), constants={"x": 3})
    program = source.parse(f"(lambda ({DOUBLE} (+ x $0)))")
    assert readable(program, {source.parse(DOUBLE): "y"}) == "(lambda (z) (y (+ x z)))"


def test_the_exported_module_reads_well_and_runs_alone():
    program = domain.parse(f"(lambda (fold $0 0 (lambda (lambda (+ ({DOUBLE} $1) $0)))))")
    source = to_python(program, {domain.parse(DOUBLE): "double"}, domain="lists", name="total")
    assert "def double(x):\n    return add(x, x)\n" in source
    assert "def total(x):\n    return fold(x, 0, lambda y, z: add(double(y), z))\n" in source
    namespace = {}
    exec(source, namespace)
    assert namespace["total"]([1, 2, 3]) == 12


@pytest.mark.parametrize(
    ("text", "inputs", "expected"),
    [
        ("(lambda (if (empty? $0) -1 (car $0)))", ([],), -1),
        ("(map (+ 1))", ([1, 2],), [2, 3]),
        ("(lambda (fold $0 0 (lambda (+ $0))))", ([1, 2],), 3),
        ("(lambda (map (if (eq? 0 1) 1) $0))", ([5],), [5]),
        ("(lambda (map (lambda ($0 1)) (map + $0)))", ([1, 2],), [2, 3]),
        ("(if (eq? 0 0) - + 0 1)", (), -1),
        ("(lambda ((lambda (* $0 $1)) 3))", (2,), 6),
        ("(#(lambda (lambda (fold $0 0 $1))) +)", ([1, 2],), 3),
        ("(#(lambda $0) - 5)", (1,), 4),
        ("(+ #(+ 1 1) (#(+ 1) 1))", (), 4),
        ("(lambda (map (lambda (map (lambda (- $0 $1)) $1)) $0))", ([1, 3],), [[0, 2], [-2, 0]]),
        (r'(cons "\"); a = (\"\n\\" empty)', (), ['"); a = ("\n\\']),
        ("(cons 1e-3 empty)", (), [0.001]),
    ],
)
def test_exported_code_computes_the_same_value(text, inputs, expected):
    program = domain.parse(text)
    assert exported(program)(*inputs) == evaluate(program, *inputs) == expected


AWKWARD = [
    "x",
    "y",
    "def",
    "None",
    "domain",
    "program",
    "+",
    "a?",
    "a!",
    "1x3",
    "\ufb01",
    "fi",
    "a'\\",
]


def test_awkward_names_stay_apart():
    def adding(amount):
        def add(n: int) -> int:
            return 2 * n + amount

        return add

    functions = [primitive(adding(i), name=name) for i, name in enumerate(AWKWARD)]
    source = Domain(
        "odd", primitives=[*functions, domain.primitives["-"]], constants={"lambda": 7, "0": 5}
    )
    calls = "".join(f"({name} " for name in AWKWARD)
    program = source.parse(f"(lambda (#(- 0) {calls}(- $0 lambda){')' * len(AWKWARD)}))")
    names = {source.parse("#(- 0)"): "x():\n  pass"}
    assert exported(program, source, names)(100) == evaluate(program, 100)


def test_callbacks_are_called_as_they_are_annotated():
    def one_by_one(f: Callable[[int], Callable[[int], int]]) -> int:
        return f(5)(3)

    def fix(n: int, body: Callable[[Callable[[int], int], int], int]) -> int:
        return body(lambda m: fix(m, body), n)

    extra = [one_by_one, fix, constant("absolute", abs, "int -> int")]
    source = Domain("callbacks", primitives=[*domain.primitives.values(), *extra])
    factorial = "(lambda (lambda (if (eq? $0 0) 1 (* $0 ($1 (- $0 1))))))"
    program = source.parse(f"(fix (+ (absolute -3) (one_by_one -)) {factorial})")
    assert exported(program, source)() == evaluate(program) == 120


def test_random_programs_compute_the_same_values():
    library = domain.library
    for text in (
        DOUBLE,
        "#(lambda (lambda (fold $0 empty (lambda (lambda (if ($3 $1) (cons $1 $0) $0))))))",
    ):
        library = library.with_invention(domain.parse(text))
    draws = sample_programs(library, parse_type("int -> list(int) -> list(int)"), max_size=14)
    compared = set()
    for program in itertools.islice(draws, 1200):
        try:
            value = evaluate(program, 2, [3, 0, 4], max_steps=2000)
        except Undefined:
            continue
        assert exported(program, names=library.names)(2, [3, 0, 4]) == value
        compared.add(program)
    assert len(compared) > 100


def test_a_bare_signature_cannot_be_exported():
    with pytest.raises(EcsynthError, match="no definition"):
        to_python(Primitive("unknown", INT))


def test_what_is_shown_can_be_read_back():
    twice = domain.parse("#(lambda (lambda (+ $1 (+ $0 $0))))")
    library = domain.library.with_invention(twice)
    drawn = sample_programs(library, parse_type("list(int) -> int -> list(int)"), max_size=20)
    programs = list(itertools.islice(drawn, 200))
    assert any("f1" in library.show(program) for program in programs)
    for program in programs:
        assert domain.parse(library.show(program), library) == program
        assert domain.parse(readable(program)) == program
    assert str(library) == "f1: int -> int -> int = (lambda (x y) (+ x (+ y y)))"


def test_named_variables_have_scopes():
    assert str(domain.parse("(lambda (car x) (lambda (x) (+ x car)))")) == (
        "(lambda (lambda (lambda (+ $0 $2))))"
    )
    assert str(domain.parse("(lambda (car empty) )")) == "(lambda (car empty))"
    with pytest.raises(EcsynthError, match="unknown name 'x'"):
        domain.parse("(lambda (x) #(+ x 1))")
    with pytest.raises(EcsynthError, match="nested more than"):
        domain.parse(f"(lambda ({'x ' * 10_000}) x)")
