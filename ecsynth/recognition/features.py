"""What the network sees of a task: named numbers, which follow from the types of its values."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from numbers import Real
from typing import Any

import numpy as np

from ecsynth.errors import EcsynthError
from ecsynth.language.values import identity, plain, state
from ecsynth.model.domain import Domain
from ecsynth.model.task import Task

MAX_EXAMPLES, MAX_ITEMS, MAX_DEPTH, MAX_FIELDS = 12, 64, 2, 6

Features = Iterator[tuple[str, float]]


def features(domain: Domain, task: Task) -> dict[str, float]:
    """Those of a prepared task: the domain's own if it has any."""
    if domain.features is not None:
        return _own(domain, task)
    columns: dict[str, list[float]] = defaultdict(list)
    examples = task.examples[:MAX_EXAMPLES]
    for inputs, output in examples:
        measures = [*_named("output", _described(output))]
        for number, value in enumerate(inputs):
            measures += _named(f"input {number}", _described(value))
            measures += _named(f"from input {number}", _compared(value, output))
        for name, measure in dict(measures).items():
            columns[name].append(float(measure))
    found = {f"type {task.request}": 1.0}
    for name, column in columns.items():
        found[name] = sum(map(_squashed, column)) / len(examples)
        if len(column) == len(examples) > 1 and math.isclose(min(column), max(column)):
            found[f"{name} never varies"] = found[f"{name} is always {column[0]:.3g}"] = 1.0
    return found


def _own(domain: Domain, task: Task) -> dict[str, float]:
    assert domain.features is not None
    try:
        given = domain.features(task)
        pairs = given.items() if isinstance(given, Mapping) else enumerate(given)
        return {str(name): _squashed(float(value)) for name, value in pairs}
    except Exception as error:  # it is users' code
        raise EcsynthError(f"the features of task {task.name!r}: {error!r}") from error


def _squashed(measure: float) -> float:
    return math.asinh(measure) if math.isfinite(measure) else 0.0


def _named(prefix: str, found: Features) -> Features:
    return ((f"{prefix} {name}", measure) for name, measure in found)


def _items(value: Any) -> list[Any] | None:
    """The first members of a collection, in an order that no hash sets."""
    if isinstance(value, np.ndarray):
        return list(value.ravel()[:MAX_ITEMS].tolist())
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)[:MAX_ITEMS]
    if isinstance(value, list | tuple | str | dict):
        return list(islice(value, MAX_ITEMS))
    return None


def _plain(value: Any) -> Any:
    """An array of no dimensions has no length, and is taken for its number."""
    return plain(value[()] if isinstance(value, np.ndarray) and not value.ndim else value)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and abs(value) < 1e100  # type: ignore[operator, unused-ignore]


def _described(value: Any, depth: int = 0) -> Features:
    value = _plain(value)
    if _is_number(value):
        yield from {"value": value, "zero": value == 0, "even": value % 2 == 0}.items()
    elif isinstance(value, complex):
        yield from {"real": value.real, "imaginary": value.imag}.items()
    elif (items := _items(value)) is not None:
        yield from _collection(items, len(value), depth)
    elif depth <= MAX_DEPTH:
        fields = state(value) or getattr(value, "__dict__", {}).values()
        for number, field in enumerate(islice(fields, MAX_FIELDS)):
            yield from _named(f"field {number}", _described(field, depth + 1))


def _collection(items: list[Any], length: int, depth: int) -> Features:
    yield from {"length": length, "empty": not items}.items()
    if not items:
        return
    yield "distinct", len(set(map(identity, items))) / len(items)
    if all(map(_is_number, items)):
        yield from {"least": min(items), "most": max(items)}.items()
        yield "ascending", all(a <= b for a, b in pairwise(items))
    if all(isinstance(item, str) and len(item) == 1 for item in items):
        for character in items:
            yield f"has {_kind(character)}", 1
        yield f"starts with {_kind(items[0])}", 1
        yield f"ends with {_kind(items[-1])}", 1
    elif depth < MAX_DEPTH:
        columns = defaultdict(list)
        for item in items:
            for name, measure in _described(item, depth + 1):
                columns[name].append(measure)
        for name, column in columns.items():
            yield f"mean {name}", statistics.fmean(column)
            yield f"distinct {name}", len({round(measure, 3) for measure in column})


def _kind(character: str) -> str:
    if not character.isalnum():
        return repr(character)
    return "digit" if character.isdigit() else "capital" if character.isupper() else "letter"


def _compared(given: Any, wanted: Any) -> Features:
    """How an output stands to an input."""
    given, wanted = _plain(given), _plain(wanted)
    sources, results = _items(given), _items(wanted)
    if _is_number(given) and _is_number(wanted):
        yield from {"more by": wanted - given, "greater": wanted > given}.items()
        if given:
            yield "ratio", wanted / given
    if sources is not None and results is not None:
        yield from _rearranged(list(map(identity, sources)), list(map(identity, results)))
        if len(sources) == len(results) > 0:
            yield from _named("first", _compared_atoms(sources[0], results[0]))
    elif sources is not None:
        yield from _member(wanted, sources)
        yield from _named("length", _compared(len(given), wanted))
    elif results is not None:
        yield from _member(given, results)
        yield from _named("to length", _compared(given, len(wanted)))


def _compared_atoms(given: Any, wanted: Any) -> Features:
    return _compared(given, wanted) if _is_number(given) else iter(())


def _member(value: Any, items: list[Any]) -> Features:
    keys, key = list(map(identity, items)), identity(value)
    yield "member", key in keys
    if key in keys:
        yield from {"place": keys.index(key), "from end": keys[::-1].index(key)}.items()
        if all(map(_is_number, items)):
            yield "members below", sum(item < value for item in items)
            yield "members above", sum(item > value for item in items)


def _rearranged(before: Sequence[Hashable], after: Sequence[Hashable]) -> Features:
    rest = iter(before)
    yield "longer by", len(after) - len(before)
    yield "length ratio", (len(after) + 1) / (len(before) + 1)
    yield "only selects", all(key in rest for key in after)
    yield "nothing new", set(after) <= set(before)
    yield "nothing lost", set(before) <= set(after)
    for name, step in ("start", 1), ("end", -1):
        shared = sum(1 for _ in _shared(before[::step], after[::step]))
        yield f"same {name}", shared
        yield f"whole at {name}", shared == min(len(before), len(after))
    for verb, keys, others in ("adds", after, before), ("drops", before, after):
        for key in keys:
            if isinstance(key, int | str) and key not in others:
                yield f"{verb} {_kind(key[:1]) if isinstance(key, str) else min(key, 10)}", 1


def _shared(first: Sequence[Hashable], second: Sequence[Hashable]) -> Iterator[Hashable]:
    for a, b in zip(first, second, strict=False):
        if a != b:
            return
        yield a
