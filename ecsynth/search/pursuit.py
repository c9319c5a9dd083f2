"""The search for one task: its frontier, and how much more effort it is worth."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass
from operator import attrgetter

from ecsynth.language.program import Program, abstract
from ecsynth.language.types import parts, split
from ecsynth.machine.machine import Machine, Row
from ecsynth.model.frontier import Entry, Frontier
from ecsynth.model.guide import Guide
from ecsynth.model.inputs import ground
from ecsynth.model.protocol import Model
from ecsynth.model.result import Outcome, Result
from ecsynth.model.task import Task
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
    """A way to search for a task. It has a turn whenever its `due`, the ticks that it has had for
    its share, is the least, so one that starts with some is put off for so long."""

    workshop: Callable[[], Workshop]
    guide: Guide
    share: float = 1.0
    due: float = 0.0
    tree: Tree | None = None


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
        self.route = frozenset[str]()
        """The rules that led to its first solution."""
        self.effort: dict[frozenset[str], float] = {}
        """That of the agenda which found it."""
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

    def start(self, main: Approach, others: Iterable[Approach] = ()) -> None:
        """The other approaches last only until there is a solution."""
        self._approaches = [main, *(() if self.frontier.solved else others)]
        for approach in self._approaches:
            approach.due = max(approach.due - self.spent, 0)  # it has waited on earlier machines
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
        approach.due += (state.ticks - before) / approach.share if self.tree.agenda else math.inf
        if self.frontier.solved and len(self._approaches) > 1:
            self.outdate_others()  # the main approach has to know of a solution to shorten it
            del self._approaches[1:]
            self._take(main)
        self._exhausted = main.tree is not None and not main.tree.agenda

    def outdate_others(self) -> None:
        """Have the approaches start again, but for the one whose turn it is."""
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
            agenda = self.tree.agenda
            self.solved_after, self.route, self.effort = (
                self.spent,
                agenda.lead.rules,
                agenda.effort(),
            )
        entry = Entry(program, self._model.log_prior(program, self.task.request), log_likelihood)
        self.frontier = self.frontier.merged([entry], self._size)
        if entry.log_joint > best + 1e-6:
            self.improved_at = self.spent
        self._tighten()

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
