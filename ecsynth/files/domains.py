"""Finding a domain: installed under an entry point, or defined by a Python file."""

from __future__ import annotations

import importlib.metadata
import os
import re
import reprlib
import sys
import traceback
import types
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ecsynth.errors import EcsynthError
from ecsynth.files.pickling import send_by_value
from ecsynth.files.reading import PathLike
from ecsynth.model.domain import Domain
from ecsynth.model.grammar.grammar import Grammar

ENTRY_POINTS = "ecsynth.domains"


def installed_domains() -> dict[str, importlib.metadata.EntryPoint]:
    return {point.name: point for point in importlib.metadata.entry_points(group=ENTRY_POINTS)}


def load_domain(source: Domain | Grammar | PathLike) -> Domain:
    """The installed domain of that name, the `domain` that a Python file defines, or a grammar's.

    The file is run, as any Python module would be.
    """
    if isinstance(source, Domain):
        return source
    if isinstance(source, Grammar):
        return Domain("grammar", grammar=source)
    if not isinstance(source, str | os.PathLike):
        raise EcsynthError(f"a domain is a Domain, a name or a path, not {reprlib.repr(source)}")
    installed, path = installed_domains(), Path(source)
    if isinstance(source, str) and source in installed:
        with _blamed(source):
            found = installed[source].load()
    elif os.path.isfile(path):
        found = getattr(_run(path), "domain", None)
    elif os.path.isfile(f"{source}.py"):
        raise EcsynthError(
            f"{source}: no installed domain has that name; did you mean {source}.py?"
        )
    else:
        raise EcsynthError(
            f"{source}: no such Python file, and no installed domain has that name "
            f"(installed: {', '.join(sorted(installed))})"
        )
    if not isinstance(found, Domain):
        raise EcsynthError(f"{source}: it must define `domain = Domain(name, primitives=[...])`")
    found.source = (
        source if isinstance(source, str) and source in installed else str(path.resolve())
    )
    return found


def _run(path: Path) -> types.ModuleType:
    """The file as a module. It and the modules beside it travel to workers by value."""
    module = types.ModuleType("ecsynth_domain_" + re.sub(r"\W", "_", path.stem))
    module.__file__ = str(path)
    folder, earlier = path.resolve().parent, set(sys.modules)
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    sys.modules[module.__name__] = module  # where dataclasses look annotations up
    with _blamed(str(path)):
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    for name in {module.__name__, *sys.modules.keys() - earlier}:
        if name == module.__name__ or (folder / f"{name}.py").is_file():
            send_by_value(sys.modules[name])
    return module


@contextmanager
def _blamed(file: str) -> Iterator[None]:
    """Turn whatever the block raises into one message, with the last line of `file` to run."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        cause = str(error)
        if isinstance(error, SyntaxError) and error.filename == file:
            lines, cause = [error.lineno], error.msg
        if not isinstance(error, EcsynthError):
            cause = f"{type(error).__name__}: {cause}"
        place = f"{file}, line {lines[-1]}" if lines and lines[-1] else file
        raise EcsynthError(f"{place}: {cause}") from None
