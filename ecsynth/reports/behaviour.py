"""What a library does: example calls of its inventions, and dreams."""

from __future__ import annotations

import contextlib
import itertools
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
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
from ecsynth.model.task import Example, Task
from ecsynth.reports.cells import Cells
from ecsynth.reports.exhibits import Cell, Code, Dream, Row

CALLS, TRIES, STEPS = 3, 16, 5000
FUNCTION_SIZE, FUNCTION_DRAWS = 5, 40
DREAMS, DREAMT, DREAM_ROWS, DREAM_SIZE = 12, 36, 2, 8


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
        found: dict[object, tuple[bool, list[Cell], Any]] = {}
        for site in self._random.choices(sites or [[]], k=TRIES) + [[]] * TRIES:
            with contextlib.suppress(Undefined, EcsynthError, IndexError):  # a type has no values
                pairs = itertools.zip_longest(parameters, site[: len(parameters)])
                made = [self._argument(*pair) for pair in pairs]
                values = [value for value, _ in made]
                output = evaluate(invention, *values, max_steps=STEPS)
                cells = [cell for _, cell in made if cell is not None]
                found.setdefault(identity(output), (_is_dull(values, output), cells, output))
            if sum(not dull for dull, _, _ in found.values()) == CALLS:
                break
        chosen = sorted(found.values(), key=lambda call: call[0])[:CALLS]
        return [Row(cells, self._cells.cell(output, result)) for _, cells, output in chosen]

    def dreams(self) -> list[Dream]:
        """Of more than are shown, those that use the most inventions."""

        def interest(dreamt: tuple[Program, Type, list[Example]]) -> tuple[bool, int]:
            program, _, examples = dreamt
            used = {leaf for leaf in leaves(program) if isinstance(leaf, Invention)}
            return not all(_is_dull(*example) for example in examples), len(used)

        found = [
            (program, task.request, [*{identity(e.output): e for e in task.examples}.values()])
            for program, task in dream(self._domain, self._library, self._tasks, DREAMT)
        ] or list(self._drawn())
        return [
            Dream(
                Code(self._library.show(program)),
                [self._cells.row(example, request) for example in examples[:DREAM_ROWS]],
            )
            for program, request, examples in sorted(found, key=interest, reverse=True)[:DREAMS]
        ]

    def _drawn(self) -> Iterator[tuple[Program, Type, list[Example]]]:
        """Tasks that have only a likelihood give no dream, so their type is run on any inputs."""
        request, seen = self._tasks[0].request, set[object]()
        with contextlib.suppress(EcsynthError):
            drawn = sample_programs(self._library, request, max_size=DREAM_SIZE)
            for program in itertools.islice(drawn, DREAMT):
                with contextlib.suppress(Undefined, EcsynthError, IndexError):
                    inputs = tuple(self._argument(t, None)[0] for t in split(ground(request))[0])
                    output = evaluate(program, *inputs, max_steps=STEPS)
                    if (key := identity(output)) not in seen:
                        seen.add(key)
                        yield program, request, [Example(inputs, output)]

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


def _is_dull(inputs: Sequence[Any], output: Any) -> bool:
    """Whether a result is empty, or a container that went in unchanged."""
    with contextlib.suppress(TypeError):  # it has no length
        return len(output) == 0 or identity(output) in map(identity, inputs)
    return False
