"""Run the rules that a domain brings. They see plain values and write sketches as text."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import Any

from ecsynth.errors import EcsynthError
from ecsynth.language.program import Invention, leaves, unwrap
from ecsynth.language.reduction import beta_reduce
from ecsynth.language.sketch import Hole
from ecsynth.language.syntax import parse_program
from ecsynth.language.types import arrow
from ecsynth.machine.machine import OutOfMemory
from ecsynth.model import knowledge
from ecsynth.model.domain import Domain
from ecsynth.model.knowledge import Reduction, Rule
from ecsynth.search.goal import Goal, Specification
from ecsynth.search.parts import opened, parts

EXAMPLE_TICKS, REDUCTION_TICKS = 500, 20_000


def apply(domain: Domain, rule: Rule, goal: Goal) -> None:
    """Take the rule's reductions one at a time, so that it may have no end of them."""
    value, specification = goal.workshop.values.value, goal.specification
    examples = [
        (tuple(map(value, row[::-1])), value(wanted))
        for row, wanted in zip(specification.rows, specification.wanted, strict=True)
    ]
    goal.machine.charge(EXAMPLE_TICKS * len(examples))
    task = knowledge.Goal("goal", examples, type=arrow(*goal.scope[::-1], goal.type))
    vars(task).update(stock=goal.workshop.stock, allowance=lambda: goal.allowance)
    reductions = (reduction for _ in [None] for reduction in rule(task) or ())

    def work(_: int) -> bool:
        try:
            for reduction in itertools.islice(reductions, goal.allowance > 0):
                goal.machine.charge(REDUCTION_TICKS)
                if reduction is not None:
                    _reduce(domain, name_of(rule), goal, reduction)
                return True
        except (OutOfMemory, MemoryError):
            raise
        except Exception as error:
            cause = error if isinstance(error, EcsynthError) else repr(error)
            raise EcsynthError(f"rule {name_of(rule)}, at type {task.type}: {cause}") from error
        return False

    goal.schedule(work, share_of(rule))


def share_of(rule: Rule) -> float:
    return getattr(rule, "share", 1.0)


def name_of(rule: Rule) -> str:
    return str(getattr(rule, "__name__", type(rule).__name__))


def _reduce(domain: Domain, name: str, goal: Goal, reduction: Reduction) -> None:
    names: Mapping[str, Any] = {
        **domain.primitives,
        **{str(Hole(i)): Hole(i) for i in range(len(reduction.holes))},
    }
    arity = len(goal.scope)
    whole = parse_program("(lambda " * arity + reduction.sketch + ")" * arity, names)
    sketch = unwrap(beta_reduce(whole))[0]
    heads = goal.workshop.operations.heads
    if any(isinstance(leaf, Invention) and leaf not in heads for leaf in leaves(sketch)):
        return
    found = parts(goal.workshop.operations.model, sketch, goal.type, goal.scope)
    intern, holes = goal.workshop.values.intern, {}
    for part in found:
        if isinstance(part.term, Hole):
            number = part.term.number
            sketch = opened(sketch, part.path, number)
            cases = [(tuple(map(intern, i[::-1])), intern(o)) for i, o in reduction.holes[number]]
            if any(len(row) != len(part.scope) for row, _ in cases):
                raise EcsynthError(f"each example for {part.term} needs {len(part.scope)} inputs")
            holes[number] = Specification.of(part.type, part.scope, cases)
    if holes:
        goal.reduce(name, sketch, holes, nats=found[-1].nats, share=reduction.share)
    else:
        goal.offer(sketch, found[-1].nats)
