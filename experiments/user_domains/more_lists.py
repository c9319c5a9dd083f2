"""Further list functions over the bundled primitives, in the manner of Rule's benchmark."""

import itertools
import random

from drawing import suite

from ecsynth import Domain, load_domain


def swapped(xs: list[int], i: int, j: int) -> list[int]:
    items = list(xs)
    items[i], items[j] = xs[j], xs[i]
    return items


FUNCTIONS = {
    # Positions
    "only the third": lambda xs: [xs[2]],
    "second and third": lambda xs: [xs[1], xs[2]],
    "remove the second": lambda xs: [xs[0], *xs[2:]],
    "swap the first two": lambda xs: swapped(xs, 0, 1),
    "swap first and third": lambda xs: swapped(xs, 0, 2),
    "swap the ends": lambda xs: swapped(xs, 0, -1),
    "insert 2 second": lambda xs: [xs[0], 2, *xs[1:]],
    "replace the first by the last": lambda xs: [xs[-1], *xs[1:]],
    "all but the last": lambda xs: [xs[i] for i in range(len(xs) - 1)],
    "strip both ends": lambda xs: xs[1:-1],
    "last two": lambda xs: [xs[-2], xs[-1]],
    "the item that the first points at": lambda xs: xs[1:][xs[0]],
    "drop as many as the first": lambda xs: xs[xs[0] :],
    "every other item": lambda xs: xs[::2],
    # Building
    "wrap in 0 and 1": lambda xs: [0, *xs, 1],
    "append the sum": lambda xs: [*xs, sum(xs)],
    "0 after each": lambda xs: [y for x in xs for y in (x, 0)],
    "intersperse 0": lambda xs: [y for x in xs for y in (0, x)][1:],
    "each with its successor": lambda xs: [y for x in xs for y in (x, x + 1)],
    "each after its position": lambda xs: [y for pair in enumerate(xs) for y in pair],
    "the first, as often as the second": lambda xs: [xs[0]] * xs[1],
    "count down from the first": lambda xs: list(range(xs[0], 0, -1)),
    "count up to each": lambda xs: [i for x in xs for i in range(x)],
    "mirror about the first": lambda xs: xs[:0:-1] + xs,
    "largest and smallest": lambda xs: [max(xs), min(xs)],
    # Item by item
    "zero the odd": lambda xs: [0 if x % 2 else x for x in xs],
    "cap at 3": lambda xs: [min(x, 3) for x in xs],
    "double the primes": lambda xs: [2 * x if x in (2, 3, 5, 7, 11) else x for x in xs],
    "distance from the first": lambda xs: [abs(x - xs[0]) for x in xs],
    "times its position": lambda xs: [i * x for i, x in enumerate(xs)],
    "differences": lambda xs: [b - a for a, b in itertools.pairwise(xs)],
    "add the reverse": lambda xs: [a + b for a, b in zip(xs, xs[::-1], strict=True)],
    "running sums": lambda xs: list(itertools.accumulate(xs)),
    "sums from the right": lambda xs: [sum(xs[i:]) for i in range(len(xs))],
    "running maximum": lambda xs: list(itertools.accumulate(xs, max)),
    # Selecting
    "above the first": lambda xs: [x for x in xs if x > xs[0]],
    "remove the largest": lambda xs: [x for x in xs if x != max(xs)],
    "take while not 0": lambda xs: list(itertools.takewhile(bool, xs)),
    "take while even": lambda xs: list(itertools.takewhile(lambda x: x % 2 == 0, xs)),
    "drop while above 2": lambda xs: list(itertools.dropwhile(lambda x: x > 2, xs)),
    "unique": lambda xs: list(dict.fromkeys(xs)),
    "collapse repeats": lambda xs: [x for x, _ in itertools.groupby(xs)],
    "positions of the odd": lambda xs: [i for i, x in enumerate(xs) if x % 2],
    "evens then odds": lambda xs: sorted(xs, key=lambda x: x % 2),
    # Summaries and conditions
    "occurrences of the first": lambda xs: xs.count(xs[0]),
    "position of the first 0": lambda xs: xs.index(0),
    "alternating sum": lambda xs: sum(xs[::2]) - sum(xs[1::2]),
    "ascending": lambda xs: xs == sorted(xs),
    "order the first two": lambda xs: swapped(xs, 0, 1) if xs[0] > xs[1] else xs,
    "drop the first if even": lambda xs: xs if xs[0] % 2 else xs[1:],
    "second or third, by the first": lambda xs: [xs[1] if xs[0] > 2 else xs[2]],
    # Two inputs
    "member": lambda n, xs: n in xs,
    "remove a value": lambda n, xs: [x for x in xs if x != n],
    "take": lambda n, xs: [xs[i] for i in range(n)],
    "insert 0 at a position": lambda n, xs: [*(xs[i] for i in range(n)), 0, *xs[n:]],
    "count those above": lambda n, xs: sum(x > n for x in xs),
    "second then first": lambda xs, ys: ys + xs,
    "shared items": lambda xs, ys: [x for x in xs if x in ys],
    "add pairwise": lambda xs, ys: [x + ys[i] for i, x in enumerate(xs)],
    "dot product": lambda xs, ys: sum(x * ys[i] for i, x in enumerate(xs)),
    "the longer": lambda xs, ys: xs if len(xs) > len(ys) else ys,
    "look up each": lambda xs, ys: [ys[x] for x in xs],
}


def some_list(generator: random.Random) -> list[int]:
    return generator.choices(range(generator.choice((5, 12))), k=generator.randint(0, 8))


domain = Domain(
    "more_lists",
    primitives=load_domain("lists").primitives.values(),
    **suite(FUNCTIONS, {"xs": some_list, "ys": some_list, "n": lambda r: r.randrange(6)}),
)
