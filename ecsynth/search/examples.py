"""Pursuing a task that has examples."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ecsynth.language.evaluation import Evaluator, Undefined
from ecsynth.language.program import Program
from ecsynth.language.values import agrees
from ecsynth.search.goal import Goal, Solution, Specification
from ecsynth.search.kernel.layout import UNDEFINED
from ecsynth.search.machine.machine import Machine, Row, Scan
from ecsynth.search.pursuit import Pursuit
from ecsynth.search.result import Result
from ecsynth.search.sketch import Hole
from ecsynth.search.workshop import Workshop

FIRST_ROWS = 48
"""The goal starts with at most this many examples. One that refutes a hit is added."""

CLOSEST_SHARE = 0.03
EXAMPLE_TICKS, STEP_TICKS = 300, 80


class ExamplePursuit(Pursuit):
    closest: Program | None = None
    closest_right = 0

    def rows(self, machine: Machine) -> list[Row]:
        return [self._case(machine, i)[0] for i in self._first]

    @property
    def _first(self) -> list[int]:
        count = len(self.task.examples)
        return list(range(0, count, math.ceil(count / FIRST_ROWS)))

    def _case(self, machine: Machine, number: int) -> tuple[Row, int]:
        inputs, output = self.task.examples[number]
        return tuple(map(machine.values.intern, inputs[::-1])), machine.values.intern(output)

    def start(self, workshop: Workshop) -> None:
        super().start(workshop)
        self._chosen = self._first
        if goal := self._pose():
            bank = workshop.banks.of(self.scope, self.type)
            goal.scan(
                goal.matching(Hole(0)),
                [bank],
                goal.exact,
                self._nearly,
                nats=0.0,
                share=CLOSEST_SHARE,
                tolerated=len(goal.rows) - 1,
            )

    def _pose(self) -> Goal | None:
        machine = self.tree.workshop.machine
        cases = dict(self._case(machine, i) for i in self._chosen)
        specification = Specification.of(self.type, self.scope, cases.items())
        if specification is None:
            return None
        goal = Goal(self.tree, specification, 1.0)
        goal.listeners.append(self._check)
        return goal

    def _nearly(self, hits: NDArray[np.int32], scan: Scan) -> None:
        wrong = int(np.count_nonzero(hits[0, 1:] == UNDEFINED))
        scan.tolerate(wrong - 1)
        if wrong:
            self._wrong_examples(self.whole(self.tree.workshop.machine.terms.program(hits[0, 0])))
        scan.finished |= wrong <= 1 or self.frontier.solved

    def _check(self, solution: Solution) -> bool:
        program = self.whole(solution.program)
        if any(entry.program == program for entry in self.frontier.entries):
            return True
        wrong = self._wrong_examples(program)
        if not wrong:
            self.record(program, 0.0)
        elif wrong[0] not in self._chosen and len(self._chosen) < 2 * FIRST_ROWS:
            self._chosen = [*self._chosen, *wrong[:4]]
            self.tree.restart()
            self._pose()
        return not wrong

    def _wrong_examples(self, program: Program) -> list[int]:
        run, wrong = Evaluator(program), []
        for number, (inputs, output) in enumerate(self.task.examples):
            try:
                right = agrees(run(*inputs), output)
            except Undefined:
                right = False
            self.tree.workshop.machine.charge(EXAMPLE_TICKS + STEP_TICKS * run.steps)
            if not right:
                wrong.append(number)
        if wrong and len(self.task.examples) - len(wrong) > self.closest_right:
            self.closest, self.closest_right = program, len(self.task.examples) - len(wrong)
        return wrong

    def result(self) -> Result:
        result = super().result()
        if self.frontier.solved:
            return result
        return replace(result, closest=self.closest, closest_right=self.closest_right)
