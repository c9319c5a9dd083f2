"""Improving a library by adding, dropping and replacing inventions, for either objective."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from ecsynth.compression.rewriting import Folder, Unfolder
from ecsynth.compression.terms import LEAF_SIZE, Definition, Terms

Definitions = Mapping[int, Definition]

MARGIN = 1e-6
"""A smaller gain is rounding."""
MAX_UNFOLDED = 2_000 * LEAF_SIZE
"""Nested inventions can stand for exponentially large terms; those beyond this stay folded."""


class State(NamedTuple):
    programs: Sequence[int]
    definitions: Definitions
    score: float


class Goal(Protocol):
    """An objective, with the programs that it judges."""

    terms: Terms
    typed: bool
    owners: Sequence[int]
    """For each program, the task that it belongs to."""

    def propose(self, state: State) -> Iterable[tuple[int, Definition]]:
        """Promising inventions, each with its symbol."""

    def score(self, programs: Sequence[int], definitions: Definitions) -> float:
        """The objective, exactly. Higher is better."""

    def fits(self, position: int, program: int) -> bool:
        """Whether a rewritten program may take the place of the one at `position`."""

    def defines(self, symbol: int, definition: Definition) -> bool:
        """Whether a rewritten definition may take the place of the symbol's present one."""

    def vetoed(self, state: State) -> bool:
        """The costly check of a state about to be kept. What it finds no longer `fits`."""

    def spent(self) -> bool:
        """Whether the effort allowed for revising the library is used up."""


def dependencies(terms: Terms, definitions: Definitions, body: int) -> set[int]:
    """The inventions that a body needs, directly or not."""
    needed: set[int] = set()
    pending = [body]
    while pending:
        new = (terms.symbols(pending.pop()) & definitions.keys()) - needed
        needed |= new
        pending += [definitions[symbol].body for symbol in new]
    return needed


def in_order(terms: Terms, definitions: Definitions) -> list[int]:
    """The inventions from oldest to newest, except that each follows those that it needs."""
    ordered: dict[int, None] = {}

    def visit(symbol: int) -> None:
        if symbol not in ordered:
            used = terms.symbols(definitions[symbol].body)
            for other in definitions:
                if other in used:
                    visit(other)
            ordered[symbol] = None

    for symbol in definitions:
        visit(symbol)
    return list(ordered)


