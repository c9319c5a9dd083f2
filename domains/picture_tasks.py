"""Seeded tasks for towers and turtle graphics: families of programs, at sizes drawn at random.

A piece of program is written with `{}` for what follows it.
"""

import functools
import random
from collections.abc import Iterator

from ecsynth import Domain, Task, evaluate

from .pictures import Picture

SEED, PER_FAMILY = 0, 6

Families = dict[str, dict[str, str]]
"""For each family, its programs by their sizes."""


def train(domain: Domain, blank: Picture, families: Families) -> list[Task]:
    return list(_tasks(domain, blank, families, 0))


def test(domain: Domain, blank: Picture, families: Families) -> list[Task]:
    return list(_tasks(domain, blank, families, 1))


def _tasks(domain: Domain, blank: Picture, families: Families, part: int) -> Iterator[Task]:
    source, t = random.Random(SEED), type(blank).__name__
    for family, programs in families.items():
        for size in sorted(source.sample(list(programs), min(PER_FAMILY, len(programs)))[part::2]):
            program = domain.parse(f"(lambda {programs[size].format('$0')})")
            yield Task(
                f"{family} {size}", [((blank,), evaluate(program, blank))], type=f"{t} -> {t}"
            )


def _chain(*pieces: str) -> str:
    return functools.reduce(str.format, pieces)


def _under(head: str, lambdas: int, *body: str) -> str:
    return f"({head} {'(lambda ' * lambdas}{_chain(*body).format('$0')}{')' * lambdas} {{}})"


def towers() -> Families:
    lying, standing, reverse = "(3x1 {})", "(1x3 {})", "(reverseHand {})"

    def move(distance: int) -> str:
        return f"(moveHand {distance} {{}})"

    def loop(count: int | str, *body: str) -> str:
        return _under(f"tower_loopM {count}", 2, *body)

    def embed(*body: str) -> str:
        return _under("tower_embed", 1, *body)

    def gate(height: int) -> str:
        return embed(loop(height, standing, embed(move(4), standing)), move(2), lying)

    def wall(width: int, courses: int) -> str:
        return embed(loop(courses, loop(width, lying, move(6)), reverse, move(3)))

    few, pairs = range(3, 8), [(n, m) for n in range(2, 7) for m in range(2, 6)]
    return {
        "pillar": {f"{n}": loop(n, standing) for n in few},
        "fence": {f"{n}x{m}": loop(n, standing, move(m + 2)) for n, m in pairs},
        "stair": {f"{n}x{m}": loop(n, lying, move(m)) for n, m in pairs},
        "gate": {f"{n}": gate(n) for n in range(1, 7)},
        "arcade": {f"{n}x{m}": loop(n, gate(m - 1), move(7)) for n, m in pairs},
        "storeys": {f"{n}x{m}": loop(m, embed(loop(n, gate(1), move(6)))) for n, m in pairs},
        "wall": {f"{n}x{m}": wall(n, m) for n, m in pairs},
        "organ": {f"{n}": loop(n + 1, loop("$1", standing), move(3)) for n in few},
        "terrace": {f"{n}": loop(n, loop("$1", gate(1)), move(6)) for n in few},
        "heap": {
            f"{n}": loop(n + 1, embed(reverse, loop("$2", lying, move(3))), move(6)) for n in few
        },
        "gate on a wall": {f"{n}x{m}": _chain(wall(n, 2), move(3), gate(m)) for n, m in pairs},
    }


def drawings() -> Families:
    def go(length: int | str, angle: str = "logo_ZA", unit: str = "logo_UL") -> str:
        return f"(logo_FWRT (logo_MULL {unit} {length}) {angle} {{}})"

    def part(n: int, times: int = 1) -> str:
        return f"(logo_DIVA (logo_MULA logo_UA {times}) {n})"

    def loop(count: int | str, *body: str) -> str:
        return _under(f"logo_forLoop {count}", 2, *body)

    def polygon(n: int, side: int | str = 1) -> str:
        return loop(n, go(side, part(n)))

    def arc(size: int | str, halves: int) -> str:
        return loop(halves, loop("logo_IFTY", go(size, "logo_epsA", "logo_epsL")))

    def around(n: int, *arm: str) -> str:
        return loop(n, _under("logo_GETSET", 1, *arm), go(0, part(n)))

    def skip(length: int) -> str:
        return _under("logo_PT", 1, go(length))

    few, pairs = range(3, 9), [(n, m) for n in range(3, 8) for m in range(1, 4)]
    return {
        "polygon": {f"{n}x{m}": polygon(n, m) for n, m in pairs},
        "star": {
            f"{n}/{m}": loop(n, go(3, part(n, m))) for n, m in [(5, 2), (7, 2), (7, 3), (8, 3)]
        },
        "arc": {f"{n}x{m}": arc(n, m) for n in range(1, 6) for m in (1, 2)},
        "spiral": {f"{n}x{m}": loop(n + 2, go("$1", part(m + 2))) for n, m in pairs},
        "saw": {f"{n}x{m}": loop(n, go(m, part(3)), go(m, part(3, 2))) for n, m in pairs},
        "dashes": {f"{n}x{m}": loop(n, go(m), skip(1)) for n, m in pairs},
        "bunting": {f"{n}x{m}": loop(m + 1, polygon(n), skip(3)) for n, m in pairs},
        "beads": {f"{n}": loop(n, arc(2, 2), skip(2)) for n in few},
        "nest": {f"{n}x{m}": loop(m + 3, polygon(n, "$3")) for n, m in pairs},
        "shells": {f"{n}": loop(n, arc("$5", 2)) for n in few},
        "rays": {f"{n}x{m}": around(n, skip(1), go(m)) for n, m in pairs},
        "whirl": {f"{n}x{m}": around(n, arc(m, 1)) for n, m in pairs},
        "mill": {f"{n}x{m}": around(n, go(2), polygon(m + 2)) for n, m in pairs},
    }
