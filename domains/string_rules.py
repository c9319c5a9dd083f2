"""Two ways to take a goal of the string domain apart."""

import difflib
import itertools
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ecsynth import Reduction, Task

from .string_hints import TOKEN, sample

MAX_EDITS, MAX_LABELS = 4, 5


def cases(goal: Task) -> Iterator[Reduction]:
    """Set apart the examples whose output is an input, or a label that recurs."""
    outputs = [output for _, output in goal.examples]
    if not isinstance(outputs[0], str):
        return
    columns = list(zip(*(inputs for inputs, _ in goal.examples), strict=True))
    easy = {f"${i}": list(map(str.__eq__, outputs, c)) for i, c in enumerate(reversed(columns))}
    labels = Counter(outputs)
    [(label, count)] = labels.most_common(1)
    if count > 1 and (len(labels) <= MAX_LABELS or 4 * count >= len(outputs)):
        easy[json.dumps(label)] = [output == label for output in outputs]
    least = 1 if count > 1 and len(labels) == 2 else 2  # one example alone is no case
    for term, holds in easy.items():
        marked = [(example, h is True) for example, h in zip(goal.examples, holds, strict=True)]
        rest = [example for example, h in marked if not h]
        if least <= len(rest) < len(outputs):
            yield Reduction(f"(if ?1 {term} ?0)", [rest, [(e.inputs, h) for e, h in marked]], 2)
            yield Reduction(f"(if ?1 ?0 {term})", [rest, [(e.inputs, not h) for e, h in marked]], 2)


def substitutions(goal: Task) -> Iterator[Reduction]:
    """Turn an input into the output by a few replacements, each of which mends several examples."""
    examples = sample([example for example in goal.examples if _all_text(example)])
    for position in range(len(examples[0].inputs) if examples else 0):
        pairs = [(inputs[position], output) for inputs, output in examples]
        program = f"${len(examples[0].inputs) - 1 - position}"
        if not all(_alike(text, output) for text, output in pairs):
            continue
        for _ in range(MAX_EDITS):
            if (edit := _best_edit(pairs)) is None:
                break
            old, new = map(json.dumps, edit)
            call = f"{program} (exactly {old})"
            program = f"(replace {call} {new})" if edit[1] else f"(remove {call})"
            pairs = [(text.replace(*edit), output) for text, output in pairs]
            if all(text == output for text, output in pairs):
                yield Reduction(program)
                break


def _all_text(example: Any) -> bool:
    values = (*example.inputs, example.output)
    return all(isinstance(value, str) and len(value) < 200 for value in values)


def _alike(text: str, output: str) -> bool:
    return 2 * len(set(text) & set(output)) >= len(set(text))


def _differences(text: str, output: str) -> Iterator[tuple[list[str], int, int, str]]:
    """Where the tokens of a text differ from those of the output, and what belongs there."""
    old, new = TOKEN.findall(text), TOKEN.findall(output)
    for tag, a, b, c, d in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            yield old, a, b, "".join(new[c:d])


def _distance(text: str, output: str) -> int:
    if text == output:
        return 0
    return sum(len("".join(old[a:b])) + len(new) for old, a, b, new in _differences(text, output))


def _best_edit(pairs: list[tuple[str, str]]) -> tuple[str, str] | None:
    """The likeliest replacement that brings some texts nearer to their outputs, and none further.

    One that serves a single example would be a lookup table, unless it is of one mark.
    """
    edits: Counter[tuple[str, str]] = Counter()
    for pair in pairs:
        for old, a, b, new in _differences(*pair):
            for context in range(min(a, 2) + 1):
                lead = "".join(old[a - context : a])
                edits[lead + "".join(old[a:b]), lead + new] += 1
            edits.update((mark, "") for mark in old[a:b] if not new and not mark.isalnum())
    distances = list(itertools.starmap(_distance, pairs))
    for (old_text, new), count in edits.most_common(12):
        if old_text and (count > 1 or (len(old_text) == 1 and not old_text.isalnum())):
            gains = [
                distance - _distance(text.replace(old_text, new), output)
                for (text, output), distance in zip(pairs, distances, strict=True)
                if old_text in text
            ]
            if min(gains) > 0:
                return old_text, new
    return None
