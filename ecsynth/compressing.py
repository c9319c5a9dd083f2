"""`compress`: compression alone, of a snapshot or of an untyped corpus."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar

from ecsynth.api import keeping
from ecsynth.compression import Settings, compile_kernel, compress_library, objective
from ecsynth.compression.corpus import TOKEN
from ecsynth.compression.size import compress_corpus
from ecsynth.errors import EcsynthError, located
from ecsynth.files.reading import PathLike, read_json
from ecsynth.files.snapshots import snapshot_from_json
from ecsynth.language.inference import infer_type
from ecsynth.language.program import leaves
from ecsynth.language.readable import readable
from ecsynth.language.types import split
from ecsynth.model.domain import Domain
from ecsynth.model.frontier import Frontier
from ecsynth.model.library import Library
from ecsynth.model.serial import frontier_to_json, library_to_json
from ecsynth.runs import settings as runs
from ecsynth.runs.budget import Budget
from ecsynth.runs.compilation import announce_here, load_kernel

if TYPE_CHECKING:
    import networkx

C = TypeVar("C", bound="Compression")
Stop = Callable[[], bool]

SNAPSHOT_EFFORT = 3.0
"""More than a learning run spends, which compresses many times and has to explore as well."""


@dataclass(frozen=True)
class Invented:
    """An entry of the library. `uses` counts its calls in the rewritten programs, `needs` names
    the entries that its body calls, and `type` is None in an untyped corpus."""

    name: str
    arity: int
    body: str
    type: str | None
    uses: int
    needs: tuple[str, ...]


@dataclass(frozen=True)
class Compression:
    """`before` and `after` are the objective of a snapshot, or the size of a corpus with its
    library. An invention comes after those that it needs. `seconds` leaves out start-up."""

    inventions: list[Invented]
    before: float
    after: float
    seconds: float

    @property
    def graph(self) -> networkx.DiGraph[str]:
        """An edge leads from each invention's name to each that it needs."""
        import networkx  # slow to import

        needs: dict[str, Iterable[str]] = {item.name: item.needs for item in self.inventions}
        return networkx.DiGraph(needs)

    def to_json(self) -> dict[str, Any]:
        return {"before": self.before, "after": self.after, "seconds": self.seconds}


@dataclass(frozen=True)
class CorpusCompression(Compression):
    rewritten: list[str]

    def to_json(self) -> dict[str, Any]:
        abstractions = [_plain(invention) for invention in self.inventions]
        return {"abstractions": abstractions, "rewritten": self.rewritten} | super().to_json()


@dataclass(frozen=True)
class SnapshotCompression(Compression):
    library: Library
    frontiers: list[Frontier]
    settings: Settings
    source: Mapping[str, Any]

    def to_json(self) -> dict[str, Any]:
        """A snapshot again, with the terms under which it was scored."""
        frontiers = [
            {**given, "programs": frontier_to_json(frontier)["programs"]}
            for given, frontier in zip(self.source["frontiers"], self.frontiers, strict=True)
        ]
        return {
            **self.source,
            "DSL": library_to_json(self.library),
            "frontiers": frontiers,
            "pseudoCounts": self.settings.pseudo_counts,
            "aic": self.settings.aic,
            "structurePenalty": self.settings.structure_penalty,
            "inventions": [_plain(invention) for invention in self.inventions],
        } | super().to_json()


def _plain(invention: Invented) -> dict[str, Any]:
    return asdict(invention) | {"needs": list(invention.needs)}


