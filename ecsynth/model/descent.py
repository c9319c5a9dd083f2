"""Minimising a differentiable loss over named arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
from autograd import value_and_grad
from autograd.misc import flatten
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import OptimizeResult, minimize
from threadpoolctl import ThreadpoolController

Arrays = dict[str, NDArray[np.float64]]

THREADS = ThreadpoolController()
"""Those of BLAS only spin while autograd runs, and their number would change the rounding."""


class Minimum(NamedTuple):
    arrays: Arrays
    loss: float
    steps: int
    """How many times the loss and its gradient were computed."""


def minimise(
    loss: Callable[[Arrays], Any],
    start: Mapping[str, ArrayLike],
    *,
    steps: int,
    enough: float = -np.inf,
    deadline: float = np.inf,
) -> Minimum:
    """The least loss that L-BFGS meets from `start`. The loss is written with `autograd.numpy`.

    It stops at a loss of `enough`, at a local minimum, or after the line search in which the
    steps run out or `time.monotonic` passes `deadline`. The loss is infinite if no point had a
    finite loss and gradient.
    """
    flat, named = flatten({name: np.asarray(array, dtype=float) for name, array in start.items()})
    # The last term keeps autograd from warning where the loss ignores the arrays.
    sloped = value_and_grad(lambda point: loss(named(point)) + 0.0 * point[0])
    best, least = flat, np.inf

    def visit(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        nonlocal best, least
        value, slope = sloped(point)
        if not (np.isfinite(value) and np.isfinite(slope).all()):
            # A finite wall makes the line search step back, where NaN or infinity would end it.
            return least + abs(least) + 1, np.zeros_like(point)
        if value < least:
            best, least = point.copy(), float(value)
        return value, slope

    def stop(intermediate_result: OptimizeResult) -> None:
        if intermediate_result.fun <= enough or monotonic() > deadline:
            raise StopIteration

    options = {"maxfun": steps, "maxiter": steps, "ftol": 0.0, "gtol": 0.0}
    with np.errstate(all="ignore"), THREADS.limit(limits=1):
        result = minimize(visit, flat, jac=True, method="L-BFGS-B", callback=stop, options=options)
    return Minimum(named(best), least, result.nfev)
