"""The suites of `circuits` and `polynomials`."""

import re

import ecsynth
from ecsynth.domains import circuits, polynomials


def test_a_circuit_is_connected_and_its_table_is_that_of_its_wiring():
    gates = {"not": lambda a: 1 - a, "and": min, "or": max, "mux": lambda s, a, b: (b, a)[s]}
    tasks = circuits.train()
    assert len(tasks) == 500
    assert {len(task.examples) for task in tasks} == {2, 4, 8, 16, 32, 64}
    for task in tasks:
        wiring = [(k, numbers(r)) for k, r in re.findall(r"(\w+)\((.*?)\)", task.name)]
        for inputs, output in task.examples:
            wires = list(inputs)
            for kind, read in wiring:
                wires.append(gates[kind](*(wires[i] for i in read)))
            assert wires[-1] == output
        assert {i for _, read in wiring for i in read} >= set(range(len(inputs), len(wires) - 1))


def numbers(text):
    return list(map(int, text.split(",")))


def test_circuits_are_seeded():
    names = [[task.name for task in circuits.test(seed)] for seed in (1, 1, 2)]
    assert names[0] == names[1] != names[2]


def test_polynomials_are_distinct_and_the_test_part_is_new():
    train, test = ({t.examples for t in part()} for part in (polynomials.train, polynomials.test))
    assert (len(train), len(test), train & test) == (1000, 100, set())


def test_a_solution_is_shown_as_its_task_is():
    for domain, number in (circuits.domain, 0), (polynomials.domain, 321):
        [task] = domain.prepare([domain.tasks[number]])
        best = ecsynth.solve(domain, task, steps=100_000, jobs=1, progress=False)[0].best
        assert domain.show(task, best.program) == domain.show(task)
    assert domain.show(task) == "f(0) = 1, f(1) = 6, f(2) = 17, f(3) = 34"
