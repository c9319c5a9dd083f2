"""`report`, `rename` and `export`."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import overload

from ecsynth.api import Run, load, run_of
from ecsynth.errors import EcsynthError, located
from ecsynth.files.domains import load_domain
from ecsynth.files.reading import PathLike
from ecsynth.language.export import library_to_python
from ecsynth.model import serial
from ecsynth.model.domain import Domain
from ecsynth.reports import exhibits, pages
from ecsynth.reports.view import RunView
from ecsynth.runs import store
from ecsynth.runs.fingerprint import signatures


def report(*runs: Run | PathLike, out: PathLike | None = None) -> Path:
    """Write one self-contained page, and give its path. It needs no domain, and runs no code.

    runs: runs, their folders, or folders that hold runs at any depth, such as a sweep's.
    out: an .html file. By default report.html in the one folder given, or else in the current one.
    """
    if not runs:
        raise EcsynthError("give at least one run")
    given = [run if isinstance(run, Run) else _path(run) for run in runs]
    home = given[0].folder if isinstance(given[0], Run) else given[0]
    default = home if len(given) == 1 and home is not None and home.is_dir() else Path()
    path = default / pages.FILE if out is None else _target(out, ".html")
    if out is None and not pages.is_free(path):
        raise EcsynthError(f"{path} is not a page of ecsynth's, and is left alone; give --out")
    files = {f.resolve(): f for p in given if isinstance(p, Path) for f in _run_files(p)}
    common = os.path.commonpath([file.parent for file in files] or [Path()])
    views = [_view_of(run) for run in given if isinstance(run, Run)]
    for resolved, file in files.items():
        label = os.path.relpath(resolved.parent, common)
        views.append(_saved_view(file, resolved.parent.name if label == "." else label))
    store.write_whole(path, pages.page(views))
    return path


@overload
def rename(run: Run, names: Mapping[str, str]) -> Run: ...
@overload
def rename(run: PathLike, names: Mapping[str, str]) -> None: ...
def rename(run: Run | PathLike, names: Mapping[str, str]) -> Run | None:
    """Give inventions new names, as in {"f1": "double"}, in the run's folder and on its page.

    A Run is immutable, so for one of those the result is the Run with the new names.
    """
    if not isinstance(names, Mapping):
        raise EcsynthError(f"names is a dict such as {{'f1': 'double'}}, not {reprlib.repr(names)}")
    if not isinstance(run, Run):
        _rename_saved(_path(run), names)
        return None
    state = replace(run.record.state, model=run.library.renamed(names))
    if run.folder is not None:
        _rename_saved(run.folder, names, {name: str(i) for i, name in run.library.names.items()})
    return run_of(replace(run.record, state=state), run.domain, run.folder, run.tasks)


def export(
    run: Run | PathLike, out: PathLike | None = None, *, domain: Domain | PathLike | None = None
) -> str:
    """The source of a Python module with the run's inventions and solutions, also written to `out`.

    domain: where the module finds the primitives: an installed domain's name, or a domain file.
        By default, where the run's domain was loaded from. A run's folder names none.
    """
    if domain is None and not isinstance(run, Run):
        raise EcsynthError("a run's folder names no code, so give its domain too")
    loaded = run.domain if isinstance(run, Run) and domain is None else load_domain(domain or "")
    if loaded.source is None:
        raise EcsynthError(
            f"the module must load domain {loaded.name!r} from somewhere: give its installed name "
            "or its file as domain="
        )
    run = run if isinstance(run, Run) else load(_path(run), loaded)
    serial.library_from_json(serial.library_to_json(run.library), loaded.primitives)
    groups = {
        name: {task.name: task.programs[0].program for task in results if task.solved}
        for name, results in (("solutions", run.train), ("test_solutions", run.test))
    }
    source = library_to_python(run.library.names, groups, loaded.source)
    if out is not None:
        path = _target(out, ".py")
        if path.exists() and Path(loaded.source).exists() and path.samefile(loaded.source):
            raise EcsynthError(f"{path} is the domain's own file, and is left alone")
        store.write_whole(path, source)
    return source


def _path(run: object) -> Path:
    if not isinstance(run, str | os.PathLike):
        raise EcsynthError(f"a run is a Run or a folder, not {reprlib.repr(run)}")
    if not (path := Path(run)).exists():
        raise EcsynthError(f"{path}: no such file or folder")
    return path


def _target(out: PathLike, suffix: str) -> Path:
    """The suffix keeps a slip from replacing a run or a task file."""
    if (path := Path(out)).suffix.lower() != suffix:
        raise EcsynthError(f"{path}: the name of the file to write must end in {suffix}")
    return path


def _run_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if (path / store.RUN_FILE).exists():
        return [path / store.RUN_FILE]
    if found := sorted(path.rglob(store.RUN_FILE)):
        return found
    raise EcsynthError(f"{path}: there is no {store.RUN_FILE} in it, at any depth")


def _saved_view(file: Path, label: str) -> RunView:
    data = store.read_data(file)
    shown = exhibits.read(file.parent) if file.name == store.RUN_FILE else exhibits.Exhibits()
    with located(file):
        return RunView(label, data, shown)


def _view_of(run: Run) -> RunView:
    if run.folder is not None:
        shown = exhibits.read(run.folder)
    else:
        from ecsynth.reports.making import make  # imports the workers' libraries

        shown = make(run.domain, run.record, *run.tasks)
    label = run.domain.name if run.folder is None else run.folder.name
    return RunView(label, store.data_of(run.record), shown)


def _rename_saved(path: Path, names: Mapping[str, str], meant: Mapping[str, str] = {}) -> None:
    """`meant` has the inventions that the caller knows by the old names."""
    folder = path.parent if path.name == store.RUN_FILE else path
    file = folder / store.RUN_FILE
    if not file.exists():
        raise EcsynthError(f"{path}: not a run's folder")
    with store.locked(folder):
        data = store.read_data(file)
        with located(file):
            library = serial.library_from_json(data.library, signatures(data.primitives))
            saved = {name: str(invention) for invention, name in library.names.items()}
            if any(meant.get(old, saved.get(old)) != saved.get(old) for old in names):
                raise EcsynthError("the saved library has changed since; load the run again")
            data.library = serial.library_to_json(library.renamed(names))
        store.write_data(data, folder)
        if (page := folder / pages.FILE).exists() and pages.is_free(page):
            report(folder)
