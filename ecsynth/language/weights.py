"""Learnable weights: primitives that have a shape, and get their values from training."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ecsynth.errors import EcsynthError, located
from ecsynth.language.annotations import constant
from ecsynth.language.program import (
    Abstraction,
    Application,
    Constant,
    Invention,
    Primitive,
    Program,
    leaves,
)
from ecsynth.language.types import Type
from ecsynth.language.values import MAX_SIZE


class Weight(Primitive):
    """In a template it has no meaning. Once trained it is a constant, and runs as any other."""

    __slots__ = ("scale", "shape")

    def __init__(
        self,
        name: str,
        type: Type,
        shape: tuple[int, ...],
        scale: float,
        meaning: Constant | None = None,
    ) -> None:
        super().__init__(name, type, meaning)
        self.shape, self.scale = shape, scale
        self._identify(0, name, type, shape, scale, meaning)

    def draw(self, rng: np.random.Generator) -> Any:
        return rng.normal(0.0, self.scale, self.shape or None)

    def holding(self, value: Any) -> Weight:
        return Weight(self.name, self.type, self.shape, self.scale, Constant(value))


def weight(
    name: str, shape: int | tuple[int, ...] = (), *, type: str | None = None, scale: float = 1.0
) -> Weight:
    """A learnable number or array, to go among a domain's primitives.

    type: by default `real` or `ndarray`. A NewType's name keeps arrays of different shapes apart.
    scale: the standard deviation of the normal draws from which training starts.
    """
    sizes = tuple(shape) if isinstance(shape, tuple | list) else (shape,)
    with located(f"weight {name}"):
        if not all(isinstance(n, int) and n > 0 for n in sizes):
            raise EcsynthError(f"a shape is positive whole numbers, as in (8, 1), not {shape!r}")
        if math.prod(sizes) >= MAX_SIZE:
            raise EcsynthError(f"an array holds fewer than {MAX_SIZE:,} numbers")
        if not (isinstance(scale, int | float) and 0 <= scale < math.inf):
            raise EcsynthError(f"scale is a number from 0 up, not {scale!r}")
    typed = constant(name, None, type or ("ndarray" if sizes else "real"))
    return Weight(name, typed.type, sizes, scale)


def weights_of(program: Program) -> dict[str, Weight]:
    """By name, in order of first use, those inside inventions included."""
    found: dict[str, Weight] = {}
    for leaf in dict.fromkeys(leaves(program)):
        if isinstance(leaf, Invention):
            found |= weights_of(leaf.body)
        elif isinstance(leaf, Weight):
            found[leaf.name] = leaf
    return found


def with_values(program: Program, values: Mapping[str, Any]) -> Program:
    """The program in which each weight holds the value that goes by its name."""
    return replace_leaves(
        program, lambda leaf: leaf.holding(values[leaf.name]) if isinstance(leaf, Weight) else leaf
    )


def replace_leaves(term: Program, new: Callable[[Program], Program]) -> Program:
    """Put `new(leaf)` for each leaf from left to right, inside inventions too."""
    match term:
        case Application(function, argument):
            return Application(replace_leaves(function, new), replace_leaves(argument, new))
        case Abstraction(body) | Invention(body):
            return type(term)(replace_leaves(body, new))
    return new(term)
