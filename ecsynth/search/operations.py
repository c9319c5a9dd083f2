"""A model's productions at ground types, with what each costs the search.

The prior threads unification through a program from the top, and banks are built from the bottom,
so here each production is priced in a hole whose type is fully known. Solutions get their exact
prior afterwards.
"""

from __future__ import annotations

import bisect
import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ecsynth.language.inference import infer_type
from ecsynth.language.program import Index, Invention, Literal, Primitive, Program, leaves
from ecsynth.language.reduction import eta_long
from ecsynth.language.sketch import applied, function_hole
from ecsynth.language.types import (
    INT,
    REAL,
    Constructor,
    Context,
    Type,
    TypeMismatch,
    arrow,
    is_arrow,
    parts,
    split,
    substitute,
    variables,
)
from ecsynth.machine.kernel.layout import MAX_ARITY
from ecsynth.model.inputs import ground
from ecsynth.model.literals import LITERAL_TYPES, production, supplier
from ecsynth.model.protocol import Model

Scope = tuple[Type, ...]

UNIFORM_SHARE = 0.1
"""The search orders choices as if this much of the prior were uniform, so that no production is
lost to the tasks that the weights were not learned from."""

FOREIGN_NATS, RIVAL_NATS = 2.0, 1.5
"""The delay for each argument of a type that neither the signatures nor the task mention. There is
no end of such types, and they are seldom needed."""

OPEN_TYPE_NATS = 0.02
"""Where the result leaves an argument's type open, more productions may compete for that argument
than at its ground type, so such operations lose ties."""

MAX_INSTANCES, MAX_LITERAL_DELAY = 64, 3.0

INSTANCE_TICKS = 1000


class Operation(NamedTuple):
    """A head, or a closed lambda, at ground types.

    `nats` is its cost in the prior, and `delay` is that in the order of the search.
    """

    head: Program
    parameters: tuple[Type, ...]
    result: Type
    nats: float
    delay: float
    foreign: bool = False

    @property
    def lambdas(self) -> tuple[int, ...]:
        return _lambdas(self.parameters)

    @property
    def functions(self) -> int:
        return len(self.parameters) - self.lambdas.count(0)

    @property
    def sketch(self) -> Program:
        """The head with a hole for each argument."""
        return self.on(*itertools.starmap(function_hole, enumerate(self.lambdas)))

    def on(self, *arguments: Program) -> Program:
        return applied(self.head, *arguments)