def compress(
    source: PathLike | Mapping[str, Any] | Sequence[str],
    *,
    domain: Domain | PathLike | None = None,
    time: float | None = None,
    **settings: Any,
) -> SnapshotCompression | CorpusCompression:
    """Invent a library for a snapshot in DreamCoder's form or a list of programs in Stitch's.

    source: the data, or the path of a JSON file that holds it.
    domain: gives a snapshot's types. By default, the installed one that has all its primitives.
    time: seconds after which the best library so far is returned. After Ctrl-C, that is the
        `result` of `Interrupted`.
    settings: fields of `ecsynth.compression.Settings`, such as `inventions` and `arity`. They
        take the place of a snapshot's own, unless they are None.
    """
    budget = Budget(runs.Settings(time=sys.float_info.max if time is None else time))
    given = {name: value for name, value in settings.items() if value is not None}
    runs.configured(Settings, given)  # so that a fault in them is not put down to the file
    is_path = isinstance(source, str | os.PathLike)
    with located(source) if is_path else nullcontext():
        data = read_json(source) if isinstance(source, str | os.PathLike) else source
        if isinstance(data, Mapping):
            library, frontiers, own = snapshot_from_json(data, domain)
            chosen = Settings(**{"effort": SNAPSHOT_EFFORT, **own, **given})
            return _within(budget, partial(_compress_snapshot, data, library, frontiers, chosen))
        if not isinstance(data, list | tuple):
            raise EcsynthError("expected a list of programs, or a snapshot with DSL and frontiers")
        if domain is not None:
            raise EcsynthError("a list of programs is untyped, so it takes no domain")
        for number, program in enumerate(data, 1):
            if not isinstance(program, str):
                raise EcsynthError(f"program {number}: expected text, found {program!r:.40}")
        return _within(budget, partial(_compress_corpus, data, Settings(**given)))


def _within(budget: Budget, work: Callable[[Stop], C]) -> C:
    """Load the kernel, and do the work until it ends, the time is spent, or Ctrl-C is pressed."""
    load_kernel("compression", compile_kernel, partial(announce_here, "compression", budget.pause))
    budget.resume()
    with budget.interruptible():
        result = work(lambda: budget.interrupted or budget.left <= 0)
        interrupted, budget.interrupted = budget.interrupted, False
    if interrupted:
        with keeping(lambda: result):
            raise KeyboardInterrupt
    return result


def _compress_corpus(programs: Sequence[str], settings: Settings, stop: Stop) -> CorpusCompression:
    start = monotonic()
    abstractions, rewritten, before, after = compress_corpus(programs, settings, stop=stop)
    uses = Counter(TOKEN.findall(" ".join(rewritten)))
    inventions = []
    for name, arity, body in abstractions:
        needs = tuple(other.name for other in abstractions if other.name in TOKEN.findall(body))
        inventions.append(Invented(name, arity, body, None, uses[name], needs))
    return CorpusCompression(inventions, before, after, monotonic() - start, rewritten)


def _compress_snapshot(
    data: Mapping[str, Any],
    start_library: Library,
    frontiers: list[Frontier],
    settings: Settings,
    stop: Stop,
) -> SnapshotCompression:
    start = monotonic()
    before = objective(start_library, frontiers, settings)
    library, frontiers = compress_library(start_library, frontiers, settings, stop=stop)
    if library is not start_library:
        options = library.reweighted(frontiers), library
        library = max(options, key=lambda option: objective(option, frontiers, settings))
        frontiers = [_rescored(frontier, library) for frontier in frontiers]
    after = objective(library, frontiers, settings)
    inventions, seconds = _describe(library, frontiers), monotonic() - start
    return SnapshotCompression(
        inventions, before, after, seconds, library, frontiers, settings, data
    )


def _rescored(frontier: Frontier, library: Library) -> Frontier:
    """Unlike `Frontier.rescored`, this keeps the order."""
    priors = [library.log_prior(entry.program, frontier.request) for entry in frontier.entries]
    pairs = zip(frontier.entries, priors, strict=True)
    return replace(frontier, entries=tuple(e._replace(log_prior=prior) for e, prior in pairs))


def _describe(library: Library, frontiers: Sequence[Frontier]) -> list[Invented]:
    uses = Counter(leaf for f in frontiers for entry in f.entries for leaf in leaves(entry.program))
    described = []
    for invention in sorted(library.inventions, key=lambda i: str(i).count("#")):
        called, t = set(leaves(invention.body)), infer_type(invention)
        needs = tuple(library.names[other] for other in library.inventions if other in called)
        body = readable(invention.body, library.names)
        name, arity = library.names[invention], len(split(t)[0])
        described.append(Invented(name, arity, body, str(t), uses[invention], needs))
    return described
