"""Branch and bound over partial patterns, compiled.

A pattern is grown from one hole, argument before function, and only in ways that the corpus shows.
It is written as the tokens chosen so far: a leaf's node, or one of the negative tokens below.

    nodes    the distinct subterms of the corpus, parts before wholes
    members  the programs. Those of one owner are alternatives, each with a share of its probability
    sites    where a pattern may match: a node, and how often it occurs in a pool of members
    frames   the stack of patterns still to be grown; each owns a range of rows
    rows     the sites that a frame's pattern matches, each with the node under the next hole
    path     the tokens of the pattern in hand
    found    the tokens of the best finished patterns, and in `utilities` what each is worth

A row is never changed, and lives as long as the frames grown from it. So it holds its other holes
and its arguments as links to earlier rows. The caller owns all memory: nothing here allocates.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from ecsynth.compression.terms import APPLY, INDEX, LAMBDA

Array = NDArray[Any]
Record = Any
F = TypeVar("F", bound=Callable[..., Any])

NONE = -1
APPLY_TOKEN, LAMBDA_TOKEN, FUNCTION_TOKEN, PARAMETER_TOKEN = -1, -2, -3, -4
"""Parameter `i` is PARAMETER_TOKEN - i. FUNCTION_TOKEN is a new one that sees bound variables."""

CLOSED = 1 << 20
"""The lowest free index of a term that has none."""

VALUE, VARIABLE, FUNCTION = range(3)
"""What a parameter stands for: any term, a variable, or a term that may mention the pattern's own
bound variables. A pattern may close over a few `spare` variables beyond its arity."""

NEAR_HOLES = 3
"""Finding a row's last hole takes a step for each hole, so it is only done among this many."""

DONE, PAUSED, FULL = range(3)


def _record(integers: str, reals: str = "") -> np.dtype[Any]:
    fields = [(name, "f8") for name in reals.split()] + [(name, "i4") for name in integers.split()]
    return np.dtype(fields, align=True)


TERM = _record("kind left right lowest needs wanting")
"""`lowest` is the lowest free index, and `needs` is one more than the highest."""
NODE = _record(
    "kind left right lowest needs wanting head arguments key tally cursor row",
    "cost call rival saved",
)
"""`call` is what the head of the node costs, and `rival` how often that head is used. Nodes that
give one token have one `key`. `tally`, `cursor`, `row` and `saved` are scratch."""
MEMBER = _record("root owner pool", "share scale")
SITE = _record("node count owner pool group", "share scale")
"""`owner` is NONE if there are several. `group` is the owner of the pool's first member."""
ROW = _record("site hole depth applied rest argument", "ceiling")
"""`depth` counts the pattern's lambdas above the hole; `applied` says that the hole is a function
being applied. `rest` is the row whose application has the next hole as its function, and `argument`
the row whose hole became the newest parameter. `ceiling` is what one use saves if all that is under
the holes turns out to belong to the pattern."""
FRAME = _record("start end top length token holes arity counted functions", "price")
"""`top` is the first free row. `counted` parameters count against the arity, and `functions` has a
bit for each that is a function. `price` is the least that the whole pattern costs the library."""
CONTROL = _record(
    "arity spare typed higher_order bound spine shared varied frames top",
    "leaf branch pseudo floor work",
)
"""What to search for, which rules prune, and how far the search has come."""


class Search(NamedTuple):
    control: Array
    nodes: Array
    members: Array
    sites: Array
    frames: Array
    rows: Array
    path: Array
    scratch: Array
    totals: Array
    utilities: Array
    found: Array


def _compiler(**options: Any) -> Callable[[F], F]:
    """Without reference counts on arrays, which cost more than the work of most functions here."""
    chosen: dict[str, Any] = {"_nrt": False, "error_model": "numpy", **options}
    return cast(Callable[[F], F], numba.njit(**chosen))


