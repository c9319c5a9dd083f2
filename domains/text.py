"""Text as lists of characters, with DreamCoder's primitives."""

import re
from collections.abc import Iterator
from typing import NewType

from ecsynth import Domain, Task, constant, primitive

from . import lists, samples, text_tasks

char = NewType("char", str)

BORROWED = "map fold unfold range index length if empty cons car cdr empty? + - 0 1"
CHARACTERS = {"'.'": ".", "','": ",", "'-'": "-", "SPACE": " ", "LPAREN": "(", "RPAREN": ")"}


def same_character(a: char, b: char) -> bool:
    return a == b


def words_of_all_outputs(task: Task) -> Iterator[str]:
    """Punctuation has primitives, so only words are worth banks of their own."""
    outputs = ["".join(map(str, o)) for _, o in task.examples if isinstance(o, list)]
    for word in (*task.constants, *re.findall(r"[A-Z]?[a-z]+|[A-Z]+", "".join(outputs[:1]))):
        if isinstance(word, str) and len(word) > 2 and all(word in output for output in outputs):
            yield word


domain = Domain(
    "text",
    primitives=[
        *(lists.domain.primitives[name] for name in BORROWED.split()),
        primitive(same_character, name="char-eq?"),
        *(constant(name, value, type="char") for name, value in CHARACTERS.items()),
    ],
    literals={"list(char)": words_of_all_outputs},
    tasks=text_tasks.train,
    test=text_tasks.test,
    show=samples.show,
)
