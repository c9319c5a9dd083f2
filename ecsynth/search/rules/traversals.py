"""What the rules about an operation's function argument share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ecsynth.language.program import Index, Program, abstract, apply
from ecsynth.language.sketch import Hole
from ecsynth.language.types import Type
from ecsynth.machine.machine import Rows
from ecsynth.search.goal import Goal
from ecsynth.search.laws.control import Traversal
from ecsynth.search.operations import Operation, Scope

GUESSING_ROWS = 12
PER_GUESS = 0.2
USUAL_NATS, NATS_PER_HALVING = 2.5, 1.25


class Call(NamedTuple):
    """An operation with a function argument, in a goal. Its other arguments are the first holes."""

    goal: Goal
    operation: Operation
    law: Traversal

    @property
    def data(self) -> list[Type]:
        return [t for i, t in enumerate(self.operation.parameters) if i != self.law.position]

    @property
    def banks(self) -> list[int]:
        return [self.goal.workshop.banks.of(self.goal.scope, t) for t in self.data]

    @property
    def share(self) -> float:
        return share_of(self.operation)

    @property
    def blind_share(self) -> float:
        """For a rule that only guesses the function: less with each guess that led to the goal."""
        return self.share * PER_GUESS ** sum(rule != "construct" for rule in self.goal.rules)

    @property
    def bound(self) -> range:
        """The indices of the function's variables, outermost first."""
        return range(len(self.law.parameters))[::-1]

    def sketch(self, body: Program) -> Program:
        arguments: list[Program] = [Hole(i) for i in range(len(self.data))]
        arguments.insert(self.law.position, abstract(body, len(self.law.parameters)))
        return self.operation.on(*arguments)

    def hole(self, number: int, variables: Sequence[int]) -> Program:
        """A hole in the function's body. Its number counts on from those of the other arguments."""
        return apply(Hole(len(self.data) + number), *map(Index, variables))

    def scope(self, variables: Sequence[int], *, outer: bool) -> Scope:
        """The scope of a hole that sees some of the function's variables, and maybe the goal's."""
        inner = tuple(self.law.parameters[-1 - i] for i in reversed(variables))
        return inner + self.goal.scope if outer else inner

    def bank(self, variables: Sequence[int], t: Type, *, outer: bool) -> int:
        return self.goal.workshop.banks.of(self.scope(variables, outer=outer), t)


def share_of(operation: Operation) -> float:
    """An operation's part of a rule's effort: less if the prior or the banks put it off."""
    return float(0.5 ** (max(operation.delay - USUAL_NATS, 0) / NATS_PER_HALVING))


def calls(goal: Goal) -> Iterator[Call]:
    for laws in goal.laws:
        if laws.traversal is not None:
            yield Call(goal, laws.operation, laws.traversal)


def small_rows(goal: Goal) -> Rows:
    """The rows on which to try every way of guessing, as few guesses suffice for them."""
    bits = goal.workshop.bits
    cases = sorted(zip(goal.rows, goal.wanted, strict=True), key=lambda c: sum(map(bits, c[0])))
    rows, wanted = zip(*cases[:GUESSING_ROWS], strict=True)
    return goal.machine.rows(rows, wanted, wanted)
