"""Templates: the text of a rule, and the Python function that it spells.

A template is the user's code. It comes from `Grammar.add`, and never from a data file.
"""

from __future__ import annotations

import ast
import builtins
import itertools
import string
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from ecsynth.errors import EcsynthError
from ecsynth.model.grammar.builtins import BUILTINS, power

Pieces = tuple[str | int, ...]
"""Text, and the positions of the children that stand between it."""

CHILD, POWER = "_child_", "_power_"


class Code(NamedTuple):
    """`call` takes the children, those at `lazy` positions as functions of nothing, and then the
    `arguments` of the program that the template mentions."""

    call: Callable[..., Any]
    lazy: frozenset[int] = frozenset()
    arguments: tuple[str, ...] = ()


def pieces_of(template: str, children: int) -> Pieces:
    pieces: list[str | int] = []
    following = itertools.count()
    try:
        for text, field, _, _ in string.Formatter().parse(template):
            pieces += [text] if text else []
            pieces += [] if field is None else [int(field) if field else next(following)]
    except ValueError:
        raise EcsynthError("a child is {} or {0}, and any other brace is doubled") from None
    if not pieces or {p for p in pieces if isinstance(p, int)} != set(range(children)):
        raise EcsynthError(f"it is empty, or lacks one {{}} for each of its {children} children")
    return tuple(pieces)


def call_of(name: str, children: int) -> Pieces:
    """The text of a function applied to its children."""
    inner = [piece for child in range(children) for piece in (", ", child)][1:]
    return (f"{name}(", *inner, ")") if children else (name,)


def filled(pieces: Pieces, child: Callable[[int], str]) -> str:
    return "".join([piece if isinstance(piece, str) else child(piece) for piece in pieces])


def visible(pieces: Pieces, names: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `names` that a template could mean. Only they travel to workers with it."""
    text = filled(pieces, lambda _: " ")
    words = "".join(c if f"_{c}".isidentifier() else " " for c in text).split()
    return {word: names[word] for word in words if word in names}


def code_of(
    pieces: Pieces, strict: Collection[int], arguments: Sequence[str], names: Mapping[str, Any]
) -> Code:
    """A child that Python might not evaluate is lazy, unless it is among the `strict`."""
    with _as_python():
        tree = ast.parse(filled(pieces, lambda child: f" {CHILD}{child} ").strip(), mode="eval")
    nodes = list(ast.walk(tree))
    found = [node for node in nodes if isinstance(node, ast.Name)]
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    free = {n.id for n in found} - own - {n.id for n in found if isinstance(n.ctx, ast.Store)}
    children = [f"{CHILD}{i}" for i in sorted({p for p in pieces if isinstance(p, int)})]
    known = {**BUILTINS, **vars(builtins), **names}
    if unknown := sorted(free - {*children, *arguments, *known}):
        raise EcsynthError(f"{unknown[0]!r} is no argument, and was not defined when it was added")
    skippable = {inner for node in nodes for part in _branches(node) for inner in ast.walk(part)}
    eager = {node.id for node in found if node not in skippable}
    lazy = {child: i for i, child in enumerate(children) if child not in eager and i not in strict}
    mentioned = tuple(argument for argument in arguments if argument in free)
    namespace = {name: known[name] for name in free & known.keys()} | {POWER: power}
    with _as_python():
        body = ast.unparse(_Rewriter(lazy).visit(tree))
        call = eval(f"lambda {', '.join([*children, *mentioned])}: ({body})", namespace)
    return Code(call, frozenset(lazy.values()), mentioned)


@contextmanager
def _as_python() -> Iterator[None]:
    """Python finds some faults as it parses, and others only as it compiles."""
    try:
        yield
    except (SyntaxError, ValueError) as error:
        raise EcsynthError(f"it is not a Python expression: {error.args[0]}") from None
    except (RecursionError, MemoryError):
        raise EcsynthError("it is nested too deeply for Python") from None


def _branches(node: ast.AST) -> Sequence[ast.AST]:
    if isinstance(node, ast.IfExp):
        return node.body, node.orelse
    return node.values[1:] if isinstance(node, ast.BoolOp) else ()


class _Rewriter(ast.NodeTransformer):
    def __init__(self, lazy: Collection[str]) -> None:
        self.lazy = lazy

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Call(node, [], []) if node.id in self.lazy else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Pow):
            return ast.Call(ast.Name(POWER), [node.left, node.right], [])
        return node
