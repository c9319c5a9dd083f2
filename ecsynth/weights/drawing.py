"""A graph as SVG. Values flow from left to right, and each weight has a colour of its own."""

from __future__ import annotations

import graphlib
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from html import escape
from typing import Any

import numpy as np

from ecsynth.errors import EcsynthError
from ecsynth.weights.graphs import Node, size

MAX_NODES = 2000
MAX_CELLS = 16
"""The rows and the columns of a weight that are shown."""

MARGIN, GAP, HEIGHT, ROW, LETTER = 16, 22, 36, 52, 8
CELL_WIDTH, CELL_HEIGHT = 48, 20
COLOURS = ("#ffd98a", "#b9e4b0", "#d9c4f0", "#a9e2e0", "#f7c1da", "#e0dca0")
POSITIVE, NEGATIVE = "#e8734a", "#4a90d9"


def svg(output: Node, weights: Mapping[str, Any]) -> str:
    """The graph that leads to `output`, above a table of each of the weights."""
    colours = dict(zip(weights, itertools.cycle(COLOURS)))
    operands = _operands(output)
    columns = _columns(output, operands)
    rows = max(map(len, columns))
    boxes: dict[Node, tuple[float, float, float]] = {}
    x = float(MARGIN)
    for column in reversed(columns):
        width = 16 + LETTER * max(max(len(n.label), len(n.note), 2) for n in column)
        for row, node in enumerate(column):
            boxes[node] = x, MARGIN + ROW * (row + (rows - len(column)) / 2), width
        x += width + GAP
    parts = [_edge(boxes[o], boxes[node]) for node in operands for o in operands[node]]
    for node, (left, top, wide) in boxes.items():
        fill = colours[node.label] if node.weight else "#eef0f3" if node.operands else "white"
        parts.append(_box(left, top, wide, HEIGHT, fill, rx=6))
        parts.append(_text(left + wide / 2, top + (15 if node.note else 22), node.label, 13))
        parts.append(_text(left + wide / 2, top + 29, node.note, 11))
    right, bottom = x - GAP, MARGIN + ROW * rows
    x, top = MARGIN, bottom
    for name, value in weights.items():
        cells = np.atleast_2d(value).reshape(-1, np.shape(np.atleast_1d(value))[-1])
        shown = cells[:MAX_CELLS, :MAX_CELLS]
        title = f"{name} {size(np.shape(value))}" + " (corner)" * (shown.size < cells.size)
        wide = max(CELL_WIDTH * shown.shape[1], LETTER * (len(title) + 1))
        parts.append(_box(x, top, wide, CELL_HEIGHT, colours[name]))
        parts.append(_text(x + wide / 2, top + 14, title, 13))
        parts += _cells(shown, x, top + CELL_HEIGHT, wide / shown.shape[1])
        right, bottom = max(right, x + wide), max(bottom, top + CELL_HEIGHT * (len(shown) + 1))
        x += wide + GAP
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{right + MARGIN}" '
        f'height="{bottom + MARGIN}" font-family="DejaVu Sans, sans-serif" text-anchor="middle">'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
    )


def _operands(output: Node) -> dict[Node, list[Node]]:
    """Each use of a weight gets a node of its own, so that no edge crosses the whole picture."""
    operands: dict[Node, list[Node]] = {}
    pending = [output]
    while pending:
        if (node := pending.pop()) not in operands:
            operands[node] = [replace(o) if o.weight else o for o in node.operands]
            pending += operands[node]
        if len(operands) > MAX_NODES:
            raise EcsynthError(f"the graph has more than {MAX_NODES} nodes, too many to draw")
    return operands


def _columns(output: Node, operands: Mapping[Node, list[Node]]) -> list[list[Node]]:
    """The nodes by their longest path to the output, each column in the order of its readers."""
    depths = {output: 0}
    for node in reversed(list(graphlib.TopologicalSorter(operands).static_order())):
        for operand in operands[node]:
            depths[operand] = max(depths.get(operand, 0), depths[node] + 1)
    columns: list[list[Node]] = [[output], *([] for _ in range(max(depths.values())))]
    for depth, column in enumerate(columns[:-1], 1):
        read = dict.fromkeys(o for node in column for o in operands[node])
        columns[depth] += [o for o in read if depths[o] == depth]
    return columns


def _cells(values: Any, left: float, top: float, width: float) -> Iterator[str]:
    largest = abs(values).max() or 1.0
    for (row, column), value in np.ndenumerate(values):
        x, y = left + column * width, top + row * CELL_HEIGHT
        fill = POSITIVE if value > 0 else NEGATIVE
        yield _box(x, y, width, CELL_HEIGHT, fill, opacity=0.8 * abs(value) / largest)
        digits = f"{value:.2f}" if abs(value) < 100 else f"{value:.0e}"
        yield _text(x + width / 2, y + 14, digits, 11)


def _edge(source: tuple[float, float, float], target: tuple[float, float, float]) -> str:
    """One that skips columns arches, so as not to seem to enter the nodes that it passes."""
    x1, y1 = source[0] + source[2], source[1] + HEIGHT / 2
    x2, y2 = target[0], target[1] + HEIGHT / 2
    lift = ROW if x2 - x1 > GAP else 0
    curve = f"M{x1},{y1} C{x1 + GAP / 2},{y1 + lift} {x2 - GAP / 2},{y2 + lift} {x2},{y2}"
    return f'<path d="{curve}" fill="none" stroke="#667"/>'


def _box(
    x: float, y: float, width: float, height: float, fill: str, rx: int = 0, opacity: float = 1
) -> str:
    return (
        f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{rx}" fill="{fill}" '
        f'fill-opacity="{opacity:.2f}" stroke="#99a"/>'
    )


def _text(x: float, y: float, text: str, points: int) -> str:
    legal = "".join(c if c.isprintable() else "?" for c in text)
    return f'<text x="{x}" y="{y}" font-size="{points}">{escape(legal)}</text>' if text else ""
