"""Puzzles on small coloured grids, which are numpy arrays."""

import random
from collections.abc import Callable
from typing import NewType

import numpy as np
from drawing import suite
from numpy.typing import NDArray

from ecsynth import Domain, constant

Grid = NewType("Grid", NDArray[np.int64])
Colour = NewType("Colour", int)
BLACK, RED, GREEN, BLUE = map(Colour, range(4))


def rotate(g: Grid) -> Grid:
    return np.rot90(g, -1)


def mirror(g: Grid) -> Grid:
    return np.fliplr(g)


def flip(g: Grid) -> Grid:
    return np.flipud(g)


def beside(left: Grid, right: Grid) -> Grid:
    return np.hstack([left, right])


def above(top: Grid, bottom: Grid) -> Grid:
    return np.vstack([top, bottom])


def overlay(front: Grid, back: Grid) -> Grid:
    if front.shape != back.shape:
        raise ValueError("the grids differ in shape")
    return np.where(front == BLACK, back, front)


def recolour(g: Grid, old: Colour, new: Colour) -> Grid:
    return np.where(g == old, new, g)


def crop(g: Grid) -> Grid:
    rows, columns = np.nonzero(g)
    return g[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def frame(g: Grid, colour: Colour) -> Grid:
    return np.pad(g, 1, constant_values=colour)


def top_row(g: Grid) -> Grid:
    return g[:1]


def cells(f: Callable[[Colour], Colour], g: Grid) -> Grid:
    return np.array([[f(cell) for cell in row] for row in g.tolist()])


def corner(g: Grid) -> Colour:
    return Colour(int(g[0, 0]))


def commonest(g: Grid) -> Colour:
    return Colour(int(np.bincount(g.ravel()).argmax()))


def count(g: Grid, colour: Colour) -> int:
    return int((g == colour).sum())


def height(g: Grid) -> int:
    return len(g)


def more(a: int, b: int) -> bool:
    return a > b


def same(a: Colour, b: Colour) -> bool:
    return a == b


def pick(test: bool, yes: Colour, no: Colour) -> Colour:
    return yes if test else no


def either(test: bool, yes: Grid, no: Grid) -> Grid:
    return yes if test else no


FUNCTIONS = {
    "half turn": lambda g: rotate(rotate(g)),
    "transpose": lambda g: mirror(rotate(g)),
    "width": lambda g: height(rotate(g)),
    "red cells": lambda g: count(g, RED),
    "bottom row": lambda g: top_row(flip(g)),
    "last corner": lambda g: corner(flip(mirror(g))),
    "red to blue": lambda g: recolour(g, RED, BLUE),
    "butterfly": lambda g: beside(g, mirror(g)),
    "reframe": lambda g: frame(crop(g), GREEN),
    "erase the corner's colour": lambda g: recolour(g, corner(g), BLACK),
    "fill with the commonest": lambda g: cells(lambda c: commonest(g), g),
    "symmetrise": lambda g: overlay(g, mirror(g)),
    "three in a row": lambda g: beside(g, beside(mirror(g), g)),
    "double frame": lambda g: frame(frame(g, RED), BLUE),
    "first and last rows": lambda g: above(top_row(g), top_row(flip(g))),
    "crop without red": lambda g: crop(recolour(g, RED, BLACK)),
    "mostly red": lambda g: more(count(g, RED), count(g, BLUE)),
    "tile": lambda g: above(beside(g, g), beside(g, g)),
    "two recolourings": lambda g: recolour(recolour(g, RED, GREEN), BLACK, BLUE),
    "silhouette": lambda g: cells(lambda c: pick(same(c, BLACK), BLACK, RED), g),
    "negative": lambda g: cells(lambda c: pick(same(c, BLACK), commonest(g), BLACK), g),
    "lay flat": lambda g: either(more(height(g), height(rotate(g))), rotate(g), g),
    "mirror if red first": lambda g: either(same(corner(g), RED), mirror(g), flip(g)),
    "kaleidoscope": lambda g: above(beside(g, mirror(g)), flip(beside(g, mirror(g)))),
    "shadow": lambda g: overlay(g, cells(lambda c: pick(same(c, BLACK), c, BLUE), flip(g))),
    "framed pair": lambda g: beside(frame(crop(g), RED), frame(mirror(crop(g)), BLUE)),
    "swap red and blue": lambda g: cells(
        lambda c: pick(same(c, RED), BLUE, pick(same(c, BLUE), RED, c)), g
    ),
    "frame by majority": lambda g: frame(g, pick(more(count(g, RED), count(g, BLUE)), RED, BLUE)),
    "colourways": lambda g: above(
        beside(g, recolour(g, RED, GREEN)), beside(recolour(g, BLUE, RED), flip(g))
    ),
    "paint with a colour": lambda g, colour: frame(recolour(g, BLACK, colour), colour),
    "show only a colour": lambda g, colour: crop(
        cells(lambda c: pick(same(c, colour), c, BLACK), g)
    ),
    "the redder of two": lambda g, h: either(more(count(g, RED), count(h, RED)), g, h),
}
TYPES = {
    "last corner": "Grid -> Colour",
    "paint with a colour": "Grid -> Colour -> Grid",
    "show only a colour": "Grid -> Colour -> Grid",
}


def some_grid(generator: random.Random) -> Grid:
    rows, columns = generator.randint(2, 5), generator.randint(2, 5)
    colours = generator.choices(range(4), [generator.randint(1, 6), 1, 1, 1], k=rows * columns)
    return np.array(colours).reshape(rows, columns)


domain = Domain(
    "grids",
    primitives=[
        *(rotate, mirror, flip, beside, above, overlay, recolour, crop, frame, top_row, cells),
        *(corner, commonest, count, height, more, same, pick, either),
        *(constant(name, i, "Colour") for i, name in enumerate(["black", "red", "green", "blue"])),
    ],
    **suite(
        FUNCTIONS, {"g": some_grid, "h": some_grid, "colour": lambda r: r.randint(1, 3)}, TYPES
    ),
)
