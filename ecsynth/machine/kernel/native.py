"""What numba has to be taught: one pointer to all the tables, and calls by address.

With these, kernel functions pass a single word about and count no references, and they call each
other recursively without numba knowing.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, models, register_model

from ecsynth.machine.kernel.layout import TABLES

F = TypeVar("F", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
WORD = ir.IntType(64)


class MemoryType(types.Type):  # type: ignore[misc]
    """Points to an address and a length for each of some tables, such as TABLES."""

    def __init__(self, name: str, tables: Mapping[str, Any]) -> None:
        super().__init__(name)
        self.tables = tables


MEMORY = MemoryType("Memory", TABLES)
SIGNATURE = types.int64(MEMORY, types.int64, types.int64, types.int64)
register_model(MemoryType)(models.OpaqueModel)


def compiled(function: F) -> F:
    """Compile a function for use inside the kernel only."""
    jit = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)
    return cast(F, jit(function))


def inlined(function: F) -> F:
    jit = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **OPTIONS)
    return cast(F, jit(function))


def entered(function: Callable[..., int], signature: Any = SIGNATURE) -> Any:
    """Compile a function through which a kernel is entered."""
    return numba.cfunc(signature, **OPTIONS)(function)


def _attribute_type(tables: Mapping[str, Any], name: str) -> Any:
    if name == "state":
        return numba.from_dtype(tables["states"])
    return types.Array(numba.from_dtype(tables[name]), 1, "C") if name in tables else None


class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = MemoryType

    def generic_resolve(self, kind: MemoryType, name: str) -> Any:
        return _attribute_type(kind.tables, name)


def _table(context: Any, builder: Any, kind: MemoryType, memory: Any, name: str) -> Any:
    table = "states" if name == "state" else name
    words = builder.bitcast(memory, WORD.as_pointer())
    first = 2 * list(kind.tables).index(table)
    address, length = (builder.load(cgutils.gep(builder, words, first + i)) for i in (0, 1))
    t = _attribute_type(kind.tables, name)
    if name == "state":
        return builder.inttoptr(address, context.get_value_type(t))
    array, size = context.make_array(t)(context, builder), WORD(kind.tables[table].itemsize)
    data = builder.inttoptr(address, array.data.type)
    context.populate_array(
        array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None
    )
    return array._getvalue()


def _call_at(_: Any, address: Any, memory: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = ir.FunctionType(WORD, [argument.type for argument in arguments[1:]])
        return builder.call(builder.inttoptr(arguments[0], function.as_pointer()), arguments[1:])

    return types.int64(types.int64, *SIGNATURE.args), generate


infer_getattr(_Attributes)
imputils.lower_getattr_generic(MemoryType)(_table)
call_at: Callable[[int, Any, int, int, int], int] = intrinsic(_call_at)
