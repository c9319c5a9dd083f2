"""Fitting real constants. Arrays have a line for each candidate and a column for each example."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ecsynth.language.values import RELATIVE_TOLERANCE

Reals = NDArray[np.float64]

ROUNDING = 1e-11
"""The relative error that arithmetic alone may leave in a constant."""

DROPPED_BITS = 12
"""Of the 24 in a single-precision real. Values that agree then seldom get different keys."""


def proportions(lines: Reals) -> NDArray[np.int64]:
    """A key for each line, which its multiples share."""
    columns = np.arange(lines.shape[1])
    ratios = (lines / (lines @ np.exp(columns / 7))[:, None] + 0.0).astype(np.float32)
    bins = ratios.view(np.int32) >> DROPPED_BITS
    keys: NDArray[np.int64] = bins @ np.int64(1_000_003) ** columns
    return keys


def equal(lines: Reals, others: Reals) -> NDArray[np.bool_]:
    """Which lines agree, each within the tolerance. `0/0` is no number, and agrees with nothing."""
    return np.asarray((abs(lines - others) < 2 * RELATIVE_TOLERANCE * abs(others)).all(axis=-1))


def steady(lines: Reals) -> NDArray[np.bool_]:
    """Which lines hold one number."""
    return equal(lines, lines[..., :1])


def interval(line: Reals) -> tuple[float, float]:
    """The constant that a steady line estimates, and how far from it the true one may be."""
    centre = float(np.median(line))
    return centre, float(np.ptp(line)) + ROUNDING * abs(centre)


def shortest(centre: float, error: float) -> float:
    """The decimal of fewest digits in an interval, so that 1.9999999999999998 is 2."""
    decimals = (float(f"{centre:.{digits}g}") for digits in range(1, 18))
    return next((decimal for decimal in decimals if abs(decimal - centre) <= error), centre)
