"""A domain: everything that a run needs."""

from __future__ import annotations

import copy
import reprlib
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

from ecsynth.errors import EcsynthError, located
from ecsynth.language.annotations import constant, primitive
from ecsynth.language.evaluation import Undefined, evaluate
from ecsynth.language.program import Function, Literal, Primitive, Program
from ecsynth.language.syntax import parse_program, parse_type
from ecsynth.language.types import Type, is_arrow, parts, split, variables
from ecsynth.model.grammar.grammar import Grammar
from ecsynth.model.knowledge import Inverse, Rule
from ecsynth.model.library import Library
from ecsynth.model.literals import suggested, supplier
from ecsynth.model.preparation import prepare
from ecsynth.model.task import Example, Task

Tasks = Task | Sequence[Task] | Callable[[], Sequence[Task]]


class Domain:
    """Primitives, and optionally tasks and what is needed to read and compare their values.

    primitives: annotated functions, or what `primitive` and `constant` return.
    constants: values by name.
    literals: for `str`, `list(char)`, `int` or `real`, the function that gives the constants which
        a task suggests, likeliest first. The production STRING, INT or REAL stands for them.
        With REAL, the search also fits constants.
    grammar: in place of both, a Grammar. All tasks then have its type.
    tasks, test: the domain's own suite, or functions that make it.
    likelihood: that of each example, for the tasks that have none of their own.
    readers: for a type's name, the function that makes a value of it from JSON data.
    show: gives examples as a line of text. An output is None where a program has no value.
    read_examples: makes the examples of a task whose record in a file has no "examples".
    draw: gives an output as an SVG document.
    probes: for a type, further inputs on which to compare programs.
    features: gives numbers, in a list or by name, by which recognition is to know a task.
    continuation: the type, if any, whose values are the rest of a sequence of actions.
    laws, rules: inverses that testing would not find, and further ways to reduce a goal.
    engine: gives a module to search with in place of `search.engine`, as `formula_domain` does.
    """

    def __init__(
        self,
        name: str,
        *,
        primitives: Iterable[Callable[..., Any] | Primitive] = (),
        constants: Mapping[str, Any] | None = None,
        literals: Mapping[str, Callable[[Task], Iterable[str | float]]] | None = None,
        grammar: Grammar | None = None,
        tasks: Tasks = (),
        test: Tasks = (),
        likelihood: Callable[[Any, Any], float] | None = None,
        readers: Mapping[str, Callable[[Any], Any]] | None = None,
        show: Callable[[Sequence[Example]], str] | None = None,
        read_examples: Callable[[dict[str, Any]], Iterable[Any]] | None = None,
        draw: Callable[[Any], str] | None = None,
        probes: Mapping[str, Sequence[Any]] | None = None,
        features: Callable[[Task], Mapping[str, float] | Iterable[float]] | None = None,
        continuation: str | None = None,
        laws: Iterable[Inverse] = (),
        rules: Iterable[Rule] = (),
        engine: Callable[[], Any] | None = None,
    ) -> None:
        with located(f"domain {name!r}"):
            _require(Mapping, "a dict", constants=constants, literals=literals, readers=readers)
            _require(Iterable, "a list", primitives=primitives, laws=laws, rules=rules)
            if isinstance(primitives, Mapping):
                raise EcsynthError("primitives is a list; name one with primitive(f, name=...)")
            if isinstance(tasks, str | PathLike) or isinstance(test, str | PathLike):
                raise EcsynthError("its own tasks are a list of Task; give files with --tasks")
        self.name = name
        self.source: str | None = None
        """The installed name or the file from which it was loaded, if it was."""
        self.primitives: dict[str, Primitive] = {}
        defined = [p if isinstance(p, Primitive) else primitive(p) for p in primitives]
        self._literals = {parse_type(t): find for t, find in (literals or {}).items()}
        defined += map(supplier, self._literals)
        for p in defined + [constant(*item) for item in (constants or {}).items()]:
            if self.primitives.setdefault(p.name, p) is not p:
                raise EcsynthError(f"domain {name!r} has two primitives called {p.name!r}")
        if grammar is not None and self.primitives:
            raise EcsynthError(f"domain {name!r} has both a grammar and primitives")
        self.grammar = None if grammar is None else grammar.runnable()
        if self.grammar is not None:
            self.primitives = {p.name: p for p in self.grammar.weights if isinstance(p, Primitive)}
        self.likelihood = likelihood
        self.readers = {str(parse_type(t)): read for t, read in (readers or {}).items()}
        self.summarise = show
        self.read_examples, self.draw, self.features = read_examples, draw, features
        self.probes = {parse_type(t): list(values) for t, values in (probes or {}).items()}
        self.continuation = None if continuation is None else parse_type(continuation)
        self.laws, self.rules, self.engine = list(laws), list(rules), engine
        for law in self.laws:
            if not isinstance(law, Inverse):
                raise EcsynthError(f"domain {name!r}: a law is an Inverse, not {law!r}")
            subject = self.primitives.get(law.primitive)
            if subject is None or not 0 <= law.argument < len(split(subject.type)[0]):
                raise EcsynthError(
                    f"domain {name!r} declares an inverse for argument {law.argument} of "
                    f"{law.primitive!r}, and has no such primitive or argument"
                )
        self._tasks, self._test = tasks, test
        self._refuse_namesakes()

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
        """The uniform library, or the grammar with its weights, from which learning starts."""
        return self.grammar or Library.uniform(self.primitives.values(), self.continuation)

    @property
    def classes(self) -> dict[str, Any]:
        """The class or NewType behind each type that the primitives name."""
        if self.grammar is not None:  # a nonterminal may have any value
            return dict.fromkeys(map(str, (*self.types, *parts(self.grammar.request))), object)
        meanings = [p.meaning for p in self.primitives.values() if isinstance(p.meaning, Function)]
        return {name: cls for meaning in meanings for name, cls in meaning.classes.items()}

    @property
    def types(self) -> list[Type]:
        """The types of data, free of variables, that the primitives' signatures mention."""
        named = dict.fromkeys(part for p in self.primitives.values() for part in parts(p.type))
        return [t for t in named if not variables(t) and not is_arrow(t)]

    def without_tasks(self) -> Domain:
        """A copy that is light to send, however large the domain's own suite."""
        light = copy.copy(self)
        light._tasks = light._test = ()
        return light

    def parse(self, text: str, library: Library | None = None) -> Program:
        """A program as it is stored or as it is shown. `library` gives the names of inventions."""
        names = {} if library is None else library.names
        return parse_program(text, self.primitives, {name: i for i, name in names.items()})

    def literals(self, task: Task) -> tuple[Literal, ...]:
        """The literals that a prepared task suggests."""
        return tuple(x for t, find in self._literals.items() for x in suggested(task, t, find))

    def show(self, task: Task, program: Program | None = None) -> str:
        """A prepared task's examples in a line of text, or what a program makes of their inputs."""
        show = self.summarise or _first_example
        if program is None:
            return show(task.examples)
        return show([Example(i, _output(program, i)) for i, _ in task.examples])

    def prepare(self, tasks: Iterable[Task]) -> list[Task]:
        """The tasks, each with a type and with values of that type, as the search needs them.

        Raises EcsynthError, naming the task and the example, where that cannot be done.
        """
        return prepare(self, map(self._adopted, tasks))

    def _refuse_namesakes(self) -> None:
        """A type is known by its name alone, so two classes of one name would be mixed up."""
        classes = self.classes
        for p in self.primitives.values():
            for name, cls in p.meaning.classes.items() if isinstance(p.meaning, Function) else ():
                if self.grammar is None and isinstance(cls, type) and cls is not classes[name]:
                    raise EcsynthError(
                        f"domain {self.name!r} has two classes called {name}, one of them in {p}"
                    )

    def _adopted(self, task: Task) -> Task:
        """The task with the grammar's type and the domain's likelihood, where these apply."""
        if not isinstance(task, Task):
            return task
        request = task.type if self.grammar is None else self.grammar.request
        inherits = bool(self.likelihood and task.examples and task.likelihood is None)
        if request == task.type and not inherits:
            return task
        return Task(
            task.name,
            task.examples,
            type=request,
            log_likelihood=task.log_likelihood,
            likelihood=self.likelihood if inherits else task.likelihood,
            solved_at=task.solved_at or None if inherits else task.solved_at,
            constants=task.constants,
            queries=task.queries,
        )

    def _made(self, tasks: Tasks) -> list[Task]:
        try:
            made = tasks() if callable(tasks) else tasks
            return [made] if isinstance(made, Task) else list(made)
        except Exception as error:
            where = traceback.extract_tb(error.__traceback__)[-1]
            cause = f"{type(error).__name__} at {where.filename}, line {where.lineno}: {error}"
            raise EcsynthError(
                f"domain {self.name!r} could not make its tasks: "
                f"{error if isinstance(error, EcsynthError) else cause}"
            ) from None


def _require(kind: type, wanted: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None and not isinstance(value, kind):
            raise EcsynthError(f"{name} is {wanted}, not {reprlib.repr(value)}")


def _first_example(examples: Sequence[Example]) -> str:
    return "".join(
        f"{' '.join(map(reprlib.repr, i))} -> {reprlib.repr(o)}" for i, o in examples[:1]
    )


def _output(program: Program, inputs: Sequence[Any]) -> Any:
    try:
        return evaluate(program, *inputs)
    except Undefined:
        return None
