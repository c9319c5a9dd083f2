"""A weighted library, and DreamCoder's prior over eta-long programs.

At each hole, the productions whose result unifies with the hole's type compete in proportion to
the exponentials of their weights. If any variables fit, they enter as one more competitor, with
the weight `log_variable`, and share its probability equally.
"""

from __future__ import annotations

import functools
import keyword
import math
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from ecsynth.errors import EcsynthError
from ecsynth.language.inference import infer_type
from ecsynth.language.notebook import table
from ecsynth.language.program import (
    Abstraction,
    Index,
    Invention,
    Literal,
    Primitive,
    Program,
    leaves,
    spine,
)
from ecsynth.language.readable import readable
from ecsynth.language.reduction import eta_long
from ecsynth.language.syntax import parse_type
from ecsynth.language.types import (
    Context,
    Type,
    TypeMismatch,
    TypeVariable,
    canonical,
    split,
    substitute,
    variables,
)
from ecsynth.model.frontier import Frontier, log_sum
from ecsynth.model.protocol import Choice
from ecsynth.model.reweighting import PSEUDO_COUNTS, Decision, Derivation, Evidence

__all__ = ["VARIABLE", "Decision", "Library", "content_nats"]

VARIABLE = Index(0)
"""Stands for all variables together, wherever they compete with productions."""

NATS_PER_CHARACTER, NATS_PER_DIGIT = math.log(96), math.log(10)


