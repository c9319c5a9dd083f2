"""Choosing what an invention passes to a parameter that is a function.

The search only says that an argument mentions variables bound inside the pattern. Passing those
variables always works. Passing the terms through which most arguments use them, such as
`(car $0)` and `($1 (cdr $0))`, moves these into the invention: that is how a fold is found.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from ecsynth.compression.patterns import Pattern
from ecsynth.compression.rewriting import NO_MATCH, Matcher, as_function
from ecsynth.compression.terms import APPLY, INDEX, LAMBDA, LEAF_SIZE, Definition, Terms

MAX_OPERANDS = 3
MAX_CALLS = 4
"""Among how many calls, beside the variables, the operands are chosen."""
VARIANTS = 3
"""How many choices of operands are tried for each parameter."""
SAMPLE = 40
"""On how many matches the choice rests."""


def refactorings(terms: Terms, pattern: Pattern, roots: Sequence[int]) -> Iterator[Definition]:
    """The pattern with operands for its functions, in the most promising ways."""
    arity, body = pattern.definition
    if not pattern.functions:
        yield pattern.definition
        return
    depths = _depths(terms, body, 0)
    functions = sorted(pattern.functions)
    everything = {p: [terms.index(i) for i in reversed(range(depths[p]))] for p in functions}
    matcher = Matcher(terms, Definition(arity, _applied(terms, body, everything, 0)), typed=True)
    places = map(matcher.arguments, terms.subterms(roots, terms.marks[body]))
    matches = list(itertools.islice(filter(None, places), SAMPLE))
    options, plain = [], []
    for p in functions:
        found = [match[-1 - p] for match in matches]
        for _ in range(depths[p]):
            found = [terms.nodes[argument][1] for argument in found]
        variables, calls = _common_parts(terms, found, depths[p])
        options.append(_best_operands(terms, Counter(found), depths[p], variables + calls))
        plain.append(variables)
    ranks = sorted(itertools.product(*[range(len(o)) for o in options]), key=sum)
    choices = [[o[r] for o, r in zip(options, rank, strict=True)] for rank in ranks]
    for choice in *choices[: VARIANTS + len(functions) - 1], plain:
        yield Definition(arity, _applied(terms, body, dict(zip(functions, choice, strict=True)), 0))


def _depths(terms: Terms, term: int, depth: int) -> dict[int, int]:
    """Under how many lambdas each parameter occurs."""
    kind, left, right = terms.nodes[term]
    if not terms.free[term] >> depth:
        return {}
    if kind == APPLY:
        return _depths(terms, left, depth) | _depths(terms, right, depth)
    return _depths(terms, left, depth + 1) if kind == LAMBDA else {left - depth: depth}


def _applied(terms: Terms, term: int, operands: dict[int, list[int]], depth: int) -> int:
    kind, left, right = terms.nodes[term]
    if not terms.free[term] >> depth:
        return term
    if kind == INDEX:
        return terms.call(term, operands.get(left - depth, ()))
    if kind == LAMBDA:
        return terms.abstract(_applied(terms, left, operands, depth + 1))
    return terms.apply(
        _applied(terms, left, operands, depth), _applied(terms, right, operands, depth)
    )


def _common_parts(terms: Terms, arguments: list[int], depth: int) -> tuple[list[int], list[int]]:
    """The variables that the arguments use, outermost first, and their commonest calls."""
    seen = Counter(part for a in arguments for part in dict.fromkeys(_parts(terms, a, depth, 0)))
    variables = [t for t in seen if terms.nodes[t][0] == INDEX]
    calls = [t for t, count in seen.most_common() if count > 1 and t not in variables]
    return sorted(variables, key=lambda t: -terms.nodes[t][1])[-MAX_OPERANDS:], calls[:MAX_CALLS]


def _best_operands(
    terms: Terms, arguments: Counter[int], depth: int, parts: list[int]
) -> list[list[int]]:
    """Those that serve many arguments and leave little in them. None lies inside another."""
    worth: dict[tuple[int, ...], int] = {}
    for count in range(1, MAX_OPERANDS + 1):
        for operands in itertools.combinations(parts, count):
            if any(a in terms.subterms([b]) for a, b in itertools.permutations(operands, 2)):
                continue
            total = -sum(terms.size[operand] for operand in operands)
            for argument, times in arguments.items():
                if (function := as_function(terms, argument, depth, operands)) != NO_MATCH:
                    total += times * (3 * LEAF_SIZE + terms.size[argument] - terms.size[function])
            fewer = itertools.combinations(operands, count - 1)
            if total > max(worth.get(subset, 0) for subset in fewer):
                worth[operands] = total
    return [list(operands) for operands in sorted(worth, key=lambda o: -worth[o])[:VARIANTS]]


def _parts(terms: Terms, term: int, depth: int, inner: int) -> Iterator[int]:
    """The variables and whole calls in a term that mention the pattern's variables only. A variable
    that is applied is no part by itself, so a recursion stays inside its invention."""
    free = terms.free[term]
    if not free >> inner & (1 << depth) - 1:
        return
    kind, body, _ = terms.nodes[term]
    if kind == LAMBDA:
        yield from _parts(terms, body, depth, inner + 1)
        return
    if not free & (1 << inner) - 1 and not free >> inner + depth:
        yield terms.shift(term, -inner)
    if kind == APPLY:
        for part in terms.spine(term)[1]:
            yield from _parts(terms, part, depth, inner)
