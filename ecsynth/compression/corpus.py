"""Untyped programs in Stitch's syntax: `(lam (f $0 x))`, and `#0` for a parameter in a body."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ecsynth.compression.derivations import Numbering
from ecsynth.compression.terms import APPLY, INDEX, LAMBDA, MAX_DEPTH, Terms
from ecsynth.errors import EcsynthError
from ecsynth.language.syntax import Tokens

TOKEN = re.compile(r"[()]|[^\s()]+")
VARIABLE = re.compile(r"\$([0-9]{1,9})")
BINDERS = ("lam", "lambda")


class Corpus:
    """Programs as terms. `names` numbers their symbols, and has room for new ones."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.terms = Terms()
        self.names: Numbering[object] = Numbering()
        self.binder = BINDERS[0]
        self._leaves: dict[str, int] = {}
        self.programs = []
        for number, text in enumerate(texts, 1):
            try:
                self.programs.append(self._parse(text))
            except EcsynthError as error:
                raise EcsynthError(f"program {number}: {error}") from None

    def _parse(self, text: str) -> int:
        tokens = Tokens(text, TOKEN, "program")

        def term(token: str, depth: int, bound: int) -> tuple[int, int]:
            """The term that starts with `token`, and its height."""
            if token != "(":
                known = self._leaves.get(token)
                return self._leaf(token, tokens, bound) if known is None else known, 1
            if depth > MAX_DEPTH:
                tokens.fail(too_deep)
            if (token := tokens.take()) in BINDERS:
                self.binder = token
                body, height = term(tokens.take(), depth + 1, bound + 1)
                tokens.expect(")")
                return self.terms.abstract(body), height + 1
            call, height = term(token, depth + 1, bound)
            while (token := tokens.take()) != ")":
                argument, other = term(token, depth + 1, bound)
                call, height = self.terms.apply(call, argument), max(height, other) + 1
                if depth + height > MAX_DEPTH:
                    tokens.fail(too_deep)
            return call, height

        too_deep = f"nested more than {MAX_DEPTH} deep, counting each argument as a level"
        program, _ = term(tokens.take(), 0, 0)
        tokens.finish()
        return program

    def _leaf(self, token: str, tokens: Tokens, bound: int) -> int:
        if token == ")" or token in BINDERS:
            tokens.fail(f"expected a term, found {token!r}")
        if re.fullmatch(r"#[0-9]+", token):
            tokens.fail(f"{token} is how an abstraction's parameter is written")
        if variable := VARIABLE.fullmatch(token):
            if int(variable[1]) >= bound:
                tokens.fail(f"no lambda binds {token}")
            return self.terms.index(int(variable[1]))
        return self._leaves.setdefault(token, self.terms.symbol(self.names(token)))

    def show(self, term: int, names: Mapping[int, str], arity: int = 0, depth: int = 0) -> str:
        """A program, or the body of an abstraction. `names` are those of the abstractions."""
        kind, left, _ = self.terms.nodes[term]
        if kind == APPLY:
            head, arguments = self.terms.spine(term)
            parts = [self.show(part, names, arity, depth) for part in (head, *arguments)]
            return f"({' '.join(parts)})"
        if kind == LAMBDA:
            return f"({self.binder} {self.show(left, names, arity, depth + 1)})"
        if kind == INDEX:
            return f"${left}" if left < depth else f"#{arity - 1 - (left - depth)}"
        return names.get(term) or str(self.names.items[left])
