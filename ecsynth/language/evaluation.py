"""Running programs under a step and size budget.

Evaluation is call by value, apart from the arguments that a primitive declares lazy. One walk over
the term serves every kind of value: a `Semantics` says what constants are and how primitives are
called, so the same programs can run on plain Python values, on arrays, or under observation.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, Protocol

from ecsynth.errors import EcsynthError
from ecsynth.language.inference import infer_type
from ecsynth.language.program import (
    Abstraction,
    Constant,
    Function,
    Index,
    Invention,
    Literal,
    Primitive,
    Program,
    required_program,
    spine,
    unwrap,
)
from ecsynth.language.types import split
from ecsynth.language.values import MAX_SIZE, plain, private, size
from ecsynth.language.weights import Weight

MAX_STEPS = 100_000
ITEMS_PER_STEP = 50
"""Large results take steps too, which bounds the time and the memory of a whole run."""

Environment = tuple[Any, ...]
Code = Callable[[Environment], Any]


class Undefined(Exception):
    """The program has no value on this input: a primitive raised, or a budget ran out."""


class Exhausted(BaseException):
    """The steps ran out. Not an Exception, so that no primitive catches it and goes on."""


class Semantics(Protocol):
    """A kind of value for programs to compute with."""

    def constant(self, value: Any) -> Any:
        """A plain Python value, as this kind of value."""

    def call(self, primitive: Primitive, arguments: Sequence[Any]) -> Any:
        """The result of a primitive on all its arguments. May raise Undefined."""


def called(primitive: Primitive, arguments: Sequence[Any]) -> Any:
    """What a primitive's Python function returns. Where that raises, there is no value."""
    assert isinstance(primitive.meaning, Function)
    try:
        return primitive.meaning.call(*arguments)
    except Undefined:
        raise
    except RecursionError:
        raise Exhausted from None
    except Exception as error:
        raise Undefined(f"{primitive} raised {type(error).__name__}: {error}") from error


