"""The search for patterns that a corpus repeats, under costs that either objective supplies."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np

from ecsynth.compiling import announcing
from ecsynth.compression import kernel
from ecsynth.compression.kernel import Array
from ecsynth.compression.settings import RULES
from ecsynth.compression.terms import APPLY, BRANCH_SIZE, LAMBDA, LEAF_SIZE, Definition, Terms

SPARE_VARIABLES = 2
"""As in DreamCoder, a typed invention may close over variables beyond its arity: this many."""
MAX_ROWS, MAX_ROWS_PER_SITE = 2_000_000, 100
"""Either allows the matches in hand more room. Long periodic programs would need their square."""
ROWS_BETWEEN_POLLS = 2e6
WORK_PER_ROW, WORK_PER_SITE, WORK_PER_SEARCH = 0.016, 0.8, 700.0


class Member(NamedTuple):
    """A program of the corpus. One owner's members come together, and so do one pool's.

    Savings in a pool simply add up, so its members share their sites. An owner's pools are
    alternatives: each has a `share` of its probability. `scale` multiplies what is saved.
    """

    root: int
    owner: int
    pool: int = 0
    share: float = 1.0
    scale: float = 1.0


@dataclass(frozen=True)
class Costs:
    """What a program pays for a leaf (`leaves`, or else `leaf`) and for an application or a
    lambda, and what the library pays for a leaf. The defaults are Stitch's measure of size.

    A call of an invention costs what the head of its pattern does; more, if by `uses` and their
    `pseudo_counts` it is rarer than that head.
    """

    leaf: float = LEAF_SIZE
    branch: float = BRANCH_SIZE
    library_leaf: float = LEAF_SIZE
    leaves: Mapping[int, float] = field(default_factory=dict)
    uses: Mapping[int, float] = field(default_factory=dict)
    pseudo_counts: float = 1.0


class Pattern(NamedTuple):
    """`functions` are the parameters whose arguments may mention the pattern's bound variables."""

    utility: float
    definition: Definition
    functions: frozenset[int]


@dataclass
class Finder:
    """Finds the patterns of greatest utility: what their uses save, less their own price.

    A pattern occurs under two owners or more. None of its parameters is constant or the twin of
    another. If `typed`, programs are eta-long, so a pattern is a call and so is each argument.
    """

    terms: Terms
    arity: int
    typed: bool = False
    higher_order: bool = False
    off: frozenset[str] = frozenset()
    stop: Callable[[], bool] = bool
    work: float = 0.0
    """Of all searches so far, in units of roughly a microsecond."""

    def __post_init__(self) -> None:
        self._table, self._known = np.zeros(0, kernel.TERM), 0

    def best(
        self, members: Sequence[Member], costs: Costs, count: int, limit: float = np.inf
    ) -> list[Pattern]:
        """Up to `count` patterns of positive utility, best first. A search that looks at `limit`
        matches, runs out of room or is stopped gives the best that it has seen."""
        search, live = self._prepare(members, costs, count)
        control, status = search.control[0], kernel.PAUSED
        while status != kernel.DONE and control["work"] < limit and not self.stop():
            status = kernel.advance(search, min(control["work"] + ROWS_BETWEEN_POLLS, limit))
            if status == kernel.FULL:
                if len(search.rows) > max(MAX_ROWS, MAX_ROWS_PER_SITE * len(search.sites)):
                    break
                frames = _resized(search.frames[: control["frames"]], 2 * len(search.rows))
                search = search._replace(rows=_resized(search.rows, len(frames)), frames=frames)
        self.work += (
            control["work"] * WORK_PER_ROW + len(search.sites) * WORK_PER_SITE + WORK_PER_SEARCH
        )
        ranked = np.argsort(-search.utilities, kind="stable")
        return [
            self._decode(float(search.utilities[k]), search.found[k], live)
            for k in ranked
            if search.utilities[k] > 0
        ]

    def _prepare(
        self, members: Sequence[Member], costs: Costs, count: int
    ) -> tuple[kernel.Search, Array]:
        table = self._extend_table()
        listed = np.array(
            [(m.share, m.scale, m.root, m.owner, m.pool) for m in members], kernel.MEMBER
        )
        lengths = [self.terms.length[member.root] for member in members]
        longest = max(lengths, default=0) + 2
        scratch = np.zeros(max(3 * longest, sum(lengths)), np.int32)
        sites = np.empty(sum(lengths), kernel.SITE)
        latest = np.full(len(table), kernel.NONE, np.int32)
        sites = sites[: kernel.find_sites(table, listed, latest, scratch, sites)]
        live = np.flatnonzero(latest != kernel.NONE)
        latest[live] = np.arange(len(live))
        sites["node"], listed["root"] = latest[sites["node"]], latest[listed["root"]]
        nodes = _nodes(table, live, latest, costs)
        rows = _first_rows(nodes, sites, self.typed)
        search = kernel.Search(
            control=self._control(costs, len(rows)),
            nodes=nodes,
            members=listed,
            sites=sites,
            frames=np.zeros(16 * len(rows) + 16, kernel.FRAME),  # no frame is without a row
            rows=np.zeros(16 * len(rows) + 16, kernel.ROW),
            path=np.zeros(longest, np.int32),
            scratch=scratch,
            totals=np.zeros((longest, 1 + self.arity + SPARE_VARIABLES)),
            utilities=np.zeros(count),
            found=np.zeros((count, longest), np.int32),
        )
        search.rows[: len(rows)] = rows
        root = search.frames[0]
        root["end"] = root["top"] = len(rows)
        root["holes"], root["price"] = 1, costs.library_leaf
        return search, live

    def _control(self, costs: Costs, rows: int) -> Array:
        control = np.zeros(1, kernel.CONTROL)
        control["arity"], control["frames"] = self.arity, rows > 0
        control["typed"], control["higher_order"] = self.typed, self.higher_order
        control["leaf"], control["branch"] = costs.library_leaf, costs.branch
        control["spare"], control["pseudo"] = SPARE_VARIABLES * self.typed, costs.pseudo_counts
        for rule in RULES:
            control[rule] = rule not in self.off
        return control

    def _extend_table(self) -> Array:
        """All terms, as the kernel reads them."""
        terms, start, end = self.terms, self._known, len(self.terms.nodes)
        if end > len(self._table):
            self._table = _resized(self._table[:start], 2 * end)
        new, free = self._table[start:end], terms.free[start:]
        parts = np.fromiter(chain.from_iterable(terms.nodes[start:]), np.int32).reshape(-1, 3)
        new["kind"], new["left"], new["right"] = parts.T
        new["lowest"] = [
            (bits & -bits).bit_length() - 1 if bits else kernel.CLOSED for bits in free
        ]
        new["needs"], new["wanting"] = list(map(int.bit_length, free)), terms.wanting[start:]
        self._known = end
        return self._table[:end]

    def _decode(self, utility: float, tokens: Array, live: Array) -> Pattern:
        """Parameters are numbered from the right, as the search met them: the first is `$0`."""
        terms = self.terms
        pending: Iterator[int] = iter(tokens.tolist())
        arity, functions = 0, set()

        def read(depth: int) -> int:
            nonlocal arity
            token = next(pending)
            if token >= 0:
                return int(live[token])
            if token == kernel.LAMBDA_TOKEN:
                return terms.abstract(read(depth + 1))
            if token == kernel.APPLY_TOKEN:
                argument = read(depth)
                return terms.apply(read(depth), argument)
            parameter = kernel.PARAMETER_TOKEN - token
            if token == kernel.FUNCTION_TOKEN:
                functions.add(parameter := arity)
            arity = max(arity, parameter + 1)
            return terms.index(depth + parameter)

        body = read(0)
        return Pattern(utility, Definition(arity, body), frozenset(functions))