@dataclass(frozen=True)
class Library:
    """Productions with their log weights. `names` are what people call the inventions.

    Of the variables of the `continuation` type, only the innermost may end a sequence.
    """

    weights: Mapping[Program, float]
    log_variable: float = 0.0
    continuation: Type | None = None
    names: Mapping[Invention, str] = field(default_factory=dict)

    @classmethod
    def uniform(cls, productions: Iterable[Program], continuation: Type | None = None) -> Self:
        return cls(dict.fromkeys(productions, 0.0), 0.0, continuation)

    @property
    def inventions(self) -> list[Invention]:
        return [p for p in self.weights if isinstance(p, Invention)]

    def weight(self, competitor: Program) -> float:
        return self.log_variable if isinstance(competitor, Index) else self.weights[competitor]

    def with_weights(self, weights: Mapping[Program, float]) -> Self:
        """The library with new weights, among them one for VARIABLE."""
        return replace(
            self, weights={p: weights[p] for p in self.weights}, log_variable=weights[VARIABLE]
        )

    def without(self, productions: Container[Program]) -> Self:
        return replace(
            self, weights={p: w for p, w in self.weights.items() if p not in productions}
        )

    def with_invention(self, invention: Invention) -> Self:
        """The library with `invention` at weight 0, under a name that nothing else has."""
        if invention in self.weights:
            return self
        taken = {*self.names.values(), *self._primitives}
        number = len(self.names) + 1
        while f"f{number}" in taken:
            number += 1
        names = {**self.names, invention: self.names.get(invention, f"f{number}")}
        return replace(self, weights={**self.weights, invention: 0.0}, names=names)

    def renamed(self, names: Mapping[str, str]) -> Self:
        """The library with each invention that `names` lists under the name given there."""
        if unknown := [old for old in names if old not in self.names.values()]:
            known = ", ".join(self.names.values()) or "none"
            raise EcsynthError(f"no invention is called {unknown[0]!r}; the library has {known}")
        renamed = {invention: names.get(old, old) for invention, old in self.names.items()}
        for new in names.values():
            if not isinstance(new, str) or not new.isidentifier() or keyword.iskeyword(new):
                raise EcsynthError(f"{new!r} cannot name an invention: use a name such as add_one")
            if [*self._primitives, *renamed.values()].count(new) > 1:
                raise EcsynthError(f"the name {new!r} is taken")
        return replace(self, names=renamed)

    def reweighted(
        self, frontiers: Sequence[Frontier], pseudo_counts: float = PSEUDO_COUNTS
    ) -> Self:
        """The library with the weights that EM reaches from these. Never lowers `bound`."""
        competitors = [VARIABLE, *self.weights]
        fitted = self._evidence(frontiers, pseudo_counts).fit(list(map(self.weight, competitors)))
        return self.with_weights(dict(zip(competitors, fitted, strict=True)))

    def bound(self, frontiers: Sequence[Frontier], pseudo_counts: float = PSEUDO_COUNTS) -> float:
        """The log evidence of the frontiers plus the log prior of the weights: see reweighting."""
        weights = [self.log_variable, *self.weights.values()]
        return self._evidence(frontiers, pseudo_counts).bound(weights)

    def _evidence(self, frontiers: Sequence[Frontier], pseudo_counts: float) -> Evidence:
        def derivations(frontier: Frontier) -> Iterator[Derivation]:
            for program, _, log_likelihood in frontier.entries:
                derivation = self.derivation(program, frontier.request)
                if derivation is not None and log_likelihood > -math.inf:
                    yield derivation._replace(nats=derivation.nats - log_likelihood)

        tasks = [found for frontier in frontiers if (found := list(derivations(frontier)))]
        return Evidence([VARIABLE, *self.weights], tasks, pseudo_counts)

    def choices(self, request: Type, scope: tuple[Type, ...], context: Context) -> list[Choice]:
        request = context.resolve(request)
        indices = self._variables(request, scope, context)
        shape = canonical(request)
        total = self._total(self._offered(shape, bool(indices)))
        each = total - self.log_variable + math.log(len(indices) or 1)
        found = [Choice(Index(i), each, *_fill(Index(i), request, scope, context)) for i in indices]
        own = variables(request)
        for production, fit in self._fitting(shape).items():
            found.append(
                Choice(production, total - self.weights[production], *fit.at(own, context))
            )
        return found

    def decisions(self, program: Program, request: Type) -> list[Decision]:
        """The derivation of an eta-long program, from left to right.

        Raises TypeMismatch if the library cannot generate the program at this request.
        """
        made: list[Decision] = []

        def visit(
            term: Program, wanted: Type, scope: tuple[Type, ...], context: Context
        ) -> Context:
            parameters, wanted = split(context.resolve(wanted))
            for parameter in parameters:
                if not isinstance(term, Abstraction):
                    raise TypeMismatch(f"{term} is not in eta-long form")
                term, scope = term.body, (parameter, *scope)
            head, arguments = spine(term)
            indices = self._variables(wanted, scope, context)
            made.append(last := self.decision(head, wanted, scope, len(indices)))
            if not (
                head.index in indices if isinstance(head, Index) else last.chosen in last.offered
            ):
                raise TypeMismatch(f"the library does not offer {head} for type {wanted}")
            expected, context = _fill(head, wanted, scope, context)
            if len(expected) != len(arguments):
                raise TypeMismatch(f"{term} is not in eta-long form")
            for argument, parameter in zip(arguments, expected, strict=True):
                context = visit(argument, parameter, scope, context)
            return context

        wanted, context = Context().instantiate(request)
        visit(program, wanted, (), context)
        return made

    def decision(self, head: Program, wanted: Type, scope: tuple[Type, ...], ways: int) -> Decision:
        """The choice of `head` at a hole that `ways` variables fit."""
        offered = self._offered(canonical(wanted), bool(ways))
        if isinstance(head, Index):
            return Decision(VARIABLE, offered, ways)
        return Decision(self._production(head), offered, 1)

    def show(self, program: Program) -> str:
        """A program for people to read."""
        return readable(program, self.names)

    def definitions(self) -> list[tuple[str, Type, str]]:
        """The name, the type and the readable body of each invention."""
        return [(self.names.get(i, ""), infer_type(i), self.show(i.body)) for i in self.inventions]

    def __str__(self) -> str:
        lines = [f"{name}: {t} = {body}" for name, t, body in self.definitions()]
        return "\n".join(lines) or f"{len(self._primitives)} primitives, and no inventions"

    def _repr_html_(self) -> str:
        """Inventions, and then primitives from the heaviest."""
        primitives = sorted(self._primitives.values(), key=self.weight, reverse=True)
        rows = [
            (name, f"{self.weight(i):.2f}", t, body)
            for i, (name, t, body) in zip(self.inventions, self.definitions(), strict=True)
        ]
        rows += [(str(p), f"{self.weight(p):.2f}", infer_type(p), "") for p in primitives]
        caption = f"{len(self.inventions)} inventions and {len(primitives)} primitives"
        return table(caption, ["name", "log weight", "type", "definition"], rows)

    def log_prior(self, program: Program, request: Type | str) -> float:
        """The log probability of the program's eta-long form; minus infinity if it has none."""
        derivation = self.derivation(program, parse_type(request))
        if derivation is None:
            return -math.inf
        return self.log_probability(derivation.decisions) - derivation.nats

    def log_probability(self, made: Iterable[Decision]) -> float:
        return sum(self.weight(d.chosen) - math.log(d.ways) - self._total(d.offered) for d in made)

    def derivation(self, program: Program, request: Type) -> Derivation | None:
        try:
            try:
                made = self.decisions(program, request)
            except TypeMismatch:
                program = eta_long(program, request)
                made = self.decisions(program, request)
        except TypeMismatch:
            return None
        literals = [leaf for leaf in leaves(program) if isinstance(leaf, Literal)]
        return Derivation(made, sum(map(content_nats, literals)))

    def _production(self, head: Program) -> Program:
        return self._primitives.get(head.supplier, head) if isinstance(head, Literal) else head

    def _variables(self, wanted: Type, scope: tuple[Type, ...], context: Context) -> list[int]:
        signatures = [split(context.resolve(t)) for t in scope]
        fitting = [i for i, (_, t) in enumerate(signatures) if context.unify(t, wanted)]
        if wanted == self.continuation:
            outer = [i for i in fitting if not signatures[i][0]][1:]
            return [i for i in fitting if i not in outer]
        return fitting

    def _offered(self, shape: Type, variables: bool) -> tuple[Program, ...]:
        if (shape, variables) not in self._offers:
            self._offers[shape, variables] = Offer([*[VARIABLE] * variables, *self._fitting(shape)])
        return self._offers[shape, variables]

    def _fitting(self, shape: Type) -> dict[Program, _Fit]:
        if shape not in self._fits:
            fits = {p: _fit(infer_type(p), shape) for p in self.weights}
            self._fits[shape] = {p: fit for p, fit in fits.items() if fit is not None}
        return self._fits[shape]

    def _total(self, offered: tuple[Program, ...]) -> float:
        if offered not in self._totals:
            self._totals[offered] = log_sum(map(self.weight, offered))
        return self._totals[offered]

    @cached_property
    def _offers(self) -> dict[tuple[Type, bool], tuple[Program, ...]]:
        return {}

    @cached_property
    def _fits(self) -> dict[Type, dict[Program, _Fit]]:
        return {}

    @cached_property
    def _totals(self) -> dict[tuple[Program, ...], float]:
        return {}

    @cached_property
    def _primitives(self) -> dict[str, Program]:
        return {p.name: p for p in self.weights if isinstance(p, Primitive)}