class Plain:
    """Python values, up to a size. `charge` is told the steps that each large result is worth."""

    def __init__(
        self, max_size: int = MAX_SIZE, charge: Callable[[int], None] = lambda steps: None
    ) -> None:
        self.max_size = max_size
        self.charge = charge

    def constant(self, value: Any) -> Any:
        return private(value)

    def call(self, primitive: Primitive, arguments: Sequence[Any]) -> Any:
        result = called(primitive, arguments)
        if (kind := type(result)) is bool or kind is float:
            return result
        result = result if kind is int or kind is list else plain(result)
        if (items := size(result, self.max_size)) > self.max_size:
            raise Undefined(f"the result of {primitive} is too large")
        if items >= ITEMS_PER_STEP:
            self.charge(items // ITEMS_PER_STEP)
        return result


class Closure:
    """A function value: a body that lacks some arguments, which it takes singly or together.

    `step` is told how many it is given.
    """

    __slots__ = ("body", "environment", "lacks", "step")

    def __init__(
        self, body: Code, lacks: int, step: Callable[[int], object], environment: Environment
    ) -> None:
        self.body, self.lacks, self.step, self.environment = body, lacks, step, environment

    def __call__(self, *arguments: Any) -> Any:
        if (lacks := self.lacks - len(arguments)) < 0:
            return self(*arguments[:lacks])(*arguments[lacks:])
        self.step(len(arguments))
        environment = arguments[::-1] + self.environment
        return (
            Closure(self.body, lacks, self.step, environment) if lacks else self.body(environment)
        )


class Evaluator:
    """A program as a Python function: `Evaluator(program)(*inputs)`, or Undefined.

    Each call gets `max_steps` steps; entering a lambda and calling a primitive each take one.
    Given too few inputs, it returns a function of the rest, whose calls each get as many.
    """

    def __init__(
        self, program: Program, *, max_steps: int = MAX_STEPS, semantics: Semantics | None = None
    ) -> None:
        self.program = program
        self.max_steps = max_steps
        self.steps = 0
        """The steps that the last call took."""
        self._semantics = semantics or Plain(charge=self._step)
        self._inventions: dict[Program, tuple[Code, int]] = {}
        self._code = self._translate(program)

    def __call__(self, *inputs: Any) -> Any:
        self.steps = 0
        try:
            result = self._code(())
            for value in inputs:
                result = result(self._semantics.constant(value))
            self._step(0)  # a primitive with a bare `except` may have gone on
        except (Exhausted, RecursionError):
            raise Undefined("the step budget ran out") from None
        except (ArithmeticError, LookupError, ValueError) as error:
            raise Undefined(f"a function given as an input raised {error!r}") from error
        return partial(self, *inputs) if isinstance(result, Closure) else result

    def _step(self, count: int = 1) -> None:
        self.steps += count
        if self.steps > self.max_steps:
            raise Exhausted

    def _translate(self, term: Program) -> Code:
        head, arguments = spine(term)
        codes = [self._translate(argument) for argument in arguments]
        match head:
            case Index(index):
                return _applied(itemgetter(index), codes)
            case Abstraction():
                return self._entered(*self._opened(head), codes)
            case Invention(body):
                if head not in self._inventions:
                    self._inventions[head] = self._opened(body)
                return self._entered(*self._inventions[head], codes)
            case Literal(value=value) | Primitive(meaning=Constant(value=value)):
                return _applied(lambda _: self._semantics.constant(value), codes)
            case Primitive(meaning=Function(lazy=lazy)):
                return self._call(head, lazy, codes)
            case Weight():
                raise EcsynthError(f"weight {head} has no value yet: `train` the program")
        raise EcsynthError(f"{head} has a type but no definition, so it cannot be run")

    def _opened(self, term: Program) -> tuple[Code, int]:
        """What lies under the lambdas at the top of a term, and their number."""
        body, lambdas = unwrap(term)
        return self._translate(body), lambdas

    def _entered(self, body: Code, lambdas: int, codes: list[Code]) -> Code:
        """A body under some lambdas, on some arguments. An invention is closed, so the
        environment of its call does it no harm."""
        step = self._step
        if len(codes) < lambdas:
            return _applied(partial(Closure, body, lambdas, step), codes)
        values = _together(codes[:lambdas])

        def run(environment: Environment) -> Any:
            given = values(environment)
            step(lambdas)
            return body(given[::-1] + environment)

        return _applied(run, codes[lambdas:])

    def _call(self, primitive: Primitive, lazy: frozenset[int], codes: list[Code]) -> Code:
        arity = len(split(infer_type(primitive))[0])
        if len(codes) < arity:
            # Under `arity` lambdas, which take no steps, the call is complete.
            # Arguments that arrive so are values.
            code = self._call(primitive, lazy, [itemgetter(i) for i in reversed(range(arity))])
            return _applied(partial(Closure, code, arity, lambda _: None), codes)
        call, step = self._semantics.call, self._step
        own = [partial(partial, c) if i in lazy else c for i, c in enumerate(codes[:arity])]
        values = _together(own)

        def run(environment: Environment) -> Any:
            step()
            return call(primitive, values(environment))

        return _applied(run, codes[arity:])


def _together(codes: list[Code]) -> Callable[[Environment], tuple[Any, ...]]:
    """Most calls have few arguments, and a loop over them would take longer than the call."""
    match codes:
        case [a]:
            return lambda environment: (a(environment),)
        case [a, b]:
            return lambda environment: (a(environment), b(environment))
        case [a, b, c]:
            return lambda environment: (a(environment), b(environment), c(environment))
    return lambda environment: tuple([code(environment) for code in codes])


def _applied(function: Code, arguments: list[Code]) -> Code:
    if not arguments:
        return function

    def run(environment: Environment) -> Any:
        result = function(environment)
        for argument in arguments:
            result = result(argument(environment))
        return result

    return run


def evaluate(program: Program, *inputs: Any, max_steps: int = MAX_STEPS) -> Any:
    """The value of a program on some inputs. Raises Undefined if it has none."""
    return Evaluator(required_program(program), max_steps=max_steps)(*inputs)
