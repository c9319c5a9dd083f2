"""The network, as plain arrays: one hidden layer, and an output for each production and rule."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from ecsynth.errors import EcsynthError
from ecsynth.model.guide import Guide, Route
from ecsynth.model.library import VARIABLE, Decision, Library
from ecsynth.model.serial import validated

DIGITS, LARGEST = 4, 1e3

Floats = NDArray[np.float64]


class Lesson(NamedTuple):
    features: Mapping[str, float]
    decisions: Sequence[Decision]
    routes: Sequence[Route] = ()
    weight: float = 1.0


class RecogniserData(msgspec.Struct):
    features: list[str]
    productions: list[str]
    rules: list[str]
    arrays: dict[str, list[list[float]]]


@dataclass(frozen=True, eq=False, repr=False)
class Recogniser:
    """Productions go by their text, so it serves any library that shares some of them."""

    features: list[str]
    productions: list[str]
    rules: list[str]
    arrays: Mapping[str, Floats]

    def __repr__(self) -> str:
        return f"<Recogniser of {len(self.features)} features>"

    def guides(self, seen: Sequence[Mapping[str, float]], library: Library) -> list[Guide]:
        """One for each task, given its features."""
        offsets, shifts = outputs(self.arrays, table(seen, self.features), len(self.productions))
        known = {str(p): p for p in (VARIABLE, *library.weights)}
        columns = {known[text]: i for i, text in enumerate(self.productions) if text in known}
        return [
            Guide({p: row[i] for p, i in columns.items()}, dict(zip(self.rules, own, strict=True)))
            for row, own in zip(offsets.tolist(), shifts.tolist(), strict=True)
        ]

    def with_rules_times(self, factor: float) -> Recogniser:
        scale = [1.0] * len(self.productions) + [factor] * len(self.rules)
        last = {name: self.arrays[name] * scale for name in ("output", "bias")}
        return replace(self, arrays={**self.arrays, **last})

    def to_json(self) -> dict[str, Any]:
        arrays = {name: array.tolist() for name, array in self.arrays.items()}
        return dict(
            msgspec.to_builtins(RecogniserData(self.features, self.productions, self.rules, arrays))
        )

    @classmethod
    def from_json(cls, raw: object) -> Recogniser:
        data = validated(raw, RecogniserData)
        width = len(next(iter(data.arrays.get("threshold", ())), ()))
        wanted = shapes(len(data.features), width, len(data.productions) + len(data.rules))
        for name, (height, width) in wanted.items():
            rows = data.arrays.get(name, [])
            if [len(row) for row in rows] != [width] * height or not np.all(np.abs(rows) < LARGEST):
                raise EcsynthError(f"its array {name!r} is not {height} by {width} small numbers")
        arrays = {name: np.reshape(data.arrays[name], shape) for name, shape in wanted.items()}
        return cls(data.features, data.productions, data.rules, arrays)


def shapes(features: int, width: int, outputs: int) -> dict[str, tuple[int, int]]:
    return {
        "hidden": (features, width),
        "threshold": (1, width),
        "output": (width, outputs),
        "bias": (1, outputs),
    }


def table(seen: Sequence[Mapping[str, float]], names: Sequence[str]) -> Floats:
    rows = [[features.get(name, 0.0) for name in names] for features in seen]
    return np.array(rows).reshape(len(seen), len(names))


def outputs(arrays: Mapping[str, Any], inputs: Floats, productions: int, xp: Any = np) -> Any:
    """The offsets of the productions and of the rules. `xp` is numpy, or autograd's copy of it."""
    hidden = xp.tanh(xp.dot(inputs, arrays["hidden"]) + arrays["threshold"])
    both = xp.dot(hidden, arrays["output"]) + arrays["bias"]
    return both[:, :productions], both[:, productions:]
