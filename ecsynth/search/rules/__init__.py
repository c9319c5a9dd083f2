"""The rules. Each turns a goal into smaller ones, by the laws that testing found."""

from __future__ import annotations

import functools
from collections.abc import Collection

from ecsynth.errors import EcsynthError
from ecsynth.model import knowledge
from ecsynth.model.domain import Domain
from ecsynth.search.goal import Goal
from ecsynth.search.rules import (
    arrange,
    branches,
    call,
    conditional,
    constant,
    construct,
    declared,
    elementwise,
    exception,
    filtering,
    meet,
    peeling,
    pieces,
    reals,
    recursion,
    restart,
    settle,
    shorten,
    step,
    unwind,
)
from ecsynth.search.workshop import Rule

RULES: dict[str, Rule] = {
    "constant": constant.apply,
    "call": call.apply,
    "construct": construct.apply,
    "concatenate": peeling.concatenate,
    "pieces": pieces.apply_to,
    "split": peeling.split,
    "cover": peeling.cover,
    "look-up": peeling.look_up,
    "meet": meet.apply,
    "fit": reals.apply,
    "elementwise": elementwise.apply,
    "filter": filtering.apply_to,
    "branches": branches.apply,
    "restart": restart.apply,
    "step": step.apply,
    "unwind": unwind.apply,
    "arrange": arrange.apply_to,
    "recursion": recursion.apply_to,
    "conditional": conditional.apply,
    "exception": exception.apply_to,
    "settle": settle.apply,
    "shorten": shorten.apply,
}
ALL = "rules"


def rule_names(domain: Domain | None = None) -> list[str]:
    """The rules that `off` can name: those of every search, and the domain's own."""
    return list(rules_of(domain, ()) if domain else RULES)


def rules_of(domain: Domain, off: Collection[str]) -> dict[str, Rule]:
    """Ours and the domain's, but for those that `off` names."""
    rules = dict(RULES)
    for rule in domain.rules:
        name = declared.name_of(rule)
        rules[name] = functools.partial(_declared, domain, rule, rules.get(name))
        vars(rules[name]).update(share=declared.share_of(rule))
    names = list(rules)
    if unknown := sorted(set(off) - {*names, ALL}):
        raise EcsynthError(
            f"no rule is called {unknown[0]!r}: there are {', '.join(names)}, and {ALL!r} for all"
        )
    return {name: rule for name, rule in rules.items() if name not in off and ALL not in off}


def _declared(domain: Domain, rule: knowledge.Rule, namesake: Rule | None, goal: Goal) -> None:
    """Rules of one name, such as lambdas, count as one."""
    if namesake:
        namesake(goal)
    declared.apply(domain, rule, goal)
