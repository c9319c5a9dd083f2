"""Compiled arithmetic over rows.

A tape is a formula in postfix order: a line of `Step` columns for each node, and an array of
numbers, which are its coefficients and powers. `values` and `slopes` have a line for each node and
a column for each row of data. An operator is called by the address of its loop.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import IntEnum
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from ecsynth.regression.operators import Reals

F = TypeVar("F", bound=Callable[..., Any])
Integers = NDArray[np.int64]

NUDGE = 1e-7
"""The relative step of the finite difference that gives an operator's slope."""
FAR = 1e30
"""The residual of a row on which a formula has no value."""


class Kind(IntEnum):
    NUMBER, COLUMN, PLUS, TIMES, POWER, CALL = range(6)


class Step(IntEnum):
    """DETAIL is the position of a number or a column, or the address of a loop."""

    KIND, LEFT, RIGHT, DETAIL = range(4)


def _compiled(function: F) -> F:
    return cast(F, numba.njit(cache=True, error_model="numpy", _nrt=False)(function))


def _call_loop(_: Any, address: Any, a: Any, b: Any, out: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        arrays = zip(signature.args[1:4], given[1:4], strict=True)
        passed = [context.make_array(t)(context, builder, v).data for t, v in arrays] + [given[4]]
        function = ir.FunctionType(ir.VoidType(), [value.type for value in passed])
        builder.call(builder.inttoptr(given[0], function.as_pointer()), passed)

    return numba.void(numba.int64, a, b, out, numba.int64), generate


call_loop: Callable[[int, Reals, Reals, Reals, int], None] = intrinsic(_call_loop)


@_compiled
def closest(
    address: int, by_row: Reals, target: Reals, bound: float, abandon: bool, room: Reals, alive: Any
) -> tuple[float, int, int, int]:
    """The least squared error below `bound` of a binary operator on two terms, those terms, and
    the number of values computed. `by_row` has a column for each term. All the right arguments
    go through one row together, and those whose error has reached the bound go no further."""
    lefts, rights, results, errors = room[0], room[1], room[2], room[3]
    best_left, best_right, computed = -1, -1, 0
    for left in range(by_row.shape[1]):
        count = by_row.shape[1]
        for i in range(count):
            alive[i], errors[i] = i, 0.0
        for row in range(len(target)):
            for i in range(count):
                lefts[i], rights[i] = by_row[row, left], by_row[row, alive[i]]
            call_loop(address, lefts, rights, results, count)
            computed += count
            kept = 0
            for i in range(count):
                error = errors[i] + (results[i] - target[row]) ** 2
                alive[kept], errors[kept] = alive[i], error
                kept += error < bound or not abandon
            count = kept
        for i in range(count):
            if errors[i] < bound:
                bound, best_left, best_right = errors[i], left, alive[i]
    return bound, best_left, best_right, computed


@_compiled
def _raise(bases: Reals, power: float, out: Reals) -> None:
    """Whole and half powers are products, which are many times quicker than `pow`."""
    size = abs(power)
    if size > 8 or 2 * size != math.floor(2 * size):
        for i in range(len(out)):
            out[i] = bases[i] ** power
        return
    half = size != math.floor(size)
    for i in range(len(out)):
        out[i] = math.sqrt(bases[i]) if half else 1.0
    for _ in range(int(size)):
        for i in range(len(out)):
            out[i] *= bases[i]
    for i in range(len(out) if power < 0 else 0):
        out[i] = 1 / out[i]


@_compiled
def forward(tape: Integers, numbers: Reals, columns: Reals, values: Reals) -> None:
    rows = columns.shape[1]
    for node in range(len(tape)):
        kind, detail = tape[node, Step.KIND.value], tape[node, Step.DETAIL.value]
        a, b = values[tape[node, Step.LEFT.value]], values[tape[node, Step.RIGHT.value]]
        out = values[node]
        if kind == Kind.NUMBER:
            for i in range(rows):
                out[i] = numbers[detail]
        elif kind == Kind.COLUMN:
            for i in range(rows):
                out[i] = columns[detail, i]
        elif kind == Kind.PLUS:
            for i in range(rows):
                out[i] = a[i] + b[i]
        elif kind == Kind.TIMES:
            for i in range(rows):
                out[i] = a[i] * b[i]
        elif kind == Kind.POWER:
            _raise(a, numbers[detail], out)
        else:
            call_loop(detail, a, b, out, rows)


@_compiled
def residuals(predicted: Reals, target: Reals, weights: Reals, out: Reals) -> None:
    for i in range(len(out)):
        error = (predicted[i] - target[i]) * weights[i]
        out[i] = error if abs(error) < FAR else FAR


@_compiled
def _through_call(tape: Integers, node: int, side: int, values: Reals, slopes: Reals) -> None:
    """The slope of one argument of an operator. The last line of `values` is spare."""
    left, right = tape[node, Step.LEFT.value], tape[node, Step.RIGHT.value]
    argument, nudged = values[tape[node, side]], values[len(tape)]
    out, rows = slopes[tape[node, side]], values.shape[1]
    step = 0.0
    for i in range(rows):
        step += abs(argument[i]) * NUDGE / rows
    for i in range(rows):
        nudged[i] = argument[i] + NUDGE * (abs(argument[i]) + 1e4 * step)
    a, b = (nudged, values[right]) if side == Step.LEFT else (values[left], nudged)
    call_loop(tape[node, Step.DETAIL.value], a, b, out, rows)
    for i in range(rows):
        out[i] = slopes[node, i] * (out[i] - values[node, i]) / (nudged[i] - argument[i])


@_compiled
def backward(
    tape: Integers, numbers: Reals, lines: Integers, values: Reals, slopes: Reals, jacobian: Reals
) -> None:
    """After `forward`, and given the slopes of the last node: those of all the others, and in
    `jacobian[lines[k]]` those of number k, unless its line is negative."""
    rows = values.shape[1]
    for node in range(len(tape) - 1, -1, -1):
        kind, detail = tape[node, Step.KIND.value], tape[node, Step.DETAIL.value]
        left, right = tape[node, Step.LEFT.value], tape[node, Step.RIGHT.value]
        a, b, da, db, d = values[left], values[right], slopes[left], slopes[right], slopes[node]
        if kind == Kind.PLUS:
            for i in range(rows):
                da[i] = db[i] = d[i]
        elif kind == Kind.TIMES:
            for i in range(rows):
                da[i], db[i] = d[i] * b[i], d[i] * a[i]
        elif kind == Kind.POWER:
            for i in range(rows):
                da[i] = d[i] * numbers[detail] * values[node, i] / a[i]
        elif kind == Kind.CALL:
            for side in range(Step.LEFT.value, Step.RIGHT.value + (left != right)):
                _through_call(tape, node, side, values, slopes)
        if (kind == Kind.NUMBER or kind == Kind.POWER) and lines[detail] >= 0:
            for i in range(rows):
                slope = d[i] * values[node, i] * math.log(a[i]) if kind == Kind.POWER else d[i]
                jacobian[lines[detail], i] = slope if math.isfinite(slope) else 0.0
