"""The speed of Metropolis-Hastings on one core, in CPU seconds, set-up and results included.

"to best" is the median, over seeds, of a run that ends when it first scores a best hypothesis.
"""

import json
import math
import random
import statistics
import sys
from time import process_time

import click
from tabulate import tabulate

import ecsynth
from ecsynth import Grammar, Task
from ecsynth.domains import numbers

SEEDS = 5
OPERATORS = {"({} + {})": 2, "({} * {})": 2, "({} / {})": 2, "(-{})": 1, "x": 0}
DIGITS = {str(n): 10 / (n + 1) ** 2 for n in range(10)}


def arithmetic():
    grammar = Grammar("EXPR", ["x"])
    for template, arity in OPERATORS.items():
        grammar.add("EXPR", template, ["EXPR"] * arity)
    for digit, weight in DIGITS.items():
        grammar.add("EXPR", digit, weight=weight)
    return grammar, Task("twelve", [((3,), 12)], likelihood=ecsynth.noisy(0.99, 100)), "(x * 4)"


def number_game():
    return numbers.grammar, numbers.task(2, 8, 16, 32, 64), "map(lambda y: (2 ** y), range(1, 100))"


def own_primitives():
    def head(text):
        return text[0]

    def tail(text):
        return text[1:]

    def mirror(text):
        return text[::-1]

    def join(first, second):
        return first + second

    grammar = Grammar("TEXT", ["x"])
    for function in (head, tail, mirror, str.upper):
        grammar.add("TEXT", function, ["TEXT"])
    grammar.add("TEXT", join, ["TEXT", "TEXT"], 2)
    grammar.add("TEXT", "x", weight=4)
    grammar.add("TEXT", "'-'")
    examples = [((word,), word.capitalize()) for word in ("ada", "grace", "alan", "emmy", "kurt")]
    task = Task("capital", examples, likelihood=ecsynth.noisy(0.99, 1000))
    return grammar, task, "join(upper(head(x)), tail(x))"


def timed(grammar, task, **options):
    start = process_time()
    return ecsynth.infer(grammar, task, **options), process_time() - start


def measure(problem, seed, seconds):
    grammar, task, target = problem()
    wanted = grammar.log_prior(target) + task.score(grammar.parse(target)) - 1e-9
    times, steps, distinct, spent = [], 0, 0, 0.0
    for run in range(seed, seed + SEEDS):
        posterior, took = timed(grammar, task, time=seconds / SEEDS, seed=run)
        steps, distinct, spent = (
            steps + posterior.steps,
            distinct + posterior.distinct,
            spent + took,
        )
        found = [
            h.found
            for h in posterior.programs
            if h.log_joint >= wanted and h.log_likelihood >= task.solved_at
        ]
        times.append(timed(grammar, task, steps=min(found) + 1, seed=run)[1] if found else math.inf)
    return row("ecsynth", problem, steps / spent, distinct / spent, times)


def row(system, problem, steps, distinct, times):
    median = statistics.median(times)
    return {"system": system, "problem": problem.__name__.replace("_", " ")} | {
        "steps/s": round(steps),
        "distinct/s": round(distinct),
        "to best": round(median, 3) if median < math.inf else None,
        "found": f"{sum(map(math.isfinite, times))} of {len(times)}",
    }


def measure_lotlib3(seed, seconds):
    from LOTlib3.DataAndObjects import FunctionData
    from LOTlib3.Grammar import Grammar as Rules
    from LOTlib3.Hypotheses.LOTHypothesis import LOTHypothesis
    from LOTlib3.Samplers.MetropolisHastings import MetropolisHastingsSampler

    rules = Rules(start="EXPR")
    for template, arity in OPERATORS.items():
        rules.add_rule("EXPR", template.replace("{}", "%s"), ["EXPR"] * arity or None, 1.0)
    for digit, weight in DIGITS.items():
        rules.add_rule("EXPR", digit, None, weight)

    class Expression(LOTHypothesis):
        def __init__(self, **options):
            super().__init__(grammar=rules, display="lambda x: %s", **options)

        def compute_single_likelihood(self, datum):
            try:
                return math.log(1e-4 + 0.99 * (self(*datum.input) == datum.output))
            except ZeroDivisionError:
                return math.log(1e-4)

    def chain(run, seen=None):
        """The steps taken and the time to the best. Keeping what was seen would slow it down."""
        random.seed(run)
        start, to_best = process_time(), math.inf
        data = [FunctionData(input=[3], output=12)]
        for steps, h in enumerate(MetropolisHastingsSampler(Expression(), data), 1):
            if h.likelihood > -1 and h.prior > -10:
                to_best = min(to_best, process_time() - start)
            if seen is not None:
                seen.add(str(h))
            if process_time() - start > seconds / SEEDS:
                return steps, to_best
        raise AssertionError("a chain has no end")

    steps, times = zip(*map(chain, range(seed, seed + SEEDS)), strict=True)
    chain(seed, visited := set())
    return row("LOTlib3", arithmetic, sum(steps) / seconds, len(visited) * SEEDS / seconds, times)


@click.command(help=__doc__)
@click.option("--seed", default=0, help=f"The first of {SEEDS} seeds.")
@click.option("--time", "seconds", default=5.0, help="Seconds for each row, over all its seeds.")
@click.option(
    "--lotlib3",
    type=click.Path(exists=True, file_okay=False),
    help="The folder that holds a clone of LOTlib3, to run it too. Its distinct hypotheses and its "
    "best count when they are visited, and ours when they are scored.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(seed: int, seconds: float, lotlib3: str | None, as_json: bool) -> None:
    ecsynth.infer(*arithmetic()[:2], steps=1)  # loads the kernel
    rows = [
        measure(problem, seed, seconds) for problem in (arithmetic, number_game, own_primitives)
    ]
    if lotlib3 is not None:
        sys.path.append(lotlib3)
        rows.append(measure_lotlib3(seed, seconds))
    click.echo(json.dumps({"runs": rows}) if as_json else tabulate(rows, headers="keys"))


if __name__ == "__main__":
    main()
