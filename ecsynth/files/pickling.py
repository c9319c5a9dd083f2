"""Getting users' code to a worker, which cannot import a domain file, a script or a notebook.

cloudpickle sends functions and classes by value. Importing this module teaches it three more things
that such code often has: two pickle themselves by name, and the third holds a lock.
"""

from __future__ import annotations

import functools
from types import ModuleType
from typing import Any, NewType

import cloudpickle


def send_by_value(module: ModuleType) -> None:
    cloudpickle.register_pickle_by_value(module)


def _reduce_cache(function: Any) -> Any:
    by_value = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    if function.__module__ not in by_value and "<locals>" not in function.__qualname__:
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
