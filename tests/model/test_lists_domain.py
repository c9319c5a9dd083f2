import itertools
import math

import pytest

from ecsynth.domains import list_tasks
from ecsynth.domains.lists import domain, is_prime, is_square
from ecsynth.language.evaluation import Undefined, evaluate
from ecsynth.language.syntax import parse_type
from ecsynth.model.sampling import sample_programs


def test_primes_and_squares_have_no_end():
    for n in range(-5, 5000):
        assert is_prime(n) == (n > 1 and all(n % d for d in range(2, math.isqrt(n) + 1)))
        assert is_square(n) == (n in {k * k for k in range(71)})
    assert is_prime(2**61 - 1) and not is_prime(3215031751) and is_square(3037000499**2)


@pytest.mark.shared
def test_the_primitives_are_dreamcoders(prior):
    assert len(domain.primitives) == 22
    for name, primitive in domain.primitives.items():
        assert primitive.type == parse_type("int" if name.isdigit() else prior.TYPES[name])


@pytest.mark.shared
def test_random_programs_agree_with_the_reference(reference, monkeypatch):
    monkeypatch.setattr(reference, "MAX_STEPS", 5000)
    texts = []
    for result in ("int", "bool", "list(int)"):
        request = parse_type(f"int -> list(int) -> {result}")
        draws = sample_programs(domain.library, request, max_size=12)
        texts += sorted(set(map(str, itertools.islice(draws, 500))))
    texts += [f"(lambda (lambda ({f} $1 (car $0))))" for f in ("mod", "gt?", "-")]
    texts += ["(lambda (lambda (unfold $0 empty? car cdr)))", "(lambda (lambda (fold $0 $1 -)))"]
    assert len(texts) > 300
    for text, inputs in itertools.product(texts, [(0, []), (-7, [3, -2, 0]), (2, [-5, 4, 9, 1])]):
        try:
            expected = reference.run(reference.parse(text), *inputs)
        except (reference.Undefined, ArithmeticError, IndexError):
            with pytest.raises(Undefined):
                evaluate(domain.parse(text), *inputs, max_steps=5000)
        else:
            assert repr(evaluate(domain.parse(text), *inputs)) == repr(expected), text


@pytest.mark.parametrize("seed", range(3))
def test_the_suite_is_split_and_its_examples_are_informative(seed):
    train, test = list_tasks.train(seed), list_tasks.test(seed)
    assert (len(train), len(test)) == (80, 40)
    tasks = domain.prepare(train + test)
    functions = {name: f for family in list_tasks.families() for name, f in family.items()}
    for task in tasks:
        outputs = [output for _, output in task.examples]
        assert len({repr(inputs) for inputs, _ in task.examples}) == len(outputs) >= 12
        assert len(set(map(repr, outputs))) > 1
        if type(outputs[0]) is bool:
            assert 3 <= sum(outputs) <= len(outputs) - 3, task.name
        assert [name for name, f in functions.items() if fits(f, task)] == [task.name]


def fits(function, task):
    try:
        return all(repr(function(*inputs)) == repr(output) for inputs, output in task.examples)
    except (IndexError, ValueError):
        return False


def test_the_suite_depends_on_the_seed_alone():
    def examples(tasks):
        return [task.examples for task in tasks]

    assert examples(domain.tasks) == examples(list_tasks.train(0)) != examples(list_tasks.train(1))
