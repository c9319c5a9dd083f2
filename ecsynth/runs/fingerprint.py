"""What a saved run remembers of its primitives and tasks, to notice when it is given others."""

from __future__ import annotations

import hashlib
import platform
import re
from collections.abc import Mapping, Sequence
from importlib import metadata

from ecsynth.language.program import Constant, Primitive
from ecsynth.language.syntax import parse_type
from ecsynth.language.values import identity
from ecsynth.model.domain import Domain
from ecsynth.model.task import Task

Fingerprint = dict[str, str]

ADDRESS = re.compile(r" at 0x[0-9a-f]+>")
MOST_NAMED = 5


def versions() -> dict[str, str]:
    """What a result under a budget of steps depends on, beside its input and settings."""
    packages = {name: metadata.version(name) for name in ("ecsynth", "numpy", "numba")}
    system = f"{platform.system()} {platform.machine()}"
    return packages | {"python": platform.python_version(), "platform": system}


def of_primitives(domain: Domain) -> Fingerprint:
    return {
        name: str(p.type) + (f" {_digest(p.meaning.value)}" if type(p.meaning) is Constant else "")
        for name, p in domain.primitives.items()
    }


def signatures(primitives: Fingerprint) -> dict[str, Primitive]:
    """Primitives that have the types which a fingerprint records, and no meaning."""
    types = {name: re.sub(" [0-9a-f]{16}$", "", text) for name, text in primitives.items()}
    return {name: Primitive(name, parse_type(text)) for name, text in types.items()}


def of_tasks(tasks: Sequence[Task]) -> Fingerprint:
    return {t.name: _digest([str(t.type), float(t.solved_at), t.examples]) for t in tasks}


def differences(kind: str, saved: Mapping[str, str], given: Mapping[str, str]) -> list[str]:
    cases = {
        "missing": [name for name in saved if name not in given],
        "new": [name for name in given if name not in saved],
        "changed": [name for name in saved if given.get(name, saved[name]) != saved[name]],
    }
    return [f"{case} {kind}: {some(names)}" for case, names in cases.items() if names]


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(map(repr, names[:MOST_NAMED])) + more


def _digest(value: object) -> str:
    return hashlib.sha256(_text(identity(value)).encode()).hexdigest()[:16]


def _text(key: object) -> str:
    """An identity as text that is the same in every process, wherever the domain's file lies."""
    if isinstance(key, tuple):
        return f"({' '.join(map(_text, key))})"
    if isinstance(key, frozenset):
        return f"{{{' '.join(sorted(map(_text, key)))}}}"
    if isinstance(key, type):
        return key.__name__
    return type(key).__name__ if ADDRESS.search(text := ascii(key)) else text
