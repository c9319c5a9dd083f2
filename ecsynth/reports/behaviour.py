"""What a library does: example calls of its inventions, and dreams."""

from __future__ import annotations

import contextlib
import itertools
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence, Sized
from typing import Any

from ecsynth.errors import EcsynthError
from ecsynth.language.evaluation import Undefined, evaluate
from ecsynth.language.inference import infer_type
from ecsynth.language.program import Abstraction, Index, Invention, Program, leaves, spine, unwrap
from ecsynth.language.types import Context, Type, is_arrow, split
from ecsynth.language.values import identity
from ecsynth.model.domain import Domain
from ecsynth.model.dreams import dream
from ecsynth.model.inputs import Inputs, ground
from ecsynth.model.library import Library
from ecsynth.model.sampling import sample_programs
from ecsynth.model.task import Task
from ecsynth.reports.cells import Cells
from ecsynth.reports.exhibits import Cell, Code, Dream, Row

CALLS, TRIES, STEPS = 3, 12, 5000
FUNCTION_SIZE, FUNCTION_DRAWS = 5, 40
DREAMS, DREAMT, DREAM_ROWS = 12, 36, 2


class Behaviour:
    """`solutions` use the library, and `tasks` are prepared."""

    def __init__(
        self, domain: Domain, library: Library, tasks: Sequence[Task], solutions: Sequence[Program]
    ) -> None:
        self._domain, self._library, self._tasks = domain, library, tasks
        self._cells, self._inputs = Cells(domain, tasks), Inputs(domain, tasks)
        self._random = random.Random(0)
        self._functions: dict[Type, list[Program]] = {}
        self._sites: dict[Program, list[list[Program]]] = defaultdict(list)
        for program in [*solutions, *(i.body for i in library.inventions)]:
            for head, arguments in _applications(program):
                self._sites[head].append(arguments)
        self._ends = [
            value
            for task in tasks
            for inputs, _ in task.examples[:1]
            for value, t in zip(inputs, split(task.request)[0], strict=False)
            if t == domain.continuation
        ]

    def calls(self, invention: Invention) -> list[Row]:
        """Calls with distinct results. Their arguments are, where possible, those of real uses."""
        parameters, result = split(ground(infer_type(invention)))
        sites = self._sites[invention]
        sites = self._random.sample(sites, min(len(sites), TRIES - CALLS))
        found: dict[object, tuple[list[Cell | None], Any]] = {}
        for site in [*sites, *[[]] * (TRIES - len(sites))]:
            with contextlib.suppress(Undefined, EcsynthError, IndexError):  # a type has no values
                pairs = itertools.zip_longest(parameters, site[: len(parameters)])
                made = [self._argument(*pair) for pair in pairs]
                output = evaluate(invention, *(value for value, _ in made), max_steps=STEPS)
                found.setdefault(identity(output), ([cell for _, cell in made], output))
            if sum(not _is_empty(output) for _, output in found.values()) == CALLS:
                break
        return [
            Row([cell for cell in cells if cell is not None], self._cells.cell(output, result))
            for cells, output in sorted(found.values(), key=lambda call: _is_empty(call[1]))[:CALLS]
        ]

    def dreams(self) -> list[Dream]:
        """Of more than are shown, those that use the most inventions."""

        def interest(dreamt: tuple[Program, Task]) -> tuple[bool, int]:
            program, task = dreamt
            used = {leaf for leaf in leaves(program) if isinstance(leaf, Invention)}
            return not _is_empty(task.examples[0].output), len(used)

        found = dream(self._domain, self._library, self._tasks, DREAMT)
        return [
            Dream(
                Code(self._library.show(program)),
                [self._cells.row(e, task.request) for e in task.examples[:DREAM_ROWS]],
            )
            for program, task in sorted(found, key=interest, reverse=True)[:DREAMS]
        ]

    def _argument(self, t: Type, term: Program | None) -> tuple[Any, Cell | None]:
        if t == self._domain.continuation:
            return self._ends[0], None
        if term is not None and (term.free or not _fits(term, t)):
            term = None
        if is_arrow(t):
            term = term or self._random.choice(self._sampled(t))
            return evaluate(term, max_steps=STEPS), Code(self._library.show(term))
        value = evaluate(term, max_steps=STEPS) if term else self._inputs.draw(t, 1)[0]
        return value, self._cells.cell(value, t)

    def _sampled(self, t: Type) -> list[Program]:
        """Small functions that use an argument."""
        if t not in self._functions:
            self._functions[t] = []
            drawn = sample_programs(self._library, t, max_size=FUNCTION_SIZE)
            for program in itertools.islice(drawn, FUNCTION_DRAWS):
                body, _ = unwrap(program)
                self._functions[t] += [program] * (body.free > 0 and not isinstance(body, Index))
        return self._functions[t]


def _applications(term: Program) -> Iterator[tuple[Invention, list[Program]]]:
    head, arguments = spine(term)
    if isinstance(head, Invention):
        yield head, arguments
    for part in [head.body, *arguments] if isinstance(head, Abstraction) else arguments:
        yield from _applications(part)


def _fits(term: Program, t: Type) -> bool:
    own, context = Context().instantiate(infer_type(term))
    return context.unify(own, t) is not None


def _is_empty(value: Any) -> bool:
    return isinstance(value, Sized) and len(value) == 0
