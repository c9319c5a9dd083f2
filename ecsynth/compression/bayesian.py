"""Compression of typed frontiers, under DreamCoder's objective:

    sum over tasks of log sum over the frontier of P[task | program] P[program | library]
    - aic * productions - structure_penalty * their leaves

with the weights that one count-ratio step gives. The search proposes inventions under the present
cost of each leaf, and each proposal is then judged by the objective itself.
"""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Collection, Iterator, Sequence, Set
from dataclasses import replace

import numpy as np

from ecsynth.compression.derivations import VARIABLES, Derivations
from ecsynth.compression.evidence import Evidence, Fit, Sample
from ecsynth.compression.optimiser import Definitions, Optimiser, State
from ecsynth.compression.patterns import Costs, Finder, Member
from ecsynth.compression.refactoring import refactorings
from ecsynth.compression.settings import Settings
from ecsynth.compression.symbols import Symbols
from ecsynth.compression.terms import Definition, deep_recursion
from ecsynth.errors import EcsynthError
from ecsynth.language.inference import infer_type
from ecsynth.language.program import (
    Invention,
    Literal,
    Primitive,
    Program,
    leaves,
    spine,
    unwrap,
)
from ecsynth.language.reduction import eta_long
from ecsynth.language.types import TypeMismatch, is_arrow, split
from ecsynth.model.frontier import Entry, Frontier
from ecsynth.model.library import Library, content_nats

Valid = Callable[[str, Program], bool]

PROPOSALS, SCHEME_PROPOSALS = 150, 50
"""The most patterns of one search that are judged exactly."""
SEARCH_LIMIT = 2e7
"""The most matches that one search looks at."""
WORK_PER_PROGRAM, WORK_PER_DERIVATION, WORK_PER_JUDGEMENT = 0.8, 15.0, 400.0
ALLOWANCE = 5e5
LEAST_NATS, PRICED_INDICES = 0.1, 16
SCHEME_PARAMETER = 0.75
"""What a scheme must gain in tasks served for each parameter, and for each operand of one: so a
further function of one operand has to serve two more tasks."""
DEFAULTS = Settings()


def objective(
    library: Library, frontiers: Sequence[Frontier], settings: Settings = DEFAULTS
) -> float:
    """DreamCoder's score for a library: the evidence, less the penalties for its size."""
    with deep_recursion():
        return Bayesian(library, frontiers, settings).start.score


def compress_library(
    library: Library,
    frontiers: Sequence[Frontier],
    settings: Settings = DEFAULTS,
    *,
    valid: Valid | None = None,
    stop: Callable[[], bool] | None = None,
) -> tuple[Library, list[Frontier]]:
    """A library with a higher `objective`, and the frontiers rewritten for it, in their order.

    Inventions keep their names and weights; new ones have weight 0. If no invention pays, the
    input comes back unchanged. Inventions are called by value, so a rewritten program may be
    undefined where the original was not: `valid(frontier name, program)` can veto it. Once
    `stop()` is true, the best library so far is returned.
    """
    with deep_recursion():
        goal = Bayesian(library, frontiers, settings, valid, stop or bool)
        state = Optimiser(goal, goal.start, settings, stop or bool).run()
        return (library, list(frontiers)) if state is goal.start else goal.result(state)


def production_size(body: Program) -> int:
    """DreamCoder's measure, in which the fixpoint that makes a function recursive is free."""
    head, arguments = spine(unwrap(body)[0])
    recursive = isinstance(head, Primitive) and head.name == "fix1" and len(arguments) == 2
    return sum(1 for _ in leaves(arguments[1] if recursive else body))


