"""Programs for people: named variables and named inventions."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterator, Mapping

from ecsynth.language.program import (
    Abstraction,
    Index,
    Invention,
    Program,
    leaves,
    required_program,
    spine,
    unwrap,
)


def readable(program: Program, names: Mapping[Invention, str] | None = None) -> str:
    """A closed program as in `(lambda (x) (map (lambda (y) (f1 y)) x))`.

    An invention that is not in `names` is written in place, after a `#`.
    """
    program, names = required_program(program), names or {}
    labels = {leaf: _label(leaf, names) for leaf in leaves(program) if not isinstance(leaf, Index)}
    taken = {*labels.values(), *names.values()}

    def show(term: Program, scope: tuple[str, ...]) -> str:
        head, arguments = spine(term)
        if arguments:
            return "(" + " ".join([show(part, scope) for part in (head, *arguments)]) + ")"
        if isinstance(term, Abstraction):
            body, count = unwrap(term)
            bound = variable_names(count, {*taken, *scope})
            return f"(lambda ({' '.join(bound)}) {show(body, (*reversed(bound), *scope))})"
        return scope[term.index] if isinstance(term, Index) else labels[term]

    return show(program, ())


def _label(leaf: Program, names: Mapping[Invention, str]) -> str:
    if isinstance(leaf, Invention):
        return names.get(leaf) or "#" + readable(leaf.body, names)
    return str(leaf)


def variable_names(count: int, taken: Container[str]) -> list[str]:
    """The first `count` of x, y, z, u, v, w, x2, y2, ... that are not taken."""

    def candidates() -> Iterator[str]:
        for suffix in itertools.chain([""], itertools.count(2)):
            yield from (f"{letter}{suffix}" for letter in "xyzuvw")

    return list(itertools.islice((name for name in candidates() if name not in taken), count))
