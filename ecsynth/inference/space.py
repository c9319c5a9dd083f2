"""The kernel as samplers see it: trees in seats, and every hypothesis that has been scored."""

from __future__ import annotations

import ctypes
import gc
import math
import random
from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakSet

import numpy as np

from ecsynth.errors import EcsynthError
from ecsynth.inference.automaton import Automaton, Full, Symbol
from ecsynth.inference.kernel.entry import COMMAND
from ecsynth.inference.kernel.layout import DEAD, DEAD_END, DRAFT, TABLES, Ask, Command
from ecsynth.inference.kernel.moves import MAX_DRAWS
from ecsynth.inference.posterior import Hypothesis
from ecsynth.inference.settings import Settings
from ecsynth.language.evaluation import Undefined
from ecsynth.language.program import Program
from ecsynth.language.types import is_arrow, split
from ecsynth.language.values import MAX_SIZE, size
from ecsynth.machine.kernel.entry import PROTOTYPE
from ecsynth.machine.kernel.layout import UNDEFINED
from ecsynth.machine.machine import Limits, Machine, OutOfMemory
from ecsynth.machine.tables import Tables, zeros
from ecsynth.model.holes import Filling, assemble
from ecsynth.model.library import Library
from ecsynth.model.task import Task

BATCH_TICKS = 30_000
ASK_TICKS: dict[int, int] = {
    Ask.OPEN: 9000,
    Ask.ENTER: 2000,
    Ask.RESUME: 3000,
    Ask.WEIGH: 100,
    Ask.JUDGE: 1000,
}
FUEL, LEAST_SIZE = 20_000, 1000
"""One evaluation may visit so many nodes, and values of up to so many items are always allowed."""

SHARES = {"hypotheses": 5, "spellings": 5, "situations": 1000, "frames": 400, "options": 80}
"""The parts of the memory that tables get. Python's objects for the last three are far larger."""
VALUES, MEMO, SYMBOLS = 1 << 22, 1 << 18, 1 << 18

_alive: WeakSet[Tables] = WeakSet()


