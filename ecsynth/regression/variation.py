"""The variation of genetic programming: new formulas from a fitted one.

Growth is guided. The slope of the formula at one of its parts says what a change there would do to
each row, so one pursuit finds the term that would help most in that place. The other changes are
blind.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from ecsynth.regression.algebra import (
    BRACKET,
    ONE,
    POSITIVE,
    Base,
    Sum,
    Term,
    alone,
    number,
    operate,
    product,
    raised,
    replaced,
    scaled,
    times,
    total,
)
from ecsynth.regression.chance import any_of, between, draw
from ecsynth.regression.constants import combination
from ecsynth.regression.dictionary import ARITHMETIC, Dictionary, Terms
from ecsynth.regression.operators import Reals
from ecsynth.regression.peeling import multiplied, summed
from ecsynth.regression.pursuit import Block, Found, Pursuit
from ecsynth.regression.spelling import PI
from ecsynth.regression.tape import Place

LOOSE = 1e-3
"""What is added to a power so that it is fitted."""
POWERS = (-2.0, -1.0, -0.5, 0.5, 1.0, 2.0)


def as_sum(part: Sum | Term | Base) -> Sum:
    if isinstance(part, Base):
        return alone(part)
    return (part,) if isinstance(part, Term) else part


class Parent:
    """A formula, with its residuals and slopes on a sample."""

    def __init__(self, formula: Sum, dictionary: Dictionary) -> None:
        self._formula, self._dictionary = formula, dictionary
        self._sample, self._random = sample, _ = dictionary.sample, dictionary.random
        self._tape = tape = sample.tape(formula)
        self._rest, self._free = -sample.residuals(tape), tape.free()
        self._jacobian = sample.jacobian(tape, self._free)

    def child(self, mate: Sum) -> Sum:
        """Each change has a weight, and a weight of bases against terms and sums as its place."""
        changes: dict[tuple[Callable[[Place], Sum], float], float] = {
            (self._plus, 0.3): 5,
            (self._other_factors, 0.02): 5,
            (self._modulated, 0.02): 4,
            (self._powered, 0.02): 2,
            (self._shifted, 30): 2,
            (self._loosened, 0.02): 2,
            (self._wrapped, 0.3): 1.5,
            (self._swapped, 0.5): 1,
            (functools.partial(self._crossed, mate), 0.02): 1,
        }
        change, bases = draw(self._random, changes)
        place = self._place(bases)
        return replaced(self._formula, place.part, change(place))

    def loosened(self) -> Sum:
        place = self._place(0.0)
        return replaced(self._formula, place.part, self._loosened(place))

    def shrunk(self) -> Sum:
        """Without one of its terms or factors, or with a call's argument in place of the call."""
        part, node, _ = self._place(1.0)
        new = number(float(np.median(self._tape.values[node])))
        if isinstance(part, Base) and part.arguments and self._random.random() < 0.3:
            new = any_of(self._random, part.arguments)
        elif isinstance(part, Term) and self._random.random() < 0.5:
            new = ()
        return replaced(self._formula, part, new)

    def _place(self, bases: float) -> Place:
        places = self._tape.places
        weights = {i: bases if isinstance(p.part, Base) else 1.0 for i, p in enumerate(places)}
        return places[draw(self._random, weights)]

    def _pursued(
        self,
        multiplier: Reals,
        *,
        terms: Terms | None = None,
        instead: Place | None = None,
        level: bool = True,
    ) -> Found:
        """Terms to go with `multiplier`, which is itself the first fixed line if `level`. They
        explain the residuals, and also the part that they come `instead` of."""
        random, d, tape = self._random, self._dictionary, self._tape
        target, fixed = self._rest, self._jacobian
        if instead:
            target = target + tape.slopes[instead.node] * tape.values[instead.node]
            fixed = fixed[[position not in instead.numbers for position in self._free]]
        if level:
            fixed = np.vstack([multiplier, fixed])
        terms = terms or draw(
            random, {d.monomials: 2, d.products: 1, d.everything: 3, d.any_dressed(): 3}
        )
        rows, most = between(random, 15, 200), draw(random, {1: 7, 2: 2, 3: 1})
        block = Block(terms, multiplier, int(between(random, 20, 5 * len(terms) + 20)))
        pursuit = Pursuit(target, fixed, [block], rows, self._sample.effort)
        pursuit.extend(2 * most - 1, random, between(random, 0.5, 5))
        pursuit.prune(most)
        return pursuit.found()

    def _line(self, place: Place) -> Reals:
        line: Reals = self._tape.slopes[place.node] * self._tape.values[place.node]
        return line

    def _plus(self, place: Place) -> Sum:
        level = self._random.random() < 0.5
        found = self._pursued(self._tape.slopes[place.node], level=level)
        added = total(summed(found.terms[0]), number(found.fixed[0] if level else 0))
        return total(as_sum(place.part), self._tempered(place, added))

    def _shifted(self, place: Place) -> Sum:
        return total(as_sum(place.part), number(LOOSE * abs(self._tape.values[place.node]).mean()))

    def _tempered(self, place: Place, added: Sum) -> Sum:
        """Slopes hold for small changes only, so a large one starts small, and the fit does the
        rest. The outermost sum is linear, and is solved exactly."""
        own = abs(self._tape.values[place.node]).mean()
        size = abs(self._sample.tape(added).run()).mean()
        return scaled(added, min(1.0, between(self._random, 0.05, 3) * own / size))

    def _other_factors(self, place: Place) -> Sum:
        """Some of a term's factors, times something new."""
        part, share = as_sum(place.part), self._random.random()
        kept = part if share > 0.5 else ONE
        if len(part) == 1:
            factors = [
                (alone(b), p) for b, p in part[0].factors if self._random.random() < 1.3 * share
            ]
            kept = product(1.0, factors)
        level = self._random.random() < 0.4
        multiplier = self._tape.slopes[place.node] * self._sample.tape(kept).run()
        found = self._pursued(multiplier, instead=place, level=level)
        return times(kept, total(summed(found.terms[0]), number(found.fixed[0] if level else 0)))

    def _modulated(self, place: Place) -> Sum:
        """The part times `1 + u`, or times a power or an exponential that is nearly that."""
        [chosen] = self._pursued(self._line(place)).terms
        values = sum((c * v for _, v, c in chosen), np.zeros(len(self._sample)))
        change = total(summed(chosen), number(-values.mean()))
        power = draw(
            self._random, {1.0: 3, -1.0: 4, 0.5: 1, -0.5: 2, -2.0: 0.5, -1 - LOOSE: 1, 0: 1}
        )
        if not power:
            return times(as_sum(place.part), operate("exp", change))
        damping = min(1.0, 0.7 * abs(power) / abs(values - values.mean()).max())
        factor = raised(total(ONE, scaled(change, damping / power)), power)
        return times(as_sum(place.part), factor)

    def _powered(self, place: Place) -> Sum:
        d = self._dictionary
        terms = d.logarithms if self._random.random() < 0.5 else d.any_dressed().logarithms
        [chosen] = self._pursued(self._line(place), terms=terms).terms
        factor = multiplied(self._sample, [(f, max(-4.01, min(p, 4.01))) for f, _, p in chosen])
        return self._like(place, times(as_sum(place.part), factor))

    def _like(self, place: Place, new: Sum, level: bool = False) -> Sum:
        """`new` at the scale, and perhaps the level, that is nearest the part's values."""
        weights = self._tape.slopes[place.node]
        lines = np.array([self._sample.tape(new).run() * weights, weights][: 1 + level])
        if not math.isfinite(lines.sum()):
            raise OverflowError
        scale, *offset = combination(lines, self._line(place)).tolist()
        return total(scaled(new, scale), *map(number, offset))

    def _loosened(self, place: Place) -> Sum:
        """The part with powers of the columns, and of its own factors, to be fitted."""
        part = as_sum(place.part)
        bases = {c for c in self._dictionary.columns if c[0].factors[0][0].kind == POSITIVE}
        if len(part) == 1:
            bases |= {alone(b) for b, p in part[0].factors if b.kind == BRACKET and p != 1}
        share = min(1.0, 6 / (len(bases) + 1))
        loose = [(base, LOOSE) for base in sorted(bases) if self._random.random() < share]
        if len(part) > 1 and self._random.random() < 0.5:
            return raised(part, 1 + LOOSE)
        return product(1.0, [(part, 1.0), *loose])

    def _operator(self) -> str | None:
        names = [name for name in self._sample.language.operators if name not in (PI, *ARITHMETIC)]
        return any_of(self._random, names) if names else None

    def _wrapped(self, place: Place) -> Sum:
        """A call or a power of the part, or of the part without its outermost operation."""
        random, part, name = self._random, as_sum(place.part), self._operator()
        if isinstance(place.part, Base) and place.part.arguments and random.random() < 0.7:
            part = place.part.arguments[0]
        values = self._sample.tape(part).run()
        if random.random() < 0.6:
            size = random.choice([-1, 1]) * between(random, 0.2, 3) / abs(values).mean()
            part = scaled(part, float(size))
        if name is None or random.random() < 0.35:
            new = raised(total(part, ONE), any_of(random, POWERS))
        else:
            others = [
                self._dictionary.general.any_cheap(self._random)
                for _ in range(self._sample.language.arity(name) - 1)
            ]
            new = operate(
                name, *[total(part, number(name == "log")), *others][:: random.choice([-1, 1])]
            )
        return self._like(place, new, level=random.random() < 0.6)

    def _swapped(self, place: Place) -> Sum:
        """Another power of the part, or a small term in its place."""
        if self._random.random() < 0.5:
            return self._like(place, self._dictionary.general.any_cheap(self._random))
        return self._like(place, raised(as_sum(place.part), any_of(self._random, POWERS)))

    def _crossed(self, mate: Sum, place: Place) -> Sum:
        places = self._sample.tape(mate).places
        graft, part = as_sum(any_of(self._random, places).part), as_sum(place.part)
        way = self._random.integers(3)
        if way == 2:
            return total(part, self._tempered(place, graft))
        return self._like(place, times(part, graft) if way else graft)
