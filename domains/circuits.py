"""Boolean functions from `nand` alone. A task is the truth table of a random circuit."""

import itertools
import random
from collections.abc import Callable, Sequence

from ecsynth import Domain, Task

GATES: dict[str, tuple[int, Callable[..., bool]]] = {
    "not": (1, lambda a: not a),
    "and": (2, lambda a, b: a and b),
    "or": (2, lambda a, b: a or b),
    "mux": (3, lambda select, a, b: a if select else b),
}
GATE_WEIGHTS, INPUT_WEIGHTS, SIZE_WEIGHTS = (1, 2, 2, 4), (1, 2, 3, 4, 4, 4), (1, 2, 2)

Gate = tuple[str, list[int]]
"""A kind, and the wires that it reads. The inputs are the first wires, and each gate adds one."""


def nand(a: bool, b: bool) -> bool:
    return not (a and b)


def _circuit(source: random.Random) -> tuple[int, list[Gate]]:
    """Rewires the gates until each but the last is read by another. An input may be unused."""
    [inputs] = source.choices(range(1, 7), INPUT_WEIGHTS)
    [size] = source.choices(range(1, 4), SIZE_WEIGHTS)
    kinds = source.choices(list(GATES), GATE_WEIGHTS, k=size)
    while True:
        gates = [(k, _wires(source, n, GATES[k][0])) for n, k in enumerate(kinds, inputs)]
        if {wire for _, read in gates for wire in read} >= set(range(inputs, inputs + size - 1)):
            return inputs, gates


def _wires(source: random.Random, wires: int, count: int) -> list[int]:
    """Distinct ones, if there are enough."""
    if count > wires:
        return source.choices(range(wires), k=count)
    return source.sample(range(wires), count)


def _output(gates: list[Gate], inputs: Sequence[bool]) -> bool:
    wires = list(inputs)
    for kind, read in gates:
        wires.append(GATES[kind][1](*(wires[wire] for wire in read)))
    return wires[-1]


def _tasks(part: str, count: int, seed: int) -> list[Task]:
    source, tasks = random.Random(f"{part} {seed}"), []
    for number in range(1, count + 1):
        inputs, gates = _circuit(source)
        wiring = " ".join(f"{kind}({','.join(map(str, read))})" for kind, read in gates)
        rows = itertools.product((False, True), repeat=inputs)
        tasks.append(Task(f"{part} {number}: {wiring}", [(r, _output(gates, r)) for r in rows]))
    return tasks


def train(seed: int = 0) -> list[Task]:
    return _tasks("train", 500, seed)


def test(seed: int = 0) -> list[Task]:
    """Drawn independently, so small circuits recur."""
    return _tasks("test", 100, seed)


def truth_table(examples: Sequence[tuple[Sequence[bool], bool | None]]) -> str:
    return "".join("?" if output is None else str(int(output)) for _, output in examples)


domain = Domain("circuits", primitives=[nand], tasks=train, test=test, show=truth_table)
