"""Pursuing a task that has only a likelihood function.

The function is called once for each distinct behaviour on the inputs that it has been seen to
use, and is answered from the values that the kernel has already worked out.
"""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Hashable
from typing import Any

from ecsynth.language.evaluation import Evaluator, Undefined
from ecsynth.language.program import Program
from ecsynth.language.sketch import Hole
from ecsynth.language.values import identity, private
from ecsynth.machine.kernel.layout import UNDEFINED
from ecsynth.machine.machine import Machine, Row, Scan
from ecsynth.model.guide import Guide
from ecsynth.model.inputs import Inputs
from ecsynth.search.banks import Banks
from ecsynth.search.guidance import GUIDED_TICKS
from ecsynth.search.jobs import Hits, ScanJob
from ecsynth.search.pursuit import DISCRETE, Pursuit, made_of
from ecsynth.search.workshop import OWN_BANKS_SHARE, OWN_BANKS_TICKS

MAX_INPUTS, BATCH, SPIES = 128, 256, 6
GUIDED_SHARE = 0.5
CALL_TICKS, INPUT_TICKS, KEY_TICKS, RUN_TICKS = 100, 25, 150, 3000


class LikelihoodPursuit(Pursuit):
    def watch(self, inputs: Inputs) -> None:
        """Learn the first inputs, by giving the likelihood functions that are constant."""
        self._inputs: dict[Hashable, int] = {}
        self._arguments: list[tuple[Any, ...]] = []
        for answer in inputs.draw(self.type, SPIES) or [None]:
            self._spy(answer)
        self._spy(Undefined)
        for arguments in self._arguments:
            for t, value in zip(self.scope[::-1], arguments, strict=False):
                inputs.add(t, value)
        if not self._arguments:
            for arguments in zip(*(inputs.draw(t, 16) for t in self.scope[::-1]), strict=False):
                self._note(arguments)

    def _spy(self, answer: Any) -> None:
        def spy(*arguments: Any) -> Any:
            if len(arguments) < len(self.scope):
                return functools.partial(spy, *arguments)
            self._note(arguments)
            if answer is Undefined:
                raise Undefined
            return private(answer)

        with contextlib.suppress(AttributeError, TypeError):  # where None had to stand in
            self.task.score_function(spy)

    def _note(self, arguments: tuple[Any, ...], most: int = MAX_INPUTS) -> None:
        if len(self._arguments) < most and (key := identity(arguments)) not in self._inputs:
            self._inputs[key] = len(self._arguments)
            self._arguments.append(private(arguments))

    def rows(self, machine: Machine) -> list[Row]:
        return [tuple(map(machine.values.intern, row[::-1])) for row in self._arguments]

    def pose(self) -> None:
        workshop = self.tree.workshop
        rows = self.rows(workshop.machine)
        if rows:
            self._start(rows)

    def _start(self, rows: list[Row]) -> None:
        tree, banks = self.tree, self.tree.workshop.banks

        def own_banks(guide: Guide | None, share: float, _: int) -> bool:
            if not (guide and tree.solved):
                self._follow(banks.anchored({self.scope: rows}, guide), rows, share)
            return False

        self._follow(banks, rows, 1.0)
        if not set(rows) <= set(banks.anchors.get(self.scope, ())):
            tree.agenda.add(
                functools.partial(own_banks, None, OWN_BANKS_SHARE), 1.0, OWN_BANKS_TICKS
            )
        if tree.guide.productions:
            tree.agenda.add(
                functools.partial(own_banks, tree.guide, GUIDED_SHARE), 1.0, GUIDED_TICKS
            )

    def _follow(self, banks: Banks, rows: list[Row], share: float) -> None:
        """Scan a bank on the known inputs, and start again whenever more are known."""
        machine, tree = banks.machine, self.tree

        def found(hits: Hits, _: Scan) -> None:
            self._score(hits)
            if len(self._arguments) > len(rows):
                tree.restart()
                self._start(self.rows(machine))

        bank, table = banks.of(self.scope, self.type), machine.rows(rows)
        work = ScanJob(
            tree, Hole(0), [bank], table, found, batch=BATCH, tolerated=len(rows), distinct=True
        )
        tree.agenda.add(work, share)

    def _score(self, hits: Hits) -> None:
        machine, known = self.tree.machine, self._arguments
        value, columns = machine.values.value, hits.shape[1] - 1
        expected = known[:columns] if self._comparable else []
        line: list[int] = []
        unknown: list[tuple[Any, ...]] = []
        turn = 0

        def run(*arguments: Any) -> Any:
            nonlocal turn
            # Most likelihoods ask in the same order every time, which saves making a key.
            if turn >= len(expected) or arguments != expected[turn]:
                machine.charge(KEY_TICKS)
                turn = self._inputs.get(identity(arguments), columns)
            if turn < columns:
                turn += 1
                if line[turn] == UNDEFINED:
                    raise Undefined
                return value(line[turn])
            if len(arguments) < len(self.scope):
                return functools.partial(run, *arguments)
            self._note(arguments)
            unknown[:] = [arguments]
            machine.charge(RUN_TICKS)
            return Evaluator(self._program(line[0]))(*arguments)

        threshold, score_of, solved_at = (
            self._threshold(),
            self.task.score_function,
            self.task.solved_at,
        )
        for line in hits.tolist():
            turn = 0
            score = score_of(run)
            machine.state.ticks += CALL_TICKS + INPUT_TICKS * turn
            if unknown:  # the last input asked for is the likeliest to have decided
                self._note(unknown.pop(), 2 * MAX_INPUTS)
            if (
                score > -math.inf
                and (score >= solved_at, score - machine.terms.nats(line[0])) > threshold
            ):
                program = self._program(line[0])
                machine.charge(RUN_TICKS * 5)
                self.record(program, self.task.score(program))
                threshold = self._threshold()

    @functools.cached_property
    def _comparable(self) -> bool:
        """Whether `==` on the inputs says just when they are the same."""
        return made_of(self.scope, {*DISCRETE, "real"})

    def _program(self, term: int) -> Program:
        return self.whole(self.tree.machine.terms.program(term))

    def _threshold(self) -> tuple[bool, float]:
        """What it takes to get into the frontier."""
        if len(self.frontier.entries) < self._size:
            return False, -math.inf
        worst = self.frontier.entries[-1]
        return worst.log_likelihood >= self.task.solved_at, worst.log_joint
