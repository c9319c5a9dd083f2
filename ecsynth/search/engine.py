"""The engine: one search for a group of tasks, which share its banks.

It is stepped from outside and knows neither the time nor its budget, so the same number of steps
always gives the same result.
"""

from __future__ import annotations

import gc
import random
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ecsynth.language.values import size
from ecsynth.machine.kernel.entry import compile_kernel
from ecsynth.machine.machine import Limits, Machine, OutOfMemory
from ecsynth.model.analysis import inhabited
from ecsynth.model.domain import Domain
from ecsynth.model.frontier import DEFAULT_SIZE, Frontier
from ecsynth.model.guide import NO_GUIDE, Guide, Route
from ecsynth.model.inputs import Inputs
from ecsynth.model.library import Library
from ecsynth.model.result import Outcome, Result
from ecsynth.model.task import Task
from ecsynth.search.approaches import Approaches
from ecsynth.search.examples import ExamplePursuit
from ecsynth.search.likelihoods import LikelihoodPursuit
from ecsynth.search.pursuit import Pursuit
from ecsynth.search.rules import rules_of
from ecsynth.search.turns import Turns

__all__ = ["KERNEL", "Search", "compile_kernel"]

KERNEL = "search"

TICKS_PER_STEP = 500
TURN = 100_000
"""The ticks that a task gets at a time."""

INTERPRETER_BYTES, MIN_BYTES = 300 << 20, 32 << 20
FIRST_BYTES, BYTES_GROWTH = 700 << 20, 1.3
"""The first two machines get no more than this, and each later one more, up to the cap."""

LEAST_LENGTH, MAX_COUNT = 40, 1000
"""An integer input up to MAX_COUNT may be the length of a list that is made on the way."""


class Search:
    """`known` frontiers are kept, and only better programs are sought. `off` names rules.

    `guides` go by the name of a task. So do `routes`, for the tasks that this search has solved.
    Without `shorten`, a task gets no turn after that of its first solution.
    """

    def __init__(
        self,
        domain: Domain,
        model: Library,
        tasks: Sequence[Task],
        *,
        frontier_size: int = DEFAULT_SIZE,
        seed: int = 0,
        memory: int = 2**31,
        known: Iterable[Frontier] = (),
        off: frozenset[str] = frozenset(),
        guides: Mapping[str, Guide] | None = None,
        shorten: bool = True,
    ) -> None:
        self._tasks, self._shorten = tasks, shorten
        self._budget = max(memory - INTERPRETER_BYTES, MIN_BYTES)
        rules, inputs = rules_of(domain, off), Inputs(domain, tasks, seed)
        self._approaches = Approaches(domain, model, tasks, rules, inputs, random.Random(seed))
        frontiers = {frontier.name: frontier for frontier in known}
        possible = {t: inhabited(model, t) for t in {task.request for task in tasks}}
        self._pursuits: list[Pursuit] = []
        for task in tasks:
            empty = Frontier(task.name, task.request, solved_at=task.solved_at)
            frontier = frontiers.get(task.name, empty).rescored(model)
            exact = task.examples and task.matches
            kind = ExamplePursuit if exact else LikelihoodPursuit
            guide = (guides or {}).get(task.name, NO_GUIDE)
            self._pursuits.append(pursuit := kind(task, model, frontier, frontier_size, guide))
            if not possible[task.request]:
                pursuit.impossible = Outcome.UNINHABITED
            elif isinstance(pursuit, LikelihoodPursuit):
                pursuit.watch(inputs)
            elif task.contradiction():
                pursuit.impossible = Outcome.CONTRADICTORY
        self.solved = {p.task.name for p in self._pursuits if p.frontier.solved}
        self.routes: dict[str, Route] = {}
        self._generation = 0
        self._earlier_ticks = 0
        self._machine: Machine | None = None
        self._turns = Turns()

    @property
    def steps(self) -> int:
        ticks = self._earlier_ticks + (self._machine.state.ticks if self._machine else 0)
        return int(ticks + self._approaches.ticks) // TICKS_PER_STEP

    def results(self) -> list[Result]:
        return [pursuit.result() for pursuit in self._pursuits]

    def advance(self) -> bool:
        """Work for a few milliseconds. False when nothing is left to gain."""
        try:
            with np.errstate(all="ignore"):
                if self._machine is None:
                    self._begin()
                return self._turn()
        except OutOfMemory:
            pass
        self._abandon()
        return True

    def _abandon(self) -> None:
        """Let go of a full machine."""
        assert self._machine is not None
        self._earlier_ticks += self._machine.state.ticks
        self._machine = None
        for pursuit in self._pursuits:
            pursuit.stop()
        gc.collect()  # goals and jobs refer to each other, and all to the machine

    def _begin(self) -> None:
        """Start on a new machine."""
        pursuits = [p for p in self._pursuits if p.open]
        growth = BYTES_GROWTH ** min(max(self._generation - 1, 0), 99)
        budget = min(self._budget, int(FIRST_BYTES * growth))
        machine = self._machine = Machine(budget, _limits(self._tasks, self._generation))
        self._turns = Turns()
        self._approaches.start(machine, pursuits, again=self._generation > 0)
        for pursuit in pursuits:
            self._enqueue(pursuit)
        self._generation += 1

    def _turn(self) -> bool:
        assert self._machine is not None
        if (pursuit := self._turns.next()) is None:
            return False
        state, shortening = self._machine.state, pursuit.frontier.solved
        start, spent = state.ticks, pursuit.spent
        while pursuit.open and pursuit.frontier.solved is shortening and state.ticks < start + TURN:
            pursuit.advance()
            pursuit.spent = spent + state.ticks - start
        self._turns.charge(pursuit, state.ticks - start, shortening)
        self._enqueue(pursuit)
        self._machine.check_memory()
        self._machine.tables.make_room()
        return True

    def _enqueue(self, pursuit: Pursuit) -> None:
        if pursuit.frontier.solved and pursuit.task.name not in self.solved:
            self.solved.add(pursuit.task.name)
            self.routes[pursuit.task.name] = pursuit.route._replace(steps=self.steps)
        if self._shorten or not pursuit.frontier.solved:
            self._turns.add(pursuit)


def _limits(tasks: Sequence[Task], generation: int) -> Limits:
    """Limits somewhat above what the examples hold, and higher on each new machine."""
    examples = [example for task in tasks for example in task.examples]
    pending = [value for inputs, output in examples for value in (*inputs, output)]
    counts = [v for inputs, _ in examples for v in inputs if type(v) is int and v <= MAX_COUNT]
    length = max([LEAST_LENGTH, *counts])
    largest = max([length, *(size(value, 1 << 20) for value in pending)])
    while pending:
        if type(value := pending.pop()) is list:
            length = max(length, len(value))
            pending += value
    scale = 1 + min(generation, 8)
    return Limits(2 * length * scale, 8 * largest * scale, 20 * largest * scale)
