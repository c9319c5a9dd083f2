"""The data of the inference kernel.

A tree is a program as a stretch of `nodes`, in prefix order. A node holds a symbol: a head, with
the number of lambdas around each of its arguments. Trees sit in `seats`; the one in seat DRAFT is
being written, and is kept by changing seats with another.

The model is an automaton that Python fills in as it is explored. A situation is a hole's type and
scope, and has options. An option leads to a frame: a call that awaits `pending` arguments, with
the situation of the next. A finished call's situation is its own hole, with what the call has shown
about type variables, and takes the frame around it to the next frame.

A behaviour is a term's value on each row of the task. A hypothesis is a distinct program, scored.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import Any, TypeVar, cast

import numba
import numpy as np

from ecsynth.machine.kernel.layout import record
from ecsynth.machine.kernel.native import OPTIONS

F = TypeVar("F", bound=Callable[..., Any])

DRAFT = 0
DEAD, DONE = -1, -2
"""In place of a situation: the draft is ill typed or too large, or it is complete."""
UNKNOWN, DEAD_END = 0, 1
"""The frame that Python has not been asked for yet, and the one whose situation is DEAD."""
ROOT = 0
UNOPENED = -1


class Command(IntEnum):
    MH = 0
    PRIOR = 1
    EVOLVE = 2
    RENEW = 3


class Ask(IntEnum):
    """What the kernel wants of Python. Scores come back in `answers`."""

    OPEN = 0  # the options of a situation
    ENTER = 1  # the frame for an option of a situation
    RESUME = 2  # the frame after an argument has left a situation
    WEIGH = 3  # the log-likelihood of a value on a row
    JUDGE = 4  # the log-likelihood and the user's prior term of the draft


class Move(IntEnum):
    REGENERATE = 0
    INSERT = 1
    DELETE = 2
    SWAP = 3


STATE = record(
    *("max_size", "rows", "width", "inputs"),  # the rows are a matrix in the search kernel
    *("first_term", "first_argument", "judged"),  # whether Python wants to see each program
    *("situation", "open", "owed"),  # the draft's next hole, its parent, and all its holes
    "limit",  # of the draft's size
    *("hypotheses", "spellings", "behaviours", "epoch", "full", "stuck", "finished"),
    *("cursor", "rungs", "population", "tournament", "elite", "patience"),
    "credit",  # generations that may yet pass with no fitter child; at 0 the next is drawn afresh
    **dict.fromkeys(("python", "random", "steps", "until", "burn_in"), np.int64),
    **dict.fromkeys(("insert_delete", "crossover", "goal"), np.float64),
)
PER_MOVE = (np.int64, (len(Move),))

TABLES: dict[str, np.dtype[Any]] = {
    "states": STATE,
    "answers": np.dtype(np.float64),
    "symbols": record("operator", "arity"),
    "situations": record("first", "count", "free"),  # free unless one leaf is all that fits
    "options": record("symbol", "frame", nats=np.float64, cumulative=np.float64),
    "frames": record("situation", "pending", "plain"),  # plain: next, if nothing is learned
    "nodes": record(
        *("symbol", "situation", "option", "end", "parent", "frame", "strict", "behaviour"),
        key=np.int64,
    ),
    "trees": record("first", "size", "free", "hypothesis", key=np.int64, nats=np.float64),
    "seats": np.dtype(np.int32),
    "chains": record(
        **dict.fromkeys(("proposed", "accepted"), PER_MOVE),
        **dict.fromkeys(("coldness", "count", "mean", "scatter"), np.float64),
    ),
    "values": np.dtype(np.int32),
    "behaviours": record("misses", log_likelihood=np.float64),
    "memo": record(key=np.int64, value=np.float64),  # a new entry takes the slot of an old one
    "hypotheses": record(
        *("misses", "first", "size"),  # `log_likelihood` leaves out the rows that are impossible
        **dict.fromkeys(("log_prior", "log_likelihood", "fitness"), np.float64),
        **dict.fromkeys(("visits", "found"), np.int64),
    ),
    "spellings": np.dtype(np.int32),  # the symbols of the hypotheses
}

Pool = Any
"""In compiled code, a pointer with each of TABLES as an attribute, and `state` for `states[0]`."""


def spliced(function: F) -> F:
    """Compile a function only as a part of its one caller. LLVM optimises all that a function
    calls again with it, so each level near the top of the kernel would cost seconds."""
    return cast(F, numba.njit(inline="always", **OPTIONS)(function))
