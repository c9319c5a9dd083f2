"""What the goals of all tasks share: a machine, its banks, the laws and the rules."""

from __future__ import annotations

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ecsynth.language.program import Constant, Function, Index, Primitive, Program, apply
from ecsynth.language.sketch import GIVEN
from ecsynth.language.types import Constructor, Type, arrow
from ecsynth.language.values import agrees, identity, size
from ecsynth.machine.kernel.layout import UNDEFINED
from ecsynth.machine.machine import Row, Rows
from ecsynth.model.guide import Guide
from ecsynth.search.agenda import Lead
from ecsynth.search.banks import Banks
from ecsynth.search.goal import Goal, Specification, common_goal
from ecsynth.search.guidance import rule_factor
from ecsynth.search.laws.laws import Lawbook, Laws
from ecsynth.search.operations import Scope
from ecsynth.search.stock import BankStock

RULE_TICKS = 20_000
"""A goal gets its rules once the banks have had about this long to solve it alone."""

RULE_START_TICKS, TRIAL_ROWS, SAMPLES, ANSWER_BYTES = 700, 200, 24, 200

OWN_BANKS_TICKS, OWN_BANKS_SHARE, OWN_ROWS = 500_000, 0.2, 48
"""The shared banks take terms for one if they agree on the probes. So a goal that lasts also gets
banks of its own, which tell apart whatever its rows do."""

COMMON_SHARE = 0.5

USUAL_SHARE = 1.0
"""That of the rules which rest on laws. A domain's rule with more does not wait for those."""

REAL_BITS = 20
"""What it says of a real that it is met within the tolerance."""

Rule = Callable[[Goal], None]


def _snap(got: Any, wanted: Any) -> Any:
    if not agrees(got, wanted):
        raise ValueError("not near enough")
    return wanted


SNAP = Primitive("snap", arrow(*[Constructor("object")] * 3), Function(_snap))