class Bayesian:
    """The goal. A position counts the entries of all frontiers, one after the other."""

    typed = True

    def __init__(
        self,
        library: Library,
        frontiers: Sequence[Frontier],
        settings: Settings,
        valid: Valid | None = None,
        stop: Callable[[], bool] = bool,
    ) -> None:
        self.library, self.frontiers, self.settings = library, frontiers, settings
        self.valid = valid
        self.symbols = symbols = Symbols(library)
        self.terms = symbols.terms
        self.finder = Finder(
            self.terms, settings.arity, True, not settings.first_order, settings.off, stop
        )
        self.derivations = Derivations(
            self.terms, symbols.types, symbols.signature, library.continuation
        )
        self.evidence = Evidence(self.derivations, symbols.type_of, settings.pseudo_counts)
        self.entries = [entry for frontier in frontiers for entry in frontier.entries]
        self.owners: Sequence[int] = [
            i for i, frontier in enumerate(frontiers) for _ in frontier.entries
        ]
        self._owners = np.array(self.owners, np.int64)
        self._likelihoods = np.array([entry.log_likelihood for entry in self.entries])
        self._requests = [self.derivations.situation(frontier.request) for frontier in frontiers]
        self._weights = {symbols.term(p): weight for p, weight in library.weights.items()}
        self._decisions: list[dict[int, bytes]] = [{} for _ in self.entries]
        self._sizes: dict[int, int] = {}
        self._vetoed: set[tuple[int, int]] = set()
        self._verdicts: dict[object, bool] = {}
        self._judged = 0.0
        programs = [self._read(position) for position in range(len(self.entries))]
        self.start = State(programs, symbols.definitions, self.score(programs, symbols.definitions))

    def _read(self, position: int) -> int:
        frontier, program = self.frontiers[self.owners[position]], self.entries[position].program
        try:
            if not self._derive(position, term := self.symbols.term(program)):
                term = self.symbols.term(eta_long(program, frontier.request))
        except TypeMismatch as error:
            raise EcsynthError(f"frontier {frontier.name!r}: {error}") from None
        offered = {self.symbols.number(symbol) for symbol in self._weights}
        used = {self.symbols.signature(symbol)[0] for symbol in self.terms.symbols(term)}
        if not self._derive(position, term) or not used <= offered:
            raise EcsynthError(f"frontier {frontier.name!r}: the library cannot generate {program}")
        return term

    def _derive(self, position: int, program: int) -> bytes:
        """The program's decisions; none if the prior cannot generate it."""
        known = self._decisions[position]
        if program not in known:
            self._judged += WORK_PER_DERIVATION
            derived = self.derivations.derive(program, self._requests[self.owners[position]])
            known[program] = array("q", derived.decisions if derived else ()).tobytes()
        return known[program]

    def _distinct(self, programs: Sequence[int]) -> list[int]:
        """Positions, without the later of two programs of a frontier that have become one."""
        positions = range(len(programs) - 1, -1, -1)
        keys = zip(reversed(self.owners), reversed(programs), strict=True)
        first = dict(zip(keys, positions, strict=True))
        return sorted(first.values())

    def _sample(self, programs: Sequence[int], kept: list[int]) -> Sample:
        decisions = [self._decisions[position][programs[position]] for position in kept]
        chosen = np.array(kept)
        return Sample(decisions, self._owners[chosen], self._likelihoods[chosen])

    def _productions(self, definitions: Definitions) -> dict[int, float]:
        symbols = [*self.symbols.primitives, *definitions]
        weights = {self.symbols.number(s): self._weights.get(s, 0.0) for s in symbols}
        return weights | {VARIABLES: self.library.log_variable}

    def score(self, programs: Sequence[int], definitions: Definitions) -> float:
        self._judged += len(programs) * WORK_PER_PROGRAM + WORK_PER_JUDGEMENT
        written = {self.symbols.written(*item) for item in definitions.items()}
        if len(written) < len(definitions):
            return -math.inf  # a library cannot hold one invention twice
        for body in written - self._sizes.keys():
            self._sizes[body] = production_size(self.symbols.program(body))
        primitives = len(self.symbols.primitives)
        size = primitives + sum(self._sizes[body] for body in written)
        penalty = self.settings.aic * (primitives + len(written))
        penalty += self.settings.structure_penalty * size
        if not programs:
            return -penalty
        sample = self._sample(programs, self._distinct(programs))
        return self.evidence.fit(sample, self._productions(definitions)).log_evidence - penalty

    def fits(self, position: int, program: int) -> bool:
        return (position, program) not in self._vetoed and bool(self._derive(position, program))

    def defines(self, symbol: int, definition: Definition) -> bool:
        written = self.symbols.written(symbol, definition)
        if self.terms.length[written] == 1:
            return False  # another name for an invention is no invention
        try:
            return infer_type(self.symbols.program(written)) == self.symbols.type(symbol)
        except TypeMismatch:
            return False

    def work(self) -> float:
        return self.finder.work + self._judged

    def allowance(self, growth: float) -> float:
        return ALLOWANCE

    def is_scheme(self, symbol: int) -> bool:
        return self.settings.schemes and symbol in self.symbols.recursive

    def priority(self, state: State, symbol: int, users: Set[int]) -> float:
        """Recursion is what search finds hardest, and a scheme is worth more to later tasks than
        the objective sees in these. So schemes go first: the one that, for the size of its type,
        serves most of the tasks that have none."""
        if not self.is_scheme(symbol):
            return -math.inf
        if (tasks := len(users & self._unserved(state))) < 2:
            return -math.inf
        parameters, _ = split(self.symbols.type(symbol))
        return tasks - SCHEME_PARAMETER * sum(1 + len(split(t)[0]) for t in parameters)

    def _unserved(self, state: State) -> set[int]:
        """The tasks whose programs all have a bare fixpoint."""
        fixpoints, pairs = self.symbols.fixpoints, zip(self.owners, state.programs, strict=True)
        return set(self.owners) - {o for o, p in pairs if not self.terms.symbols(p) & fixpoints}

    def vetoed(self, state: State) -> bool:
        if not self._verdicts:
            given = self.symbols.inventions(self.start.definitions)
            self._verdicts = dict.fromkeys(self._identities(self.start, given), True)
        built = self.symbols.inventions(state.definitions)
        vetoed = False
        for position, identity in enumerate(self._identities(state, dict(built))):
            program = state.programs[position]
            if identity not in self._verdicts:
                self._verdicts[identity] = self._is_sound(position, program, built)
            if not self._verdicts[identity]:
                self._vetoed.add((position, program))
                vetoed = True
        return vetoed

    def _is_sound(self, position: int, program: int, built: dict[int, Program]) -> bool:
        """One parameter for two uses of a polymorphic term can narrow the principal type."""
        frontier = self.frontiers[self.owners[position]]
        shape = self.derivations.shape(frontier.request)
        old, new = (
            self.derivations.derive(p, shape) for p in (self.start.programs[position], program)
        )
        if old and new and old.situation != new.situation:
            return False
        return self.valid is None or self.valid(frontier.name, self.symbols.program(program, built))

    def _identities(self, state: State, inventions: dict[int, Program]) -> Iterator[object]:
        """What tells programs apart without building them: an invention in one may change."""
        texts = {symbol: str(invention) for symbol, invention in inventions.items()}
        for owner, program in zip(self.owners, state.programs, strict=True):
            yield owner, program, *map(texts.get, self.terms.symbols(program))

    def propose(self, state: State, avoid: Collection[int]) -> Iterator[tuple[int, Definition]]:
        if not state.programs:
            return
        members, costs = self._corpus(state)
        roots = [member.root for member in members]
        seen = {*avoid, *state.definitions}
        patterns = self.finder.best(members, costs, PROPOSALS, SEARCH_LIMIT)
        if self.settings.schemes and self.symbols.fixpoints:
            unserved = self._unserved(state)
            members = [member for member in members if member.owner in unserved]
            patterns[:0] = self.finder.best(members, costs, SCHEME_PROPOSALS, SEARCH_LIMIT)
        for pattern in patterns:
            for definition in refactorings(self.terms, pattern, roots):
                invented = self.symbols.invent(definition)
                if invented and invented[0] not in seen and self._is_allowed(invented[0]):
                    seen.add(invented[0])
                    yield invented

    def _is_allowed(self, symbol: int) -> bool:
        parameters, _ = split(self.symbols.type(symbol))
        return not (self.settings.first_order and any(map(is_arrow, parameters)))

    def _corpus(self, state: State) -> tuple[list[Member], Costs]:
        """The programs and the inventions' bodies, and the nats that each leaf now costs."""
        kept, weights = self._distinct(state.programs), self._productions(state.definitions)
        fit = self.evidence.fit(self._sample(state.programs, kept), weights)
        costs = self._costs(state, list(weights), fit)
        members = [
            Member(state.programs[position], self.owners[position], position, max(share, 1e-100))
            for position, share in zip(kept, fit.shares.tolist(), strict=True)
        ]
        scale = self.settings.structure_penalty / costs.leaf
        for i, definition in enumerate(state.definitions.values()):
            members.append(Member(definition.body, len(self.frontiers) + i, -1 - i, scale=scale))
        return members, costs

    def _costs(self, state: State, productions: list[int], fit: Fit) -> Costs:
        uses = dict(zip(productions, fit.uses.tolist(), strict=True))
        nats = {p: n for p, n in zip(productions, fit.nats.tolist(), strict=True) if uses[p] > 0}
        typical = max(sum(nats.values()) / len(nats), LEAST_NATS)
        present = set().union(*map(self.terms.symbols, state.programs))
        counts_as = {symbol: self.symbols.signature(symbol)[0] for symbol in present}
        counts_as |= {self.terms.index(i): VARIABLES for i in range(PRICED_INDICES)}
        return Costs(
            leaf=typical,
            branch=0.0,
            library_leaf=self.settings.structure_penalty,
            leaves={leaf: nats.get(p, typical) for leaf, p in counts_as.items()},
            uses={leaf: uses[p] for leaf, p in counts_as.items()},
            pseudo_counts=self.settings.pseudo_counts,
        )

    def result(self, state: State) -> tuple[Library, list[Frontier]]:
        inventions = self.symbols.inventions(state.definitions)
        library = self._library(inventions)
        kept = self._distinct(state.programs)
        sample = self._sample(state.programs, kept)
        priors = self.evidence.log_priors(sample, self._productions(state.definitions))
        entries: list[list[Entry]] = [[] for _ in self.frontiers]
        for position, log_prior in zip(kept, priors.tolist(), strict=True):
            program = self.symbols.program(state.programs[position], inventions)
            log_prior -= sum(content_nats(p) for p in leaves(program) if isinstance(p, Literal))
            likelihood = self.entries[position].log_likelihood
            entries[self.owners[position]].append(Entry(program, log_prior, likelihood))
        pairs = zip(self.frontiers, entries, strict=True)
        return library, [replace(frontier, entries=tuple(new)) for frontier, new in pairs]

    def _library(self, inventions: dict[int, Program]) -> Library:
        """A new invention never takes the name of one that was dropped."""
        named = self.library
        weights = {self.symbols.program(s): self._weights[s] for s in self.symbols.primitives}
        names = {}
        for symbol, invention in inventions.items():
            assert isinstance(invention, Invention)
            weights[invention] = self._weights.get(symbol, 0.0)
            given = self.symbols.program(symbol)
            known = given if isinstance(given, Invention) else invention
            named = named.with_invention(known)
            if known in named.names:
                names[invention] = named.names[known]
        return replace(self.library, weights=weights, names=names)
