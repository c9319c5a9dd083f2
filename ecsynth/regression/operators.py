"""The operators of formulas. Each is one function of floats, from which its loop is compiled."""

from __future__ import annotations

import ctypes
import functools
import inspect
import itertools
import keyword
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsynth.errors import EcsynthError
from ecsynth.language.evaluation import Evaluator
from ecsynth.language.program import Function, Primitive, Program
from ecsynth.language.types import REAL, arrow, split

Reals = NDArray[np.float64]
Operator = str | Callable[..., float]

TRIED = (0.5, 2.0, -0.5, 0.0, 1.0, -3.0, 1e-3, 30.0, 1e3)

LOOP = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3, ctypes.c_int64)
"""The first arguments, the second ones, the results, and their number."""


@dataclass(frozen=True, eq=False)
class Arithmetic(Function):
    """The meaning of an operator. A worker may wrap `call`, and leaves the `definition` alone."""

    definition: Callable[..., float] = float


def _primitive(name: str, function: Callable[..., float]) -> Primitive:
    signature = arrow(*[REAL] * (_count(function) + 1))
    return Primitive(name, signature, Arithmetic(function, definition=function))


def _count(function: Callable[..., float]) -> int:
    """How many arguments a function needs."""
    if isinstance(function, np.ufunc):
        return function.nin
    try:
        return sum(p.default is p.empty for p in inspect.signature(function).parameters.values())
    except ValueError:  # a built-in that does not say
        return 0


def add(a: float, b: float) -> float:
    return a + b


def sub(a: float, b: float) -> float:
    return a - b


def mul(a: float, b: float) -> float:
    return a * b


def div(a: float, b: float) -> float:
    return a / b


def sin(a: float) -> float:
    return math.sin(a)


def cos(a: float) -> float:
    return math.cos(a)


def exp(a: float) -> float:
    return math.exp(a)


def log(a: float) -> float:
    return math.log(a)


def sqrt(a: float) -> float:
    return math.sqrt(a)


def square(a: float) -> float:
    return a * a


def power(a: float, b: float) -> float:
    return math.pow(a, b)


def tan(a: float) -> float:
    return math.tan(a)


def tanh(a: float) -> float:
    return math.tanh(a)


def arcsin(a: float) -> float:
    return math.asin(a)


def arctan(a: float) -> float:
    return math.atan(a)


def absolute(a: float) -> float:
    return abs(a)


def minimum(a: float, b: float) -> float:
    return float(np.minimum(a, b))


def maximum(a: float, b: float) -> float:
    return float(np.maximum(a, b))


def mod(a: float, b: float) -> float:
    return a % b


_FUNCTIONS: dict[str, Callable[..., float]] = {
    "add": add, "sub": sub, "mul": mul, "div": div, "sin": sin, "cos": cos, "exp": exp, "log": log,
    "sqrt": sqrt, "square": square, "pow": power, "tan": tan, "tanh": tanh, "arcsin": arcsin,
    "arctan": arctan, "abs": absolute, "min": minimum, "max": maximum, "mod": mod,
}  # fmt: skip
BUNDLED = {name: _primitive(name, function) for name, function in _FUNCTIONS.items()}
DEFAULT = ("add", "sub", "mul", "div", "sin", "cos", "exp", "log", "sqrt", "square")


def operators(given: Iterable[Operator] | str) -> list[Primitive]:
    """The primitives for some names and functions, or for names with commas between them."""
    listed = [name.strip() for name in given.split(",")] if isinstance(given, str) else given
    if not isinstance(listed, Iterable):
        raise EcsynthError(f"operators is a list of names and functions, not {given!r}")
    found = list(map(_operator, dict.fromkeys(listed)))
    names = [primitive.name for primitive in found]
    if twice := [name for name in names if names.count(name) > 1]:
        raise EcsynthError(f"two operators are called {twice[0]!r}")
    return found


