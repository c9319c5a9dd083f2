"""Dreams: programs drawn from a library, and the tasks that they make of real inputs."""

from __future__ import annotations

import contextlib
import random
from collections.abc import Hashable, Iterator, Sequence

from ecsynth.errors import EcsynthError
from ecsynth.language.evaluation import Evaluator, Plain, Undefined
from ecsynth.language.program import Primitive, Program
from ecsynth.language.reduction import replace_leaves
from ecsynth.language.types import Type
from ecsynth.language.values import identity
from ecsynth.model.domain import Domain
from ecsynth.model.library import Library
from ecsynth.model.literals import production
from ecsynth.model.sampling import sample_programs
from ecsynth.model.task import Example, Task

DRAWS_PER_DREAM = 6
MAX_LEAVES, MAX_STEPS, MAX_ITEMS, MAX_EXAMPLES = 16, 2000, 500, 8


def dream(
    domain: Domain, library: Library, tasks: Sequence[Task], count: int, seed: int = 0
) -> list[tuple[Program, Task]]:
    """Up to `count` dreams on the inputs of prepared tasks: the shortest for each behaviour.

    A program that ignores its inputs, or has no value on most of them, makes no dream.
    """
    source = random.Random(seed)
    real = [task for task in tasks if task.examples and task.matches]
    drawn: dict[Type, Iterator[Program]] = {
        request: sample_programs(library, request, seed=source.getrandbits(32), max_size=MAX_LEAVES)
        for request in dict.fromkeys(task.request for task in real)
    }
    found: dict[Hashable, tuple[float, Program, list[Example], Type]] = {}
    for task in source.choices(real, k=count * DRAWS_PER_DREAM) if real else ():
        # Sampling gives up on some types, and a task may have no literal for a program.
        with contextlib.suppress(EcsynthError, StopIteration, Undefined):
            program = _with_literals(next(drawn[task.request]), domain, task, source)
            examples = _examples(program, task)
            key, nats = identity(examples), -library.log_prior(program, task.request)
            if key not in found or nats < found[key][0]:
                found[key] = nats, program, examples, task.request
        if len(found) == count:
            break
    return [
        (program, Task(f"dream {number}", examples, type=request))
        for number, (_, program, examples, request) in enumerate(found.values(), 1)
    ]


def _with_literals(program: Program, domain: Domain, task: Task, source: random.Random) -> Program:
    def supplied(leaf: Program) -> Program:
        if not isinstance(leaf, Primitive) or leaf.meaning is not None:
            return leaf
        if not (literals := [x for x in domain.literals(task) if production(x)[0] == leaf]):
            raise Undefined(f"the task has nothing for {leaf}")
        return source.choice(literals)

    return replace_leaves(program, supplied)


def _examples(program: Program, task: Task) -> list[Example]:
    run = Evaluator(program, max_steps=MAX_STEPS, semantics=Plain(MAX_ITEMS))
    given, examples = task.examples[:MAX_EXAMPLES], list[Example]()
    for number, (inputs, _) in enumerate(given):
        try:
            examples.append(Example(inputs, run(*inputs)))
        except Undefined:
            if 2 * (number + 1 - len(examples)) > len(given):
                raise
    constant = len({identity(output) for _, output in examples}) == 1 < len(given)
    if constant or all(identity(output) in map(identity, inputs) for inputs, output in examples):
        raise Undefined("there is nothing to learn from it")
    return examples
