"""The grammar that a user builds, rule by rule."""

from __future__ import annotations

import copy
import keyword
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Real
from typing import Any, NamedTuple

from ecsynth.errors import EcsynthError, located
from ecsynth.language.program import Primitive, Program
from ecsynth.language.reduction import beta_reduce
from ecsynth.language.syntax import is_name
from ecsynth.language.types import Constructor, Type, arrow
from ecsynth.model.candidate import Candidate
from ecsynth.model.frontier import Entry, Frontier
from ecsynth.model.grammar.parsing import Forest, InsideOutside
from ecsynth.model.grammar.prior import GrammarPrior, Kind
from ecsynth.model.grammar.rules import Rule, name_for
from ecsynth.model.grammar.templates import call_of, pieces_of, visible
from ecsynth.model.library import VARIABLE
from ecsynth.model.sampling import sample_programs

MAX_CHILDREN = 8


class Lambda(NamedTuple):
    """The one rule of a nonterminal whose values are functions. `variables` name kinds."""

    variables: tuple[str, ...]
    body: str


class Grammar:
    """Weighted rules over named nonterminals. A program is a function of the `arguments`."""

    def __init__(self, start: str, arguments: Sequence[str] = ()) -> None:
        self.start, self.arguments = _names([start])[0], _names(arguments)
        if len({start, *self.arguments}) <= len(self.arguments):
            raise EcsynthError("the start symbol and the arguments need different names")
        self._top, self._inputs = self.start, self.arguments
        self._weights: dict[Rule, float] = {}
        self._lambdas: dict[str, Lambda] = {}
        self._kinds = {name: Kind(name) for name in self.arguments}
        self._takes: dict[str, tuple[str, ...]] = {}
        """For each kind of variable that is a function, the nonterminals that it is applied to."""
        self._built: tuple[GrammarPrior, list[str]] | None = None

    def add(
        self,
        nonterminal: str,
        rule: str | Callable[..., Any],
        children: Sequence[str] = (),
        weight: float = 1.0,
        *,
        name: str | None = None,
        text: str | None = None,
    ) -> None:
        """Add a rule: a function of the children's values, or a Python template with a {} for each.

        A template sees the arguments, the names defined where `add` is called, and the built-ins.
        `name` is what stored programs call the rule. `text`, a template that is not run, shows a
        function otherwise than as a call.
        """
        with located(f"rule {rule!r} of {nonterminal}"):
            children = _names(children)
            if text is not None and not callable(rule):
                raise EcsynthError("a template is its own text")
            if callable(rule):
                name = name or getattr(rule, "__name__", "function").replace("<lambda>", "function")
                self._add(nonterminal, name, children, weight, rule, text)
                return
            pieces = pieces_of(rule if isinstance(rule, str) else repr(rule), len(children))
            caller = sys._getframe(1)
            hidden = dict.fromkeys(self.arguments)
            names = visible(pieces, {**caller.f_globals, **caller.f_locals, **hidden})
            name = self._unused(name or name_for(pieces, nonterminal))
            self._enter(Rule(nonterminal, name, pieces, children, None, names), weight)

    def bind(
        self,
        nonterminal: str,
        body: str,
        variable: str,
        weight: float = 1.0,
        *,
        prefix: str = "y",
        takes: Sequence[str] = (),
    ) -> None:
        """Make `nonterminal` a lambda. In its `body`, its variable is one more rule of `variable`.

        With `takes`, the variable is a function, and is applied to those nonterminals. Binding
        the same nonterminal again gives its lambda another variable.
        """
        with located(f"lambda {nonterminal}"):
            _names([nonterminal, body, variable, prefix])
            earlier = self._lambdas.get(nonterminal, Lambda((), body))
            if earlier.body != body:
                raise EcsynthError(
                    f"its body is {earlier.body}; use another nonterminal for {body}"
                )
            kind = f"{nonterminal}_{prefix}_{len(earlier.variables) + 1}"
            self._variable(kind, variable, weight, prefix, _names(takes))
            self._lambdas[nonterminal] = Lambda((*earlier.variables, kind), body)

    def recurse(
        self,
        children: Sequence[str],
        weight: float = 1.0,
        *,
        depth: int = 30,
        name: str = "recurse",
    ) -> None:
        """Add a rule to the start symbol that calls the whole program, with a child for each
        argument. A program whose calls nest deeper than `depth` has no value."""
        if self._top != self.start or not 0 < len(children) == len(self.arguments):
            raise EcsynthError("a grammar recurses by one rule, with a child for each argument")
        if not isinstance(depth, int) or not 0 < depth <= 100:
            raise EcsynthError(f"the depth of recursion must be from 1 to 100, not {depth!r}")
        kind, body = f"{self.start}_{name}", f"{self.start}_body"
        self._variable(kind, self.start, weight, _names([name])[0], _names(children))
        self._top, self._inputs = f"{self.start}_top", tuple(f"{a}_top" for a in self.arguments)
        for argument, given in zip(self.arguments, self._inputs, strict=True):
            self._kinds |= {given: Kind(given), argument: Kind(argument, self._type(given))}
        self._lambdas[body] = Lambda((kind, *self.arguments), self.start)
        top = Rule(self._top, self._unused("recursively"), (0,), (body, *self._inputs), depth=depth)
        self._enter(top, 1.0)

    def _variable(
        self, kind: str, nonterminal: str, weight: float, prefix: str, takes: tuple[str, ...]
    ) -> None:
        self._add(nonterminal, prefix, (kind,), weight, _itself, "{}")
        self._kinds[kind], self._takes[kind] = Kind(prefix, self._type(nonterminal)), takes

    def _add(
        self,
        nonterminal: str,
        name: str,
        children: tuple[str, ...],
        weight: float,
        function: Callable[..., Any],
        text: str | None,
    ) -> None:
        unused = self._unused(name)
        # Two functions of one name would read alike, unless their nonterminals tell them apart.
        own = (rule for rule in self._weights if rule.nonterminal == nonterminal)
        namesakes = (rule.function for rule in own if rule.pieces == call_of(name, len(children)))
        shown = name if next(namesakes, function) is function else unused
        pieces = call_of(shown, len(children)) if text is None else pieces_of(text, len(children))
        self._enter(Rule(nonterminal, unused, pieces, children, function), weight)

    def _enter(self, rule: Rule, weight: float) -> None:
        if not isinstance(weight, Real) or not 0 < float(weight) < math.inf:
            raise EcsynthError(f"the weight must be a positive number, not {weight!r}")
        if len(rule.children) > MAX_CHILDREN:
            raise EcsynthError(f"a rule has at most {MAX_CHILDREN} children")
        _names([rule.nonterminal])
        self._weights[rule], self._built = float(weight), None

    def _unused(self, stem: str) -> str:
        if not is_name(stem):
            raise EcsynthError(f"{stem!r} cannot name a rule: a name is one word with no brackets")
        taken, name, number = {rule.name for rule in self._weights}, stem, 1
        while name in taken:
            name = f"{stem}_{(number := number + 1)}"
        return name

    @property
    def model(self) -> GrammarPrior:
        """The rules as they are now, as a library whose types are the nonterminals."""
        return self._build()[0]

    @property
    def request(self) -> Type:
        """The type of the grammar's programs."""
        return self.model.request

    def runnable(self) -> GrammarPrior:
        """The model, if every template is Python that can be run. Text alone serves `fitted`."""
        model, faults = self._build()
        if faults:
            raise EcsynthError(faults[0])
        return model

    def _build(self) -> tuple[GrammarPrior, list[str]]:
        if self._built is None:
            self._check()
            primitives, faults = {}, []
            for rule in self._weights:
                try:
                    primitives[rule] = rule.primitive(self._type, self.arguments)
                except EcsynthError as error:
                    primitives[rule] = Primitive(rule.name, rule.signature(self._type))
                    faults.append(f"rule {rule}: {error}")
            request = arrow(*map(self._type, (*self._inputs, self._top)))
            bodies = [
                name for name, own in self._lambdas.items() if own.variables[-1] in self.arguments
            ]
            prior = GrammarPrior(
                {primitives[rule]: math.log(weight) for rule, weight in self._weights.items()},
                request=request,
                texts={p: rule.pieces for rule, p in primitives.items()},
                kinds={self._type(name): kind for name, kind in self._kinds.items()},
                silent=frozenset([request, *map(self._type, bodies)]),
            )
            self._built = prior, faults
        return self._built

    def _type(self, name: str) -> Type:
        if name not in self._lambdas:
            reserved = name in ("list", "tuple", "float", "char") or re.fullmatch("t[0-9]+", name)
            return Constructor(name + "_" * bool(reserved))
        kinds, body = self._lambdas[name]
        variables = [arrow(*map(self._type, (*self._takes.get(k, ()), k))) for k in kinds]
        return arrow(*variables, self._type(body))

    def _check(self) -> None:
        """Every nonterminal has rules, and some derivation from it ends."""
        needs = [(str(r), r.nonterminal, r.children) for r in self._weights]
        needs += [(f"lambda {name}", name, (own.body,)) for name, own in self._lambdas.items()]
        needs += [
            (f"variable {k.prefix}", n, self._takes.get(n, ())) for n, k in self._kinds.items()
        ]
        defined = [name for _, name, _ in needs]
        for text, _, children in [("the grammar", "", (self.start,)), *needs]:
            if missing := [child for child in children if child not in defined]:
                raise EcsynthError(f"{text} needs {missing[0]}, which has no rules")
        if shared := [n for n in (*self._lambdas, *self._kinds) if defined.count(n) > 1]:
            raise EcsynthError(f"{shared[0]} is a lambda or an argument, so it can have no rules")
        if any(name in self._lambdas for takes in self._takes.values() for name in takes):
            raise EcsynthError("a variable that is a function cannot take a lambda")
        ending: set[str] = set()
        while more := {name for _, name, children in needs if ending >= {*children}} - ending:
            ending |= more
        if endless := [text for text, name, _ in needs if name not in ending]:
            raise EcsynthError(f"no derivation by these rules ever ends: {'; '.join(endless)}")

    def __str__(self) -> str:
        """Each rule with its weight. A variable competes only where it is in scope."""
        lines = []
        for rule, weight in self._weights.items():
            text = str(rule)
            if rule.function is _itself:
                kind = rule.children[0]
                takes = f"({', '.join(self._takes[kind])})" * bool(self._takes[kind])
                text = f"{rule.nonterminal} -> {self._kinds[kind].prefix}{takes}"
            lines += [f"{weight:<9.4g} {text}"] * (
                self._top == self.start or rule.nonterminal != self._top
            )
        for name, (kinds, body) in self._lambdas.items():
            variables = ", ".join(self._kinds[kind].prefix for kind in kinds)
            lines += [f"{1:<9} {name} -> lambda {variables}: {body}"] * (kinds[-1] in self._takes)
        return "\n".join(lines)

    def sample(self, *, seed: int = 0, max_size: int | None = None) -> Iterator[Program]:
        """Independent draws from the prior, without end."""
        return sample_programs(self.model, self.request, seed=seed, max_size=max_size)

    def parse(self, text: str) -> Program:
        """The likeliest program that is shown as `text`. The text is matched, never evaluated."""
        return Forest(self.model, [text]).likeliest()[0]

    def _term(self, program: Program | Candidate | str) -> Program:
        if isinstance(program, str):
            return self.parse(program)
        if not isinstance(program, Program | Candidate):
            raise EcsynthError(f"expected a program, a hypothesis or text, not {program!r:.60}")
        return program.program if isinstance(program, Candidate) else program

    def log_prior(self, program: Program | Candidate | str) -> float:
        return self.model.log_prior(self._term(program), self.request)

    def show(self, program: Program | Candidate | str) -> str:
        return self.model.show(self._term(program))

    def tree(self, program: Program | Candidate | str) -> str:
        """The derivation, drawn with one rule on each line."""
        return self.model.tree(self._term(program))

    def fitted(self, data: Iterable[Any], pseudo_counts: float = 1.0) -> Grammar:
        """A copy with the weights that EM reaches from these, which sum to 1 for a nonterminal.

        `data` are texts, whose derivations inside-outside weighs, or else programs, hypotheses
        and one task's results (of `solve`, `learn` or `infer`), whose programs share a count.
        """
        model, items = self.model, [data] if isinstance(data, str) else list(data)
        if items and all(isinstance(item, str) for item in items):
            competitors = [VARIABLE, *model.weights]
            evidence = InsideOutside(Forest(model, items), pseudo_counts)
            logs = evidence.fit(list(map(model.weight, competitors)))[1:]
        else:
            frontiers = [self._frontier(item) for item in items]
            logs = list(model.reweighted(frontiers, pseudo_counts).weights.values())
        weights = dict(zip(self._weights, map(math.exp, logs), strict=True))
        totals = dict.fromkeys((rule.nonterminal for rule in weights), 0.0)
        for rule, weight in weights.items():
            totals[rule.nonterminal] += weight
        new = copy.copy(self)
        vars(new).update({k: dict(v) for k, v in vars(self).items() if isinstance(v, dict)})
        new._weights = {rule: w / totals[rule.nonterminal] for rule, w in weights.items()}
        new._built = None
        return new

    def _frontier(self, item: Any) -> Frontier:
        if isinstance(item, Program | Candidate):
            scores = {self._term(item): 0.0}
        elif isinstance(item, Frontier) or hasattr(item, "programs"):
            found = item.entries if isinstance(item, Frontier) else item.programs
            scores = {each.program: each.log_likelihood for each in found}
        else:
            raise EcsynthError(f"weights are fitted to texts alone, or to programs, not {item!r}")
        entries = [Entry(beta_reduce(p, inline=True), 0.0, score) for p, score in scores.items()]
        for entry in entries:
            if self.log_prior(entry.program) == -math.inf:
                raise EcsynthError(f"the grammar does not derive {entry.program}")
        return Frontier("", self.request, tuple(entries))


def _itself(value: Any) -> Any:
    return value


def _names(names: Sequence[str]) -> tuple[str, ...]:
    if not isinstance(names, list | tuple):
        raise EcsynthError(f"expected a list of names, as in ['EXPR'], not {names!r}")
    for name in names:
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
            raise EcsynthError(f"{name!r} cannot be a name: use a Python identifier")
    return tuple(names)
