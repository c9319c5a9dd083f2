"""All derivations of a text, packed into a forest: for parsing, and for inside-outside."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ecsynth.errors import EcsynthError
from ecsynth.language.program import Index, Program, abstract, apply
from ecsynth.language.types import Context, Type
from ecsynth.model.frontier import log_sum
from ecsynth.model.grammar.prior import GrammarPrior, Scope
from ecsynth.model.grammar.templates import Pieces
from ecsynth.model.library import VARIABLE
from ecsynth.model.reweighting import Decision, Derivation, Evidence, Floats

MAX_TEXT = 500

Filled = dict[int, tuple[str, int]]
"""For the children of a template that have been matched, their text and their item."""


class Edge(NamedTuple):
    """One way to derive an item: a head, and an item for each of its arguments."""

    lambdas: int
    head: Program
    decision: Decision
    children: tuple[int, ...]


class Forest:
    """An item is a type and a scope that derive a stretch of text. `items[i]` has the edges of
    number `i`, which comes after all that it is made of. `roots` has one item for each text."""

    def __init__(self, prior: GrammarPrior, texts: Sequence[str]) -> None:
        self.prior = prior
        self.items: list[list[Edge]] = []
        self._numbers: dict[tuple[Type, Scope, str | None], int | None] = {}
        self._menus: dict[tuple[Type, Scope], list[tuple[Edge, Pieces, tuple[Type, ...]]]] = {}
        self._open: set[object] = set()
        self.roots = [self._root(text) for text in texts]

    def _root(self, text: str) -> int:
        try:
            if len(text) > MAX_TEXT:
                raise RecursionError
            root = self._item(self.prior.request, Scope(), text)
        except RecursionError:
            cause = f"is nested too deep, or is longer than {MAX_TEXT} characters"
            raise EcsynthError(f"{text[:40]!r}... {cause}") from None
        if root is None:
            raise EcsynthError(f"the grammar does not derive {text!r} (spaces count)")
        return root

    def _item(self, t: Type, scope: Scope, text: str | None) -> int | None:
        """No text stands for an argument that a template mentions by name."""
        if (key := (t, scope, text)) not in self._numbers:
            if key in self._open:
                raise EcsynthError(f"{t} derives itself with no text, so derivations never end")
            self._open.add(key)
            edges = list(self._edges(t, scope, text))
            self._open.remove(key)
            self._numbers[key] = len(self.items) if edges else None
            self.items += [edges] if edges else []
        return self._numbers[key]

    def _edges(self, t: Type, outer: Scope, text: str | None) -> Iterator[Edge]:
        opening, wanted, scope = self.prior.entered(t, outer)
        for edge, pieces, types in self._menu(wanted, scope):
            edge = edge._replace(lambdas=len(scope.types) - len(outer.types))
            whole = (opening, *pieces)
            for found in [{}] if text is None else self._matches(whole, types, scope, text, {}):
                children = [
                    found[i][1] if i in found else self._item(own, scope, None)
                    for i, own in enumerate(types)
                ]
                yield edge._replace(children=tuple(c for c in children if c is not None))

    def _menu(self, wanted: Type, scope: Scope) -> list[tuple[Edge, Pieces, tuple[Type, ...]]]:
        if (wanted, scope) not in self._menus:
            choices = self.prior.choices(wanted, scope.types, Context())
            ways = sum(isinstance(choice.head, Index) for choice in choices)
            self._menus[wanted, scope] = [
                (
                    Edge(0, head, self.prior.decision(head, wanted, scope.types, ways), ()),
                    self.prior.pieces(head, len(types), scope),
                    types,
                )
                for head, _, types, _ in choices
            ]
        return self._menus[wanted, scope]

    def _matches(
        self, pieces: Pieces, types: Sequence[Type], scope: Scope, text: str, found: Filled
    ) -> Iterator[Filled]:
        if not pieces:
            yield from [] if text else [found]
            return
        first, rest = pieces[0], pieces[1:]
        if isinstance(first, str) or first in found:
            known = first if isinstance(first, str) else found[first][0]
            if text.startswith(known):
                yield from self._matches(rest, types, scope, text[len(known) :], found)
            return
        following = rest[0] if rest and isinstance(rest[0], str) else ""
        for end in range(1, len(text)) if rest else [len(text)] * bool(text):
            part = text[:end]
            if text.startswith(following, end):
                item = self._item(types[first], scope, part)
                if item is not None:
                    more = {**found, first: (part, item)}
                    yield from self._matches(rest, types, scope, text[end:], more)

    def likeliest(self) -> list[Program]:
        """The best derivation of each text."""
        best: list[tuple[float, Program]] = []
        for edges in self.items:
            scores = [
                self.prior.log_probability([e.decision]) + sum(best[c][0] for c in e.children)
                for e in edges
            ]
            lambdas, head, _, children = edges[scores.index(max(scores))]
            best.append(
                (max(scores), abstract(apply(head, *[best[c][1] for c in children]), lambdas))
            )
        return [best[root][1] for root in self.roots]


class InsideOutside(Evidence):
    """EM for texts. Each edge is a decision, and the outside pass gives its expected uses."""

    def __init__(self, forest: Forest, pseudo_counts: float) -> None:
        self.forest = forest
        made = [edge.decision for edges in forest.items for edge in edges]
        super().__init__([VARIABLE, *forest.prior.weights], [[Derivation(made, 0)]], pseudo_counts)
        self.log_ways = np.log([decision.ways for decision in made])

    def shares(self, w: Floats, log_z: Floats) -> Floats:
        own = iter((w[self.chosen] - log_z[self.hole] - self.log_ways).tolist())
        inside: list[float] = []
        scores: list[list[float]] = []
        for edges in self.forest.items:
            scores.append([next(own) + sum([inside[c] for c in e.children]) for e in edges])
            inside.append(log_sum(scores[-1]))
        uses = np.bincount(self.forest.roots, minlength=len(inside)).tolist()
        shares = []
        for item in reversed(range(len(inside))):
            for edge, score in zip(self.forest.items[item][::-1], scores[item][::-1], strict=True):
                shares.append(uses[item] * math.exp(score - inside[item]))
                for child in edge.children:
                    uses[child] += shares[-1]
        return np.array(shares[::-1])
