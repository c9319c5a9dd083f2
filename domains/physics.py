"""Laws over reals and vectors, with DreamCoder's primitives and fitted constants."""

import functools
import math
import random
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ecsynth import Domain, primitive

from . import lists, samples

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")

BORROWED = "map fold empty cons car cdr"


def zip_(left: list[A], right: list[B], f: Callable[[A, B], C]) -> list[C]:
    return [f(a, b) for a, b in zip(left, right, strict=True)]


def add(a: float, b: float) -> float:
    return a + b


def subtract(a: float, b: float) -> float:
    return a - b


def multiply(a: float, b: float) -> float:
    return a * b


def divide(a: float, b: float) -> float:
    return a / b


def power(a: float, b: float) -> float:
    return math.pow(a, b)


FUNCTIONS: dict[str, Callable[..., object]] = {
    "zip": zip_, "+.": add, "-.": subtract, "*.": multiply, "/.": divide, "power": power,
}  # fmt: skip


def real(source: random.Random) -> float:
    return source.uniform(-10, 10)


def positive(source: random.Random) -> float:
    return source.uniform(0.5, 10)


def vector(source: random.Random) -> list[float]:
    return [real(source) for _ in range(3)]


def parts(source: random.Random) -> list[float]:
    return [positive(source) for _ in range(source.randint(1, 5))]


def _dot(u: list[float], v: list[float]) -> float:
    return sum(zip_(u, v, multiply))


RECIPES: dict[str, samples.Recipe] = {
    "speed": (divide, (real, positive)),
    "weight": (lambda m: 9.81 * m, (positive,)),
    "kelvin": (lambda celsius: celsius + 273.15, (real,)),
    "ideal gas": (lambda n, t, v: 8.314 * n * t / v, (positive,) * 3),
    "radiated power": (lambda a, t: a * t**4, (positive,) * 2),
    "heat": (lambda m, c, old, new: m * c * (new - old), (positive, positive, real, real)),
    "angular frequency": (lambda f: 2 * math.pi * f, (positive,)),
    "volume of a cylinder": (lambda r, h: math.pi * r * r * h, (positive,) * 2),
    "spring energy": (lambda k, x: k * x * x / 2, (positive, real)),
    "distance fallen": (lambda v, a, t: v * t + a * t * t / 2, (real, real, positive)),
    "wave speed": (lambda tension, density: math.sqrt(tension / density), (positive,) * 2),
    "impedance": (math.hypot, (positive, real)),
    "reduced mass": (lambda a, b: a * b / (a + b), (positive,) * 2),
    "efficiency": (lambda cold, hot: 1 - cold / hot, (positive,) * 2),
    "doppler shift": (lambda f, c, v: f * c / (c + v), (positive,) * 3),
    "total mass": (sum, (parts,)),
    "parallel resistors": (lambda rs: 1 / sum(1 / r for r in rs), (parts,)),
    "mass fractions": (lambda ms: [m / sum(ms) for m in ms], (parts,)),
    "displacement": (lambda old, new: zip_(new, old, subtract), (vector, vector)),
    "drag": (lambda b, v: [-b * x for x in v], (positive, vector)),
    "position": (lambda r, v, t: zip_(r, v, lambda x, u: x + u * t), (vector, vector, positive)),
    "flux": (_dot, (vector, vector)),
    "distance": (math.dist, (vector, vector)),
    "kinetic energy": (lambda m, v: m * _dot(v, v) / 2, (positive, vector)),
    "potential": (lambda q, r: q / math.hypot(*r), (real, vector)),
    "direction": (lambda v: [x / math.hypot(*v) for x in v], (vector,)),
    "field": (lambda q, r: [q * x / math.hypot(*r) ** 3 for x in r], (real, vector)),
}


def show(examples: Sequence[tuple[Sequence[Any], Any]]) -> str:
    """The first example, to four digits."""

    def cell(value: Any) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(cell, value))}]"
        return "None" if value is None else f"{value:.4g}"

    return "".join(f"{' '.join(map(cell, i))} -> {cell(o)}" for i, o in examples[:1])


domain = Domain(
    "physics",
    primitives=[
        *(lists.domain.primitives[name] for name in BORROWED.split()),
        *(primitive(function, name=name) for name, function in FUNCTIONS.items()),
    ],
    constants={"0.": 0.0, "1.": 1.0, "pi": math.pi},
    literals={"real": lambda task: ()},
    tasks=functools.partial(samples.part, RECIPES, examples=12, seed=0, held_out=False),
    test=functools.partial(samples.part, RECIPES, examples=12, seed=0, held_out=True),
    show=show,
)
