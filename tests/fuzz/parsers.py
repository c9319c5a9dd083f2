"""What must hold of each parser on any text, and the texts from which fuzzing starts."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ecsynth import EcsynthError, Grammar, infer_type, load_domain, parse_type, readable
from ecsynth.compression.corpus import Corpus
from ecsynth.files.columns import numbers, table_examples
from ecsynth.files.sygus import sygus_task
from ecsynth.files.tables import read_table

LISTS, STRINGS, PHYSICS = map(load_domain, ["lists", "strings", "physics"])


def accepted(read, *arguments):
    """What `read` gives, in a list, unless it refuses. A later refusal is then a fault."""
    with suppress(EcsynthError):
        return [read(*arguments)]
    return []


def program(text):
    for domain in LISTS, STRINGS:
        for read in accepted(domain.parse, text):
            assert domain.parse(str(read)) == read
            assert readable(read)
            for t in accepted(infer_type, read):
                accepted(domain.library.log_prior, read, t)


def type_(text):
    for read in accepted(parse_type, text):
        assert parse_type(str(read)) == read


def corpus(text):
    for read in accepted(Corpus, [text]):
        shown = read.show(read.programs[0], {})
        again = Corpus([shown])
        assert again.show(again.programs[0], {}) == shown


def sygus(text):
    for task in accepted(sygus_task, "task", text):
        for prepared in accepted(STRINGS.prepare, [task]):
            assert len(prepared[0].examples) == len(task.examples)


def table(text):
    for read in accepted(read_table, text):
        assert {len(column) for column in read.cells} == {len(read.lines)}
        for column in accepted(numbers, read, 0):
            assert all(map(math.isfinite, column))
        for domain in STRINGS, PHYSICS:
            accepted(table_examples, read, domain)


def template(text):
    """A template is compiled and matched, and never run."""
    grammar = Grammar("E", ["x"])
    grammar.add("E", "x")
    for children in range(3):
        for _ in accepted(grammar.add, "E", text, ["E"] * children):
            for model in accepted(lambda: grammar.model):
                assert model.weights
                accepted(grammar.log_prior, text.replace("{}", "x")[:60])


class Target(NamedTuple):
    holds: Callable[[str], None]
    seeds: list[str]


SYGUS = r"""(set-logic SLIA) ; names
(synth-fun f ((s String) (n Int)) String ((Start String (s " " "a""b" 1 (- 2)))))
(constraint (and (= (f "\u{e9}\u00e9" -1) "b") (= "c" (f "d" (- 3)))))
(check-synth)"""

TARGETS = {
    "program": Target(
        program,
        [
            "(lambda (map (lambda (#(lambda (+ $0 $0)) $0)) $0))",
            r"""(cons '(' (cons "a \"b\" \u00e9" (cons -1.5e3 12)))""",
            "(lambda (fold $0 empty (lambda (lambda (if (eq? $1 0) $0 (cons $1 $0))))))",
        ],
    ),
    "type": Target(type_, ["(t0 -> t1) -> list(t0) -> tuple(float, list(t1))"]),
    "corpus": Target(corpus, ["(lam (f $0 (lambda ((g 1.5) $1 #x))))"]),
    "sygus": Target(sygus, [SYGUS, "(synth-fun f ((b Bool)) Bool) (constraint (not (f true)))"]),
    "table": Target(
        table, ['Title, here\n\n,x,y\n0,1.5,"[1, 2]"\n1,.5,[]\n', "# a;b\r\n1,5;1.200\r\n007;TRUE"]
    ),
    "template": Target(
        template,
        [
            "({} if x > 0 else {})",
            "[y ** 2 for y in {0} if y or {1}]",
            "(lambda y, *z: {{y: {}}})",
            "f'{{x}}' and (z := {})",
        ],
    ),
}


def check(target, text):
    TARGETS[target].holds(text)