class Offer(tuple[Program, ...]):
    """The competitors at a hole. A key in every sum over holes, so it hashes itself once."""

    @cached_property
    def _hash(self) -> int:
        return super().__hash__()

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[type[Offer], tuple[tuple[Program, ...]]]:
        return Offer, (tuple(self),)


class _Fit(NamedTuple):
    """A production unified with a canonical hole, once for all holes of that shape."""

    arguments: tuple[Type, ...]
    bindings: Mapping[TypeVariable, Type]
    """What becomes of the hole's variables."""
    new: list[TypeVariable]

    def at(self, own: list[TypeVariable], context: Context) -> tuple[tuple[Type, ...], Context]:
        """The argument types and the context, at a hole whose variables are `own`."""
        if not own and not self.new:
            return self.arguments, context
        renaming = {TypeVariable(i): v for i, v in enumerate(own)}
        renaming.update({v: TypeVariable(i) for i, v in enumerate(self.new, context.used)})
        learned = {renaming[v]: substitute(t, renaming) for v, t in self.bindings.items()}
        bindings = {**context.bindings, **learned} if learned else context.bindings
        arguments = tuple([substitute(t, renaming) for t in self.arguments])
        return arguments, Context(bindings, context.used + len(self.new))


@functools.lru_cache(maxsize=1 << 14)
def _fit(signature: Type, shape: Type) -> _Fit | None:
    own = variables(shape)
    signature, start = Context({}, len(own)).instantiate(signature)
    parameters, result = split(signature)
    if (context := start.unify(result, shape)) is None:
        return None
    return _Fit(
        tuple(map(context.resolve, parameters)),
        {v: context.resolve(v) for v in own if v in context.bindings},
        [v for v in variables(signature) if v not in context.bindings],
    )


def content_nats(literal: Literal) -> float:
    """What a literal costs beyond its production: its characters, or its significant digits."""
    if isinstance(literal.content, str):
        return NATS_PER_CHARACTER * len(literal.content)
    digits = repr(abs(literal.content)).partition("e")[0].replace(".", "").strip("0")
    return NATS_PER_DIGIT * max(len(digits), 1)


def _fill(
    head: Program, wanted: Type, scope: tuple[Type, ...], context: Context
) -> tuple[tuple[Type, ...], Context]:
    """The argument types of `head` in a hole that it fits, and what it adds to the context."""
    if isinstance(head, Index):
        t = context.resolve(scope[head.index])
    else:
        t, context = context.instantiate(infer_type(head))
    parameters, result = split(t)
    if (unified := context.unify(result, wanted)) is None:
        raise TypeMismatch(f"{head} does not have type {wanted}")
    return parameters, unified
