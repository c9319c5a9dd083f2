"""Compression of an untyped corpus, by size: that of its programs plus that of the library.

A call stands for its abstraction's body with the arguments put in, as in Stitch. Nothing is ever
reduced, so expanding the calls gives back each program exactly.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence, Set
from typing import NamedTuple

from ecsynth.compression.corpus import Corpus
from ecsynth.compression.optimiser import Definitions, Optimiser, State, in_order
from ecsynth.compression.patterns import Costs, Finder, Member
from ecsynth.compression.settings import Settings
from ecsynth.compression.terms import Definition, deep_recursion

LEAST_SEARCH, SEARCH_PER_NODE = 1e8, 4e3
"""The most matches that one search looks at, so that no corpus takes exponential time."""
LEAST_ALLOWANCE, MOST_ALLOWANCE = 2.5e5, 1.6e6
"""Of revising. On a large corpus, the first pass gains nearly all that more would."""


class Abstraction(NamedTuple):
    name: str
    arity: int
    body: str


class Compressed(NamedTuple):
    """The abstractions come after those that they use."""

    abstractions: list[Abstraction]
    rewritten: list[str]
    size_before: int
    size_after: int


def compress_corpus(
    programs: Sequence[str], settings: Settings, *, stop: Callable[[], bool] | None = None
) -> Compressed:
    """Abstractions that make the programs smaller by more than their own size."""
    with deep_recursion():
        corpus = Corpus(programs)
        goal = Size(corpus, settings, stop or bool)
        start = State(corpus.programs, {}, goal.score(corpus.programs, {}))
        state = Optimiser(goal, start, settings, stop or bool).run()
        taken = set(corpus.names.items)
        unused = (name for i in itertools.count() if (name := f"fn_{i}") not in taken)
        names = dict(zip(in_order(corpus.terms, state.definitions), unused, strict=False))
        abstractions = []
        for symbol, name in names.items():
            arity, body = state.definitions[symbol]
            abstractions.append(Abstraction(name, arity, corpus.show(body, names, arity)))
        rewritten = [
            text if new == old else corpus.show(new, names)
            for text, old, new in zip(programs, start.programs, state.programs, strict=True)
        ]
    return Compressed(abstractions, rewritten, -int(start.score), -int(state.score))


class Size:
    """The goal. The search's utility is exact for it, so its best pattern is the proposal."""

    typed = False

    def __init__(self, corpus: Corpus, settings: Settings, stop: Callable[[], bool]) -> None:
        self.corpus = corpus
        self.terms = corpus.terms
        self.owners: Sequence[int] = range(len(corpus.programs))
        self.finder = Finder(self.terms, settings.arity, off=settings.off, stop=stop)

    def propose(self, state: State, avoid: Collection[int]) -> Iterator[tuple[int, Definition]]:
        roots = [*state.programs, *[definition.body for definition in state.definitions.values()]]
        members = [Member(root, owner) for owner, root in enumerate(roots)]
        limit = LEAST_SEARCH + SEARCH_PER_NODE * sum([self.terms.length[root] for root in roots])
        for _, definition, _ in self.finder.best(members, Costs(), 1 + len(avoid), limit):
            symbol = self.terms.symbol(self.corpus.names(definition), definition.arity)
            if symbol not in avoid and symbol not in state.definitions:
                yield symbol, definition
                return

    def priority(self, state: State, symbol: int, users: Set[int]) -> float:
        return 0.0

    def is_scheme(self, symbol: int) -> bool:
        return False

    def score(self, programs: Sequence[int], definitions: Definitions) -> float:
        size = self.terms.size
        return -sum([size[p] for p in programs]) - sum([size[d.body] for d in definitions.values()])

    def fits(self, position: int, program: int) -> bool:
        return True

    def defines(self, symbol: int, definition: Definition) -> bool:
        return True

    def vetoed(self, state: State) -> bool:
        return False

    def work(self) -> float:
        return self.finder.work

    def allowance(self, growth: float) -> float:
        return max(LEAST_ALLOWANCE, min(1.75 * growth, MOST_ALLOWANCE))
