"""Between typed programs and hash-consed terms."""

from __future__ import annotations

from contextlib import suppress

from ecsynth.compression.derivations import Numbering
from ecsynth.compression.optimiser import Definitions, in_order
from ecsynth.compression.terms import APPLY, INDEX, LAMBDA, Definition, Terms
from ecsynth.language.inference import infer_type
from ecsynth.language.program import (
    Abstraction,
    Application,
    Function,
    Index,
    Invention,
    Literal,
    Primitive,
    Program,
)
from ecsynth.language.reduction import eta_long
from ecsynth.language.types import (
    Constructor,
    Type,
    TypeMismatch,
    arrow,
    canonical,
    is_arrow,
    split,
)
from ecsynth.model.library import Library


class Symbols:
    """The leaves of a library's programs, and the inventions proposed for it.

    An invention is a symbol, so its definition can change without touching its uses. Definitions
    are eta-long, like the programs that they are matched with. The library pays for an invention's
    *written* form: eta-short, or for one that it came with, as it came.
    """

    def __init__(self, library: Library) -> None:
        self.terms = Terms()
        self.leaves: Numbering[Program] = Numbering()
        self.types: Numbering[Type] = Numbering()
        self.type_of: list[int] = []
        self.definitions: dict[int, Definition] = {}
        self.recursive: set[int] = set()
        self._terms: dict[Program, int] = {}
        self._programs: dict[int, Program] = {}
        self._written: dict[tuple[int, Definition], int] = {}
        self._invented: dict[Definition, tuple[int, Definition] | None] = {}
        self.primitives = [self.term(p) for p in library.weights if not isinstance(p, Invention)]
        self.fixpoints = {p for p in self.primitives if _is_fixpoint(self.type(p))}
        self._suppliers = {p.name: p for p in library.weights if isinstance(p, Primitive)}
        self._lazy = frozenset(self.term(p) for p in self._suppliers.values() if _is_lazy(p))
        for invention in library.inventions:
            symbol = self.term(invention)
            self.definitions[symbol] = definition = self._definition(invention.body)
            self._written[symbol, definition] = self.term(invention.body)
            self._register(symbol, definition)

    def term(self, program: Program) -> int:
        if isinstance(program, Application):
            return self.terms.apply(self.term(program.function), self.term(program.argument))
        if isinstance(program, Abstraction):
            return self.terms.abstract(self.term(program.body))
        if isinstance(program, Index):
            return self.terms.index(program.index)
        if program not in self._terms:
            self._terms[program] = self.terms.symbol(self.leaves(program))
            self.type_of.append(self.types(infer_type(program)))
        return self._terms[program]

    def program(self, term: int, built: dict[int, Program] | None = None) -> Program:
        """`built` gives the inventions, and collects what is built from them. Without it, a new
        invention is a primitive of its type."""
        built = self._programs if built is None else built
        if term not in built:
            kind, left, right = self.terms.nodes[term]
            if kind == APPLY:
                built[term] = Application(self.program(left, built), self.program(right, built))
            elif kind == LAMBDA:
                built[term] = Abstraction(self.program(left, built))
            else:
                built[term] = Index(left) if kind == INDEX else self.leaves.items[left]
        return built[term]

    def inventions(self, definitions: Definitions) -> dict[int, Program]:
        """Each symbol's invention, after those that it uses."""
        built: dict[int, Program] = {}
        order = in_order(self.terms, definitions)
        for symbol in order:
            body = self.program(self.written(symbol, definitions[symbol]), built)
            built[symbol] = Invention(body)
        return {symbol: built[symbol] for symbol in order}

    def number(self, symbol: int) -> int:
        return self.terms.nodes[symbol][1]

    def type(self, symbol: int) -> Type:
        return self.types.items[self.type_of[self.number(symbol)]]

    def signature(self, symbol: int) -> tuple[int, int]:
        """The number of the production that a symbol counts as, and of its type."""
        leaf = self.program(symbol)
        if isinstance(leaf, Literal):
            symbol = self.term(self._suppliers.get(leaf.supplier, leaf))
        return self.number(symbol), self.type_of[self.number(symbol)]

    def written(self, symbol: int, definition: Definition) -> int:
        if (symbol, definition) not in self._written:
            function = self.terms.abstract(definition.body, definition.arity)
            # A lazy primitive is only lazy when it has all its arguments.
            self._written[symbol, definition] = self.terms.eta_short(function, self._lazy)
        return self._written[symbol, definition]

    def invent(self, pattern: Definition) -> tuple[int, Definition] | None:
        """The symbol and the definition of the invention for a pattern, if that has a type."""
        if pattern not in self._invented:
            function = self.program(self.terms.abstract(pattern.body, pattern.arity))
            try:
                parameters, result = split(infer_type(function))
            except TypeMismatch:
                return self._invented.setdefault(pattern, None)
            arity, body = self._definition(function)
            order = self._order(body, parameters) if arity == len(parameters) else []
            slots = [self.terms.index(arity - 1 - order.index(p)) for p in range(len(order))]
            definition = Definition(arity, self.terms.instantiate(body, slots, reduce=False))
            if definition not in self._invented:
                t = arrow(*[parameters[p] for p in order or range(len(parameters))], result)
                symbol = self.term(Primitive(f"#{len(self.leaves.items)}", canonical(t)))
                self._register(symbol, definition)
            self._invented[pattern] = self._invented[definition]
        return self._invented[pattern]

    def _register(self, symbol: int, definition: Definition) -> None:
        self._invented[definition] = symbol, definition
        if self.terms.head[definition.body] in self.fixpoints:
            self.recursive.add(symbol)

    def _definition(self, function: Program) -> Definition:
        with suppress(TypeMismatch):  # as it is written, it still matches and unfolds soundly
            function = eta_long(function)
        body, arity = self.terms.unwrap(self.term(function))
        return Definition(arity, body)

    def _order(self, body: int, types: tuple[Type, ...]) -> list[int]:
        """Positions of the parameters, as the invention will take them. Data precede functions,
        whose types they settle, and last come those that eta-reduction takes away."""
        terms, last = self.terms, len(types) - 1
        trailing: list[int] = []
        body = terms.eta_short(body, self._lazy)
        while terms.nodes[body][0] == APPLY and terms.head[body] not in self._lazy:
            _, function, argument = terms.nodes[body]
            kind, index, _ = terms.nodes[argument]
            if kind != INDEX or terms.free[function] >> index & 1:
                break
            body = function
            trailing.insert(0, last - index)
        leading = [p for p in range(len(types)) if p not in trailing]
        return sorted(leading, key=lambda p: is_arrow(types[p])) + trailing


def _is_fixpoint(t: Type) -> bool:
    """Whether a primitive of this type takes a function from some function to one of its type."""
    steps = [parameter for parameter in split(t)[0] if isinstance(parameter, Constructor)]
    return any(
        is_arrow(s) and is_arrow(s.arguments[0]) and s.arguments[0] == s.arguments[1] for s in steps
    )


def _is_lazy(primitive: Primitive) -> bool:
    return isinstance(primitive.meaning, Function) and bool(primitive.meaning.lazy)
