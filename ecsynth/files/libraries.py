"""Library files."""

from __future__ import annotations

from dataclasses import replace

from ecsynth.files.reading import PathLike, read_json
from ecsynth.model.domain import Domain
from ecsynth.model.library import Library
from ecsynth.model.serial import library_from_json, located


def read_library(path: PathLike, domain: Domain) -> Library:
    """The library in a file: on its own, in a snapshot, or in the output of `learn --json`."""
    with located(path):
        match data := read_json(path):
            case {"DSL": inner} | {"library": inner}:
                data = inner
        library = library_from_json(data, domain.primitives)
    return replace(library, continuation=library.continuation or domain.continuation)
