"""Answering the kernel when it needs a primitive's result and has none stored."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ecsynth.language.types import BOOL, CHAR, INT, REAL, STR, Type, split
from ecsynth.machine.kernel.layout import NOWHERE, UNDEFINED, Code
from ecsynth.machine.tables import Tables
from ecsynth.machine.tracing import Inspected, Signature, Trace
from ecsynth.machine.values import CELL_WORDS, Values

Handler = Callable[[int], int]
"""Gives the id of the result, for the arguments in the cells from the given one."""

SCALARS = (INT, BOOL, REAL, STR, CHAR)

LEAST_CELLS, CELLS_PER_ITEM = 1 << 20, 8
"""The stack has room for calls within calls, each of which goes through a value of full size."""


class Calls:
    """Owns the tables and the values, as the kernel calls back into it."""

    def __init__(self, budget: int, max_size: int) -> None:
        self.tables = Tables(budget, LEAST_CELLS + CELLS_PER_ITEM * max_size, self._called)
        self.values = Values(self.tables, max_size)
        self.handlers: dict[int, Handler] = {NOWHERE: self._apply}
        self.error: BaseException | None = None
        """What a primitive raised that has to come out of the search, which C cannot pass on."""
        self._cells = self.tables.words("cells")
        self._plans = self.tables.words("plans")

    def _called(self, _: int, operator: int, base: int, top: int) -> int:
        values = self.values
        outer, values.top = values.top, top
        try:
            return self.handlers[operator](base)
        except (MemoryError, KeyboardInterrupt, SystemExit) as error:
            self.error = error
            self.tables.state.halted = True
        except BaseException:  # a primitive that raises has no value there
            pass
        finally:
            values.top = outer
        return UNDEFINED

    def _apply(self, base: int) -> int:
        cells = self._cells[base * CELL_WORDS : self.values.top * CELL_WORDS : CELL_WORDS]
        *arguments, function = map(self.values.value, cells)
        return self.values.intern(function(*arguments))

    def direct(self, function: Callable[..., Any], t: Type) -> Handler:
        """The handler for a function of values."""
        cells, intern, value = self._cells, self.values.intern, self.values.value
        parameters, atoms = split(t)[0], self.values.atoms
        width = len(parameters) * CELL_WORDS

        def any_arguments(base: int) -> int:
            at = base * CELL_WORDS
            return intern(function(*map(value, cells[at : at + width : CELL_WORDS])))

        def two_scalars(base: int) -> int:
            at = base * CELL_WORDS
            return intern(function(atoms[cells[at]], atoms[cells[at + CELL_WORDS]]))

        common = len(parameters) == 2 and all(p in SCALARS for p in parameters)
        return two_scalars if common else any_arguments

    def traced(
        self, function: Callable[..., Any], signature: Signature, inspected: Callable[[], None]
    ) -> Handler:
        """The handler that leaves a plan after the last one, or halts and calls `inspected`."""
        state = self.tables.state

        def handler(base: int) -> int:
            trace = Trace(self.tables, self.values, self._cells, signature, base)
            result, plan = UNDEFINED, [Code.UNKNOWN.value, 0, 0]
            try:
                result = trace.run(function)
                if signature.recorded:
                    plan = trace.plan
            except Inspected:
                inspected()
                state.halted = True
            finally:
                self._write(plan)
            return result

        return handler

    def _write(self, plan: list[int]) -> None:
        at = 3 * self.tables.state.plans
        self.tables.state.ticks += 300 + 4 * len(plan)
        self.tables.make_room(len(plan) // 3)
        if at + len(plan) > len(self._plans):
            self.tables.state.halted = True
        else:
            self.tables.plans.view("i4")[at : at + len(plan)] = plan