def compile_kernel(announce: Callable[[], object]) -> None:
    """Load the kernel from numba's cache, or call `announce` and compile it."""
    with announcing(announce):
        Finder(Terms(), arity=0).best([], Costs(), 1)


def _resized(array: Array, length: int) -> Array:
    """Copied as bytes, which numpy does many times faster than records."""
    longer = np.zeros(length, array.dtype)
    longer[: len(array)].view(np.uint8)[:] = array.view(np.uint8)
    return longer


def _nodes(table: Array, live: Array, renumbered: Array, costs: Costs) -> Array:
    nodes = np.zeros(len(live), kernel.NODE)
    for name in kernel.TERM.names or ():
        nodes[name] = table[name][live]
    nodes["row"], nodes["key"], nodes["call"] = kernel.NONE, np.arange(len(live)), costs.leaf
    for kind, parts in (APPLY, ("left", "right")), (LAMBDA, ("left",)):
        chosen = np.flatnonzero(nodes["kind"] == kind)
        nodes["key"][chosen] = chosen[:1]  # all of one kind are sorted under the first
        for part in parts:
            nodes[part][chosen] = renumbered[nodes[part][chosen]]
    leaves = np.flatnonzero(nodes["kind"] > LAMBDA)
    prices = [costs.leaves.get(leaf, costs.leaf) for leaf in live[leaves].tolist()]
    nodes["cost"][leaves] = nodes["call"][leaves] = prices
    nodes["rival"][leaves] = [costs.uses.get(leaf, 0.0) for leaf in live[leaves].tolist()]
    kernel.add_costs(nodes, float(costs.branch))
    return nodes


def _first_rows(nodes: Array, sites: Array, typed: bool) -> Array:
    """The matches of the pattern that is only a hole."""
    whole = (nodes["kind"] <= (APPLY if typed else LAMBDA)) & (nodes["wanting"] == 0)
    chosen = np.flatnonzero(whole[sites["node"]])
    rows = np.zeros(len(chosen), kernel.ROW)
    rows["site"], rows["hole"] = chosen, sites["node"][chosen]
    rows["rest"] = rows["argument"] = kernel.NONE
    rows["ceiling"] = (nodes["cost"] - nodes["call"])[rows["hole"]]
    return rows
