"""What DreamCoder's compressor is given: a library, frontiers, and the terms of the objective."""

from __future__ import annotations

from typing import Any, NamedTuple

import msgspec

from ecsynth.errors import EcsynthError, located
from ecsynth.files.domains import installed_domains, load_domain
from ecsynth.files.reading import PathLike
from ecsynth.model.domain import Domain
from ecsynth.model.frontier import Frontier
from ecsynth.model.library import Library
from ecsynth.model.serial import (
    LibraryData,
    frontier_from_json,
    library_from_json,
    validated,
)


class SnapshotData(msgspec.Struct, rename="camel"):
    library: dict[str, Any] = msgspec.field(name="DSL")
    frontiers: list[Any] = msgspec.field()
    arity: int | None = None
    pseudo_counts: float | None = None
    aic: float | None = None
    structure_penalty: float | None = None


class Snapshot(NamedTuple):
    library: Library
    frontiers: list[Frontier]
    settings: dict[str, Any]
    """Those that the snapshot gives, under the names that `Settings` has for them."""


def snapshot_from_json(data: Any, domain: Domain | PathLike | None = None) -> Snapshot:
    """Types come from `domain`, or else from the installed one that has all the primitives."""
    read = validated(data, SnapshotData)
    with located("DSL"):
        productions = validated(read.library, LibraryData).productions
    names = [p.expression for p in productions if not p.expression.startswith("#")]
    primitives = (_covering(names) if domain is None else load_domain(domain)).primitives
    with located("DSL"):
        library = library_from_json(read.library, primitives)
    frontiers = []
    for number, item in enumerate(read.frontiers, 1):
        name = item.get("name", item.get("task")) if isinstance(item, dict) else None
        with located(f"frontier {number}" + (f" ({name!r})" if name else "")):
            frontiers.append(frontier_from_json(item, primitives, library))
    fields = ("arity", "pseudo_counts", "aic", "structure_penalty")
    settings = {field: getattr(read, field) for field in fields}
    return Snapshot(library, frontiers, {k: v for k, v in settings.items() if v is not None})


def _covering(names: list[str]) -> Domain:
    """Of the domains that have all these primitives, the one with the fewest others."""
    domains = [load_domain(name) for name in sorted(installed_domains())]

    def missing(domain: Domain) -> list[str]:
        return [name for name in names if name not in domain.primitives]

    closest = min(domains, key=lambda domain: (len(missing(domain)), len(domain.primitives)))
    if lacking := missing(closest):
        raise EcsynthError(
            f"no installed domain has all of the library's primitives (the closest, "
            f"{closest.name}, lacks {', '.join(map(repr, lacking[:5]))}): name one with --domain"
        )
    return closest
