"""Symbolic regression beside Operon and gplearn, each on one core for the same time.

exact    How many textbook formulas are recovered: right far outside the range of the data.
noise    How many have their true form with noise: exact once their constants are refitted.
tables   Test R^2 and size on the real tables that come with scikit-learn.
rows     The time to one formula from 1,000 rows and from 100,000.

The peers come with `pip install '.[benchmarks]'`. Their time is CPU time, so load costs them
nothing; ours is by the clock.
"""

import argparse
import ast
import itertools
import json
import sys
import time
import zlib
from pathlib import Path

import numpy as np
import textbook
from scipy.optimize import least_squares

import ecsynth

ROWS, NOISE, FAR, TOLERANCE = 200, 0.01, 4, 1e-3
STRICT = 1e-7
"""Ours must be this near, which no approximation is. Operon computes in single precision."""
ROW_COUNTS, REPEATS = (1_000, 100_000), 8
SCALED = ("nguyen-7", "coulomb", "relativistic mass", "damped oscillation", "projectile")


def ours(x, y, seconds, seed, steps=None):
    columns = {f"x{i}": column for i, column in enumerate(x.T)}
    budget = {"steps": steps} if steps else {"time": seconds}
    return ecsynth.fit(columns, y, seed=seed, jobs=1, progress=False, **budget).expression


def operon(x, y, seconds, seed):
    """NSGA-II on error and length, with constants optimised, and its own pick by description
    length, for which a forest estimates the noise."""
    from pyoperon.sklearn import SymbolicRegressor
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(50, oob_score=True, random_state=seed).fit(x, y)
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,sin,cos,exp,log,sqrt,square,constant,variable",
        objectives=["r2", "length"],
        optimizer_iterations=10,
        max_length=40,
        generations=10**6,
        max_evaluations=10**12,
        warm_start=True,
        epsilon=1e-9,
        uncertainty=[float(np.std(y - forest.oob_prediction_))],
        n_threads=1,
    )
    end, seeds = time.process_time() + seconds, itertools.count(seed)
    while (left := end - time.process_time()) > 0.3:  # on an idle machine, once
        model.set_params(max_time=max(round(left), 1), random_state=next(seeds))
        model.fit(np.asfortranarray(x), y)
    names = [f"x{i}" for i in range(x.shape[1])]
    written = [model.get_model_string(m["tree"], 20, names) for m in model.pareto_front_]
    chosen = model.get_model_string(model.model_, 20, names)
    return [text.replace("^", "**") for text in (chosen, *written)]


def gplearn(x, y, seconds, seed):
    """A generation at a time, until the time is up. It cannot optimise constants."""
    from gplearn.functions import make_function
    from gplearn.genetic import SymbolicRegressor

    exp = make_function(function=lambda a: np.exp(np.minimum(a, 50)), name="exp", arity=1)
    square = make_function(function=lambda a: np.minimum(a * a, 1e100), name="square", arity=1)
    functions = ["add", "sub", "mul", "div", "sin", "cos", "log", "sqrt", exp, square]
    model = SymbolicRegressor(
        generations=1, function_set=functions, warm_start=True, low_memory=True, random_state=seed
    )
    end = time.process_time() + seconds
    while time.process_time() < end and model.fit(x, y).run_details_["best_fitness"][-1] > 1e-12:
        model.generations += 1
    forms = {"add": "({} + {})", "sub": "({} - {})", "mul": "({} * {})", "div": "({} / {})"}
    forms |= {"log": "log(abs({}))", "sqrt": "sqrt(abs({}))"}
    stack = []
    for node in reversed(model._program.program):
        if isinstance(node, int | float):
            stack.append(f"x{node}" if isinstance(node, int) else f"({node})")
        else:
            form = forms.get(node.name, node.name + "({})")
            stack.append(form.format(*[stack.pop() for _ in range(node.arity)]))
    return stack.pop()


SYSTEMS = {"ecsynth": ours, "operon": operon, "gplearn": gplearn}


def run(system, x, y, arguments):
    """A peer that gives several formulas, its pick first, is credited with any that is right."""
    wall, cpu = time.perf_counter(), time.process_time()
    own = {"steps": arguments.steps} if system == "ecsynth" else {}
    found = SYSTEMS[system](x, y, arguments.time, arguments.seed, **own)
    expression, *others = [found] if isinstance(found, str) else found
    spent = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
    return {"expression": expression, "size": size(expression), **spent}, others


def size(expression):
    """Operations, variables and numbers, counted alike for all. A square is one operation."""
    nodes = list(ast.walk(ast.parse(expression)))
    counted = sum(isinstance(node, ast.BinOp | ast.Name | ast.Constant) for node in nodes)
    powers = [n.right for n in nodes if isinstance(getattr(n, "op", None), ast.Pow)]
    return counted - sum(getattr(power, "value", None) == 2 for power in powers)


def value(expression, x, names=None, **more):
    columns = dict(zip(names or [f"x{i}" for i in range(x.shape[1])], x.T, strict=True))
    return eval(expression, vars(np) | columns | more) + np.zeros(len(x))


def sample(problem, count, random, far=1):
    """Rows on which the formula has a value, from ranges that are `far` times as wide."""
    formula, ranges = problem
    names, limits = [], []
    for *variables, low, high in map(str.split, ranges.split(",")):
        low, high = float(low), float(high)
        names += variables
        limits += [(low / far if low > 0 else low * far, high * far)] * len(variables)
    x = random.uniform(*np.transpose(limits), (count, len(names)))
    y = value(formula, x, names)
    return x[np.isfinite(y)], y[np.isfinite(y)]


def is_exact(expression, far, tolerance=TOLERANCE, **more):
    x, y = far
    errors = abs(value(expression, x, **more) - y) / (abs(y) + TOLERANCE * np.median(abs(y)))
    return bool(np.mean(errors < tolerance) >= 0.99)


