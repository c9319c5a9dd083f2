"""Goals: a type, rows of environments, and the value wanted on each.

Rules work on a goal through three methods: `scan` fills a sketch from the banks, `reduce` hands
its holes to smaller goals, and `offer` proposes a program. Whatever is offered is run on the rows
first, so a rule that is wrong costs time and nothing else.
"""

from __future__ import annotations

import bisect
import functools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ecsynth.language.program import Program
from ecsynth.language.sketch import Hole, fill
from ecsynth.language.types import Type
from ecsynth.machine.kernel.layout import UNDEFINED
from ecsynth.machine.machine import Machine, Row, Rows
from ecsynth.model.guide import NO_GUIDE, Guide
from ecsynth.search.agenda import Agenda, Lead, Work
from ecsynth.search.banks import Banks
from ecsynth.search.guidance import operation_factors
from ecsynth.search.jobs import Decoder, Hit, ScanJob
from ecsynth.search.laws.laws import Laws
from ecsynth.search.operations import Scope

if TYPE_CHECKING:
    from ecsynth.search.workshop import Workshop

MAX_ROWS = 128
"""A goal with more rows keeps a sample of them; its parent runs its solutions on all."""

NATS_PER_HALVING = 16.0
"""A subgoal's share halves with each this many nats that its context costs."""

BITS_PER_NAT = 0.75
"""Terms of n nats have about 2**(0.75 n) behaviours, so one matches that many bits by chance."""

SLACK, KEPT = 3.0, 2
"""A subgoal passes on its best few solutions, if they are this near the best in nats."""

DOUBT = 0.25
"""That the first hole of a sketch was solved is evidence for it: what the sketch took off the
share counts for the later holes only to this power."""

JOBS = 20
"""About the sum of the shares of the jobs that a goal gives rise to, for each of its own."""

REDUCE_TICKS, GOAL_TICKS, GOAL_BYTES, ROW_BYTES = 3000, 1500, 4000, 200


class Solution(NamedTuple):
    nats: float
    program: Program


class Specification(NamedTuple):
    type: Type
    scope: Scope
    rows: tuple[Row, ...]
    wanted: tuple[int, ...]

    @classmethod
    def of(cls, t: Type, scope: Scope, cases: Iterable[tuple[Row, int]]) -> Specification | None:
        """None if there are no cases, or if no function gives them."""
        table: dict[Row, int] = {}
        for row, value in cases:
            if value == UNDEFINED or table.setdefault(row, value) != value:
                return None
        rows = tuple(table)[:: math.ceil(len(table) / MAX_ROWS) or 1]
        return cls(t, scope, rows, tuple([table[row] for row in rows])) if rows else None


class Tree:
    """The goals of one task. A whole program of more nats than `allowance` is of no use."""

    def __init__(self, workshop: Workshop, guide: Guide) -> None:
        self.workshop, self.guide = workshop, guide
        self.machine: Machine = workshop.machine
        self.allowance = math.inf
        self.restart()

    @property
    def solved(self) -> bool:
        """Whether the task is, since only a solution bounds the nats."""
        return self.allowance < math.inf

    def restart(self) -> None:
        """Drop all goals and jobs."""
        self.goals: dict[Specification, Goal] = {}
        self.agenda = Agenda(self.machine)


