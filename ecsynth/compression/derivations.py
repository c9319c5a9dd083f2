"""The decisions by which the prior derives a term, remembered so that rescoring is cheap.

A derivation does not depend on weights, nor on which other productions there are. What a subterm
decides depends only on its *situation*: the wanted type and the types in scope. So the library's
unification is run once for each situation and type of head, and is a table from then on.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Hashable, Iterator
from typing import Generic, NamedTuple, TypeVar

from ecsynth.compression.terms import INDEX, LAMBDA, Terms
from ecsynth.language.program import Index, Primitive
from ecsynth.language.types import Constructor, Context, Type, TypeVariable, arrow, canonical, split
from ecsynth.model.library import Library

T = TypeVar("T", bound=Hashable)

VARIABLES = -1
"""The production that stands for all variables."""


class Numbering(Generic[T]):
    """Gives each distinct item the next number."""

    def __init__(self) -> None:
        self.items: list[T] = []
        self._numbers: dict[T, int] = {}

    def __call__(self, item: T) -> int:
        number = self._numbers.setdefault(item, len(self.items))
        if number == len(self.items):
            self.items.append(item)
        return number


class Hole(NamedTuple):
    """What settles which productions compete."""

    wanted: Type
    has_variables: bool


class Decision(NamedTuple):
    production: int
    hole: int
    log_ways: float


class Derived(NamedTuple):
    decisions: tuple[int, ...]
    situation: int
    """The situation, with what the term has shown about its type variables."""


class Call:
    """A call whose first arguments are derived: its situation, its scope and the types to come.

    `next` is the situation of the next argument, or that of the finished call."""

    def __init__(self, types: tuple[Type, ...], following: int) -> None:
        self.types = types
        self.next = following
        self.wanted = len(types) - 2
        self.after: dict[int, Call] = {}


def _group(*types: Type) -> Constructor:
    return Constructor("", types)


def _ungroup(t: Type) -> tuple[Type, ...]:
    assert isinstance(t, Constructor)
    return t.arguments


def _arrows(t: Type, numbers: Iterator[int]) -> Type:
    parameters, _ = split(t)
    return arrow(*[_arrows(p, numbers) for p in parameters], TypeVariable(next(numbers)))


class Derivations:
    """`signature` gives the production that a symbol counts as, and the number of its type."""

    def __init__(
        self,
        terms: Terms,
        types: Numbering[Type],
        signature: Callable[[int], tuple[int, int]],
        continuation: Type | None,
    ) -> None:
        self.terms = terms
        self.types = types
        self.signature = signature
        self.continuation = continuation
        self.holes: Numbering[Hole] = Numbering()
        self.decisions: Numbering[Decision] = Numbering()
        self._situations: Numbering[Type] = Numbering()
        self._calls: dict[Type, Call] = {}
        self._by_type: dict[tuple[int, int], tuple[int, int, float, Call] | None] = {}
        self._by_head: dict[tuple[int, int], tuple[int, int, Call] | None] = {}
        self._derived: dict[tuple[int, int], Derived | None] = {}
        self._shapes: dict[Type, int] = {}
        self._libraries: dict[int, Library] = {}

    def situation(self, wanted: Type, scope: tuple[Type, ...] = ()) -> int:
        return self._situations(canonical(_group(wanted, *scope)))

    def shape(self, request: Type) -> int:
        """The situation that keeps only a request's arrows: a term leaves its principal type."""
        if request not in self._shapes:
            self._shapes[request] = self.situation(_arrows(request, itertools.count()))
        return self._shapes[request]

    def derive(self, term: int, situation: int) -> Derived | None:
        """None unless the term is eta-long and well typed there."""
        key = term, situation
        if key not in self._derived:
            self._derived[key] = self._derive(term, situation)
        return self._derived[key]

    def _derive(self, term: int, situation: int) -> Derived | None:
        body, lambdas = self.terms.unwrap(term)
        head, arguments = self.terms.spine(body)
        if (head, situation) not in self._by_head:
            self._by_head[head, situation] = self._choose(head, situation)
        if (choice := self._by_head[head, situation]) is None:
            return None
        parameters, decision, call = choice
        if parameters != lambdas or call.wanted != len(arguments):
            return None
        made: tuple[int, ...] = (decision,)
        for argument in arguments:
            if (derived := self.derive(argument, call.next)) is None:
                return None
            made += derived.decisions
            call = call.after.get(derived.situation) or self._resume(call, derived.situation)
        return Derived(made, call.next)

    def _choose(self, head: int, situation: int) -> tuple[int, int, Call] | None:
        kind, index, _ = self.terms.nodes[head]
        if kind == LAMBDA:
            return None
        production, typed = (VARIABLES, -1 - index) if kind == INDEX else self.signature(head)
        if (typed, situation) not in self._by_type:
            self._by_type[typed, situation] = self._enter(typed, situation)
        if (entered := self._by_type[typed, situation]) is None:
            return None
        parameters, hole, log_ways, call = entered
        return parameters, self.decisions(Decision(production, hole, log_ways)), call

    def _enter(self, typed: int, situation: int) -> tuple[int, int, float, Call] | None:
        """Fill a hole with a production of type number `typed`, or with `$i` for `-1 - i`."""
        whole, context = Context().instantiate(self._situations.items[situation])
        request, *outer = _ungroup(whole)
        parameters, wanted = split(request)
        scope = (*reversed(parameters), *outer)
        choices = self._library(max(typed, -1)).choices(wanted, scope, context)
        variables = [choice for choice in choices if isinstance(choice.head, Index)]
        if typed < 0:
            chosen = [choice for choice in variables if choice.head == Index(-1 - typed)]
        else:
            chosen = choices[len(variables) :]
        if not chosen:
            return None
        hole = self.holes(Hole(canonical(wanted), bool(variables)))
        call = self._call(chosen[0].context, whole, _group(*scope), *chosen[0].arguments)
        return len(parameters), hole, math.log(len(variables)) if typed < 0 else 0.0, call

    def _library(self, typed: int) -> Library:
        if typed not in self._libraries:
            heads = [Primitive("head", self.types.items[typed])] if typed >= 0 else []
            self._libraries[typed] = Library.uniform(heads, self.continuation)
        return self._libraries[typed]

    def _resume(self, call: Call, situation: int) -> Call:
        """The call after its next argument has left `situation`."""
        whole, scope, argument, *rest = call.types
        context: Context | None = Context()
        if situation != call.next:
            _, used = Context().instantiate(_group(*call.types))
            learned, used = used.instantiate(self._situations.items[situation])
            context = used.unify(_group(argument, *_ungroup(scope)), learned)
        assert context is not None  # what was learned is an instance of what was asked
        call.after[situation] = self._call(context, whole, scope, *rest)
        return call.after[situation]

    def _call(self, context: Context, *types: Type) -> Call:
        key = canonical(context.resolve(_group(*types)))
        if key not in self._calls:
            whole, scope, *rest = _ungroup(key)
            following = (
                self.situation(rest[0], _ungroup(scope)) if rest else self._situations(whole)
            )
            self._calls[key] = Call(_ungroup(key), following)
        return self._calls[key]
