"""Every tree over + * min max mod and the leaves x, 4 and 5, to depth 3, and the least error."""

import json
import math
import operator
from time import perf_counter, process_time

import click
import numpy as np
from tabulate import tabulate

from ecsynth import Bank

OPERATORS = {"add": operator.add, "mul": operator.mul, "min": min, "max": max, "mod": operator.mod}
FORMS = {"add": "({} + {})", "mul": "({} * {})", "mod": "({} mod {})"}
FORMS |= {"min": "min({}, {})", "max": "max({}, {})"}
LEAVES, POINTS = ("x", "4", "5"), 10


def data_sets(seed: int) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """From a target that a tree meets to ones on which abandonment has little to go on."""
    rng = np.random.default_rng(seed)
    whole, real = np.arange(float(POINTS)), rng.uniform(-10, 10, POINTS)
    return {
        "x^2": (whole, whole**2),
        "10 sin x + 20": (real, 10 * np.sin(real) + 20),
        "noise": (real, rng.normal(0, 100, POINTS)),
        "noise far away": (real / 10, rng.normal(-1e6, 1, POINTS)),
    }


def bank_of(xs: np.ndarray, depth: int, merge: bool) -> Bank:
    bank = Bank.of(OPERATORS, [xs, 4, 5], merge=merge)
    for _ in range(depth):
        bank.deepen()
    return bank


def form(function: object, *arguments: str) -> str:
    return FORMS[str(function)].format(*arguments)


def written(bank: Bank, term: int) -> str:
    return bank.fold(term, LEAVES.__getitem__, form)


def errors(bank: Bank, ys: np.ndarray) -> np.ndarray:
    return ((bank.values - ys) ** 2).mean(axis=1)


def scan(xs, ys, depth: int = 3, *, merge: bool = True, abandon: bool = True) -> dict:
    """The best tree of a depth, and all that it took to find, the growth of the bank included."""
    wall, cpu = perf_counter(), process_time()
    bank = bank_of(xs, depth - 1, merge)
    best = bank.closest(ys, abandon=abandon)
    cost = {"seconds": perf_counter() - wall, "cpu seconds": process_time() - cpu}
    tree = form(best.operator, *[written(bank, term) for term in best.arguments])
    ties = np.flatnonzero(errors(bank, ys) <= best.error * (1 + 1e-12))  # these are shallower
    found = {"tree": written(bank, ties[0]) if len(ties) else tree, "error": best.error}
    return found | {"subtrees": len(bank), "values": best.computed} | cost


def brute_force(xs, ys) -> float:
    """The least error at depth 2, from plain Python that shares nothing with the bank."""
    trees = leaves = [lambda x: x, lambda x: 4.0, lambda x: 5.0]
    for _ in range(2):
        trees = leaves + [
            lambda x, f=f, a=a, b=b: f(a(x), b(x))
            for f in OPERATORS.values()
            for a in trees
            for b in trees
        ]

    def error(tree) -> float:
        try:
            return sum((tree(x) - y) ** 2 for x, y in points) / len(points)
        except ZeroDivisionError:
            return math.inf

    points = list(zip(xs.tolist(), ys.tolist(), strict=True))
    return min(map(error, trees))


def sizes() -> list[dict]:
    """How many trees there are, and how many operators they hold between them."""
    rows, trees, operations = [], len(LEAVES), 0
    for depth in (1, 2, 3):
        operations = len(OPERATORS) * trees * (trees + 2 * operations)
        trees = len(LEAVES) + len(OPERATORS) * trees**2
        rows.append({"depth at most": depth, "trees": trees, "operators in them": operations})
    return rows


def savings(xs, ys, seconds: float) -> list[dict]:
    """Each way of scanning depth 3. One that looks too slow for `seconds` is only counted."""
    whole, rows, pace = sizes()[-1], [], 0.0
    unmerged = (whole["trees"] - len(LEAVES)) * len(xs)
    for merge, abandon in (True, True), (True, False), (False, True), (False, False):
        row = {"sharing": "merged subtrees" if merge else "subtrees", "abandonment": abandon}
        if merge or pace * unmerged / (len(xs) if abandon else 1) < seconds:
            row |= scan(xs, ys, merge=merge, abandon=abandon)
            pace = row["cpu seconds"] / row["values"]
        elif not abandon:
            row["values"] = unmerged
        rows.append({key: value for key, value in row.items() if key != "tree"})
    unshared = whole["operators in them"] * len(xs)
    return [*rows, {"sharing": "none", "abandonment": False, "values": unshared}]


@click.command(help=__doc__)
@click.option("--seed", default=0, help="Draws the data.")
@click.option("--time", "seconds", default=30.0, help="The most seconds for one slow scan.")
@click.option("--point", "points", type=(float, float), multiple=True, help="Your own x and y.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(seed: int, seconds: float, points: tuple, as_json: bool) -> None:
    if not all(abs(number) < 1e100 for point in points for number in point):
        raise click.BadParameter("a number must be smaller than 1e100", param_hint="--point")
    sets = data_sets(seed)
    xs, squares = sets["x^2"]
    small = bank_of(xs, 1, merge=False)
    small.closest(squares)  # compiles, or loads, before anything is timed
    listed = [
        {"tree": written(small, term), "error on x^2": None if math.isnan(error) else error}
        for term, error in enumerate(errors(small, squares).tolist())
    ]
    tables = {"sizes": sizes(), "depth 1": listed}
    tables["zero error"] = [row for row in listed if row["error on x^2"] == 0]
    sets = {"yours": tuple(np.array(points).T)} if points else sets
    tables["depth 2"] = [
        {"data": name, "bank": scan(*data, 2)["error"], "brute force": brute_force(*data)}
        for name, data in sets.items()
    ]
    if not all(math.isclose(row["bank"], row["brute force"]) for row in tables["depth 2"]):
        raise click.ClickException(f"the bank and brute force disagree: {tables['depth 2']}")
    tables["depth 3"] = [{"data": name} | scan(*data) for name, data in sets.items()]
    name = "yours" if points else "10 sin x + 20"
    tables["savings"] = [{"data": name} | row for row in savings(*sets[name], seconds)]
    style = {"headers": "keys", "intfmt": ",", "floatfmt": ".4g", "missingval": "-"}
    text = "\n\n".join(f"{title}\n{tabulate(rows, **style)}" for title, rows in tables.items())
    click.echo(json.dumps(tables) if as_json else text)


if __name__ == "__main__":
    main()