class Goal:
    """`context` is the nats of the program around the goal, and `share` its part of the effort.
    `rules` names the rules that led here."""

    def __init__(
        self,
        tree: Tree,
        specification: Specification,
        share: float,
        context: float = 0.0,
        rules: tuple[str, ...] = (),
    ) -> None:
        self.tree, self.workshop, self.machine = tree, tree.workshop, tree.machine
        self.specification = specification
        self.type, self.scope = specification.type, specification.scope
        self.share, self.context, self.rules = share, context, rules
        self.solutions: list[Solution] = []
        self.listeners: list[Callable[[Solution], bool]] = []
        self._offered: set[Program] = set()
        self._passing_on = False
        tree.goals[specification] = self
        self.machine.charge(GOAL_TICKS, GOAL_BYTES + ROW_BYTES * len(specification.rows))
        self.later(lambda: self.workshop.start(self), 1.0)

    @functools.cached_property
    def _cases(self) -> list[tuple[Row, int]]:
        return self.workshop.ordered(self.specification.rows, self.specification.wanted)

    @functools.cached_property
    def rows(self) -> list[Row]:
        return [row for row, _ in self._cases]

    @functools.cached_property
    def wanted(self) -> list[int]:
        return [value for _, value in self._cases]

    @functools.cached_property
    def given(self) -> Rows:
        """The rows, with the wanted values as GIVEN, on which any value will do."""
        return self.machine.rows(self.rows, given=self.wanted)

    @functools.cached_property
    def exact(self) -> Rows:
        return self.machine.rows(self.rows, self.wanted, self.wanted)

    @functools.cached_property
    def _weighed(self) -> list[tuple[Laws, float]]:
        found = self.workshop.lawbook.of(self.type, self.scope)
        factors = operation_factors(self.tree.guide, [laws.operation for laws in found])
        return list(zip(found, factors, strict=True))

    @property
    def laws(self) -> Iterator[Laws]:
        """Those of the operations that could head a solution. The jobs that a rule adds while it
        is at one of them are weighed by what the guide thinks of that operation."""
        agenda, lead = self.tree.agenda, self.tree.agenda.lead
        for laws, factor in self._weighed:
            agenda.lead = lead if factor == 1 else lead.times(factor)
            yield laws
        agenda.lead = lead

    def matching(self, sketch: Program) -> Program:
        return self.workshop.matching(sketch, self.wanted)

    @property
    def allowance(self) -> float:
        """The most nats that a useful solution can have."""
        allowance = self.tree.allowance - self.context
        if not self.rules or not self.solutions:  # the tree's bound says all about a root
            return allowance
        last = self.solutions[-1].nats if len(self.solutions) == KEPT else math.inf
        return min(allowance, self.solutions[0].nats + SLACK, last)

    def schedule(self, work: Work, share: float, spent: int = 0) -> None:
        self.tree.agenda.add(work, self.share * share, spent)

    def later(self, action: Callable[[], object], share: float, ticks: int = 0) -> None:
        """Do something when its turn comes, which is as if it took `ticks`."""

        def work(_: int) -> bool:
            if self.allowance > 0:
                action()
            return False

        self.schedule(work, share, ticks)

    def offer(self, program: Program, nats: float) -> bool:
        """Propose a solution. False if it is wrong, here or for the goals that this one serves."""
        if nats > self.allowance or program in self._offered or self._passing_on:
            return True
        self._offered.add(program)
        if not self.machine.meets(self.matching(program), self.exact):
            return False
        solution = Solution(nats, program)
        self._passing_on = True  # what comes back round a cycle of goals holds this solution
        verdicts = [listener(solution) for listener in self.listeners]
        self._passing_on = False
        if True not in verdicts:
            return False
        bisect.insort(self.solutions, solution, key=lambda s: s.nats)
        del self.solutions[KEPT:]
        return True

    def scan(self, *arguments: Any, share: float, **options: Any) -> None:
        """Schedule a ScanJob for this goal."""
        self.schedule(ScanJob(self, *arguments, **options), share)

    def each(
        self,
        sketch: Program,
        banks: Sequence[int],
        rows: Rows,
        found: Callable[[Hit], object],
        **options: Any,
    ) -> None:
        """As `scan`, with each hit decoded."""
        self.scan(sketch, banks, rows, Decoder(found), **options)

    def complete(
        self,
        sketch: Program,
        banks: Sequence[int],
        *,
        nats: float,
        share: float,
        steep: bool = True,
    ) -> None:
        """Look for fillings that make a sketch a solution."""
        found = functools.partial(self._completed, sketch, nats)
        self.each(
            self.matching(sketch), banks, self.exact, found, nats=nats, share=share, steep=steep
        )

    def _completed(self, sketch: Program, nats: float, hit: Hit) -> None:
        self.offer(fill(sketch, hit.fillers), nats + hit.nats)

    def look_in(self, banks: Banks, share: float) -> None:
        self.complete(Hole(0), [banks.of(self.scope, self.type)], nats=0.0, share=share)

    def reduce(
        self,
        rule: str,
        sketch: Program,
        holes: Mapping[int, Specification | None],
        *,
        nats: float,
        share: float,
        common: Mapping[int, Specification | None] | None = None,
    ) -> None:
        """Solve the holes of a sketch as goals, each once the one before it has a solution.

        A hole may have a `common` goal, which does not depend on the task, so that all tasks can
        work on it together. Only if that does not serve does the hole get a goal of its own.
        """
        specifications = [s for s in holes.values() if s not in (None, self.specification)]
        if len(specifications) < len(holes) or nats >= self.allowance:
            return
        self.machine.charge(REDUCE_TICKS)
        first_share = share * self.share * 0.5 ** (nats / NATS_PER_HALVING)
        later_share = self.share * (first_share / self.share) ** DOUBT
        best: dict[int, Solution] = {}
        factor = self.tree.agenda.lead.factor

        def pursue(place: int) -> None:
            def take(solutions: list[Solution]) -> None:
                if not (solutions and solved(place, solutions[0])):
                    pursue_alone(place)

            if shared := (common or {}).get(list(holes)[place]):
                helping = functools.partial(_help, self, self.workshop.common_goal(shared), take)
                self.schedule(helping, JOBS * (later_share if place else first_share) / self.share)
            else:
                pursue_alone(place)

        def pursue_alone(place: int) -> None:
            specification = specifications[place]
            assert specification is not None
            context = self.context + nats + sum(solution.nats for solution in best.values())
            share = later_share if place else first_share
            goal = self.tree.goals.get(specification)
            if goal is None or goal.share * 4 < share:  # new, or reached by a far less likely way
                agenda, lead = self.tree.agenda, self.tree.agenda.lead
                agenda.lead = Lead(lead.rules, factor)
                goal = Goal(self.tree, specification, share, context, (*self.rules, rule))
                agenda.lead = lead
            goal.context = min(goal.context, context)
            goal.listeners.append(functools.partial(solved, place))
            for solution in list(goal.solutions):
                solved(place, solution)

        def solved(place: int, solution: Solution) -> bool:
            parts = {**best, place: solution}
            if len(parts) == len(holes):
                fillers = {hole: parts[i].program for i, hole in enumerate(holes)}
                if not self.offer(
                    fill(sketch, fillers), nats + sum(p.nats for p in parts.values())
                ):
                    return False
            first = place not in best
            if first or solution.nats < best[place].nats:
                best[place] = solution
            if first and place + 1 < len(holes):
                pursue(place + 1)
            return True

        pursue(0)


def common_goal(workshop: Workshop, specification: Specification) -> Goal:
    """A goal with a tree of its own, on which the tasks that need it take turns."""
    goal = Goal(Tree(workshop, NO_GUIDE), specification, 1.0, rules=("common",))
    goal.listeners.append(lambda _: True)
    return goal


def _help(client: Goal, goal: Goal, done: Callable[[list[Solution]], None], ticks: int) -> bool:
    """Work on a common goal until some task solves it, or the client or its task is solved."""
    agenda, state = goal.tree.agenda, goal.machine.state
    until, needed = state.ticks + ticks, not client.solutions and not client.tree.solved
    while needed and agenda and not goal.solutions and state.ticks < until:
        agenda.advance()
    if ended := bool(goal.solutions or not agenda):
        done(goal.solutions)
    return needed and not ended
