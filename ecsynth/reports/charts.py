"""Where the marks of a chart and of a library's graph go, in pixels. Templates draw them."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

Point = tuple[float, float]

LEFT, RIGHT, TOP, BOTTOM = 52, 348, 10, 160
TICKS, HUGE = 4, 1e15
GRAPH_WIDTH, ROW_HEIGHT, LOOSE_ROW_HEIGHT, GAP, CHARACTER = 1080, 84, 36, 14, 7.6


class Line(NamedTuple):
    """`kind` is "line", or "band" for the outline of a spread."""

    points: Sequence[Point]
    kind: str = "line"
    colour: int = 0
    label: str = ""


class Chart(NamedTuple):
    title: str
    lines: list[tuple[Line, list[Point]]]
    """Each with its points in pixels."""
    x_ticks: list[tuple[float, int]]
    y_ticks: list[tuple[float, int]]


def chart(title: str, lines: Sequence[Line], *, from_zero: bool = True) -> Chart:
    """Lines over the iterations. Points that are not finite are left out."""
    lines = [line._replace(points=[p for p in line.points if abs(p[1]) < HUGE]) for line in lines]
    points = [point for line in lines for point in line.points] or [(1, 0)]
    last = max(2, *(x for x, _ in points))
    heights = [y for _, y in points] + [0] * from_zero
    y_ticks = _ticks(min(heights), max(heights))

    def across(x: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (x - 1) / (last - 1), 1)

    def up(y: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (y - y_ticks[0]) / (y_ticks[-1] - y_ticks[0]), 1)

    return Chart(
        title,
        [(line, [(across(x), up(y)) for x, y in line.points]) for line in lines],
        [(across(x), x) for x in range(1, int(last) + 1, math.ceil(last / 10))],
        [(up(y), y) for y in y_ticks],
    )


def _ticks(low: float, high: float) -> range:
    """Round whole numbers that span an interval."""
    least = max((high - low) / TICKS, 1)
    unit = 10 ** math.floor(math.log10(least))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least)
    first = math.floor(low / step) * step
    return range(first, max(math.ceil(high / step) * step, first + step) + 1, step)


class Node(NamedTuple):
    x: float
    y: float
    width: float


class Graph(NamedTuple):
    nodes: dict[int, Node]
    width: float
    height: float


def graph(labels: Sequence[str], uses: Mapping[int, Sequence[int]]) -> Graph:
    """Each invention stands below those that it uses, which come before it in `uses`, and as near
    to them as its row allows. Those that have no link fill the last rows."""
    used = {other for own in uses.values() for other in own}
    widths = [CHARACTER * len(label) + 22 for label in labels]
    depths: dict[int, int] = {}
    rows = defaultdict[int, list[int]](list)
    for node, own in uses.items():
        depths[node] = 1 + max((depths[other] for other in own), default=-1)
        rows[depths[node]] += [node] * bool(own or node in used)
    linked = [row for _, row in sorted(rows.items()) if row]
    width = max([GRAPH_WIDTH, *(sum(widths[node] + GAP for node in row) for row in linked)])
    nodes: dict[int, Node] = {}
    y = LOOSE_ROW_HEIGHT / 2.0
    if linked:  # the users of one invention are easier to follow if what they use stands together
        rank = {other: node for node, own in reversed(list(uses.items())) for other in own}
        linked[0].sort(key=rank.__getitem__)
    for depth, row in enumerate(linked):
        if depth:
            row.sort(key=lambda node: statistics.fmean(nodes[other].x for other in uses[node]))
        gap, x = (width - sum(widths[node] for node in row)) / len(row), 0.0
        for node in row:
            nodes[node] = Node(round(x + (gap + widths[node]) / 2), y, round(widths[node]))
            x += gap + widths[node]
        y += ROW_HEIGHT if row is not linked[-1] else 1.5 * LOOSE_ROW_HEIGHT
    x = 1.0
    for node in sorted(uses.keys() - nodes.keys()):
        if x + widths[node] > width:
            x, y = 1.0, y + LOOSE_ROW_HEIGHT
        nodes[node] = Node(round(x + widths[node] / 2), y, round(widths[node]))
        x += widths[node] + GAP
    return Graph(nodes, width, max((n.y for n in nodes.values()), default=0) + LOOSE_ROW_HEIGHT / 2)