class Optimiser:
    """Adds the best invention while that pays, then tries to do better without each in turn."""

    def __init__(
        self, goal: Goal, start: State, limit: int | None, stop: Callable[[], bool] = bool
    ) -> None:
        self.goal = goal
        self.terms = goal.terms
        self.start = start
        self.limit = math.inf if limit is None else limit
        self.stop = stop
        self._folders: dict[tuple[int, Definition], Folder] = {}

    def run(self, revise: bool = True) -> State:
        """The best state found. Without a new invention, that is the start itself."""
        state = self._grow(self.start, vet=True)
        if revise and len(set(self.goal.owners)) > 1 and self.limit:
            state = self._revise(state)
        return state if self._invented(state) else self.start

    def _invented(self, state: State) -> int:
        return len(state.definitions.keys() - self.start.definitions.keys())

    def _grow(self, state: State, vet: bool) -> State:
        while self._invented(state) < self.limit and not self.stop():
            if (grown := self._best_addition(state, vet)) is None:
                break
            state = grown
        return state

    def _best_addition(self, state: State, vet: bool) -> State | None:
        options = []
        for symbol, definition in self.goal.propose(state):
            if self.stop():
                break
            if symbol not in state.definitions:
                options.append((self._add(state, symbol, definition), symbol, definition, 0))
        while options := [o for o in options if o[0].score > state.score + MARGIN]:
            best = max(options, key=lambda option: option[0].score)
            grown, symbol, definition, vetoes = best
            if not vet or not self.goal.vetoed(grown):
                return grown
            options.remove(best)
            if vetoes < 2 and not self.stop():  # spare the vetoed programs, and then the library
                grown = self._add(state, symbol, definition, inside=not vetoes)
                options.append((grown, symbol, definition, vetoes + 1))
        return None

    def _add(self, state: State, symbol: int, definition: Definition, inside: bool = True) -> State:
        """The state with an invention, used wherever it fits, if two tasks or inventions do."""
        if (symbol, definition) not in self._folders:
            folder = Folder(self.terms, {symbol: definition}, self.goal.typed)
            self._folders[symbol, definition] = folder
        fold = self._folders[symbol, definition].fold
        programs, users = list(state.programs), set()
        for position, old in enumerate(programs):
            if (new := fold(old)) != old and self.goal.fits(position, new):
                programs[position] = new
                users.add(self.goal.owners[position])
        definitions = {**state.definitions, symbol: definition}
        for other, (arity, body) in state.definitions.items() if inside else ():
            if self._redefine(definitions, other, Definition(arity, fold(body))):
                users.add(-1 - other)
        return self._scored(programs, definitions) if len(users) > 1 else state

    def _redefine(self, definitions: dict[int, Definition], symbol: int, new: Definition) -> bool:
        allowed = (
            new != definitions[symbol]
            and symbol not in dependencies(self.terms, definitions, new.body)
            and self.goal.defines(symbol, new)
        )
        if allowed:
            definitions[symbol] = new
        return allowed

    def _scored(self, programs: Sequence[int], definitions: Definitions) -> State:
        return State(programs, definitions, self.goal.score(programs, definitions))

    def _try(self, state: State, move: Callable[..., State | None], *arguments: int) -> State:
        """The result of a move if that is better. After a veto, the move gets a second try."""
        for _ in range(2):
            moved = None if self.stop() else move(state, *arguments)
            if moved is None or moved.score <= state.score + MARGIN:
                break
            if not self.goal.vetoed(moved):
                return moved
        return state

    def _revise(self, state: State) -> State:
        tried: set[int] = set()
        state = self._tidy(state)
        while not self.stop() and not self.goal.spent():
            if (symbol := next((s for s in state.definitions if s not in tried), None)) is None:
                break
            tried.add(symbol)
            if (replaced := self._try(state, self._replace, symbol)) is not state:
                state = self._tidy(replaced)
        return state

    def _tidy(self, state: State) -> State:
        """Refold the programs, drop what does not pay, and use any room that this makes."""
        tidied = self._try(state, self._refold)
        for symbol in reversed(list(state.definitions)):
            tidied = self._try(tidied, self._drop, symbol)
        return state if tidied is state else self._grow(tidied, vet=True)

    def _replace(self, state: State, symbol: int) -> State | None:
        """Dropping an invention opens its calls, so what replaces it may reach across them."""
        without = self._drop(state, symbol)
        return without and self._grow(without, vet=False)

    def _is_bounded(self, position: int, program: int) -> bool:
        size = self.terms.size
        return size[program] <= max(MAX_UNFOLDED, size[self.start.programs[position]])

    def _drop(self, state: State, symbol: int) -> State | None:
        """The state without an invention, whose calls the others take over where they can."""
        terms, typed = self.terms, self.goal.typed
        definitions = dict(state.definitions)
        unfold = Unfolder(terms, {symbol: definitions.pop(symbol)}, typed).unfold
        for other, (arity, body) in list(definitions.items()):
            if symbol in terms.symbols(body):
                opened = unfold(body)
                if terms.size[opened] > MAX_UNFOLDED or symbol in terms.symbols(opened):
                    return None
                if not self._redefine(definitions, other, Definition(arity, opened)):
                    return None
        fold = Folder(terms, definitions, typed).fold
        programs = list(state.programs)
        for position, old in enumerate(programs):
            if (opened := unfold(old)) != old:
                if not self._is_bounded(position, opened):
                    return None
                forms = (t for t in (fold(opened), opened) if self.goal.fits(position, t))
                if (new := next(forms, None)) is None:
                    return None
                programs[position] = new
        return self._scored(programs, definitions)

    def _refold(self, state: State) -> State:
        """Open every call and fold again with the whole library at once, which finds the forms
        that adding one invention at a time has missed."""
        terms, typed = self.terms, self.goal.typed
        unfold = Unfolder(terms, {}, typed).unfold
        normal: dict[int, Definition] = {}
        for symbol in in_order(terms, state.definitions):
            arity, body = state.definitions[symbol]
            if terms.size[opened := unfold(body)] <= MAX_UNFOLDED:
                normal[symbol] = Definition(arity, opened)
                unfold = Unfolder(terms, normal, typed).unfold
        definitions = dict(state.definitions)
        for symbol, (arity, opened) in normal.items():
            others = {other: d for other, d in normal.items() if other != symbol}
            body = Folder(terms, others, typed).fold(opened)
            if terms.size[body] < terms.size[definitions[symbol].body]:
                self._redefine(definitions, symbol, Definition(arity, body))
        fold = Folder(terms, normal, typed).fold
        programs = list(state.programs)
        for position, old in enumerate(programs):
            if self._is_bounded(position, opened := unfold(old)):
                new = fold(opened)
                if terms.size[new] < terms.size[old] and self.goal.fits(position, new):
                    programs[position] = new
        return self._scored(programs, definitions)
