"""Folding terms into calls of inventions, and unfolding them again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ecsynth.compression.terms import (
    APPLY,
    BRANCH_SIZE,
    INDEX,
    LAMBDA,
    LEAF_SIZE,
    SYMBOL,
    Definition,
    Terms,
)

NO_MATCH = -1
WORK_PER_TERM, WORK_PER_STEP = 1.5, 0.25
"""In units of roughly a microsecond."""


class Matcher:
    """Finds the arguments with which a definition reduces to a term.

    If `typed`, a parameter that the body applies is a function. Its argument is the term found
    there, with a new variable wherever that has one of the things to which the body applies it:
    `(f (car $0))` matches `(+ (car $0) 1)` with `(lambda (+ $0 1))` for `f`.
    """

    def __init__(self, terms: Terms, definition: Definition, typed: bool) -> None:
        self.terms = terms
        self.arity, self.body = definition
        self.typed = typed
        self.steps = 0
        self._uses: dict[tuple[int, int], tuple[int, list[int]] | None] = {}

    def may_match(self, head: int, last: int) -> bool:
        """A quick test, by the head of a call and the head of its last argument."""
        terms = self.terms
        kind, _, argument = terms.nodes[self.body]
        if kind != APPLY or (self.typed and self._use(self.body, 0)):
            return True
        own = terms.head[self.body], terms.head[argument]
        pairs = zip(own, (head, last), strict=True)
        return all(mine == theirs or terms.nodes[mine][0] != SYMBOL for mine, theirs in pairs)

    def arguments(self, term: int) -> list[int] | None:
        found = [NO_MATCH] * self.arity
        return found if self._match(self.body, term, 0, found) and NO_MATCH not in found else None

    def _match(self, pattern: int, term: int, depth: int, found: list[int]) -> bool:
        terms = self.terms
        if not terms.free[pattern] >> depth:
            return pattern == term
        self.steps += 1
        kind, left, right = terms.nodes[pattern]
        if kind == INDEX:
            return self._bind(left - depth, (), term, depth, found)
        if self.typed and kind == APPLY and (use := self._use(pattern, depth)):
            return self._bind(*use, term, depth, found)
        other, function, argument = terms.nodes[term]
        if other != kind:
            return False
        if kind == LAMBDA:
            return self._match(left, function, depth + 1, found)
        if terms.free[right] >> depth:  # what is fixed is compared first
            return self._match(left, function, depth, found) and self._match(
                right, argument, depth, found
            )
        return right == argument and self._match(left, function, depth, found)

    def _use(self, pattern: int, depth: int) -> tuple[int, list[int]] | None:
        """The parameter that this part of the body applies, if any, and to what."""
        if (pattern, depth) not in self._uses:
            head, operands = self.terms.spine(pattern)
            kind, index, _ = self.terms.nodes[head]
            self._uses[pattern, depth] = None
            if kind == INDEX and index >= depth:
                short = [self.terms.eta_short(operand) for operand in operands]
                usable = [NO_MATCH if self.terms.free[t] >> depth else t for t in short]
                self._uses[pattern, depth] = index - depth, usable
        return self._uses[pattern, depth]

    def _bind(
        self, parameter: int, operands: Sequence[int], term: int, depth: int, found: list[int]
    ) -> bool:
        argument = as_function(self.terms, term, depth, operands)
        if argument == NO_MATCH or found[-1 - parameter] not in (NO_MATCH, argument):
            return False
        found[-1 - parameter] = argument
        return not self.terms.wanting[term]


def as_function(terms: Terms, term: int, depth: int, operands: Sequence[int]) -> int:
    """The function, outside `depth` lambdas, that gives `term` when applied to `operands` inside
    them. There is none if the term mentions their variables other than through the operands, or
    leaves out an operand that has to be computed: that might have no value there."""
    count, bound = len(operands), (1 << depth) - 1

    def visit(term: int, inner: int) -> int:
        if not terms.free[term] >> inner:
            return term
        for i, operand in enumerate(operands):
            if operand != NO_MATCH and terms.shift(operand, inner) == term:
                return terms.index(inner + count - 1 - i)
        kind, left, right = terms.nodes[term]
        if kind == INDEX:
            return NO_MATCH if left < inner + depth else terms.index(left - depth + count)
        if (first := visit(left, inner + (kind == LAMBDA))) == NO_MATCH:
            return NO_MATCH
        if kind == LAMBDA:
            return terms.abstract(first)
        second = visit(right, inner)
        return NO_MATCH if second == NO_MATCH else terms.apply(first, second)

    if not operands:
        return NO_MATCH if terms.free[term] & bound else terms.shift(term, -depth)
    if (body := visit(term, 0)) == NO_MATCH:
        return NO_MATCH
    for i, operand in enumerate(reversed(operands)):
        if not terms.free[body] >> i & 1 and (
            operand == NO_MATCH or terms.nodes[operand][0] != INDEX
        ):
            return NO_MATCH
    return terms.abstract(body, count)


class Folder:
    """Gives a term its smallest form with calls of the inventions that it is told of."""

    def __init__(self, terms: Terms, definitions: Mapping[int, Definition], typed: bool) -> None:
        self.terms = terms
        self.matchers = {
            s: Matcher(terms, definition, typed) for s, definition in definitions.items()
        }
        self.marks = -1
        for definition in definitions.values():
            self.marks &= terms.marks[definition.body]
        self.folded: dict[int, int] = {}
        self._by_heads: dict[tuple[int, int], list[tuple[int, Matcher]]] = {}

    @property
    def work(self) -> float:
        steps = sum(matcher.steps for matcher in self.matchers.values())
        return len(self.folded) * WORK_PER_TERM + steps * WORK_PER_STEP

    def fold(self, term: int) -> int:
        if self.terms.marks[term] & self.marks != self.marks:
            return term
        if term not in self.folded:
            self.folded[term] = self.fold_afresh(term)
        return self.folded[term]

    def fold_afresh(self, term: int, without: int = NO_MATCH) -> int:
        """As `fold`, but the term as a whole does not become a call of `without`."""
        terms = self.terms
        kind, left, right = terms.nodes[term]
        best, heads = term, (NO_MATCH, NO_MATCH)
        if kind == APPLY:
            function, argument = self.fold(left), self.fold(right)
            if function != left or argument != right:
                best = terms.apply(function, argument)
            heads = terms.head[term], terms.head[right]
        elif kind == LAMBDA:
            best = terms.abstract(self.fold(left))
        if heads not in self._by_heads:
            self._by_heads[heads] = [
                item for item in self.matchers.items() if item[1].may_match(*heads)
            ]
        for symbol, matcher in self._by_heads[heads]:
            if symbol != without and (found := matcher.arguments(term)) is not None:
                best = self._smaller(best, term, symbol, found)
        return best

    def _smaller(self, best: int, term: int, symbol: int, found: list[int]) -> int:
        size = self.terms.size
        if any(size[argument] >= size[term] for argument in found):
            return best
        arguments = [self.fold(argument) for argument in found]
        if LEAF_SIZE + sum([size[a] + BRANCH_SIZE for a in arguments]) < size[best]:
            return self.terms.call(symbol, arguments)
        return best


class Unfolder:
    """Replaces calls of the given inventions by their bodies, reduced if `typed`."""

    def __init__(self, terms: Terms, definitions: Mapping[int, Definition], typed: bool) -> None:
        self.terms = terms
        self.definitions = definitions
        self.typed = typed
        self.marks = 0
        for symbol in definitions:
            self.marks |= terms.marks[symbol]
        self.unfolded: dict[int, int] = {}

    def unfold(self, term: int) -> int:
        terms = self.terms
        if not terms.marks[term] & self.marks:
            return term
        if term not in self.unfolded:
            head, arguments = terms.spine(term)
            arguments = [self.unfold(argument) for argument in arguments]
            if terms.nodes[head][0] == LAMBDA:
                head = terms.abstract(self.unfold(terms.nodes[head][1]))
            elif head in self.definitions and len(arguments) >= self.definitions[head].arity:
                arity, body = self.definitions[head]
                head = terms.instantiate(self.unfold(body), arguments[:arity], self.typed)
                arguments = arguments[arity:]
            self.unfolded[term] = terms.call(head, arguments)
        return self.unfolded[term]
