"""A formula's tree as Python and as SymPy."""

from __future__ import annotations

import keyword
import math
import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

from ecsynth.regression.spelling import OWN, PI, RAISED, Tree

SUM, PRODUCT, SIGNED, POWER, ATOM = range(5)
INFIX = {"add": ("+", SUM), "sub": ("-", SUM), "mul": ("*", PRODUCT), "div": ("/", PRODUCT)}
IN_NUMPY = {"pow": "power", "min": "minimum", "max": "maximum"}
IN_SYMPY = {"arcsin": "asin", "arctan": "atan", "abs": "Abs", "pow": "Pow"}
IN_SYMPY |= {"min": "Min", "max": "Max", "mod": "Mod"}
MODULE = "numpy"


def identifiers(names: Sequence[str], reserved: Collection[str]) -> list[str]:
    """A Python name for each column: its own wherever that can be."""

    def usable(name: str) -> bool:
        plain = name.isidentifier() and name == unicodedata.normalize("NFKC", name)
        return (
            plain and not keyword.iskeyword(name) and name not in (*reserved, MODULE, "__debug__")
        )

    taken, made = set(filter(usable, names)), []
    for name in names:
        if not usable(name):
            letters = (
                c if f"_{c}".isidentifier() else " " for c in unicodedata.normalize("NFKC", name)
            )
            name = "_".join("".join(letters).split())
            name = name if name.isidentifier() else f"x{name}"
            while name in taken or not usable(name):
                name += "_"
            taken.add(name)
        made.append(name)
    return made


def python(tree: Tree, names: Sequence[str]) -> str:
    """A function that has a column's name is written as `numpy.sin`."""

    def within(part: Tree, least: int) -> str:
        text, binding = written(part)
        return text if binding >= least else f"({text})"

    def written(part: Tree) -> tuple[str, int]:
        match part:
            case int():
                return names[part], ATOM
            case float():
                return repr(part).removesuffix(".0"), SIGNED if part < 0 else ATOM
            case str():
                return repr(math.pi), ATOM
            case ("mul", -1.0, other):
                return f"-{within(other, SIGNED)}", SIGNED
            case (name, left, right) if name in INFIX:
                sign, binding = INFIX[name]
                return f"{within(left, binding)} {sign} {within(right, binding + 1)}", binding
            case (name, base, 0.5) if name == RAISED:
                return written(("sqrt", base))
            case (name, base, power) if name == RAISED:
                return f"{within(base, ATOM)}**{within(power, ATOM)}", POWER
        name = IN_NUMPY.get(part[0], part[0].removeprefix(OWN))
        arguments = ", ".join(within(argument, SUM) for argument in part[1:])
        return f"{f'{MODULE}.' * (name in names)}{name}({arguments})", ATOM

    return within(tree, SUM)


def symbolic(tree: Tree, names: Sequence[str]) -> Any:
    """Built from its parts, so that no name is parsed, and `E` or `I` is only a symbol."""
    import sympy

    if isinstance(tree, int):
        return sympy.Symbol(names[tree])
    if isinstance(tree, float):
        whole = tree.is_integer() and abs(tree) < 1e6
        return sympy.Integer(tree) if whole else sympy.Float(repr(tree))
    if tree == PI:
        return sympy.pi
    name, arguments = tree[0], [symbolic(part, names) for part in tree[1:]]
    a, b = arguments[0], arguments[-1]
    if name == RAISED:
        return a ** (sympy.Rational(tree[2]) if 2 * tree[2] % 1 == 0 else b)
    if name in INFIX:
        return getattr(a, "__truediv__" if name == "div" else f"__{name}__")(b)
    if name.startswith(OWN):
        return sympy.Function(name.removeprefix(OWN))(*arguments)
    return getattr(sympy, IN_SYMPY.get(name, name))(*arguments)


def latex(tree: Tree, names: Sequence[str]) -> str:
    """A name that is more than letters and a subscript is set as text."""
    import sympy

    marks = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    texts = {
        sympy.Symbol(name): r"\text{%s}"  # noqa: UP031
        % re.sub(r"[\\^~{}$&#%_]", lambda mark: marks.get(mark[0], "\\" + mark[0]), name)
        for name in names
        if not re.fullmatch(r"[A-Za-z]+_?[A-Za-z0-9]*", name)
    }
    return str(sympy.latex(symbolic(tree, names), symbol_names=texts))
