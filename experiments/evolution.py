"""Genetic programming beside DEAP, on even 6-parity and the 6-multiplexer. Times are CPU seconds.

Both get the same Python functions, population, tournament, elite and size limit, and start afresh
after as many generations without progress. An individual counts for ecsynth only the first time
that it is seen; for DEAP, whenever it is evaluated.
"""

import itertools
import json
import operator
import random
import statistics
from time import process_time

import click
from deap import algorithms, base, creator, gp, tools
from tabulate import tabulate

import ecsynth

POPULATION, TOURNAMENT, ELITE, MAX_SIZE, PATIENCE = 300, 4, 2, 60, 60
ROWS = list(itertools.product([False, True], repeat=6))


def choose(test, yes, no):
    return yes if test else no


LOGIC = {operator.and_: 2, operator.or_: 2, operator.not_: 1}
PROBLEMS = {
    "even 6-parity": (LOGIC | {operator.xor: 2}, [sum(row) % 2 == 0 for row in ROWS]),
    "6-multiplexer": (LOGIC | {choose: 3}, [row[2 + 2 * row[0] + row[1]] for row in ROWS]),
}


def ours(functions, outputs, seed, seconds):
    grammar = ecsynth.Grammar("B", list("abcdef"))
    for function, arity in functions.items():
        grammar.add("B", function, ["B"] * arity, weight=2)
    for leaf in [*"abcdef", "True", "False"]:
        grammar.add("B", leaf)
    found = ecsynth.infer(
        grammar,
        ecsynth.Task("table", zip(ROWS, outputs, strict=True)),
        method="evolve",
        population=POPULATION,
        tournament=TOURNAMENT,
        elite=ELITE,
        max_size=MAX_SIZE,
        patience=PATIENCE,
        seed=seed,
        time=seconds,
    )
    return found.solved and [found.best(*row) for row in ROWS] == outputs, found.distinct


def theirs(functions, outputs, seed, seconds):
    """The operators and rates are those of DEAP's own parity example."""
    random.seed(seed)
    language = gp.PrimitiveSet("main", 6)
    for function, arity in functions.items():
        language.addPrimitive(function, arity)
    language.addTerminal(True)
    language.addTerminal(False)
    toolbox = base.Toolbox()
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("subtree", gp.genGrow, min_=0, max_=2)
    toolbox.register("mutate", gp.mutUniform, expr=toolbox.subtree, pset=language)
    evaluated, credit, deadline = 0, 0, process_time() + seconds
    while process_time() < deadline:
        if credit == 0:
            best = -1
            population = [
                creator.Tree(gp.genHalfAndHalf(language, 2, 4)) for _ in range(POPULATION)
            ]
        for tree in population:
            if not tree.fitness.valid and len(tree) > MAX_SIZE:
                tree.fitness.values = (0,)
            elif not tree.fitness.valid:
                run, evaluated = gp.compile(tree, language), evaluated + 1
                right = sum(run(*row) == out for row, out in zip(ROWS, outputs, strict=True))
                if right == len(ROWS):
                    return True, evaluated
                tree.fitness.values = (right,)
        elite = tools.selBest(population, ELITE)
        (most,) = elite[0].fitness.values
        best, credit = (most, PATIENCE) if most > best else (best, credit - 1)
        parents = tools.selTournament(population, POPULATION - ELITE, TOURNAMENT)
        children = algorithms.varAnd(parents, toolbox, cxpb=0.5, mutpb=0.2)
        population = elite + children
    return False, evaluated


@click.command(help=__doc__)
@click.option("--seed", default=0, help="The first seed.")
@click.option("--runs", default=5, help="Seeds for each problem and system.")
@click.option("--time", "seconds", default=6.0, help="The most seconds for one run.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(seed: int, runs: int, seconds: float, as_json: bool) -> None:
    creator.create("Fitness", base.Fitness, weights=(1.0,))
    creator.create("Tree", gp.PrimitiveTree, fitness=creator.Fitness)
    ours(*PROBLEMS["6-multiplexer"], seed, 0.01)  # loads the kernel
    rows = []
    for name, problem in PROBLEMS.items():
        for system, evolve in {"DEAP": theirs, "ecsynth": ours}.items():
            times, results = [], []
            for run in range(seed, seed + runs):
                start = process_time()
                results.append(evolve(*problem, run, seconds))
                times.append(process_time() - start)
            solved, individuals = map(sum, zip(*results, strict=True))
            rows.append(
                {"problem": name, "system": system, "solved": solved, "of": runs}
                | {"median seconds": round(statistics.median(times), 3)}
                | {"individuals/s": round(individuals / sum(times))}
            )
    click.echo(json.dumps({"runs": rows}) if as_json else tabulate(rows, headers="keys"))


if __name__ == "__main__":
    main()
