"""The types of the primitives of DreamCoder's other domains: enough to compress their snapshots.

These cannot run programs, so they are listed under the entry point `ecsynth.signatures`, where
only `compress` looks. A whole domain of the same name takes their place.
"""

from ecsynth import Domain, parse_type
from ecsynth.language.program import Primitive

from . import lists


def _declare(name: str, borrowed: str, signatures: dict[str, str]) -> Domain:
    """`borrowed` names primitives of the list domain. A signature's key may hold several names."""
    primitives = [lists.domain.primitives[known] for known in borrowed.split()]
    for names, signature in signatures.items():
        primitives += [Primitive(new, parse_type(signature)) for new in names.split()]
    return Domain(name, primitives=primitives)


origami = _declare(
    "origami",
    "if empty cons car cdr empty? + - gt? eq? 0 1",
    {"fix1": "t0 -> ((t0 -> t1) -> t0 -> t1) -> t1"},
)

physics = _declare(
    "physics",
    "map fold empty cons car cdr",
    {
        "zip": "list(t0) -> list(t1) -> (t0 -> t1 -> t2) -> list(t2)",
        "+. -. *. /. power": "real -> real -> real",
        "0. 1. pi REAL": "real",
    },
)
