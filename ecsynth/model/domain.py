"""A domain: everything that a run needs."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ecsynth.errors import EcsynthError
from ecsynth.language.annotations import constant, primitive
from ecsynth.language.program import Function, Primitive, Program
from ecsynth.language.syntax import parse_program, parse_type
from ecsynth.language.types import Type, is_arrow, parts, split, variables
from ecsynth.model.knowledge import Inverse, Rule
from ecsynth.model.library import Library
from ecsynth.model.preparation import prepare
from ecsynth.model.task import Task

Tasks = Sequence[Task] | Callable[[], Sequence[Task]]


class Domain:
    """Primitives, and optionally tasks and what is needed to read and compare their values.

    primitives: annotated functions, or what `primitive` and `constant` return.
    constants: values by name.
    tasks, test: the domain's own suite, or functions that make it.
    readers: for a type's name, the function that makes a value of it from JSON data.
    probes: for a type, further inputs on which to compare programs.
    continuation: the type, if any, whose values are the rest of a sequence of actions.
    laws, rules: inverses that testing would not find, and further ways to reduce a goal.
    """

    def __init__(
        self,
        name: str,
        *,
        primitives: Iterable[Callable[..., Any] | Primitive] = (),
        constants: Mapping[str, Any] | None = None,
        tasks: Tasks = (),
        test: Tasks = (),
        readers: Mapping[str, Callable[[Any], Any]] | None = None,
        probes: Mapping[str, Sequence[Any]] | None = None,
        continuation: str | None = None,
        laws: Iterable[Inverse] = (),
        rules: Iterable[Rule] = (),
    ) -> None:
        self.name = name
        self.primitives: dict[str, Primitive] = {}
        defined = [p if isinstance(p, Primitive) else primitive(p) for p in primitives]
        for p in defined + [constant(*item) for item in (constants or {}).items()]:
            if self.primitives.setdefault(p.name, p) is not p:
                raise EcsynthError(f"domain {name!r} has two primitives called {p.name!r}")
        self.readers = dict(readers or {})
        self.probes = {parse_type(t): list(values) for t, values in (probes or {}).items()}
        self.continuation = None if continuation is None else parse_type(continuation)
        self.laws, self.rules = list(laws), list(rules)
        for law in self.laws:
            subject = self.primitives.get(law.primitive)
            if subject is None or not 0 <= law.argument < len(split(subject.type)[0]):
                raise EcsynthError(
                    f"domain {name!r} declares an inverse for argument {law.argument} of "
                    f"{law.primitive!r}, and has no such primitive or argument"
                )
        self._tasks, self._test = tasks, test

    def __repr__(self) -> str:
        return f"<Domain {self.name!r} with {len(self.primitives)} primitives>"

    @property
    def tasks(self) -> list[Task]:
        return self._made(self._tasks)

    @property
    def test(self) -> list[Task]:
        return self._made(self._test)

    @property
    def library(self) -> Library:
        """The uniform library, from which learning starts."""
        return Library.uniform(self.primitives.values(), self.continuation)

    @property
    def classes(self) -> dict[str, Any]:
        """The class or NewType behind each type that the primitives name."""
        meanings = [p.meaning for p in self.primitives.values() if isinstance(p.meaning, Function)]
        return {name: cls for meaning in meanings for name, cls in meaning.classes.items()}

    @property
    def types(self) -> list[Type]:
        """The types of data, free of variables, that the primitives' signatures mention."""
        named = dict.fromkeys(part for p in self.primitives.values() for part in parts(p.type))
        return [t for t in named if not variables(t) and not is_arrow(t)]

    def parse(self, text: str) -> Program:
        return parse_program(text, self.primitives)

    def prepare(self, tasks: Iterable[Task]) -> list[Task]:
        """The tasks, each with a type and with values of that type, as the search needs them.

        Raises EcsynthError, naming the task and the example, where that cannot be done.
        """
        return prepare(self, tasks)

    def _made(self, tasks: Tasks) -> list[Task]:
        try:
            return list(tasks() if callable(tasks) else tasks)
        except Exception as error:
            where = traceback.extract_tb(error.__traceback__)[-1]
            cause = f"{type(error).__name__} at {where.filename}, line {where.lineno}: {error}"
            raise EcsynthError(
                f"domain {self.name!r} could not make its tasks: "
                f"{error if isinstance(error, EcsynthError) else cause}"
            ) from None
