"""Improving a library by adding, dropping and replacing inventions, for either objective."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from functools import cached_property, partial
from typing import NamedTuple, Protocol

from ecsynth.compression.rewriting import WORK_PER_TERM, Folder, Unfolder
from ecsynth.compression.settings import Settings
from ecsynth.compression.terms import LEAF_SIZE, Definition, Terms

Definitions = Mapping[int, Definition]

MARGIN = 1e-6
"""A smaller gain is rounding."""
MAX_UNFOLDED = 2_000 * LEAF_SIZE
"""Nested inventions can stand for exponentially large terms; those beyond this stay folded."""
MAX_DROPPED = 4
"""At one time, when they are drawn at random."""
PATIENCE = 4
"""Revising ends after this many failures in a row for each invention."""
JUDGING = 8e4
"""The work of judging the proposals for one addition, at an effort of 1."""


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

    def propose(self, state: State, avoid: Collection[int]) -> Iterable[tuple[int, Definition]]:
        """Promising inventions, each with its symbol, that are neither there nor to be avoided."""

    def priority(self, state: State, symbol: int, users: Set[int]) -> float:
        """Among additions that pay, the highest priority goes first, and then the highest score."""

    def is_scheme(self, symbol: int) -> bool:
        """Whether the invention is to be kept for as long as anything uses it."""

    def score(self, programs: Sequence[int], definitions: Definitions) -> float:
        """The objective, exactly. Higher is better."""

    def fits(self, position: int, program: int) -> bool:
        """Whether a rewritten program may take the place of the one at `position`."""

    def defines(self, symbol: int, definition: Definition) -> bool:
        """Whether a rewritten definition may take the place of the symbol's present one."""

    def vetoed(self, state: State) -> bool:
        """The costly check of a state about to be kept. What it finds no longer `fits`."""

    def work(self) -> float:
        """Done so far, counted in units of roughly a microsecond: no clock is read."""

    def allowance(self, growth: float) -> float:
        """The work of revising at an effort of 1, if growing the library took `growth`."""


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


class Option(NamedTuple):
    """A state with one more invention, and the owners that use it; those below 0 are inventions."""

    state: State
    symbol: int
    users: Set[int]
    vetoes: int = 0