compiled = _compiler(cache=True)
inner = _compiler(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
"""For what only compiled code calls: an entry from Python is slow to build."""


@compiled
def find_sites(terms: Array, members: Array, latest: Array, stack: Array, sites: Array) -> int:
    """Count the occurrences of each term in each pool; returns the number of sites."""
    made = first = group = 0
    for m in range(len(members)):
        member = members[m]
        if m == 0 or member.pool != members[m - 1].pool:
            first, group = made, member.owner
        stack[0], height = member.root, 1
        while height:
            height -= 1
            number = stack[height]
            if latest[number] < first:
                latest[number], site = made, sites[made]
                site.node, site.count, site.owner = number, 0, member.owner
                site.pool, site.group = member.pool, group
                site.share, site.scale = member.share, member.scale
                made += 1
            site, term = sites[latest[number]], terms[number]
            site.count += 1
            if site.owner != member.owner:
                site.owner = NONE
            if term.kind <= LAMBDA:
                stack[height], stack[height + 1] = term.left, term.right
                height += 2 if term.kind == APPLY else 1
    return made


@compiled
def add_costs(nodes: Array, branch: float) -> None:
    """Pass the costs of the leaves upwards, and find each call's head and arguments. Shifting
    changes a variable, so all variables count as one head."""
    for n in range(len(nodes)):
        node = nodes[n]
        node.head = NONE if node.kind == INDEX else node.key
        if node.kind == APPLY:
            node.cost = branch + nodes[node.left].cost + nodes[node.right].cost
            function = nodes[node.left]
            node.call, node.rival = function.call, function.rival
            node.head, node.arguments = function.head, function.arguments + 1
        elif node.kind == LAMBDA:
            node.cost = branch + nodes[node.left].cost


@inner
def _mix(gain: float, share: float, saving: float) -> float:
    """An owner's gain in log probability, once a further member has become `saving` cheaper."""
    if share == 1.0 and gain == 0.0:
        return saving
    top = max(gain, saving)
    return top + math.log(math.exp(gain - top) + share * (math.exp(saving - top) - math.exp(-top)))


@inner
def _bound(sites: Array, rows: Array, frame: Record) -> float:
    """The utility if every match reached its ceiling and none overlapped another."""
    total, gain, r = 0.0, 0.0, frame.start
    while r < frame.end:
        first, saving = sites[rows[r].site], 0.0
        while r < frame.end and sites[rows[r].site].pool == first.pool:
            saving += sites[rows[r].site].count * max(rows[r].ceiling, 0.0)
            r += 1
        gain = _mix(gain, first.share, first.scale * saving)
        if r == frame.end or sites[rows[r].site].group != first.group:
            total, gain = total + gain, 0.0
    return float(total - frame.price)


@inner
def _cover(nodes: Array, members: Array, sites: Array, rows: Array, frame: Record) -> float:
    """A finished pattern's utility, under the best choice among matches that overlap."""
    for r in range(frame.start, frame.end):
        nodes[sites[rows[r].site].node].row = r
    for n in range(len(nodes)):
        node, saved = nodes[n], 0.0
        if node.kind <= LAMBDA:
            saved = nodes[node.left].saved + (nodes[node.right].saved if node.kind == APPLY else 0)
        if node.row != NONE:
            used, link = rows[node.row].ceiling, rows[node.row].argument
            while link != NONE:
                used, link = used + nodes[rows[link].hole].saved, rows[link].argument
            saved, node.row = max(saved, used), NONE
        node.saved = saved
    total = gain = 0.0
    for m in range(len(members)):
        member = members[m]
        if nodes[member.root].saved > 0:
            gain = _mix(gain, member.share, member.scale * nodes[member.root].saved)
        if m + 1 == len(members) or members[m + 1].owner != member.owner:
            total, gain = total + gain, 0.0
    return float(total - frame.price)


@inner
def _is_shared(sites: Array, rows: Array, frame: Record) -> bool:
    """Whether the pattern occurs under two owners."""
    owner = sites[rows[frame.start].site].owner
    r = frame.start
    while r < frame.end and sites[rows[r].site].owner == owner:
        r += 1
    return bool(owner == NONE or r < frame.end)


@inner
def _argument(rows: Array, r: int, age: int) -> Record:
    """The row that holds an argument of row `r`; the newest has age 0."""
    for _ in range(age + 1):
        r = rows[r].argument
    return rows[r]


@inner
def _last_hole(nodes: Array, rows: Array, r: int) -> int:
    hole = rows[r].hole
    while rows[r].rest != NONE:
        r = rows[r].rest
        hole = nodes[rows[r].hole].left
    return int(hole)


@inner
def _spine_bound(s: Search, frame: Record) -> float:
    """A bound for a pattern that has no room for a further value. The call under its last hole must
    be written out down to its head, or down to a parameter used again. So in the matches that
    remain, these calls have one number of arguments, or one number more than that parameter's."""
    nodes, rows, totals = s.nodes, s.rows, s.totals
    longest, best = 0, 0.0
    for r in range(frame.start, frame.end):
        site, link = s.sites[rows[r].site], rows[r].argument
        saving = site.scale * site.count * max(rows[r].ceiling, 0.0)
        call = nodes[_last_hole(nodes, rows, r)]
        totals[call.arguments, 0] += saving
        longest = max(longest, call.arguments)
        for age in range(frame.arity):
            argument, link = nodes[rows[link].hole], rows[link].argument
            if argument.head == call.head and argument.arguments <= call.arguments:
                totals[call.arguments - argument.arguments, 1 + age] += saving
    for length in range(longest + 1):
        for way in range(1 + frame.arity):
            best, totals[length, way] = max(best, totals[length, way]), 0.0
    return float(best - frame.price)


@inner
def _same(nodes: Array, stack: Array, a: Record, b: Record) -> bool:
    """Whether the nodes under two holes are one term when seen from outside the pattern."""
    if a.depth == b.depth:
        return bool(a.hole == b.hole and nodes[a.hole].lowest >= a.depth)
    is_free = nodes[a.hole].lowest >= a.depth and nodes[b.hole].lowest >= b.depth
    return bool(is_free and _same_shifted(nodes, stack, a, b))


@inner
def _same_shifted(nodes: Array, stack: Array, a: Record, b: Record) -> bool:
    stack[0], stack[1], stack[2], height = a.hole, b.hole, 0, 3
    while height:
        height -= 3
        x, y, bound = nodes[stack[height]], nodes[stack[height + 1]], stack[height + 2]
        if x.needs <= bound or y.needs <= bound:
            if stack[height] != stack[height + 1]:
                return False
        elif x.kind != y.kind or x.needs - a.depth != y.needs - b.depth:
            return False
        elif x.kind != INDEX:
            stack[height], stack[height + 1] = x.left, y.left
            stack[height + 2] = bound + (x.kind == LAMBDA)
            stack[height + 3], stack[height + 4], stack[height + 5] = x.right, y.right, bound
            height += 6 if x.kind == APPLY else 3
    return True


@inner
def _is_varied(nodes: Array, rows: Array, stack: Array, frame: Record) -> bool:
    """Whether no parameter always gets one constant, and no two always get the same argument."""
    for age in range(frame.arity):
        first, r = _argument(rows, frame.start, age), frame.start
        while r < frame.end and _argument(rows, r, age).hole == first.hole:
            r += 1
        if r == frame.end and nodes[first.hole].needs <= first.depth:
            return False
        for other in range(age):
            r = frame.start
            while r < frame.end and _same(
                nodes, stack, _argument(rows, r, age), _argument(rows, r, other)
            ):
                r += 1
            if r == frame.end:
                return False
    return True


@inner
def _fill(nodes: Array, rows: Array, r: int, to: int) -> Record:
    """Copy a row whose hole is now filled, and move on to its next hole."""
    old, new = rows[r], rows[to]
    new.site, new.ceiling, new.argument, new.hole = old.site, old.ceiling, old.argument, NONE
    if old.rest != NONE:
        waiting = rows[old.rest]
        new.hole, new.applied = nodes[waiting.hole].left, True
        new.depth, new.rest = waiting.depth, waiting.rest
    return new


@inner
def _descend(nodes: Array, rows: Array, r: int, to: int) -> None:
    """Copy a row whose hole is now an application or a lambda, and move into that."""
    old, new = rows[r], rows[to]
    node = nodes[old.hole]
    new.site, new.ceiling, new.argument, new.applied = old.site, old.ceiling, old.argument, False
    if node.kind == APPLY:
        new.hole, new.depth, new.rest = node.right, old.depth, r
    else:
        new.hole, new.depth, new.rest = node.left, old.depth + 1, old.rest


@inner
def _push(control: Record, frames: Array, parent: Record, token: int, count: int) -> Record:
    """A frame for the pattern with one more token. It owns the next `count` rows."""
    child = frames[control.frames]
    child.start, child.end = control.top, control.top + count
    child.length, child.token, child.price = parent.length + 1, token, parent.price
    child.arity, child.counted, child.functions = parent.arity, parent.counted, parent.functions
    child.holes = parent.holes + (token == APPLY_TOKEN) - (token >= 0 or token < LAMBDA_TOKEN)
    control.top += count
    control.frames += count > 0
    return child


@inner
def _grow_concrete(s: Search, frame: Record) -> None:
    """Sort the rows by what is under their hole: one new pattern for each thing."""
    control, nodes, rows, keys = s.control[0], s.nodes, s.rows, s.scratch
    distinct = 0
    for r in range(frame.start, frame.end):
        key = nodes[rows[r].hole].key
        keys[distinct] = key
        distinct += nodes[key].tally == 0
        nodes[key].tally += 1
    for k in range(distinct):
        node = nodes[keys[k]]
        count, node.tally, node.cursor = node.tally, 0, NONE
        if node.kind != INDEX or node.left < rows[frame.start].depth:
            token = APPLY_TOKEN - node.kind if node.kind <= LAMBDA else keys[k]
            child = _push(control, s.frames, frame, token, count)
            child.price += control.branch * (node.kind <= LAMBDA)
            child.price += control.leaf * (node.kind == APPLY)
            node.cursor = child.start
    for r in range(frame.start, frame.end):
        node = nodes[nodes[rows[r].hole].key]
        if node.cursor != NONE:
            if node.kind <= LAMBDA:
                _descend(nodes, rows, r, node.cursor)
            else:
                _fill(nodes, rows, r, node.cursor)
            node.cursor += 1


@inner
def _grow_parameter(s: Search, frame: Record, role: int) -> None:
    """Make the hole a new parameter."""
    control, nodes, rows = s.control[0], s.nodes, s.rows
    first_order = control.typed and not control.higher_order
    count, needed = 0, role != FUNCTION
    for r in range(frame.start, frame.end):
        node = nodes[rows[r].hole]
        captures = node.lowest < rows[r].depth
        if node.wanting or (first_order and node.kind == LAMBDA):
            continue
        if (captures and role != FUNCTION) or (role == VARIABLE and node.kind != INDEX):
            continue
        new = _fill(nodes, rows, r, control.top + count)
        new.argument, new.ceiling = r, new.ceiling - node.cost - control.branch
        count, needed = count + 1, needed or captures
    token = FUNCTION_TOKEN if role == FUNCTION else PARAMETER_TOKEN - frame.arity
    child = _push(control, s.frames, frame, token, count * needed)
    child.functions |= (role == FUNCTION) << frame.arity
    child.price += (role == FUNCTION) * control.leaf
    child.arity += 1
    child.counted += role != VARIABLE


@inner
def _grow_repeat(s: Search, frame: Record, parameter: int) -> None:
    """Make the hole a further use of a parameter."""
    control, nodes, rows = s.control[0], s.nodes, s.rows
    count = 0
    for r in range(frame.start, frame.end):
        if _same(nodes, s.scratch, rows[r], _argument(rows, r, frame.arity - 1 - parameter)):
            _fill(nodes, rows, r, control.top + count)
            count += 1
    _push(control, s.frames, frame, PARAMETER_TOKEN - parameter, count)


@inner
def _grow(s: Search, frame: Record) -> None:
    """Push every way to fill the next hole. Parameters come off the stack first: they finish
    patterns soonest, which raises the floor."""
    control, row = s.control[0], s.rows[frame.start]
    first, control.top = control.frames, frame.top
    _grow_concrete(s, frame)
    if frame.length and not (control.typed and row.applied):
        for parameter in range(frame.arity):
            if not frame.functions >> parameter & 1:
                _grow_repeat(s, frame, parameter)
        # Directly under a lambda, a function would be the same as a parameter for the lambda.
        functions = control.higher_order and row.depth > 0 and frame.token != LAMBDA_TOKEN
        for role in range(3):
            if role == VARIABLE:
                room = frame.arity - frame.counted < control.spare
            else:
                room = frame.counted < control.arity and (role == VALUE or functions)
            if room:
                _grow_parameter(s, frame, role)
    for f in range(first, control.frames):
        s.frames[f].top = control.top


@inner
def _survives(s: Search, frame: Record, finished: bool) -> bool:
    """The pruning rules. What a rule does not cut early is cut when the pattern is finished."""
    control = s.control[0]
    if (control.shared or finished) and not _is_shared(s.sites, s.rows, frame):
        return False
    if control.bound and _bound(s.sites, s.rows, frame) <= control.floor:
        return False
    if (control.varied or finished) and not _is_varied(s.nodes, s.rows, s.scratch, frame):
        return False
    committed = 0 < frame.holes <= NEAR_HOLES and frame.counted == control.arity
    return not (control.spine and committed) or _spine_bound(s, frame) > control.floor


@inner
def _rarity(s: Search, frame: Record) -> float:
    """What the calls cost beyond their heads, under a prior that makes rare productions dear."""
    uses = 0.0
    for r in range(frame.start, frame.end):
        uses += s.sites[s.rows[r].site].count * s.sites[s.rows[r].site].share
    rival, pseudo = s.nodes[s.sites[s.rows[frame.start].site].node].rival, s.control[0].pseudo
    return uses * math.log((rival + pseudo) / (uses + pseudo)) if rival > uses else 0.0


@inner
def _keep(s: Search, frame: Record) -> None:
    """Put a finished pattern in place of the worst that is kept, if it is better."""
    control = s.control[0]
    if frame.counted < min(frame.arity, control.arity):
        return  # it is also found with its variables counted
    frame.price += _rarity(s, frame)
    if control.bound and _bound(s.sites, s.rows, frame) <= control.floor:
        return
    utility = _cover(s.nodes, s.members, s.sites, s.rows, frame)
    control.work += len(s.nodes) / 8
    if utility > control.floor:
        worst = 0
        while s.utilities[worst] > control.floor:
            worst += 1
        s.utilities[worst] = control.floor = utility
        for i in range(frame.length):
            s.found[worst, i] = s.path[i]
        for k in range(len(s.utilities)):
            control.floor = min(control.floor, s.utilities[k])


@compiled
def advance(s: Search, until: float) -> int:
    """Search until DONE, until the work reaches `until` (PAUSED), or until the rows are FULL."""
    control = s.control[0]
    frame = s.frames[-1]
    while control.frames:
        waiting = s.frames[control.frames - 1]
        count = waiting.end - waiting.start
        if control.work >= until:
            return PAUSED
        if waiting.top + count * (control.arity + control.spare + 4) >= len(s.rows):
            return FULL
        s.frames[-1] = waiting  # its children will overwrite it
        control.frames -= 1
        control.work += count
        finished = frame.holes == 0
        if _survives(s, frame, finished):
            s.path[frame.length - 1] = frame.token
            if finished:
                _keep(s, frame)
            else:
                _grow(s, frame)
    return DONE
