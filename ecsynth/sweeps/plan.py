"""A plan, from a TOML file or a dict, and the jobs that it stands for. See docs/sweeps.md."""

from __future__ import annotations

import difflib
import inspect
import itertools
import math
import os
import reprlib
import tomllib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec

from ecsynth import quantities
from ecsynth.errors import EcsynthError, located
from ecsynth.files.domains import installed_domains
from ecsynth.files.reading import PathLike, read_text
from ecsynth.model.domain import Domain
from ecsynth.model.serial import validated
from ecsynth.runs.settings import Settings, require_whole
from ecsynth.sweeps.job import COMMANDS, Job, contents
from ecsynth.sweeps.slurm import Slurm

T = TypeVar("T")
Table = dict[str, Any]
Entry = tuple[str, Domain | PathLike, Table]
"""A domain's name in the table, the domain, and its own settings."""
Variant = tuple[str, list[Table]]

MAX_CHARACTERS, MAX_DOTS, MAX_RUNS, MAX_NAME = 2**17, 500, 100_000, 200

PARAMETERS = {
    command: {
        name: parameter.default
        for name, parameter in inspect.signature(function).parameters.items()
        if name not in ("domain", "seed", "out", "progress")
    }
    for command, function in COMMANDS.items()
}
"""A plan can set whatever the functions take, but for what the sweep itself decides."""
DEFAULTS = {"command": "learn"} | PARAMETERS["solve"] | PARAMETERS["learn"]
PATHS = ("tasks", "test", "library")
PLACEMENT = ("jobs", "cluster")
"""The settings that say where a run is made. They may change while a sweep is under way."""
AMOUNTS: dict[str, Callable[[str], float]] = {
    "time": quantities.duration,
    "memory": quantities.memory,
}


class Written(msgspec.Struct):
    domains: Any
    seeds: Any = 1
    out: Any = None
    settings: Table = {}
    variants: Table = {}
    grid: Table = {}
    slurm: Table | None = None


@dataclass(frozen=True)
class Plan:
    out: Path
    jobs: list[Job]
    slurm: Slurm | None


def read_plan(source: Mapping[str, Any] | PathLike, out: PathLike | None) -> Plan:
    """Paths in a file are relative to it, and those in a dict to the current folder."""
    if isinstance(source, Mapping):
        with located("the plan"):
            return _plan(source, Path(), out, "sweep")
    if not isinstance(source, str | os.PathLike):
        raise EcsynthError(f"a plan is a dict or a path, not {reprlib.repr(source)}")
    with located(path := Path(source)):
        return _plan(_parsed(read_text(path)), path.parent, out, path.stem)


def _parsed(text: str) -> Table:
    if len(text) > MAX_CHARACTERS:
        raise EcsynthError(f"a plan may have {MAX_CHARACTERS:,} characters at most")
    for number, line in enumerate(text.split("\n"), 1):
        if line.count(".") > MAX_DOTS:  # tomllib's time and memory are quadratic in a dotted key
            raise EcsynthError(f"line {number} has more than {MAX_DOTS:,} dots; break it up")
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise EcsynthError(f"not TOML: {error}") from None
    except RecursionError:
        raise EcsynthError("it is nested too deeply") from None


def _plan(raw: Mapping[str, Any], base: Path, out: PathLike | None, name: str) -> Plan:
    written = _filled(Written, raw)
    with located("out"):
        own = _path(f"runs/{name}" if written.out is None else written.out, base)
        folder = own if out is None else _path(out, Path())
    with located("settings"):
        common = _settings(written.settings, base)
    with located("seeds"):
        seeds = _seeds(written.seeds)
    with located("domains"):
        domains = [_domain(entry, base) for entry in _listed(written.domains)]
        _distinct(name for name, _, _ in domains)
    grid = [list(_axis(key, values, base)) for key, values in written.grid.items()]
    count = len(domains) * len(seeds) * (len(written.variants) or 1) * math.prod(map(len, grid))
    if count > MAX_RUNS:
        raise EcsynthError(f"it has {count:,} runs, and a sweep may have {MAX_RUNS:,} at most")
    variants = list(_variants(written.variants, grid, base))
    _distinct(name for name, _ in variants)
    jobs = [job for domain in domains for job in _jobs(domain, common, variants, seeds, folder)]
    if written.slurm is None:
        return Plan(folder, jobs, None)
    with located("slurm"):
        slurm = _filled(Slurm, written.slurm)
        slurm.options(jobs)
    return Plan(folder, jobs, slurm)


def _jobs(
    entry: Entry, common: Table, variants: Iterable[Variant], seeds: list[int], out: Path
) -> Iterator[Job]:
    name, domain, own = entry
    digests = {}
    for variant, layers in variants:
        with located(f"domain {name!r}, variant {variant[:MAX_NAME]!r}"):
            command, settings = _merged([common, own, *layers])
            if (read := (command, *(str(settings.get(k)) for k in (*PATHS, "off")))) not in digests:
                digests[read] = contents(domain, command, settings)
            folder = out / _folder(name) / _folder(variant)
        asked = {key: value for key, value in settings.items() if key not in PLACEMENT}
        asked |= digests[read] | {"command": command}
        for seed in seeds:
            yield Job(
                name, variant, domain, command, settings, asked, seed, folder / f"seed-{seed}"
            )


