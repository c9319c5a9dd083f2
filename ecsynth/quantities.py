"""Durations and sizes, as people write them in options and plans."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping

from ecsynth.errors import EcsynthError

SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}
BYTES = {"": 1} | {
    prefix + suffix: 1024**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix in ("", "b", "ib")
}


def _quantity(units: Mapping[str, int], examples: str) -> Callable[[str], float]:
    """A parser of positive numbers that may be followed by a unit."""

    def parse(text: str) -> float:
        match = re.fullmatch(r"([0-9]*\.?[0-9]+(?:e[0-9]+)?)\s*([a-z]*)", text.strip().lower())
        if not match or not 0 < (value := float(match[1]) * units.get(match[2], 0)) < math.inf:
            raise EcsynthError(f"{text!r} is not a positive amount such as {examples}")
        return value

    return parse


duration = _quantity(SECONDS, "90s, 10m or 1h")
memory = _quantity(BYTES, "500M or 2G")