def has_true_form(expression, clean, far):
    """Refitted to data without noise, it is exact, and no constant has gone to nothing."""
    start = []

    class Loosen(ast.NodeTransformer):
        def visit_BinOp(self, node):
            if isinstance(node.op, ast.Pow) and isinstance(getattr(node.right, "value", ""), int):
                return ast.BinOp(self.visit(node.left), node.op, node.right)
            return self.generic_visit(node)

        def visit_Constant(self, node):
            start.append(node.value)
            return ast.parse(f"({node.value} * c[{len(start) - 1}])", mode="eval").body

    loose = ast.unparse(Loosen().visit(ast.parse(expression)))
    if is_exact(expression, far, STRICT) or not start:
        return is_exact(expression, far, STRICT)

    def residuals(c):
        return np.nan_to_num((value(loose, clean[0], c=c) - clean[1]) / clean[1].std(), nan=1e6)

    c = least_squares(
        residuals, np.ones(len(start)), xtol=1e-14, ftol=1e-14, gtol=1e-14, max_nfev=50
    ).x
    return is_exact(loose, far, 1e-5, c=c) and bool(abs(c).min() > 1e-3)


def recovery(system, name, problem, arguments, noise):
    random = np.random.default_rng([arguments.seed, zlib.crc32(name.encode())])
    (x, y), far = sample(problem, ROWS, random), sample(problem, 1000, random, FAR)
    noisy = y + noise * y.std() * random.normal(size=len(y))
    result, others = run(system, x, noisy, arguments)
    found, near = [result["expression"], *others], STRICT if system == "ecsynth" else TOLERANCE
    right = any(has_true_form(e, (x, y), far) if noise else is_exact(e, far, near) for e in found)
    return {"right": right, **result}


def real_tables():
    """Only diabetes is meant for regression. In the others, a measurement is the target."""
    from sklearn import datasets

    yield "diabetes", *datasets.load_diabetes(return_X_y=True)
    for name, target in ("iris", 3), ("wine", 0), ("breast_cancer", 4):
        data = getattr(datasets, f"load_{name}")().data
        yield name, np.delete(data, target, axis=1), data[:, target]


def table(system, x, y, split, arguments):
    order = np.random.default_rng(arguments.seed + split).permutation(len(y))
    test, train = np.split(order, [len(y) // 4])
    result, _ = run(system, x[train], y[train], arguments)
    errors = value(result["expression"], x[test]) - y[test]
    return {"r2": float(1 - np.mean(errors**2) / y[test].var()), **result}


def scaling(system, problem, count, repeat, arguments):
    random = np.random.default_rng(arguments.seed + repeat)
    result, _ = run(system, *sample(problem, count, random), arguments)
    return {
        "right": is_exact(result["expression"], sample(problem, 1000, random, FAR), STRICT),
        **result,
    }


def trials(part, arguments):
    """The group and the name of each trial, its function, and that function's arguments."""
    if part == "tables":
        for name, x, y in real_tables():
            for split in range(arguments.splits):
                yield name, f"split {split}", table, (x, y, split, arguments)
    elif part == "rows":
        for name, repeat, count in itertools.product(SCALED, range(REPEATS), ROW_COUNTS):
            given = textbook.FORMULAS[name], count, repeat, arguments
            yield f"{count} rows", f"{name} {repeat}", scaling, given
    else:
        for chosen in arguments.sets:
            for name, problem in textbook.SETS[chosen].items():
                noise = NOISE * (part == "noise")
                yield f"{part}, {chosen}", name, recovery, (name, problem, arguments, noise)


def summary(results):
    total = {key: sum(r.get(key, 0) for r in results.values()) for key in ("right", "r2", "size")}
    spent = {key: sum(r[key] for r in results.values()) for key in ("seconds", "cpu_seconds")}
    quality = f"{total['right']} of {len(results)} right"
    if total["r2"]:
        r2, length = total["r2"] / len(results), total["size"] / len(results)
        quality = f"mean R^2 {r2:.3f}, mean size {length:.1f}"
    return f"{quality}, {spent['seconds']:.1f} s, {spent['cpu_seconds']:.1f} CPU s"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = ["exact", "noise", "tables", "rows"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=["ecsynth"])
    parser.add_argument("--sets", nargs="+", choices=textbook.SETS, default=["tuning", "held-out"])
    parser.add_argument("--splits", type=int, default=4, help="of each table, a quarter to test")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these problems alone")
    parser.add_argument("--time", type=float, default=10, help="seconds a problem")
    parser.add_argument("--steps", type=int, help="for ecsynth, in place of the time")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, metavar="FILE", help="add to the results in this file")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    kept = arguments.keep
    results = json.loads(kept.read_text()) if kept and kept.exists() else {}
    if "ecsynth" in arguments.systems:  # loading the kernels is no problem's time
        ours(np.arange(9.0)[:, None], np.arange(9.0) ** 2, 1, 0)
    for system in arguments.systems:
        for part in arguments.parts:
            for group, name, trial, given in trials(part, arguments):
                done = results.setdefault(f"{system}: {group}", {})
                if name not in done and name in (arguments.only or [name]):
                    done[name] = r = trial(system, *given)
                    verdict = f"{r['r2']:.3f}" if "r2" in r else "right" if r["right"] else "WRONG"
                    line = f"{name:24}{verdict} {r['cpu_seconds']:5.2f} {r['expression']:.150}"
                    print(line, file=sys.stderr)
                    if kept:
                        kept.write_text(json.dumps(results))
    lines = [f"{group}: {summary(done)}" for group, done in results.items() if done]
    print(json.dumps(results) if arguments.json else "\n".join(lines))


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main()
