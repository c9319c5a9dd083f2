"""The compiled search, against brute force and against itself with each pruning rule off."""

import itertools
import random

import pytest

from ecsynth.compression.corpus import Corpus
from ecsynth.compression.patterns import Costs, Finder, Member
from ecsynth.compression.settings import RULES

SWITCHES = [frozenset(), *[frozenset({rule}) for rule in RULES], frozenset(RULES)]


def draw(rng, leaves, bound=0):
    """A term as nested tuples: ("app", f, x), ("lam", body), ("var", i) or ("name", text)."""
    if rng.random() < 0.15:
        return "lam", draw(rng, leaves, bound + 1)
    if leaves == 1:
        is_variable = bound and rng.random() < 0.5
        return ("var", rng.randrange(bound)) if is_variable else ("name", rng.choice("ab"))
    last = rng.choice([1, 1, rng.randint(1, leaves - 1)])
    return "app", draw(rng, leaves - last, bound), draw(rng, last, bound)


def parts(term):
    return term[1:] if term[0] in ("app", "lam") else ()


def text(term):
    if term[0] in ("var", "name"):
        return f"${term[1]}" if term[0] == "var" else term[1]
    return "(" + "lam " * (term[0] == "lam") + " ".join(map(text, parts(term))) + ")"


def size(term):
    return 1 + sum(map(size, parts(term))) if parts(term) else 100


def subterms(term):
    return [term, *itertools.chain.from_iterable(map(subterms, parts(term)))]


def lowered(term, by, bound=0):
    """The term outside `by` lambdas, or None if it mentions one of them."""
    if term[0] == "var" and term[1] >= bound:
        return ("var", term[1] - by) if term[1] - by >= bound else None
    inner = [lowered(part, by, bound + (term[0] == "lam")) for part in parts(term)]
    return None if None in inner else (term[0], *inner) if inner else term


def is_closed(term):
    return lowered(term, 100) is not None


def generalisations(term, arity, depth=0):
    yield from [("parameter", i) for i in range(arity)]
    if term[0] != "var" or term[1] < depth:
        inner = [list(generalisations(p, arity, depth + (term[0] == "lam"))) for p in parts(term)]
        yield from [(term[0], *c) for c in itertools.product(*inner)] if inner else [term]


def match(pattern, term, found, depth=0):
    if pattern[0] == "parameter":
        argument = lowered(term, depth)
        return argument is not None and found.setdefault(pattern[1], argument) == argument
    if not parts(pattern) or pattern[0] != term[0]:
        return pattern == term
    pairs = zip(parts(pattern), parts(term), strict=True)
    return all(match(p, t, found, depth + (term[0] == "lam")) for p, t in pairs)


def smallest(pattern, term):
    plain = 1 + sum(smallest(pattern, part) for part in parts(term)) if parts(term) else 100
    if match(pattern, term, found := {}):
        return min(plain, 100 + sum(1 + smallest(pattern, a) for a in found.values()))
    return plain


def utility(pattern, programs):
    uses = [
        (owner, found)
        for owner, program in enumerate(programs)
        for term in subterms(program)
        if match(pattern, term, found := {})
    ]
    if len({owner for owner, _ in uses}) < 2:
        return 0
    columns = [tuple(found[p] for _, found in uses) for p in uses[0][1]]
    if len(set(columns)) < len(columns) or any(len({*c}) == 1 and is_closed(c[0]) for c in columns):
        return 0
    return sum(size(program) - smallest(pattern, program) for program in programs) - size(pattern)


def best_utilities(programs, arity, count, off, members=None, **options):
    corpus = Corpus([text(program) for program in programs])
    members = members or (lambda i, root: Member(root, i))
    listed = [members(i, root) for i, root in enumerate(corpus.programs)]
    finder = Finder(corpus.terms, arity, off=off, **options)
    return [pattern.utility for pattern in finder.best(listed, Costs(), count)], finder.work


def test_the_best_pattern_is_that_of_brute_force_under_every_switch():
    paying = 0
    for seed in range(18):
        rng = random.Random(seed)
        programs, arity = [draw(rng, rng.randint(3, 6)) for _ in range(7)], seed % 3
        patterns = {
            pattern
            for term in set(itertools.chain.from_iterable(map(subterms, programs)))
            for pattern in generalisations(term, arity)
            if parts(pattern)
        }
        best = max(utility(pattern, programs) for pattern in patterns)
        paying += best > 0
        for off in SWITCHES:
            assert best_utilities(programs, arity, 1, off)[0] == [best] * (best > 0), (seed, off)
    assert paying > 12


@pytest.mark.parametrize("seed", range(10))
def test_no_switch_changes_the_ten_best_among_alternatives_and_functions(seed):
    rng = random.Random(seed)
    programs = [draw(rng, rng.randint(5, 9)) for _ in range(18)]

    def member(i, root):
        return Member(root, i // 3, pool=i, share=(0.6, 0.3, 0.1)[i % 3], scale=1.0)

    results = [
        best_utilities(programs, 2, 10, off, member, typed=True, higher_order=True)[0]
        for off in SWITCHES
    ]
    assert results[0]
    assert all(result == pytest.approx(results[0]) for result in results)


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_saves_work(rule):
    rng = random.Random(0)
    programs = [draw(rng, rng.randint(6, 12)) for _ in range(40)]
    alone = frozenset(RULES) - {rule}
    found, work = best_utilities(programs, 2, 1, alone)
    expected, unpruned = best_utilities(programs, 2, 1, frozenset(RULES))
    assert found == expected
    assert work < unpruned
