"""What the examples of a string task suggest as its constants."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ecsynth import Task

TOKEN = re.compile(r"[^\W\d_]+|\d+|.", re.DOTALL)
MAX_EXAMPLES, MAX_TOKENS, MAX_TEXTS = 24, 60, 16


def texts(task: Task) -> list[str]:
    """Those in most examples come first, and what outputs add counts double."""
    examples = sample([(tuple(_strings(i)), "".join(_strings([o]))) for i, o in task.examples])
    inputs = [{p for text in given for p in _phrases(text)} for given, _ in examples]
    outputs = [set(_phrases(output)) for _, output in examples]
    added = [
        {phrase for phrase in phrases if not any(phrase in text for text in given)}
        for phrases, (given, _) in zip(outputs, examples, strict=True)
    ]
    found = _recurring(inputs) + _recurring(outputs) + _recurring(added) + _recurring(added)
    for column in zip(*((*given, output) for given, output in examples), strict=False):
        ends = os.path.commonprefix(column), os.path.commonprefix([t[::-1] for t in column])[::-1]
        found.update({end: len(examples) / 2 for end in ends if 1 < len(end) < len(column[0])})
    for given in _strings(task.constants):
        uses = sum(any(given in text for text in (*i, o)) for i, o in examples)
        found[given] += uses and uses + len(examples) // 2
    found[""] = max(len(examples) // 2, 1)
    return sorted(+found, key=lambda text: (-found[text], len(text), text))[:MAX_TEXTS]


def _strings(values: Sequence[Any]) -> list[str]:
    return [value for value in values if isinstance(value, str)]


def sample(examples: list[Any]) -> list[Any]:
    distinct = list(dict.fromkeys(examples))
    return distinct[:: len(distinct) // MAX_EXAMPLES + 1]


def _phrases(text: str) -> Iterator[str]:
    """Each stretch of whole words, numbers and marks."""
    tokens = TOKEN.findall(text)[:MAX_TOKENS]
    for start in range(len(tokens)):
        yield from itertools.accumulate(tokens[start : start + 12])


def _recurring(examples: list[set[str]]) -> Counter[str]:
    """Marks, and the phrases of several examples that are no part of one just as common."""
    counts = Counter(phrase for phrases in examples for phrase in phrases)
    common = {p: n for p, n in counts.items() if n >= max(2, len(examples) / 4)}
    parts = {
        part
        for phrase, count in common.items()
        for tokens in [TOKEN.findall(phrase)]
        for part in ("".join(tokens[1:]), "".join(tokens[:-1]))
        if common.get(part) == count
    }
    found = Counter({p: n // 2 for p, n in common.items() if p in parts and p.isalpha()})
    found.update({p: n for p, n in common.items() if p not in parts})
    found.update(
        {p: n for p, n in counts.items() if len(p) == 1 and not p.isalnum() and p not in found}
    )
    return found


def numbers(task: Task) -> Iterator[int]:
    """Lengths that all examples agree on, the task's own constants, and the small numbers."""
    yield 2
    lengths = [[len(v) for v in _strings([*i, o])] for i, o in task.examples]
    columns = list(zip(*lengths, strict=False))
    gaps = [[abs(a - b) for a, b in zip(c, columns[-1], strict=True)] for c in columns[:-1]]
    agreed = [column[0] for column in (*columns[-1:], *gaps) if len(set(column)) == 1]
    answers = Counter(o for _, o in task.examples if type(o) is int)
    own = [n for n in task.constants if isinstance(n, int)]
    repeated = [n for n, count in answers.items() if count > 1]
    yield from (n for n in (*agreed, 3, 4, *own, *repeated, *range(5, 11), -2, 100) if abs(n) > 1)
