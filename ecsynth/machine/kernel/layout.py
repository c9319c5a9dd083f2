"""The kernel's data.

A value is an id: 0 is undefined, a positive id is an atom that only Python can look into, and a
negative id `-n` is the list `lists[n]`, of ids in `items`. Equal values have one id.

A term is an operator and its argument terms, in eta-long form. A function argument is just the
lambda's body. An environment is a chain of cells on one stack, named by its innermost cell.

A bank holds the terms of one type in one scope, one for each behaviour on the probe rows of that
scope, in order of level. A level is a cost in half nats, by which the search is ordered.
"""

from __future__ import annotations

from enum import IntEnum
from typing import Any

import numpy as np

UNDEFINED = 0
NOWHERE = -1
"""The empty environment, a key that is not in the index, a bank that nothing waits for."""
PLAIN = -2
"""In place of a cell's closure environment: the cell holds a value, not a term."""
RECURSIVE = -3
"""Likewise: the cell is a fixpoint's recursive function, and holds the cell of its body."""
CONCRETE = -1
"""The pattern of a value that a primitive looks at. Otherwise a pattern is 0, 1 or 2: the depth
of the lists around elements that it only moves about."""

MAX_ARITY = 12
GIVEN_CELL = MAX_ARITY
"""In a scan, the cell after those of the holes. It has the row's `given` value."""
MAX_LEVEL, MAX_POSTPONED = 190, 12
MAX_RECURSION = 6000
"""In cells of the stack. It keeps the processor's own stack small."""
MISS_TICKS, OPEN_TICKS = 50, 10_000
"""Work is counted in ticks. Evaluating a node takes one, and calling Python or giving a bank its
productions this many."""


class Kind(IntEnum):
    CONSTANT = 0  # `operand` is its value
    VARIABLE = 1  # `operand` is its de Bruijn index
    HOLE = 2  # `operand` is the cell that a scan fills
    GUESS = 3  # true or false, whichever helps
    FIXPOINT = 4  # `operand` is the position of its body
    INVENTION = 5  # `operand` is its body
    FUNCTION = 6  # a Python function of values
    TRACED = 7  # a Python function whose runs are recorded as plans


class Code(IntEnum):
    """The instructions of a plan. They work on a stack that starts as the call's arguments."""

    LOAD = 0  # push stack[a], or its element b if b >= 0
    ITEM = 1  # replace the top by its element a
    PUSH = 2  # push the value a
    PACK = 3  # replace the top a values by their list
    ASK = 4  # replace the top b values by what argument a gives for them
    SAME = 5  # replace the top two values by whether they are equal
    BRANCH = 6  # go where the top's shape under pattern b leads; it was a when recorded
    RETURN = 7
    UNKNOWN = 8  # the recorded run ended here


def record(*names: str, **typed: Any) -> np.dtype[Any]:
    """A record of 32-bit integers, and of other fields given with their types."""
    return np.dtype([*typed.items(), *((name, np.int32) for name in names)], align=True)


PER_ARGUMENT = (np.int32, (MAX_ARITY,))

STATE = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("evaluate", "python"),  # addresses of the two functions that the kernel calls
            *("ticks", "fuel", "full_fuel", "max_length", "halted", "false", "true"),
            *("guesses", "guessed"),  # the bits that GUESS reads, and how many it has read
            *("row", "row_environment"),  # the row whose values terms remember, if any
            *("lists", "items", "terms", "arguments", "behaviours", "members", "plans"),  # in use
            *("matrices", "productions", "banks", "cursors", "scans", "operators"),
            *("indexed", "hits", "unopened"),
        )
    ]
)
LIST = record("first", "length")
CELL = record("content", "closure", "parent", "depth")  # the calls that a fixpoint may yet nest
OPERATOR = record(
    "kind", "arity", "deferred", "operand", "depth", salt=np.int64, patterns=PER_ARGUMENT
)
INSTRUCTION = record("code", "a", "b")
TERM = record("operator", "first", "behaviour", "level", "row", "value", nats=np.float32)
SLOT = record("value", key=np.int64)
PRODUCTION = record(
    *("operator", "level", "arity"),
    *("tried", "postponed"),  # its candidates so far, and by how many levels it was put off
    ticks=np.int64,
    nats=np.float32,
    banks=PER_ARGUMENT,
)
CURSOR = record("arity", "level", "started", "steep", banks=PER_ARGUMENT, at=PER_ARGUMENT)
BANK = record(
    *("opened", "probes", "rows", "width"),  # the probes are a matrix in `matrices`
    *("first_production", "last_production", "production", "cursor"),
    "tried",
    *("members", "count", "capacity"),  # a stretch of `members`
    *("complete", "least"),  # levels below `complete` are done, and those below `least` empty
    ticks=np.int64,
    ends=(np.int32, (MAX_LEVEL + 1,)),  # ends[n] members have a level below n
)
SCAN = record(
    *("sketch", "matrix", "rows", "width"),  # a row is its environment, `given`, `wanted`
    *("tolerated", "distinct", "max_level", "max_hits", "first_row", "cursor"),
    max_nats=np.float32,
)

TABLES: dict[str, np.dtype[Any]] = {
    "states": STATE,
    "lists": LIST,
    "items": np.dtype(np.int32),
    "cells": CELL,
    "operators": OPERATOR,
    "plans": INSTRUCTION,
    "terms": TERM,
    "arguments": np.dtype(np.int32),
    "behaviours": np.dtype(np.int32),
    "members": np.dtype(np.int32),
    "matrices": np.dtype(np.int32),
    "productions": PRODUCTION,
    "banks": BANK,
    "cursors": CURSOR,  # one for each bank and each scan
    "scans": SCAN,
    "hits": np.dtype(np.int32),  # for each, the terms in its holes and then its value on each row
    "memo": SLOT,  # results of calls; a new one takes the slot of an old one
    "index": SLOT,  # lists, behaviours and plans; nothing is forgotten
    "old_index": SLOT,
}

Memory = Any
"""In compiled code, a pointer with each of TABLES as an attribute, and `state` for `states[0]`."""
