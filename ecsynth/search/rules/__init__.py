"""The rules. Each turns a goal into smaller ones, by the laws that testing found."""

from ecsynth.search.rules import (
    branches,
    conditional,
    construct,
    elementwise,
    invert,
    predicate,
    step,
)
from ecsynth.search.workshop import Rule

RULES = (
    Rule("construct", construct.apply),
    Rule("concatenate", invert.concatenate),
    Rule("invert", invert.invert),
    Rule("meet", invert.meet),
    Rule("elementwise", elementwise.apply),
    Rule("predicate", predicate.apply),
    Rule("branches", branches.apply),
    Rule("step", step.apply),
    Rule("conditional", conditional.apply),
)