class Optimiser:
    """Adds the best invention while that pays. Then, for as long as the effort allows, it drops
    some inventions and grows the library again, and keeps the result if it is better. Dropping
    opens their calls, so what takes their place may merge them or reach across their borders."""

    def __init__(
        self, goal: Goal, start: State, settings: Settings, stop: Callable[[], bool] = bool
    ) -> None:
        self.goal, self.terms = goal, goal.terms
        self.start, self.settings, self.stop = start, settings, stop
        self.limit = math.inf if settings.inventions is None else settings.inventions
        self._folders: dict[tuple[int, Definition], Folder] = {}
        self._folding, self._until = 0.0, math.inf

    def run(self) -> State:
        """The best state found. Without a new invention, that is the start itself."""
        state = self._grow(self.start, vet=True)
        if self.settings.effort and self.limit and len(set(self.goal.owners)) > 1:
            state = self._revise(state)
        return state if self._invented(state) else self.start

    def _invented(self, state: State) -> int:
        return len(state.definitions.keys() - self.start.definitions.keys())

    def _work(self) -> float:
        return self.goal.work() + self._folding

    def _is_over(self) -> bool:
        return self._work() >= self._until or self.stop()

    def _grow(self, state: State, vet: bool, avoid: Collection[int] = ()) -> State:
        """`avoid` holds for the first addition only, to turn growth from its earlier path."""
        while self._invented(state) < self.limit and not self._is_over():
            grown = self._best_addition(state, vet, avoid)
            if grown is None and not avoid:
                break
            state, avoid = grown or state, ()
        return state

    def _options(self, state: State, avoid: Collection[int]) -> list[Option]:
        """As many proposals as there is time to judge: more of it while none of them pays."""
        options: list[Option] = []
        allowance, until, pays = JUDGING * max(self.settings.effort, 1), math.inf, False
        for symbol, definition in self.goal.propose(state, avoid):
            until = min(until, self._work() + allowance)
            options.append(self._add(state, symbol, definition))
            pays = pays or options[-1].state.score > state.score + MARGIN
            if self.stop() or self._work() > until + 2 * allowance * (not pays):
                break
        return options

    def _best_addition(self, state: State, vet: bool, avoid: Collection[int]) -> State | None:
        def rank(option: Option) -> tuple[float, float]:
            return self.goal.priority(state, option.symbol, option.users), option.state.score

        options = self._options(state, avoid)
        while options := [o for o in options if o.state.score > state.score + MARGIN]:
            best = max(options, key=rank)
            if not vet or not self.goal.vetoed(best.state):
                return best.state
            options.remove(best)
            if best.vetoes < 2 and not self.stop():  # spare those programs, and then the library
                definition = best.state.definitions[best.symbol]
                again = self._add(state, best.symbol, definition, inside=not best.vetoes)
                options.append(again._replace(vetoes=best.vetoes + 1))
        return None

    def _add(
        self, state: State, symbol: int, definition: Definition, inside: bool = True
    ) -> Option:
        """Use an invention wherever it fits, if that is in two tasks or inventions at least."""
        if (symbol, definition) not in self._folders:
            folder = Folder(self.terms, {symbol: definition}, self.goal.typed)
            self._folders[symbol, definition] = folder
        folder = self._folders[symbol, definition]
        self._folding -= folder.work
        programs, users = list(state.programs), set()
        for position, old in enumerate(programs):
            if (new := folder.fold(old)) != old and self.goal.fits(position, new):
                programs[position] = new
                users.add(self.goal.owners[position])
        definitions = {**state.definitions, symbol: definition}
        for other, (arity, body) in state.definitions.items() if inside else ():
            if self._redefine(definitions, other, Definition(arity, folder.fold(body))):
                users.add(-1 - other)
        self._folding += folder.work
        grown = self._scored(programs, definitions) if len(users) > 1 else state
        return Option(grown, symbol, users)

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

    def _try(self, state: State, move: Callable[[State], State | None]) -> State:
        """The result of a move if that is better. After a veto, the move gets a second try."""
        for _ in range(2):
            moved = None if self.stop() else move(state)
            if moved is None or moved.score <= state.score + MARGIN:
                break
            if not self.goal.vetoed(moved):
                return moved
        return state

    def _revise(self, state: State) -> State:
        self._until = self._work() + self.settings.effort * self.goal.allowance(self._work())
        state = self._tidy(self._try(state, self._refold))
        draw, failures = random.Random(0), 0
        for turn in itertools.count():
            loose = [symbol for symbol in state.definitions if not self.goal.is_scheme(symbol)]
            if self._is_over() or failures >= PATIENCE * len(loose):
                break
            half = (len(loose) + 1) // 2
            if turn < 1 or (turn % 4 == 0 and failures < 4):
                dropped = loose[:half]  # chosen when least was known of the rest
            else:
                dropped = draw.sample(loose, draw.randint(1, min(half, MAX_DROPPED)))
            move = partial(self._replace, dropped=dropped, avoid=turn % 2 == 1)
            replaced = self._try(state, move)
            failures = failures + 1 if replaced is state else 0
            state = state if replaced is state else self._tidy(replaced)
        return state

    def _tidy(self, state: State) -> State:
        """Drop each invention that does not pay. At the limit, `_replace` sees to those."""
        for symbol in reversed(list(state.definitions)):
            has_room = self._invented(state) < self.limit or symbol in self.start.definitions
            if has_room and not (self.goal.is_scheme(symbol) and self._is_used(state, symbol)):
                state = self._try(state, partial(self._drop, dropped=[symbol]))
        return state

    def _is_used(self, state: State, symbol: int) -> bool:
        bodies = [definition.body for definition in state.definitions.values()]
        return any(symbol in self.terms.symbols(term) for term in (*bodies, *state.programs))

    def _replace(self, state: State, dropped: Sequence[int], avoid: bool) -> State | None:
        if (without := self._drop(state, dropped)) is None:
            return None
        grown = self._grow(without, vet=False, avoid=dropped if avoid else ())
        if grown.definitions == state.definitions or self._is_over():
            return grown
        return max(grown, self._refold(grown), key=lambda option: option.score)

    def _is_bounded(self, position: int, program: int) -> bool:
        size = self.terms.size
        return size[program] <= max(MAX_UNFOLDED, size[self.start.programs[position]])

    def _drop(self, state: State, dropped: Sequence[int]) -> State | None:
        """The state without some inventions, whose calls the others take over where they can."""
        terms, typed = self.terms, self.goal.typed
        definitions = dict(state.definitions)
        unfolder = Unfolder(terms, {symbol: definitions.pop(symbol) for symbol in dropped}, typed)
        for other, (arity, body) in list(definitions.items()):
            if not terms.symbols(body).isdisjoint(dropped):
                opened = unfolder.unfold(body)
                if terms.size[opened] > MAX_UNFOLDED or terms.symbols(opened) & set(dropped):
                    return None
                if not self._redefine(definitions, other, Definition(arity, opened)):
                    return None
        folder = Folder(terms, definitions, typed)
        programs = list(state.programs)
        for position, old in enumerate(programs):
            if (opened := unfolder.unfold(old)) != old:
                if not self._is_bounded(position, opened):
                    return None
                forms = (t for t in (folder.fold(opened), opened) if self.goal.fits(position, t))
                if (new := next(forms, None)) is None:
                    return None
                programs[position] = new
        self._folding += folder.work + len(unfolder.unfolded) * WORK_PER_TERM
        return self._scored(programs, definitions)

    def _opened(self, definitions: Definitions) -> dict[int, Definition]:
        """The definitions that are not too large when they are written without the others."""
        opened: dict[int, Definition] = {}
        for symbol in in_order(self.terms, definitions):
            arity, body = definitions[symbol]
            body = Unfolder(self.terms, opened, self.goal.typed).unfold(body)
            if self.terms.size[body] <= MAX_UNFOLDED and self._is_open(body, definitions):
                opened[symbol] = Definition(arity, body)
        return opened

    def _is_open(self, term: int, definitions: Definitions) -> bool:
        return self.terms.symbols(term).isdisjoint(definitions)

    @cached_property
    def _normal_forms(self) -> list[int | None]:
        """Of the programs, where they are of a size to work with."""
        given = self.start.definitions
        unfold = Unfolder(self.terms, self._opened(given), self.goal.typed).unfold
        return [
            term
            if self._is_bounded(i, term) and (not given or self._is_open(term, given))
            else None
            for i, term in enumerate(map(unfold, self.start.programs))
        ]

    def _refold(self, state: State) -> State:
        """Open every call and fold again with the whole library at once, which finds the forms
        that adding one invention at a time has missed."""
        terms, typed = self.terms, self.goal.typed
        definitions, normal = dict(state.definitions), self._opened(state.definitions)
        folder = Folder(terms, normal, typed)
        for symbol, (arity, whole) in normal.items():
            body = folder.fold_afresh(whole, without=symbol)
            if terms.size[body] < terms.size[definitions[symbol].body]:
                self._redefine(definitions, symbol, Definition(arity, body))
        programs = list(state.programs)
        for position, (old, opened) in enumerate(zip(programs, self._normal_forms, strict=True)):
            if opened is not None:
                new = folder.fold(opened)
                if terms.size[new] < terms.size[old] and self.goal.fits(position, new):
                    programs[position] = new
        self._folding += folder.work
        return self._scored(programs, definitions)
