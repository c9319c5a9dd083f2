"""Solutions that are lent to the search for other tasks."""

import random

import ecsynth
from ecsynth import Domain, Task
from ecsynth.model import lemmas
from ecsynth.model.frontier import Entry, Frontier
from ecsynth.runs.exploration import nothing_found
from ecsynth.runs.settings import Settings
from ecsynth.runs.unit import Finding, Learned, Unit


def scramble(factor):
    def apply(n: int) -> int:
        return (n * n * factor + n // 3 + factor) % 1009

    return ecsynth.primitive(apply, name=f"s{factor}")


DOMAIN = Domain("scrambles", primitives=map(scramble, range(2, 8)))
LONG = DOMAIN.parse("(lambda (s2 (s5 (s3 (s7 (s4 (s6 (s2 (s3 (s5 $0))))))))))")


def frontier(program):
    request = ecsynth.parse_type("int -> int")
    return Frontier("t", request, (Entry(program, DOMAIN.library.log_prior(program, request), 0),))


def test_only_long_solutions_are_lent():
    frontiers = [frontier(LONG), frontier(DOMAIN.parse("(lambda (s2 $0))")), frontier(LONG)]
    assert [lemma.body for lemma in lemmas.choose(frontiers, random.Random(0))] == [LONG]


def test_a_lemma_brings_a_task_within_reach_and_is_written_out():
    wanted = ecsynth.beta_reduce(DOMAIN.parse(f"(lambda (s4 ({LONG} (s7 $0))))"))
    [task] = DOMAIN.prepare([Task("t", [((n,), ecsynth.evaluate(wanted, n)) for n in range(8)])])

    def found(lent):
        learned, known = Learned(DOMAIN.library, lemmas=lent), [Finding.of(nothing_found(task))]
        unit = Unit(DOMAIN, [task], learned, known, 20_000, 0, Settings(steps=1))
        *_, last = unit.run(lambda steps: True)
        return last.findings["t"].result(task, DOMAIN.parse).frontier.entries

    assert not found(())
    assert (
        found(lemmas.choose([frontier(LONG)], random.Random(0)))[0] == frontier(wanted).entries[0]
    )