class Operations:
    """`delays` holds further nats for some productions. `ticks` counts the work done."""

    def __init__(
        self, model: Model, requests: Iterable[Type], delays: dict[Program, float] | None = None
    ) -> None:
        self.model = model
        self.ticks = 0
        self._delays = delays or {}
        hole, context = Context().fresh()
        heads = [c.head for c in model.choices(hole, (), context)]
        self.heads = list(filter(_runnable, heads))
        self.supplied = {t for t in LITERAL_TYPES if supplier(t) in heads} - {REAL}
        """The types whose constants are literals that a task supplies. Exact reals come first."""
        mentioned = [part for head in self.heads for part in parts(infer_type(head))]
        self._named = _ground(mentioned)
        self.native = {*self._named, *_ground(t for r in requests for t in parts(ground(r)))}
        """The types that a signature or a request mentions."""
        self._generic = [
            t
            for t in dict.fromkeys(mentioned)
            if isinstance(t, Constructor) and t.name != "list" and variables(t) and not is_arrow(t)
        ]
        self._menus: dict[tuple[Type, Scope, frozenset[Type]], list[Operation]] = {}
        self._abstract = {t for t in self._named if not model.choices(t, (), Context())}
        """Types that only variables give. Having one in scope may change what else competes."""
        self._choices = functools.cache(lambda t, scope: model.choices(t, scope, Context()))
        self.at = functools.cache(self._at)

    def _at(self, result: Type, scope: Scope) -> list[Operation]:
        """Everything that can head a term of type `result` in `scope`."""
        fitting = [i for i, t in enumerate(scope) if split(t)[1] in (result, *self._abstract)]
        reach = _ground([*self._named, *parts(arrow(*scope, result))])
        key = result, tuple(scope[i] for i in fitting), frozenset(reach)
        if key not in self._menus:
            self._menus[key] = list(self._menu(result, key[1], sorted(reach, key=_simplest)))
        return [
            o._replace(head=Index(fitting[o.head.index])) if isinstance(o.head, Index) else o
            for o in self._menus[key]
        ]

    def literal(self, literal: Literal, scope: Scope) -> Operation | None:
        """A literal as an operation, if the model has a production that stands for it. Its delay
        is that of the production, as the task has already suggested its content."""
        stand_in, content = production(literal)
        for head, nats, _, _ in self._choices(literal.type, scope):
            if head == stand_in:
                delay = min(nats, MAX_LITERAL_DELAY)
                return Operation(literal, (), literal.type, nats + content, delay)
        return None

    def _menu(self, result: Type, scope: Scope, reach: list[Type]) -> Iterator[Operation]:
        choices = self._choices(result, scope)
        simple: list[Type] = [t for t in reach if isinstance(t, Constructor) and not t.arguments]
        options = _ground([*reach, *(i for t in self._generic for i in _instances(t, simple))])
        for head, nats, arguments, context in choices:
            if not _runnable(head):
                continue
            general = context.resolve(arrow(*arguments, result))
            delay = _mixed(nats, len(choices)) + self._delays.get(head, 0)
            nats += OPEN_TYPE_NATS * bool(variables(general))
            every = list(_instances(general, options))
            self.ticks += INSTANCE_TICKS * len(every)
            instances = {t: _foreign(t, reach) for t in every if self._near(t)}
            far = sorted(instances.values())
            for instance, foreign in instances.items():
                # However many types are foreign, together they get no more than one would.
                rivals = math.log(bisect.bisect(far, foreign)) * RIVAL_NATS if foreign else 0
                later = delay + FOREIGN_NATS * foreign + rivals
                yield Operation(head, split(instance)[0], result, nats, later, foreign > 0)

    def _near(self, t: Type) -> bool:
        """Whether a type is native, one constructor from native ones, or a list of such a tuple."""
        assert isinstance(t, Constructor)
        if is_arrow(t):
            return all(map(self._near, t.arguments))
        inner = t.arguments[0] if t.name == "list" else t
        if isinstance(inner, Constructor) and inner.name != "list" and inner not in self.native:
            t = inner
        return t in self.native or self.native.issuperset(t.arguments)

    def least(self, t: Type) -> float:
        """No operation that gives a type has less delay, whatever the scope."""
        self.ticks += INSTANCE_TICKS * len(self.heads)
        menus = [self._choices(t, scope) for scope in ((), (t,))]
        return min(_mixed(choice.nats, len(menu)) for menu in menus for choice in menu)


@functools.lru_cache(maxsize=1 << 12)
def _lambdas(parameters: tuple[Type, ...]) -> tuple[int, ...]:
    return tuple(len(split(parameter)[0]) for parameter in parameters)


def _simplest(t: Type) -> tuple[int, str]:
    return len(list(parts(t))), str(t)


def _mixed(nats: float, rivals: int) -> float:
    return -math.log((1 - UNIFORM_SHARE) * math.exp(-nats) + UNIFORM_SHARE / rivals)


def _foreign(t: Type, reach: list[Type]) -> int:
    return len({part for part in parts(t) if not is_arrow(part)}.difference(reach))


def _ground(types: Iterable[Type]) -> list[Type]:
    return [t for t in dict.fromkeys(types) if not variables(t) and not is_arrow(t)] or [INT]


def _instances(t: Type, options: Sequence[Type]) -> Iterator[Type]:
    free = variables(t)
    for chosen in itertools.islice(itertools.product(options, repeat=len(free)), MAX_INSTANCES):
        yield substitute(t, dict(zip(free, chosen, strict=True)))


@functools.lru_cache(maxsize=1 << 12)
def _runnable(head: Program) -> bool:
    if isinstance(head, Index):
        return True
    if len(split(infer_type(head))[0]) > MAX_ARITY:
        return False
    if not isinstance(head, Invention):
        return not isinstance(head, Primitive) or head.meaning is not None
    try:
        return all(map(_runnable, leaves(eta_long(head.body))))
    except TypeMismatch:
        return False
