"""Terms with their values on some rows. Each is computed once, from its arguments' values."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ecsynth.errors import EcsynthError
from ecsynth.language.inference import infer_type
from ecsynth.language.program import Primitive, Program, apply
from ecsynth.language.types import REAL, split
from ecsynth.regression import kernel
from ecsynth.regression.kernel import Integers
from ecsynth.regression.operators import Operator, Reals, address, operators, over_rows

T = TypeVar("T")

MAX_VALUES = 2**27
MAX_NATS, MAX_TUPLES = 60, 2_000_000
ROUNDED_BITS = 20
"""Of the 53 in a float. Terms that are equal but for rounding then seldom differ."""

_evaluator = functools.lru_cache(maxsize=256)(over_rows)


class Closest(NamedTuple):
    """An operator on two terms, its mean squared error, and how many values the scan computed."""

    operator: Program
    arguments: tuple[int, int]
    error: float
    computed: int


class Bank:
    """`values` has a line for each term, the leaves first, and `nats` has their costs.

    With `merge`, a term is kept only if it has a value on every row, and other values than every
    earlier term. Values are compared without their last `rounded` bits.
    """

    def __init__(
        self,
        productions: Mapping[Program, float],
        leaves: Reals,
        nats: Sequence[float],
        *,
        merge: bool = True,
        rounded: int = ROUNDED_BITS,
    ) -> None:
        self._productions, self._merge, self._rounded = productions, merge, rounded
        self.values, self.nats = np.array(leaves, np.float64), np.array(nats, np.float64)
        self._made: list[Any] = [None] * len(leaves)
        self._mixers = np.random.default_rng(0).integers(2**63, size=leaves.shape[1]) | 1
        self._seen = set(self._keys(self.values).tolist())
        self._deep = 0

    @classmethod
    def of(cls, given: Iterable[Operator], leaves: Sequence[Any], *, merge: bool = True) -> Bank:
        """A bank that merges only exact equals. A leaf is a column of numbers, or one number."""
        lines = np.array(np.broadcast_arrays(*map(np.atleast_1d, leaves)), np.float64)
        productions: dict[Program, float] = dict.fromkeys(operators(given), 1.0)
        return cls(productions, lines, [1.0] * len(lines), merge=merge, rounded=0)

    def __len__(self) -> int:
        return len(self.values)

    def fold(self, term: int, leaf: Callable[[int], T], node: Callable[..., T]) -> T:
        """`leaf(position)` for a leaf, and otherwise `node(production, *folded arguments)`."""
        if self._made[term] is None:
            return leaf(term)
        production, arguments = self._made[term]
        return node(production, *[self.fold(argument, leaf, node) for argument in arguments])

    def program(self, term: int | Closest, names: Sequence[str]) -> Program:
        """A term, with these names for the leaves."""
        if isinstance(term, Closest):
            return apply(term.operator, *[self.program(part, names) for part in term.arguments])
        return self.fold(term, lambda i: Primitive(names[i], REAL), apply)

    def deepen(self) -> None:
        """Add the terms that are one deeper than the deepest."""
        count = len(self)
        if sum(count ** _arity(p) for p in self._productions) * self.values[0].size > MAX_VALUES:
            raise EcsynthError(f"a bank holds {MAX_VALUES:,} values; `closest` goes one deeper")
        every = {
            p: np.indices([count] * _arity(p)).reshape(_arity(p), -1) for p in self._productions
        }
        self._add({p: chosen[:, chosen.max(axis=0) >= self._deep] for p, chosen in every.items()})
        self._deep = count

    def grow(self, size: int, random: np.random.Generator, most: int = MAX_NATS) -> None:
        """Add terms in order of cost, a nat at a time, up to about `size` terms or `most` nats. Of
        the last nat's terms, a random part is taken."""
        for reach in range(1, most + 1):
            if (room := size - len(self)) <= 0:
                return
            costs = self._productions.items()
            chosen = {p: self._costing(reach - max(nats, 1), _arity(p)) for p, nats in costs}
            share = 2 * room / max(sum(a.shape[1] for a in chosen.values()), 1)
            self._add({p: a[:, random.random(a.shape[1]) < share] for p, a in chosen.items()})
            if share < 1:
                return

    def closest(
        self, target: Any, *, abandon: bool = True, among: int | None = None
    ) -> Closest | None:
        """The binary operator on two terms that has the least error, if any has a value.

        With `abandon`, a candidate is dropped as soon as its error so far rules it out. With
        `among`, the terms are only the first so many.
        """
        target = np.asarray(target, np.float64)
        if target.shape != self.values.shape[1:]:
            raise EcsynthError(f"the target needs {self.values.shape[1]} values, one for each row")
        order = np.argsort(-abs(target - target.mean()), kind="stable")  # telling rows first
        by_row, bound, total, best = self.values[:among].T[order].copy(), math.inf, 0, None
        room, alive = np.empty((4, len(self))), np.empty(len(self), np.int64)
        for p in self._productions:
            if isinstance(p, Primitive) and _arity(p) == 2:
                bound, left, right, computed = kernel.closest(
                    address(p), by_row, target[order], bound, abandon, room, alive
                )
                total += computed
                best = best if left < 0 else (p, (left, right))
        return best and Closest(*best, bound / len(target), total)

    def _costing(self, most: float, arity: int) -> Integers:
        """The tuples of terms, as columns, that cost at most this and within a nat of it."""
        order = np.argsort(self.nats, kind="stable")
        nats = self.nats[order]
        chosen, left = np.zeros((0, 1), np.int64), np.array([most])
        for later in reversed(range(arity)):
            ends = np.searchsorted(nats, left - later * nats[0], "right")
            starts = np.searchsorted(nats, left - 1, "right") * (later == 0)
            counts = ends - starts
            counts *= counts.cumsum() <= MAX_TUPLES
            ranks = np.arange(counts.sum()) + np.repeat(ends - counts.cumsum(), counts)
            chosen = np.vstack([chosen.repeat(counts, axis=1), order[ranks]])
            left = left.repeat(counts) - nats[ranks]
        return chosen

    def _keys(self, values: Reals) -> Integers:
        bits = ((values + 0.0).view(np.int64) + (1 << self._rounded >> 1)) >> self._rounded
        keys: Integers = (bits ^ (bits >> 32 & 0xFFFFFFFF)) @ self._mixers
        return keys

    def _add(self, chosen: Mapping[Program, Integers]) -> None:
        lines, costs = [self.values], [self.nats]
        for production, arguments in chosen.items():
            if not arguments.size:
                continue
            values = _evaluator(production)(*self.values[arguments])
            if self._merge:
                keys, first = np.unique(self._keys(values), return_index=True)
                new = np.array([key not in self._seen for key in keys.tolist()])
                self._seen.update(keys.tolist())
                kept = np.sort(first[new & np.isfinite(values).all(axis=1)[first]])
                values, arguments = values[kept], arguments[:, kept]
            lines.append(values)
            costs.append(max(self._productions[production], 1) + self.nats[arguments].sum(axis=0))
            self._made += [(production, each) for each in arguments.T.tolist()]
        if len(lines) > 1:
            self.values, self.nats = np.concatenate(lines), np.concatenate(costs)


def _arity(production: Program) -> int:
    return len(split(infer_type(production))[0])
