"""The search for one task: its frontier, and how much more effort it is worth."""

from __future__ import annotations

import math
from collections.abc import Callable, Set
from dataclasses import dataclass
from operator import attrgetter

from ecsynth.language.program import Program, abstract
from ecsynth.language.types import parts, split
from ecsynth.machine.machine import Machine, Row
from ecsynth.model.frontier import Entry, Frontier
from ecsynth.model.guide import Guide, Route
from ecsynth.model.inputs import ground
from ecsynth.model.protocol import Model
from ecsynth.model.result import Outcome, Result
from ecsynth.model.task import Task
from ecsynth.search.agenda import NO_LEAD, Lead, due
from ecsynth.search.goal import Tree
from ecsynth.search.operations import Scope
from ecsynth.search.workshop import Workshop

FRONTIER_NATS = 3.0
"""Programs are sought up to this much worse than the best: beyond, they hardly add evidence."""

DISCRETE = frozenset({"int", "bool", "str", "char", "list", "tuple"})


def made_of(scope: Scope, names: Set[str]) -> bool:
    return all(getattr(part, "name", "") in names for t in scope for part in parts(t))


@dataclass
class Approach:
    """A way to search for a task. It has a turn whenever its `due` is the least: the `ticks` that
    it has had for its share, so one that starts with some is put off for so long.

    A guide weighs it by its `lead`, as it would a rule."""

    workshop: Callable[[], Workshop]
    guide: Guide
    share: float = 1.0
    ticks: float = 0.0
    lead: Lead = NO_LEAD
    tree: Tree | None = None

    @property
    def due(self) -> float:
        return due(self.ticks, self.lead.factor)


class Pursuit:
    """Outlives the machines on which it runs. Subclasses say how a task becomes work."""

    _tree: Tree | None = None

    def __init__(
        self, task: Task, model: Model, frontier: Frontier, size: int, guide: Guide
    ) -> None:
        self.task, self.frontier = task, frontier
        parameters, self.type = split(ground(task.request))
        self.scope = parameters[::-1]
        self.impossible: Outcome | None = None
        self.spent = 0
        self.solved_after = self.improved_at = 0
        """The ticks that it had spent when it found its first solution, and its best program."""
        self.route = Route(0, frozenset(), {})
        """That of its first solution. Its steps are for the engine to count."""
        self._model, self._size, self.guide = model, size, guide
        self._approaches: list[Approach] = []
        self._exhausted = False

    @property
    def tree(self) -> Tree:
        """That of the approach whose turn it is."""
        assert self._tree is not None
        return self._tree

    def rows(self, machine: Machine) -> list[Row]:
        """The inputs on which the task is known to run programs."""
        raise NotImplementedError

    def pose(self) -> None:
        """Put the task's first jobs on the tree."""
        raise NotImplementedError

    def start(self, main: Approach, hedge: Approach | None) -> None:
        """The hedge lasts only until there is a solution."""
        self._approaches = [main]
        if hedge and not self.frontier.solved:
            hedge.ticks = max(hedge.ticks - self.spent, 0)  # it has waited on earlier machines
            self._approaches.append(hedge)
        self._take(main)
        self._exhausted = not self.tree.agenda

    def stop(self) -> None:
        """Leave the machine. Whatever was cut short is done again on the next."""
        self._tree, self._approaches, self._exhausted = None, [], False

    def advance(self) -> None:
        main, approach = self._approaches[0], min(self._approaches, key=attrgetter("due"))
        state = self.tree.machine.state
        before = state.ticks
        self._take(approach)
        if self.tree.agenda:
            self.tree.agenda.advance()
        approach.ticks += (state.ticks - before) / approach.share if self.tree.agenda else math.inf
        if self.frontier.solved and len(self._approaches) > 1:
            self.outdate_other()  # the main approach has to know of a solution to shorten it
            self._approaches = [main]
            self._take(main)
        self._exhausted = main.tree is not None and not main.tree.agenda

    def outdate_other(self) -> None:
        """Have the approach whose turn it is not start again."""
        for approach in self._approaches:
            if approach.tree is not self._tree:
                approach.tree = None

    def _take(self, approach: Approach) -> None:
        if approach.tree is None:
            self._tree = approach.tree = Tree(approach.workshop(), approach.guide)
            self._tighten()
            self.pose()
        self._tree = approach.tree

    def record(self, program: Program, log_likelihood: float) -> None:
        """Add a whole program whose likelihood Python has worked out."""
        best = max((entry.log_joint for entry in self.frontier.entries), default=-math.inf)
        if not self.frontier.solved:
            self.solved_after, self.route = self.spent, self._route()
        entry = Entry(program, self._model.log_prior(program, self.task.request), log_likelihood)
        self.frontier = self.frontier.merged([entry], self._size)
        if entry.log_joint > best + 1e-6:
            self.improved_at = self.spent
        self._tighten()

    def _route(self) -> Route:
        winner, effort = frozenset[str](), dict[frozenset[str], float]()
        for approach in self._approaches:
            if tree := approach.tree:
                own, factor = approach.lead
                effort |= {own | rules: n / factor for rules, n in tree.agenda.effort().items()}
                winner = own | tree.agenda.lead.rules if tree is self.tree else winner
        return Route(0, winner, effort)

    def whole(self, body: Program) -> Program:
        return abstract(body, len(self.scope))

    def _tighten(self) -> None:
        solutions = self.frontier.solutions().entries
        if solutions:
            worst = solutions[-1].log_joint if len(solutions) == self._size else -math.inf
            self.tree.allowance = self.ceiling - max(solutions[0].log_joint - FRONTIER_NATS, worst)

    @property
    def ceiling(self) -> float:
        """The highest log-likelihood to be expected."""
        return max([0.0, *(entry.log_likelihood for entry in self.frontier.entries)])

    @property
    def doubtful(self) -> bool:
        """Whether the best solution may fit by chance."""
        return False

    def result(self) -> Result:
        if self.frontier.solved:
            return Result(self.frontier, Outcome.SOLVED)
        stopped = Outcome.BUDGET_SPENT if self.open else Outcome.EXHAUSTED
        return Result(self.frontier, self.impossible or stopped)

    @property
    def open(self) -> bool:
        return self.impossible is None and not self._exhausted
