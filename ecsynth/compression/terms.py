"""Hash-consed terms: the working form of a corpus, in which equal subterms are one integer.

A term is APPLY (function, argument), LAMBDA (body), INDEX (de Bruijn index) or SYMBOL (a number
that the objective gives a meaning). A term's parts always have smaller numbers than it has.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

APPLY, LAMBDA, INDEX, SYMBOL = range(4)

LEAF_SIZE, BRANCH_SIZE = 100, 1
"""Stitch's measure: what a leaf counts for, and an application or a lambda."""

MAX_DEPTH = 5_000
"""Of a term in which each argument of a call is one level more."""


class Definition(NamedTuple):
    """What an invented symbol stands for. The last parameter is the body's free `$0`."""

    arity: int
    body: int


class Terms:
    """All terms made so far, and for each:

    size: in Stitch's measure.
    length: how many nodes it has as a tree.
    head: what it applies, or itself if it is no application.
    free: bit `i` is set if `$i` is free in it.
    marks: one bit for each symbol in it. Symbols share bits, so only absence is certain.
    wanting: how many more arguments it needs to be a whole call of an abstraction.
    """

    def __init__(self) -> None:
        self.nodes: list[tuple[int, int, int]] = []
        self.size: list[int] = []
        self.length: list[int] = []
        self.head: list[int] = []
        self.free: list[int] = []
        self.marks: list[int] = []
        self.wanting: list[int] = []
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._shifted: dict[tuple[int, int], int] = {}
        self._symbols: dict[int, frozenset[int]] = {}

    def _add(
        self,
        node: tuple[int, int, int],
        size: int,
        length: int,
        free: int,
        marks: int,
        wanting: int = 0,
    ) -> int:
        self._numbers[node] = number = len(self.nodes)
        self.nodes.append(node)
        self.size.append(size)
        self.length.append(length)
        self.head.append(self.head[node[1]] if node[0] == APPLY else number)
        self.free.append(free)
        self.marks.append(marks)
        self.wanting.append(wanting)
        return number

    def symbol(self, number: int, arity: int = 0) -> int:
        node = (SYMBOL, number, 0)
        if node in self._numbers:
            return self._numbers[node]
        return self._add(node, LEAF_SIZE, 1, 0, 1 << number % 59, arity)

    def index(self, index: int) -> int:
        node = (INDEX, index, 0)
        if node in self._numbers:
            return self._numbers[node]
        return self._add(node, LEAF_SIZE, 1, 1 << index, 0)

    def abstract(self, body: int, count: int = 1) -> int:
        for _ in range(count):
            node = (LAMBDA, body, 0)
            if (known := self._numbers.get(node)) is None:
                size, length = self.size[body] + BRANCH_SIZE, self.length[body] + 1
                known = self._add(node, size, length, self.free[body] >> 1, self.marks[body])
            body = known
        return body

    def apply(self, function: int, argument: int) -> int:
        node = (APPLY, function, argument)
        if (known := self._numbers.get(node)) is not None:
            return known
        wanting = self.wanting[function]
        return self._add(
            node,
            self.size[function] + self.size[argument] + BRANCH_SIZE,
            self.length[function] + self.length[argument] + 1,
            self.free[function] | self.free[argument],
            self.marks[function] | self.marks[argument],
            wanting and wanting - 1,
        )

    def call(self, head: int, arguments: Sequence[int]) -> int:
        for argument in arguments:
            head = self.apply(head, argument)
        return head

    def spine(self, term: int) -> tuple[int, list[int]]:
        """The head and the arguments of a term: the inverse of `call`."""
        arguments = []
        while (node := self.nodes[term])[0] == APPLY:
            term = node[1]
            arguments.append(node[2])
        arguments.reverse()
        return term, arguments

    def unwrap(self, term: int) -> tuple[int, int]:
        """The body under the outer lambdas, and their number: the inverse of `abstract`."""
        count = 0
        while (node := self.nodes[term])[0] == LAMBDA:
            term, count = node[1], count + 1
        return term, count

    def subterms(self, roots: Sequence[int], marks: int = 0) -> list[int]:
        """The distinct terms in `roots` that have all of `marks`, outermost first."""
        seen: dict[int, None] = {}
        pending = list(roots)
        while pending:
            term = pending.pop()
            if term not in seen and self.marks[term] & marks == marks:
                seen[term] = None
                kind, left, right = self.nodes[term]
                if kind == APPLY:
                    pending += left, right
                elif kind == LAMBDA:
                    pending.append(left)
        return list(seen)

    def symbols(self, term: int) -> frozenset[int]:
        if term not in self._symbols:
            inside = self.subterms([term])
            self._symbols[term] = frozenset(t for t in inside if self.nodes[t][0] == SYMBOL)
        return self._symbols[term]

    def substitute(self, term: int, value: Callable[[int], int], reduce: bool = False) -> int:
        """Put `value(i)` for each free `$i`. With `reduce`, a lambda that lands at the head of a
        call takes its arguments, so that normal forms stay normal."""
        done: dict[tuple[int, int], int] = {}

        def visit(term: int, depth: int) -> int:
            if not self.free[term] >> depth:
                return term
            if (term, depth) not in done:
                done[term, depth] = rebuild(term, depth)
            return done[term, depth]

        def rebuild(term: int, depth: int) -> int:
            kind, left, right = self.nodes[term]
            if kind == INDEX:
                return self.shift(value(left - depth), depth)
            if kind == LAMBDA:
                return self.abstract(visit(left, depth + 1))
            function, argument = visit(left, depth), visit(right, depth)
            if reduce and self.nodes[function][0] == LAMBDA:
                return self.instantiate(self.nodes[function][1], [argument], reduce)
            return self.apply(function, argument)

        return visit(term, 0)

    def instantiate(self, body: int, arguments: Sequence[int], reduce: bool) -> int:
        """The body of as many lambdas as there are arguments, with those in place."""
        count = len(arguments)
        return self.substitute(
            body, lambda i: arguments[-1 - i] if i < count else self.index(i - count), reduce
        )

    def shift(self, term: int, by: int) -> int:
        """The same term under `by` more lambdas, or fewer that it does not mention."""
        if not by or not self.free[term]:
            return term
        if self.nodes[term][0] == INDEX:
            return self.index(self.nodes[term][1] + by)
        if (term, by) not in self._shifted:
            self._shifted[term, by] = self.substitute(term, lambda i: self.index(i + by))
        return self._shifted[term, by]

    def eta_short(self, term: int, keep: frozenset[int] = frozenset()) -> int:
        """The term with `f` for each `(lambda (f $0))`, unless the head of `f` is in `keep`."""
        kind, left, right = self.nodes[term]
        if kind == APPLY:
            return self.apply(self.eta_short(left, keep), self.eta_short(right, keep))
        if kind != LAMBDA:
            return term
        body = self.eta_short(left, keep)
        kind, function, argument = self.nodes[body]
        passes_on = kind == APPLY and argument == self.index(0) and not self.free[function] & 1
        if passes_on and self.head[function] not in keep:
            return self.shift(function, -1)
        return self.abstract(body)


@contextlib.contextmanager
def deep_recursion() -> Iterator[None]:
    """Room to walk the deepest term. The walks are pure Python, and so use no C stack."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 8 * MAX_DEPTH)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
