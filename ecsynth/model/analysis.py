"""Whether any program has a type.

With polymorphic productions this is undecidable, so two sound arguments each try to show that
none has. One follows the holes that a program would have to fill. The other reads types as
propositions, and settles the cases where holes never run out: `first` asks for a list of what is
wanted, then for a list of those, and so on.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping

from ecsynth.language.types import (
    ARROW,
    Constructor,
    Context,
    Type,
    TypeVariable,
    arrow,
    split,
    variables,
)
from ecsynth.model.protocol import Model

# Past these limits an argument gives up, and so proves nothing.
MAX_GOALS, MAX_TYPE_DEPTH, MAX_TYPE_VARIABLES = 200, 5, 8

ANY = TypeVariable(0)
Goal = tuple[Type, frozenset[Type]]
"""A hole's type and the types in its scope, all blurred."""

Truths = set[tuple[str, tuple[bool, ...]]]
"""The constructors that are true, each for some truth values of its arguments."""


def inhabited(model: Model, request: Type) -> bool:
    """False only if the model generates no program of this type. True is not a promise."""
    return _derivable(model, request) and not _refuted(model, request)


def _derivable(model: Model, request: Type) -> bool:
    """Whether the holes can all be filled, when they need not agree on their type variables."""
    root = _goal(request, frozenset())
    goals = [root]
    rules: list[tuple[Goal, set[Goal]]] = []
    filled: set[Goal] = set()
    for goal in goals:  # breadth first as the list grows, in an order that no hash affects
        ways = _ways(model, goal)
        rules += [(goal, needs) for needs in ways]
        while ready := {head for head, needs in rules if needs <= filled} - filled:
            filled |= ready
        opened = {need for needs in ways for need in needs} - set(goals)
        goals += sorted(opened, key=lambda g: (str(g[0]), sorted(map(str, g[1]))))
        if root in filled or len(goals) > MAX_GOALS:
            return True
    return False


def _ways(model: Model, goal: Goal) -> list[set[Goal]]:
    """For each way to fill a hole, the holes that it opens."""
    wanted, scope = goal
    if wanted == ANY:
        return [set()]
    numbers = itertools.count()

    def apart(t: Type) -> Type:
        if isinstance(t, TypeVariable):
            return TypeVariable(next(numbers))
        return Constructor(t.name, tuple(map(apart, t.arguments)))

    choices = model.choices(apart(wanted), tuple(map(apart, scope)), Context({}, next(numbers)))
    ways = [{_goal(c.context.resolve(t), scope) for t in c.arguments} for c in choices]
    return ways if all(ways) else [set()]


def _goal(t: Type, scope: frozenset[Type]) -> Goal:
    parameters, result = split(t)
    return _blurred(result), scope.union(map(_blurred, parameters))


def _blurred(t: Type, depth: int = MAX_TYPE_DEPTH) -> Type:
    """A more general type, with ANY for each variable and for whatever lies too deep."""
    if isinstance(t, TypeVariable) or depth == 0:
        return ANY
    return Constructor(t.name, tuple(_blurred(a, depth - 1) for a in t.arguments))


def _refuted(model: Model, request: Type) -> bool:
    """Whether truth values exist that make every production true and the request false.

    An arrow is an implication, so a program built from true productions has a true type.
    """
    hole, context = Context().fresh()
    signatures = dict.fromkeys(
        c.context.resolve(arrow(*c.arguments, hole)) for c in model.choices(hole, (), context)
    )
    if any(len(variables(t)) > MAX_TYPE_VARIABLES for t in (request, *signatures)):
        return False
    axioms = [(t, values) for t in signatures for values in _assignments(t)]
    for values in _assignments(request):
        truths = _satisfying([(t, values) for t in split(request)[0]] + axioms)
        if truths is None or _holds(request, values, truths):
            return False
    return True


def _assignments(t: Type) -> Iterator[dict[TypeVariable, bool]]:
    names = variables(t)
    for values in itertools.product((False, True), repeat=len(names)):
        yield dict(zip(names, values, strict=True))


def _satisfying(axioms: list[tuple[Type, dict[TypeVariable, bool]]]) -> Truths | None:
    """Make the results of false axioms true until none is false, if that can be done."""
    truths: Truths = set()
    while True:
        before = len(truths)
        for t, values in axioms:
            if not _holds(t, values, truths):
                result = split(t)[1]
                if isinstance(result, TypeVariable):
                    return None
                arguments = tuple(_holds(a, values, truths) for a in result.arguments)
                truths.add((result.name, arguments))
        if len(truths) == before:
            return truths


def _holds(t: Type, values: Mapping[TypeVariable, bool], truths: Truths) -> bool:
    if isinstance(t, TypeVariable):
        return values[t]
    if t.name == ARROW:
        return not _holds(t.arguments[0], values, truths) or _holds(t.arguments[1], values, truths)
    return (t.name, tuple([_holds(a, values, truths) for a in t.arguments])) in truths