def _new_machine(budget: int, limits: Limits) -> Machine:
    """Old ones are in cycles, and the collector does not see how large they are. A collection takes
    longer than a short run, so it waits for several, or for one that has worked long."""
    if sum(1 + tables.state.ticks // 10**7 for tables in _alive) > 6:
        gc.collect()
    machine = Machine(budget, limits)
    _alive.add(machine.tables)
    return machine


class Space:
    """When its memory is full, it forgets all but the trees and what `forgetting` saves."""

    def __init__(
        self,
        model: Library,
        task: Task,
        settings: Settings,
        seats: int,
        chains: int,
        forgetting: Callable[[], None],
    ) -> None:
        self._model, self._task, self._settings = model, task, settings
        self._forgetting = forgetting
        self._rows = rows_of(task)
        self._symbols: list[Symbol] = []
        self._numbers: dict[Symbol, int] = {}
        self._error: BaseException | None = None
        rows, nodes = max(len(self._rows), 1), seats * settings.max_size
        behaviours = max(VALUES // (rows + 4), 4 * settings.max_size)
        lengths = {
            name: settings.memory // n // TABLES[name].itemsize for name, n in SHARES.items()
        }
        lengths |= {"states": 1, "answers": 2, "symbols": SYMBOLS, "memo": MEMO, "chains": chains}
        lengths |= {"nodes": nodes, "trees": seats, "seats": seats}
        lengths |= {"behaviours": behaviours, "values": behaviours * rows}
        self.tables = {name: zeros(lengths[name], dtype) for name, dtype in TABLES.items()}
        self.tables["trees"]["first"] = range(0, nodes, settings.max_size)
        self.tables["seats"][:] = range(seats)
        self._header = np.array([(t.ctypes.data, len(t)) for t in self.tables.values()], np.int64)
        self._address = self._header.ctypes.data
        self._command, self._python = PROTOTYPE(COMMAND.address), PROTOTYPE(self._asked)
        self.state = self.tables["states"][0]
        self.set(
            python=ctypes.cast(self._python, ctypes.c_void_p).value,
            random=random.Random(settings.seed).getrandbits(63),
            max_size=settings.max_size,
            insert_delete=settings.insert_delete,
            rows=len(self._rows),
            width=len(split(task.request)[0]),
            judged=settings.prior is not None or not self._rows,
        )
        self._start()

    def set(self, **fields: Any) -> None:
        for name, value in fields.items():
            self.state[name] = value

    def _start(self) -> None:
        """Begin with a new machine and empty tables."""
        held = [size(value, MAX_SIZE) for example in self._task.examples for value in example]
        largest = min(max([LEAST_SIZE, *(4 * items for items in held)]), MAX_SIZE)
        machine = self._machine = _new_machine(
            self._settings.memory // 2, Limits(largest, largest, FUEL)
        )
        inputs: list[int] = []
        for row, _ in self._rows:
            inputs += map(machine.values.intern, row)
            machine.tables.make_room()
        self.set(
            inputs=machine.matrix(inputs),
            first_term=machine.tables.allocate("terms", self._settings.max_size),
            first_argument=machine.tables.allocate("arguments", self._settings.max_size),
            **dict.fromkeys(("hypotheses", "spellings", "behaviours", "full"), 0),
        )
        for number in range(len(self._symbols)):
            self._define(number)
        automaton = Automaton(self._model, self._task.request, self.tables, self._number)
        self._handlers: dict[int, Callable[[int, int], int]] = {
            Ask.OPEN: automaton.open,
            Ask.ENTER: automaton.enter,
            Ask.RESUME: automaton.resume,
            Ask.WEIGH: self._weigh,
            Ask.JUDGE: self._judge,
        }

    def _number(self, symbol: Symbol) -> int:
        if symbol not in self._numbers:
            self._symbols.append(symbol)
            self._numbers[symbol] = self._define(len(self._symbols) - 1)
        return self._numbers[symbol]

    def _define(self, number: int) -> int:
        head, lambdas = self._symbols[number]
        self.tables["symbols"][number] = self._machine.terms.operator(head, lambdas), len(lambdas)
        return number

    def _asked(self, _: int, what: int, a: int, b: int) -> int:
        try:
            self._machine.charge(ASK_TICKS[what])
            return self._handlers[what](a, b)
        except Full:
            self.set(full=True)
        except BaseException as error:  # C cannot pass it on
            self._error = error
        self._machine.state.halted = True
        return DEAD_END

    def _weigh(self, row: int, value: int) -> int:
        def run(*_: Any) -> Any:
            if value == UNDEFINED:
                raise Undefined
            return self._machine.values.value(value)

        self.tables["answers"][0] = self._rows[row][1].score_function(run)
        return 0

    def _judge(self, *_: int) -> int:
        draft = self._tree(DRAFT)
        program = self._program(self.tables["nodes"]["symbol"][draft["first"] :][: draft["size"]])
        self.tables["answers"][:] = (
            0.0 if self._rows else self._task.score(program),
            prior_term(self._settings, program, -draft["nats"], self._model),
        )
        return 0

    def advance(self, method: Command, until: int) -> None:
        """Take steps for under a millisecond if primitives are quick, and not past step `until`."""
        self.state["until"] = until
        if self._run(method, BATCH_TICKS) is None:
            self._forgetting()
            self.tables["memo"][:], self.tables["nodes"]["situation"] = 0, DEAD
            self._start()
            for seat in range(DRAFT + 1, len(self.tables["seats"])):
                while self._tree(seat)["size"] and not (done := self._run(Command.RENEW, seat)):
                    if done is None:
                        raise EcsynthError("the programs in hand do not fit in `memory`: raise it")

    def _run(self, command: Command, argument: int) -> bool | None:
        """Whether the command ran to its end. None if the memory is full."""
        machine = self._machine
        self._command(self._address, machine.tables.address, command, argument)
        halted, error, self._error = machine.state.halted, self._error, None
        if error is not None:
            raise error
        if self.state["stuck"]:
            raise EcsynthError(
                f"none of {MAX_DRAWS:,} programs drawn for task {self._task.name!r} was complete "
                f"within max_size, {self._settings.max_size}: raise it, or the weights of leaves"
            )
        try:
            machine.settle()
        except OutOfMemory:
            return None
        return None if self.state["full"] else not halted

    @property
    def records(self) -> Any:
        return self.tables["hypotheses"][: self.state["hypotheses"]]

    def _tree(self, seat: int) -> Any:
        return self.tables["trees"][self.tables["seats"][seat]]

    def seated(self, seat: int) -> Hypothesis:
        return self.hypothesis(self._tree(seat)["hypothesis"])

    def hypothesis(self, number: int) -> Hypothesis:
        record = self.tables["hypotheses"][number]
        return Hypothesis(
            self._program(self.tables["spellings"][record["first"] :][: record["size"]]),
            float(record["log_prior"]),
            -math.inf if record["misses"] else float(record["log_likelihood"]),
            self._model,
            visits=int(record["visits"]),
            found=int(record["found"]),
        )

    def _program(self, symbols: Any) -> Program:
        fillings, pending = [], [int(self.state["width"])]
        for head, lambdas in map(self._symbols.__getitem__, symbols.tolist()):
            fillings.append(Filling(pending.pop(), head, len(lambdas)))
            pending += reversed(lambdas)
        return assemble(fillings)


def prior_term(settings: Settings, program: Program, log_prior: float, model: Library) -> float:
    """What the user adds to a program's log prior."""
    try:
        candidate = Hypothesis(program, float(log_prior), math.nan, model)
        return 0.0 if settings.prior is None else float(settings.prior(candidate))
    except Undefined:
        return -math.inf


def rows_of(task: Task) -> list[tuple[Iterable[Any], Task]]:
    """Each distinct tuple of inputs, with the part of the task that it bears on. There are none if
    only a likelihood function knows its inputs."""
    if not task.examples:
        return [] if is_arrow(task.request) else [((), task)]
    return [
        (group[0].inputs, Task(task.name, group, likelihood=task.likelihood, solved_at=0.0))
        for group in task.groups()
    ]
