"""Running the engine in this process, and tasks and primitives that several tests use."""

import random
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from ecsynth import Domain, Task, Undefined, evaluate, load_domain
from ecsynth.language.values import agrees
from ecsynth.search.engine import Search

A, B = TypeVar("A"), TypeVar("B")
LISTS = load_domain("lists")


def lists_with(names, *more, **options):
    """A domain of some of the bundled list primitives, and more."""
    chosen = [LISTS.primitives[name] for name in names.split()]
    return Domain("tiny", primitives=[*chosen, *more], **options)


def weighted(library, weights):
    """The library with some of its log weights changed."""
    return replace(library, weights={**library.weights, **weights})


def all_solved(search):
    return all(result.frontier.solved for result in search.results())


def search(domain, tasks, steps, *, until=all_solved, model=None, off=(), **options):
    """A search that has run until `until(search)` holds, it has ended, or its steps are spent."""
    tasks = domain.prepare(tasks)
    engine = Search(domain, model or domain.library, tasks, off=frozenset(off), **options)
    while engine.steps < steps and not until(engine) and engine.advance():
        pass
    return engine


def never(_):
    return False


def result(domain, task, steps, **options):
    return search(domain, [task], steps, **options).results()[0]


def solution(domain, task, steps, **options):
    found = result(domain, task, steps, **options)
    assert found.frontier.solved, found
    return found.frontier.entries[0].program


def numbers(source):
    return source.choices(range(12), k=source.randint(0, 7))


def number(source):
    return source.randint(-40, 60)


def word(source):
    return "".join(source.choices("abcdefgh", k=source.randint(2, 7)))


def examples(function, *makers, count=12, seed=0):
    """Examples of a function, on those drawn inputs for which it has a value."""
    source, found = random.Random(seed), []
    while len(found) < count:
        inputs = tuple(make(source) for make in makers)
        try:
            found.append((inputs, function(*inputs)))
        except (IndexError, ValueError):
            continue
    return found


def task_of(function, *makers, count=12, **options):
    return Task("task", examples(function, *makers, count=count), **options)


def computes(program, function, *makers):
    """Whether a program agrees with a function on inputs that no task was given."""
    fresh = examples(function, *makers, count=30, seed=1)
    try:
        return all(agrees(evaluate(program, *inputs), output) for inputs, output in fresh)
    except Undefined:
        return False


def keep(test: Callable[[A], bool], items: list[A]) -> list[A]:
    return [item for item in items if test(item)]


def fix1(argument: A, body: Callable[[Callable[[A], B], A], B]) -> B:
    def recurse(value):
        return body(recurse, value)

    return recurse(argument)


def glue(left: str, right: str) -> str:
    return left + right


def shout(text: str) -> str:
    return text.upper()


def backwards(text: str) -> str:
    return text[::-1]


def chop(text: str) -> str:
    return text[1:]


def letters(text: str) -> int:
    return len(text)


TEXT = Domain("text", primitives=[glue, shout, backwards, chop], constants={"dash": "-"})
