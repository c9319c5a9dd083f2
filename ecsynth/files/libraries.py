"""Library files."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from ecsynth.errors import located
from ecsynth.files.domains import load_domain
from ecsynth.files.reading import PathLike, read_json
from ecsynth.model.domain import Domain
from ecsynth.model.library import Library
from ecsynth.model.serial import library_from_json
from ecsynth.recognition.network import Recogniser
from ecsynth.runs import store


def read_library(path: PathLike, domain: Domain | PathLike) -> Library:
    """The library in a run's folder, a library file, a snapshot or the output of `learn --json`."""
    domain = load_domain(domain)
    if os.path.isdir(path):
        return store.read(Path(path), domain).state.model
    with located(path):
        match data := read_json(path):
            case {"DSL": inner} | {"library": inner}:
                data = inner
        library = library_from_json(data, domain.primitives, domain.grammar)
    return replace(library, continuation=library.continuation or domain.continuation)


def read_recogniser(path: PathLike) -> Recogniser | None:
    """The recognition model in a run's folder or file. Other libraries have none."""
    file = Path(path, store.RUN_FILE) if Path(path).is_dir() else path
    with located(file):
        match read_json(file):
            case {"version": _, "recognition": dict(data)}:
                with located("recognition"):
                    return Recogniser.from_json(data)
    return None