def _filled(shape: type[T], table: Mapping[str, Any]) -> T:
    _require_known(table, inspect.signature(shape).parameters)
    return validated(table, shape)


def _require_known(keys: Iterable[object], known: Collection[str]) -> None:
    for key in keys:
        if key not in known:
            near = difflib.get_close_matches(str(key).lower(), known, 1)
            advice = f"did you mean {near[0]!r}? " if near else ""
            raise EcsynthError(f"no key {reprlib.repr(key)}; {advice}there are {', '.join(known)}")


def _listed(value: Any) -> Any:
    """One value stands for the list of it."""
    values = value if isinstance(value, list | tuple | range) else [value]
    if not values or values[MAX_RUNS:]:
        raise EcsynthError(f"the list must have from 1 to {MAX_RUNS:,} items")
    return values


def _seeds(given: Any) -> list[int]:
    seeds = validated(list(_listed(range(given) if type(given) is int else given)), list[int])
    require_whole("a seed", min(seeds), 0)
    require_whole("a seed", max(seeds), 0)
    _distinct(map(str, seeds))
    return seeds


def _distinct(names: Iterable[str]) -> None:
    """Some file systems ignore case."""
    [(name, count)] = Counter(name.casefold() for name in names).most_common(1)
    if count > 1:
        raise EcsynthError(f"{name!r} is there {count} times")


def _domain(entry: Any, base: Path) -> Entry:
    table = dict(entry) if isinstance(entry, Mapping) else {"domain": entry}
    if (domain := table.pop("domain", None)) is None:
        raise EcsynthError('a table in the list needs a domain, such as domain = "lists"')
    if not isinstance(domain, Domain) and domain not in list(installed_domains()):
        domain = _path(domain, base)
    usual = domain.name if isinstance(domain, Domain) else Path(domain).stem
    with located(usual):
        return validated(table.pop("name", usual), str), domain, _settings(table, base)


def _axis(key: str, values: Any, base: Path) -> Iterator[tuple[str, Table]]:
    with located("grid"):
        for value in _listed(values):
            setting = _settings({key: value}, base)
            words = value if isinstance(value, list | tuple) else [value]
            yield f"{key}={'+'.join(map(str, words))}", setting


def _variants(named: Table, grid: list[list[tuple[str, Table]]], base: Path) -> Iterator[Variant]:
    """Each named variant at each point of the grid."""
    axis = []
    for name, table in named.items():
        with located(f"variant {name!r}"):
            axis.append((validated(name, str), _settings(validated(table, Table), base)))
    for point in itertools.product(*filter(None, [axis, *grid])):
        yield (
            ",".join(name for name, _ in point) if point else "default",
            [table for _, table in point],
        )


def _settings(table: Table, base: Path) -> Table:
    _require_known(table, DEFAULTS)
    if "time" in table and "steps" in table:
        raise EcsynthError("give one budget: time or steps")
    settings = {}
    for key, value in table.items():
        with located(key):
            settings[key] = _value(key, value, base)
    return settings


def _value(key: str, value: Any, base: Path) -> Any:
    if key in PATHS:
        return _path(value, base)
    if key == "off":
        return sorted(validated([value] if isinstance(value, str) else value, set[str]))
    if key == "cluster":
        return validated(value, str)
    if key in AMOUNTS and isinstance(value, str):
        value = AMOUNTS[key](value)
    if key == "time":
        return validated(value, float)
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # 1e6
    return validated(value, int if DEFAULTS[key] is None else type(DEFAULTS[key]))


def _path(value: Any, base: Path) -> Path:
    if not isinstance(value, str | os.PathLike) or not str(value) or "\0" in str(value):
        raise EcsynthError(f"{reprlib.repr(value)} is not a path")
    return (base / os.path.expanduser(value)).absolute()


def _merged(layers: Iterable[Table]) -> tuple[str, Table]:
    """A later layer overrides an earlier one, whose budget it replaces by either kind."""
    merged: Table = {}
    for layer in layers:
        replaced = ("time", "steps") if "time" in layer or "steps" in layer else ()
        merged = {key: value for key, value in merged.items() if key not in replaced} | layer
    if (command := merged.pop("command", "learn")) not in COMMANDS:
        raise EcsynthError(f"command is {' or '.join(COMMANDS)}, not {reprlib.repr(command)}")
    if "time" not in merged and "steps" not in merged:
        raise EcsynthError("give a budget: time or steps")
    if command == "learn" and "library" in merged:
        raise EcsynthError('a library needs command = "solve"')
    require_whole("jobs", merged.get("jobs", 1), 1)
    Settings(**{f.name: merged[f.name] for f in fields(Settings) if f.name in merged})
    return command, {k: v for k, v in merged.items() if k in PARAMETERS[command] or k == "test"}


def _folder(name: str) -> str:
    """One folder for each name, which is neither hidden nor outside the sweep."""
    if not name.isprintable():
        raise EcsynthError("a name must be one line of text")
    word = quote(name, safe="=,+")
    if not 0 < len(word) <= MAX_NAME:
        raise EcsynthError(f"a name must have from 1 to {MAX_NAME} characters as a folder's name")
    return "%2E" + word[1:] if word.startswith(".") else word