def _operator(given: Operator) -> Primitive:
    if isinstance(given, str) and given in BUNDLED:
        return BUNDLED[given]
    if not callable(given):
        raise EcsynthError(f"no operator {given!r}: there are {', '.join(BUNDLED)}")
    name = getattr(given, "__name__", "")
    if not name.isidentifier() or keyword.iskeyword(name):
        raise EcsynthError(f"operator {given!r} needs a name: define it with `def`")
    if (count := _count(given)) not in (1, 2):
        raise EcsynthError(f"operator {name}: it must take one float or two")
    _try_out(name, given, count)
    return _primitive(name, given)


def _try_out(name: str, function: Callable[..., float], count: int) -> None:
    """To raise is to have no value, so a slip in the code would otherwise go unseen."""
    for arguments in itertools.product(TRIED, repeat=count):
        try:
            with np.errstate(all="ignore"):
                float(function(*arguments))
            return
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
    raise EcsynthError(f"operator {name} gave no number on any input that was tried: {cause}")


def function_of(operator: Primitive) -> Callable[..., float]:
    assert isinstance(operator.meaning, Arithmetic)
    return operator.meaning.definition


def bundled_name(operator: Primitive) -> str | None:
    """Which bundled operator this is, whatever it is called, also as a copy in a worker."""
    defined = getattr(operator.meaning, "definition", None)
    return next((name for name, function in _FUNCTIONS.items() if function is defined), None)


def loop(operator: Primitive) -> Any:
    """The operator over rows, as a LOOP. Where it has no value, the result is not finite."""
    arity = len(split(operator.type)[0])
    return _loop(function_of(operator), arity, bundled_name(operator))


@functools.cache
def _loop(function: Callable[..., float], arity: int, name: str | None) -> Any:
    import numba

    def unary(a: Any, _: Any, out: Any, count: int) -> None:
        for i in range(count):
            try:
                out[i] = function(a[i])
            except Exception:
                out[i] = math.nan

    def binary(a: Any, b: Any, out: Any, count: int) -> None:
        for i in range(count):
            try:
                out[i] = function(a[i], b[i])
            except Exception:
                out[i] = math.nan

    rows, pointer = (unary, binary)[arity - 1], numba.types.CPointer(numba.float64)
    rows.__qualname__ = f"rows_of_{name}"  # a cache file and a symbol of its own
    signature = numba.void(pointer, pointer, pointer, numba.int64)
    try:
        if inspect.isfunction(function):
            numba.extending.register_jitable(error_model="numpy")(function)
        compiled = numba.cfunc(signature, cache=bool(name), error_model="numpy")(rows)
    except (numba.core.errors.NumbaError, numba.core.errors.UnsupportedBytecodeError):
        # Any Python may be an operator. What numba cannot compile runs the same loop, slowly.
        compiled = ctypes.CFUNCTYPE(None, *[ctypes.POINTER(ctypes.c_double)] * 3, ctypes.c_int64)(
            rows
        )
        made = ctypes.cast(compiled, LOOP)
    else:
        made = LOOP(compiled.address)
    made.code = compiled  # type: ignore[attr-defined]  # keeps it alive
    return made


def address(operator: Primitive) -> int:
    return ctypes.cast(loop(operator), ctypes.c_void_p).value or 0


class Rows:
    """The semantics in which a value is an array of floats."""

    def constant(self, value: Any) -> Reals:
        return np.asarray(value, np.float64)

    def call(self, primitive: Primitive, arguments: Sequence[Reals]) -> Reals:
        given = [np.asarray(a, order="C") for a in np.broadcast_arrays(*arguments)]
        out = np.empty_like(given[0])
        loop(primitive)(given[0].ctypes.data, given[-1].ctypes.data, out.ctypes.data, out.size)
        return out


def over_rows(program: Program) -> Evaluator:
    """A first-order program of reals, as a function of arrays."""
    return Evaluator(program, semantics=Rows())
