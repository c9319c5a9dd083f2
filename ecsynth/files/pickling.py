"""Getting users' code to a worker, which cannot import a domain file, a script or a notebook.

cloudpickle sends functions and classes by value. Importing this module teaches it four more things
that such code often has: three pickle themselves by name, and the fourth holds a lock.
"""

from __future__ import annotations

import functools
import sys
import typing
from types import ModuleType
from typing import Any, NewType

import cloudpickle


def send_by_value(module: ModuleType) -> None:
    cloudpickle.register_pickle_by_value(module)


def _is_importable(item: Any) -> bool:
    return item.__module__ not in {"__main__", *cloudpickle.list_registry_pickle_by_value()}


def _reduce_alias(alias: Any) -> Any:
    if _is_importable(alias):
        return alias.__reduce__()
    kind: Any = type(alias)
    make = functools.partial(kind, type_params=alias.__type_params__)
    return make, (alias.__name__, alias.__value__)


def _reduce_cache(function: Any) -> Any:
    if _is_importable(function) and "<locals>" not in function.__qualname__:
        return function.__reduce__()
    return _cached, (function.__wrapped__, function.cache_parameters())


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


cloudpickle.Pickler.dispatch_table.update(
    {
        NewType: lambda t: (NewType, (t.__name__, t.__supertype__)),
        type(functools.cache(len)): _reduce_cache,
        functools.cached_property: lambda p: (type(p), (p.func,), {"attrname": p.attrname}),
    }
)
if sys.version_info >= (3, 12):
    cloudpickle.Pickler.dispatch_table[typing.TypeAliasType] = _reduce_alias
