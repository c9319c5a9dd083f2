"""Regular expressions as generative models of strings.

A program's value is a Pattern. A task's examples have no inputs, and their outputs are strings that
are taken to be drawn from it, so a pattern is the better the fewer other strings it would give.
"""

import math
import random
import re
import string
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from ecsynth import Domain, Grammar, Likelihood, Task

CLASSES = {"digit": string.digits, "lower": string.ascii_lowercase, "upper": string.ascii_uppercase}
MARKS = {
    "dash": "-", "dot": ".", "comma": ",", "colon": ":", "slash": "/", "space": " ", "at": "@",
    "dollar": "$", "percent": "%", "open": "(", "close": ")",
}  # fmt: skip

Ends = dict[int, float]
"""For each position in a text, the probability of having written all that comes before it."""


class Pattern:
    """One of the `characters`, or `parts` that are combined by an `operator`. Choices are fair."""

    def __init__(
        self, operator: str, parts: Sequence["Pattern"] = (), characters: str = ""
    ) -> None:
        self.operator, self.parts, self.characters = operator, tuple(parts), characters
        self.alphabet: frozenset[str] = frozenset(characters).union(*[p.alphabet for p in parts])
        self._text = self._spelt()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pattern) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __repr__(self) -> str:
        """As Python's `re` spells the strings that it can give."""
        return self._text

    def probability(self, text: str) -> float:
        """Exact: the sum over all the ways to write the text."""
        if not self.alphabet.issuperset(text):
            return 0.0
        return self._after(text, {0: 1.0}).get(len(text), 0.0)

    def _after(self, text: str, ends: Ends) -> Ends:
        if self.operator == "one":
            chance = 1 / len(self.characters)
            fitting = [at for at in ends if at < len(text) and text[at] in self.characters]
            return {at + 1: ends[at] * chance for at in fitting}
        if self.operator == "then":
            for part in self.parts:
                ends = ends and part._after(text, ends)
            return ends
        total: Ends = defaultdict(float)
        if self.operator == "either":
            for part in self.parts:
                for at, p in part._after(text, ends).items():
                    total[at] += p / 2
            return total
        while ends:
            ends = {at: p / 2 for at, p in self.parts[0]._after(text, ends).items()}
            for at, p in ends.items():
                total[at] += p
        return total

    def sample(self, source: random.Random) -> str:
        if self.operator == "one":
            return source.choice(self.characters)
        if self.operator == "then":
            return "".join(part.sample(source) for part in self.parts)
        if self.operator == "either":
            return source.choice(self.parts).sample(source)
        text = self.parts[0].sample(source)
        while source.random() < 0.5:
            text += self.parts[0].sample(source)
        return text

    def _spelt(self) -> str:
        if self.operator == "one":
            if self.characters in CLASSES.values():
                return f"[{self.characters[0]}-{self.characters[-1]}]"
            escaped = re.escape(self.characters)
            return escaped if len(self.characters) == 1 else f"[{escaped}]"
        if self.operator == "then":
            return "".join(map(str, self.parts))
        return f"({'|'.join(map(str, self.parts))})" + "+" * (self.operator == "many")


def one(characters: str) -> Pattern:
    return Pattern("one", characters=characters)


def then(first: Pattern, second: Pattern) -> Pattern:
    """Sequences are kept flat, so that the search takes all their bracketings for one value."""
    runs = [p.parts if p.operator == "then" else (p,) for p in (first, second)]
    return Pattern("then", runs[0] + runs[1])


def either(first: Pattern, second: Pattern) -> Pattern:
    return Pattern("either", sorted((first, second), key=str)) if first != second else first


def maybe(pattern: Pattern) -> Pattern:
    return either(Pattern("then"), pattern)


def many(pattern: Pattern) -> Pattern:
    """Once, and again for as long as a coin comes up heads."""
    if pattern.probability(""):
        raise ValueError("what is repeated must write something")
    return Pattern("many", (pattern,))


class Drawn(Likelihood):
    """The probability that a pattern gives a string."""

    def __call__(self, got: Any, expected: Any) -> float:
        probability = got.probability(expected)
        return math.log(probability) if probability else -math.inf

    def solved_at(self, outputs: Sequence[Any]) -> float:
        """Within a bit for each character of knowing the class of every one."""
        sizes = {c: len(members) for members in CLASSES.values() for c in members}
        return -sum(math.log(2 * sizes.get(c, 1)) for text in outputs for c in text) - 1e-9


def task(name: str, strings: Sequence[str]) -> Task:
    return Task(name, [((), text) for text in strings], likelihood=Drawn())


FORMATS = {
    "count": "N", "word": "w", "name": "Uw", "code": "UU", "pair": "dd", "percentage": "N%",
    "price": "$N", "decimal": "N.N", "fraction": "N/N", "span": "N-N", "initial": "U.",
    "area code": "(ddd)", "time": "dd:dd", "month": "dd/dd", "cents": "$N.dd", "rate": "N.dd%",
    "full name": "Uw Uw", "address": "w@w.w", "host": "w.w", "flight": "UUddd", "three": "ddd",
    "version": "N.N.N", "date": "dd/dd/dd", "clock": "dd:dd:dd", "phone": "ddd-dddd",
    "citation": "Uw, U.", "year": "dddd", "plate": "UU-ddd", "thousands": "N,ddd",
    "long phone": "(ddd) ddd-dddd",
}  # fmt: skip
"""d is a digit, N a run of them, U a capital and w a run of small letters."""


def tasks(seed: int = 0, examples: int = 5) -> list[Task]:
    source, (digit, lower, upper) = random.Random(seed), map(one, CLASSES.values())
    meanings = {"d": digit, "N": many(digit), "U": upper, "w": many(lower)}
    patterns = {
        name: Pattern("then", [meanings.get(c) or one(c) for c in text])
        for name, text in FORMATS.items()
    }
    return [task(name, [p.sample(source) for _ in range(examples)]) for name, p in patterns.items()]


grammar = Grammar("PATTERN")
grammar.add("PATTERN", then, ["PATTERN", "PATTERN"], 10.0, text="{} {}")
grammar.add("PATTERN", either, ["PATTERN", "PATTERN"], 0.25, text="({} | {})")
grammar.add("PATTERN", maybe, ["PATTERN"], 0.25, text="({})?")
grammar.add("PATTERN", many, ["PATTERN"], 2.0, text="({})+")
for word, characters in (CLASSES | MARKS).items():
    grammar.add("PATTERN", partial(one, characters), [], 3.0 if word in CLASSES else 1.0, name=word)

domain = Domain("regex", grammar=grammar, tasks=tasks, likelihood=Drawn())
