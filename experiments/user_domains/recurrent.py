"""Three domains for parity: a written recursion with weights, a generic cell, and `nand`."""

import itertools
from collections.abc import Callable, Iterable
from typing import NewType, TypeVar

import autograd.numpy as np

from ecsynth import Domain, weight

A, B = TypeVar("A"), TypeVar("B")
Row, Column, Cell = (
    NewType("Row", np.ndarray),
    NewType("Column", np.ndarray),
    NewType("Cell", np.ndarray),
)


def fold(items: list[A], state: B, step: Callable[[A, B], B]) -> B:
    for item in items:
        state = step(item, state)
    return state


def first(items: list[A]) -> A:
    return items[0]


def rest(items: list[A]) -> list[A]:
    return items[1:]


def scale(column: Column, factor: float) -> Column:
    return column * factor


def add(left: Column, right: Column) -> Column:
    return left + right


def tanh(column: Column) -> Column:
    return np.tanh(column)


def dot(row: Row, column: Column) -> float:
    return (row @ column)[0, 0]


def cell(w: Cell, x: float, y: float) -> float:
    """Any smooth function of two numbers, nearly: one hidden layer, with biases."""
    return w[0] @ np.tanh(w[1] * x + w[2] * y + w[3])


def nand(a: bool, b: bool) -> bool:
    return not (a and b)


def parity(lengths: Iterable[int], kind: type = float) -> list:
    """An example for every list of bits of these lengths."""
    rows = [bits for n in lengths for bits in itertools.product((0, 1), repeat=n)]
    return [(([kind(bit) for bit in bits],), kind(sum(bits) % 2)) for bits in rows]


a = weight("a", (1, 8), type="Row")
b, c = (weight(name, (8, 1), type="Column") for name in "bc")
layers = Domain("layers", primitives=[fold, first, rest, scale, add, tanh, dot, a, b, c])
xor = layers.parse(
    "(lambda (fold (rest $0) (first $0)"
    " (lambda (lambda (dot a (tanh (add (scale b $1) (scale c $0))))))))"
)
"""s(0) = v(0), and s(n) = a . tanh(b * v(n) + c * s(n-1))."""

cells = Domain(
    "cells",
    primitives=[fold, first, rest, cell, weight("w", (4, 8), type="Cell")],
    constants={"0.0": 0.0, "1.0": 1.0},
)
gates = Domain("gates", primitives=[fold, nand], constants={"false": False})
