"""The ways in which a task is searched side by side, and the workshop of each.

What has been learned is a bet that new tasks are like old ones. A second approach hedges it, and
each is sure of its part of the effort, however many goals the other has.
"""

from __future__ import annotations

import functools
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from ecsynth.language.program import Literal
from ecsynth.machine.machine import Machine
from ecsynth.model.domain import Domain
from ecsynth.model.guide import NO_GUIDE, UNLEARNED, Guide
from ecsynth.model.inputs import Inputs
from ecsynth.model.library import Library
from ecsynth.model.task import Task
from ecsynth.search import guidance, probes
from ecsynth.search.agenda import Lead
from ecsynth.search.banks import Banks, Constants
from ecsynth.search.laws.bench import Bench
from ecsynth.search.laws.laws import Lawbook
from ecsynth.search.operations import Operations
from ecsynth.search.pursuit import Approach, Pursuit
from ecsynth.search.workshop import Rule, Workshop

UNLEARNED_SHARE, UNLEARNED_TICKS = 0.5, 4_000_000
"""A task that lasts is also searched as if nothing had been learned."""

RESTART_NATS, RESTART_SHARE = 4.0, 0.3
"""When a machine is full the search starts again with new probes, and with this share of the
productions put off by this much, so that it goes deeper among the others."""

LEARNED = "learned"

Workshops = dict[tuple[Literal, ...], Workshop]


class Approaches:
    """Gives the tasks of one search their approaches. The laws outlive the machines."""

    def __init__(
        self,
        domain: Domain,
        library: Library,
        tasks: Sequence[Task],
        rules: Mapping[str, Rule],
        inputs: Inputs,
        source: random.Random,
    ) -> None:
        self._laws, self._rules, self._inputs, self._random = domain.laws, rules, inputs, source
        self._literals = {task.name: domain.literals(task) for task in tasks}
        self._requests = list(dict.fromkeys(task.request for task in tasks))
        unlearned = domain.library.without(domain.library.weights.keys() - library.weights)
        self._libraries = {LEARNED: library, UNLEARNED: unlearned}
        self._hedged = library != unlearned
        self._lawbooks: dict[str, Lawbook] = {}

    @property
    def ticks(self) -> int:
        """Those that no machine has counted."""
        return sum(lawbook.ticks for lawbook in self._lawbooks.values())

    def start(self, machine: Machine, pursuits: Sequence[Pursuit], *, again: bool) -> None:
        """Start the pursuits on a new machine. A workshop is made when it is first needed."""
        workshops = functools.cache(functools.partial(self._workshops, machine, pursuits, again))

        def shared(which: str, pursuit: Pursuit) -> Callable[[], Workshop]:
            return lambda: workshops(which)[self._literals[pursuit.task.name]]

        for pursuit in pursuits:
            rules = Guide(rules=pursuit.guide.rules)
            lead = Lead(frozenset({UNLEARNED})).times(guidance.rule_factor(rules, UNLEARNED))
            hedge = Approach(
                shared(UNLEARNED, pursuit), rules, UNLEARNED_SHARE, UNLEARNED_TICKS, lead
            )
            main = Approach(shared(LEARNED, pursuit), pursuit.guide)
            pursuit.start(main, hedge if self._hedged else None)

    def _lawbook(self, which: str) -> Lawbook:
        if which not in self._lawbooks:
            operations = Operations(self._libraries[which], self._requests)
            self._lawbooks[which] = Lawbook(operations, Bench(self._inputs), self._laws)
        return self._lawbooks[which]

    def _workshops(
        self, machine: Machine, pursuits: Sequence[Pursuit], again: bool, which: str
    ) -> Workshops:
        """For one of the libraries, one for each set of literals."""
        lawbook = self._lawbook(which)
        needy = [pursuit for pursuit in pursuits if not pursuit.frontier.solved] or pursuits
        guide = guidance.common([p.guide for p in needy]) if which == LEARNED else NO_GUIDE
        banks = self._banks(machine, lawbook, pursuits, guide, again)
        groups: dict[tuple[Literal, ...], list[Pursuit]] = defaultdict(list)
        for pursuit in pursuits:
            groups[self._literals[pursuit.task.name]].append(pursuit)
        workshops: Workshops = {(): Workshop(banks, lawbook, self._rules)}
        for literals in filter(None, groups):
            rows = probes.anchors(machine, self._inputs, groups[literals], self._random)
            own = banks.with_literals(literals, rows)
            common = banks if len(groups) > 1 else None
            workshops[literals] = Workshop(own, lawbook, self._rules, common)
        return workshops

    def _banks(
        self,
        machine: Machine,
        lawbook: Lawbook,
        pursuits: Sequence[Pursuit],
        guide: Guide,
        again: bool,
    ) -> Banks:
        heads = lawbook.operations.heads if again else []
        delays = {head: RESTART_NATS for head in heads if self._random.random() < RESTART_SHARE}
        operations = Operations(lawbook.operations.model, self._requests, delays)
        constants = Constants(machine, operations, self._inputs)
        rows = probes.anchors(machine, self._inputs, pursuits, self._random)
        seed, derived = self._random.getrandbits(32), lawbook.derived if self._rules else None
        banks = Banks(
            machine, operations, self._inputs, rows, seed, constants, derived, guide=guide
        )
        few = probes.fewer(banks, pursuits)
        return banks if few == rows else banks.with_literals((), few)
