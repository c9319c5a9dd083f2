"""Pursuing a task that has examples, which must all be met or may be noisy."""

from __future__ import annotations

import functools
import math
import random
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ecsynth.language.evaluation import Evaluator, Undefined
from ecsynth.language.program import Program, spine, unwrap
from ecsynth.language.sketch import Hole
from ecsynth.language.values import agrees
from ecsynth.machine.kernel.layout import UNDEFINED
from ecsynth.machine.machine import Machine, Row, Scan
from ecsynth.model.likelihoods import Noisy
from ecsynth.model.result import Result
from ecsynth.search.goal import BITS_PER_NAT, Goal, Solution, Specification
from ecsynth.search.jobs import Hits, ScanJob
from ecsynth.search.pursuit import DISCRETE, Pursuit, made_of

FIRST_ROWS = 48
"""The goal starts with at most this many examples. Those that refute a hit are added."""

SURE_NATS = 20.0
"""Up to this, the prior has the last word, however little the outputs say."""

LEAST_TABLE, LEAST_LUCK = 3, 0.05
CLOSEST_SHARE, SUBSETS = 0.03, 24
EXAMPLE_TICKS, STEP_TICKS = 300, 40

Case = tuple[Row, int]


class ExamplePursuit(Pursuit):
    closest: Program | None = None
    closest_right = 0
    _fewest = math.inf
    """The fewest choices that any best program so far has made."""

    @functools.cached_property
    def _chosen(self) -> list[int]:
        count = len(self.task.examples)
        return list(range(0, count, math.ceil(count / FIRST_ROWS)))

    @functools.cached_property
    def _alike(self) -> list[list[int]]:
        """The examples that one run serves. Reals can share an identity and yet differ."""
        exact = made_of(self.scope, DISCRETE)
        return self.task.alike if exact else [[i] for i in range(len(self.task.examples))]

    def _cases(self, machine: Machine) -> list[Case]:
        intern, examples = machine.values.intern, (self.task.examples[i] for i in self._chosen)
        return [(tuple(map(intern, inputs[::-1])), intern(output)) for inputs, output in examples]

    def rows(self, machine: Machine) -> list[Row]:
        queries = [tuple(map(machine.values.intern, inputs[::-1])) for inputs in self.task.queries]
        return [row for row, _ in self._cases(machine)] + queries

    def pose(self) -> None:
        workshop = self.tree.workshop
        cases = self._cases(workshop.machine)
        self._bits = workshop.information([wanted for _, wanted in cases])
        self._pose(cases, 1.0)
        if isinstance(self.task.likelihood, Noisy):
            self._pose_subsets(cases, self.task.likelihood)
        self._look_for_closest(cases)

    def _pose(self, cases: Iterable[Case], share: float) -> Goal | None:
        specification = Specification.of(self.type, self.scope, cases)
        if specification is None:
            return None
        goal = Goal(self.tree, specification, share)
        goal.listeners.append(self._check)
        for entry in self.frontier.solutions().entries[:1]:
            goal.solutions.append(Solution(-entry.log_prior, unwrap(entry.program)[0]))
        return goal

    def _pose_subsets(self, cases: list[Case], noise: Noisy) -> None:
        """Rules need examples that are right, so give them subsets that are likely to be."""
        size = min(2 * len(cases) // 3, max(5, int(-1 / noise.hit)))
        source = random.Random(len(cases))
        for rank in range(SUBSETS if size else 0):
            if rank % 3 == 0:
                cases = source.sample(cases, len(cases))
            self._pose((cases * 2)[rank % 3 * len(cases) // 3 :][:size], 1 / (1 + rank // 3))

    @property
    def doubtful(self) -> bool:
        return self._may_be_chance(-self.frontier.entries[0].log_prior)

    def _may_be_chance(self, nats: float) -> bool:
        if self.scope == (getattr(self._model, "continuation", None),):
            return False  # actions do the same whatever follows, so there is nothing to generalise
        return nats >= max(SURE_NATS, self._bits / BITS_PER_NAT)

    def _coincidence(self, solution: Solution) -> bool:
        """Whether a program that fits is better ignored than put beside the best so far.

        The prior makes a number such as 5 cost as much as nine choices, so where the outputs say
        little, some accident undercuts the rule. One is taken to be an accident if it computes
        something else than the best does, in no fewer choices with each constant counted as one;
        or if it so often has no value that it was lucky to have one on every example.
        """
        if not self.frontier.solved or not self._may_be_chance(solution.nats):
            return False
        best, workshop = unwrap(self.frontier.entries[0].program)[0], self.tree.workshop
        self._fewest = min(self._fewest, _choices(best))
        if not (rows := workshop.trial(self.scope)):
            return False
        pairs = zip(*(workshop.machine.run(p, rows) for p in (best, solution.program)), strict=True)
        changed = [new for old, new in pairs if old not in (new, UNDEFINED)]
        if _choices(solution.program) >= self._fewest:
            return bool(changed)
        return (1 - changed.count(UNDEFINED) / rows.height) ** len(self._chosen) < LEAST_LUCK

    def _is_table(self, body: Program) -> bool:
        """Whether nested conditionals give each example a constant of its own."""
        least = max(LEAST_TABLE, len(self._chosen))
        return _choices(body) > least and self._constant_branches(body) >= least

    def _constant_branches(self, term: Program) -> int:
        head, arguments = spine(term)
        for laws in (
            self.tree.workshop.lawbook.conditionals(self.type) if len(arguments) == 3 else ()
        ):
            if (law := laws.conditional) and laws.operation.head == head and term.free:
                return sum(self._constant_branches(arguments[i]) for i in (law.yes, law.no))
        return not term.free

    def _look_for_closest(self, cases: list[Case]) -> None:
        workshop, (rows, wanted) = self.tree.workshop, zip(*cases, strict=True)
        noisy = self.task.likelihood is not None
        sketch = workshop.matching(Hole(0), wanted)
        bank = workshop.banks.of(self.scope, self.type)
        table = workshop.machine.rows(rows, wanted, wanted)

        def found(hits: Hits, scan: Scan) -> None:
            wrong = int(np.count_nonzero(hits[0, 1:] == UNDEFINED))
            scan.tolerate(wrong - 1)
            scan.finished |= wrong == 0 or (self.frontier.solved and not noisy)
            if wrong:
                self._judge(self.whole(workshop.machine.terms.program(hits[0, 0])))

        job = ScanJob(self.tree, sketch, [bank], table, found, tolerated=len(rows) - 1)
        self.tree.agenda.add(job, 1.0 if noisy else CLOSEST_SHARE)

    def _check(self, solution: Solution) -> bool:
        program = self.whole(solution.program)
        if any(entry.program == program for entry in self.frontier.solutions().entries):
            return True
        if self._coincidence(solution) or self._is_table(solution.program):
            return False
        wrong = self._judge(program)
        if isinstance(noise := self.task.likelihood, Noisy):
            return noise.total(len(self.task.examples), len(wrong)) >= self.task.solved_at
        new = [number for number in wrong if number not in self._chosen]
        if new and len(self._chosen) < 2 * FIRST_ROWS:
            self._chosen += new[:4]
            self.outdate_other()
            self.tree.restart()
            self._pose(self._cases(self.tree.machine), 1.0)
        return not wrong

    def _judge(self, program: Program) -> list[int]:
        """Run a program in Python on all examples, keep it if it is any good, and say where not."""
        run, wrong, count = Evaluator(program), [], len(self.task.examples)
        for numbers in self._alike:
            try:
                got = run(*self.task.examples[numbers[0]].inputs)
                wrong += [i for i in numbers if not agrees(got, self.task.examples[i].output)]
            except Undefined:
                wrong += numbers
            self.tree.machine.charge(EXAMPLE_TICKS * len(numbers) + STEP_TICKS * run.steps)
        if isinstance(noise := self.task.likelihood, Noisy):
            self.record(program, noise.total(count, len(wrong)))
        elif not wrong:
            self.record(program, 0.0)
        if count - len(wrong) > self.closest_right:
            self.closest, self.closest_right = program, count - len(wrong)
        return wrong

    def result(self) -> Result:
        result = super().result()
        if self.frontier.solved:
            return result
        return replace(result, closest=self.closest, closest_right=self.closest_right)


def _choices(term: Program) -> int:
    arguments = spine(term)[1] if term.free else []
    return 1 + sum(_choices(unwrap(argument)[0]) for argument in arguments)