class Workshop:
    """Tasks with literals have banks that hold these, and still look in the `common` ones."""

    def __init__(
        self, banks: Banks, lawbook: Lawbook, rules: Mapping[str, Rule], common: Banks | None = None
    ) -> None:
        self._common = common
        self.banks, self.machine, self.operations = banks, banks.machine, banks.operations
        self.values, self.bench = self.machine.values, lawbook.bench
        self.plain_banks = banks.plain()
        self.lawbook = lawbook
        self.stock = BankStock(banks)
        self._rules: dict[float, dict[str, Rule]] = defaultdict(dict)
        """By their share."""
        for name, rule in rules.items():
            self._rules[getattr(rule, "share", USUAL_SHARE)][name] = rule
        self._constants: dict[int, Program] = {}
        self.trial = functools.cache(self._trial)
        self.answer = functools.cache(self._answer)
        self.common_goal: Callable[[Specification], Goal]
        self.common_goal = functools.cache(functools.partial(common_goal, self))
        self.samples = functools.cache(self._samples)
        self.bits = functools.cache(self._bits)
        self._inexact = functools.cache(lambda value: _loose(identity(self.values.value(value))))

    def start(self, goal: Goal) -> None:
        goal.look_in(self.banks, 1.0)
        if self._common:
            goal.look_in(self._common, COMMON_SHARE)
        for share, rules in self._rules.items():
            hope = min(max(rule_factor(goal.tree.guide, name) for name in rules), 1)
            work = functools.partial(self._apply, rules, goal, share <= USUAL_SHARE)
            goal.schedule(work, share, int(RULE_TICKS / hope))
        if not set(goal.rows) <= set(self.banks.anchors.get(goal.scope, ())):
            goal.later(
                lambda: goal.look_in(self.own_banks(goal), OWN_BANKS_SHARE), 1.0, OWN_BANKS_TICKS
            )

    def _apply(self, rules: Mapping[str, Rule], goal: Goal, needs_laws: bool, _: int) -> bool:
        """A solved task tests the laws in its own turns, so that it does not hold up the others."""
        if goal.allowance <= 0:
            return False
        if needs_laws and goal.tree.solved and (ticks := self.lawbook.study(goal.type, goal.scope)):
            self.machine.charge(ticks)
            return True
        self.machine.charge(RULE_START_TICKS * len(rules))
        agenda, lead = goal.tree.agenda, goal.tree.agenda.lead
        for name, rule in rules.items():
            factor = 1.0 if name in lead.rules else rule_factor(goal.tree.guide, name)
            agenda.lead = Lead(lead.rules | {name}, lead.factor).times(factor)
            rule(goal)
        return False

    def own_banks(self, goal: Goal, guide: Guide | None = None) -> Banks:
        rows = goal.rows[:: math.ceil(len(goal.rows) / OWN_ROWS)]
        return self.banks.anchored({goal.scope: rows}, guide)

    def _trial(self, scope: Scope) -> Rows | None:
        """Many sample rows, on which to tell whether two programs compute the same."""
        columns = [map(self.values.intern, self.bench.inputs.draw(t, TRIAL_ROWS)) for t in scope]
        rows = [row for row in zip(*columns, strict=False) if all(row)]
        return self.machine.rows(rows) if rows else None

    def _samples(self, t: Type) -> list[int]:
        """Values of a type, the same for every goal."""
        return list(filter(None, map(self.values.intern, self.bench.inputs.draw(t, SAMPLES))))

    def _answer(self, test: Program, *arguments: int) -> bool | None:
        """What a test says of some values, if it has a value there."""
        self.machine.charge(0, ANSWER_BYTES)
        call = apply(test, *map(Index, range(len(arguments))))
        [value] = self.machine.run(call, self.machine.rows([arguments]))
        return None if value == UNDEFINED else bool(value == self.machine.state.true)

    def constant(self, value: Any, t: Type) -> Program:
        """A term, for use in sketches, that is just this value."""
        number = self.values.intern(value)
        return self._constants.setdefault(number, Primitive(f"<{number}>", t, Constant(value)))

    def conditional(self, t: Type) -> Laws | None:
        """The cheapest operation that chooses between two values of a type."""
        choices = self.lawbook.conditionals(t)
        return min(choices, key=lambda laws: laws.operation.nats, default=None)

    def matching(self, sketch: Program, wanted: Sequence[int]) -> Program:
        """The sketch, made to give exactly the GIVEN value where reals come near enough to it."""
        return apply(SNAP, sketch, GIVEN) if any(map(self._inexact, wanted)) else sketch

    def _bits(self, value: int) -> float:
        """Roughly how much there is to explain in a value."""
        if value < 0:
            return 1 + sum(map(self.bits, self.values.elements(value)))
        atom = self.values.atoms[value]
        if isinstance(atom, float):
            return 4 if atom.is_integer() else REAL_BITS
        return abs(atom).bit_length() + 1 if isinstance(atom, int) else 4 * size(atom, 10_000)

    def information(self, wanted: Sequence[int]) -> float:
        """Roughly the bits that it takes to write the values down."""
        counts = Counter(wanted)
        self.machine.charge(300 + 40 * len(wanted))
        which = sum(n * math.log2(len(wanted) / n) for n in counts.values())
        return float(which + sum(map(self.bits, counts)))

    def ordered(self, rows: Sequence[Row], wanted: Sequence[int]) -> list[tuple[Row, int]]:
        """The cases in the order in which to try them: those that reject most for least first."""
        counts = Counter(wanted)
        self.machine.charge(100 * len(rows))

        def unpromising(case: tuple[Row, int]) -> tuple[int, float]:
            row, value = case
            return counts[value] + 2 * (self.bits(value) < 4), sum(map(self.bits, row))

        return sorted(zip(rows, wanted, strict=True), key=unpromising)


def _loose(key: Any) -> bool:
    """Whether values with other identities than this one may agree with it."""
    return (
        key is float
        or key is dict
        or hasattr(key, "met_by")
        or (isinstance(key, tuple | frozenset) and any(map(_loose, key)))
    )
