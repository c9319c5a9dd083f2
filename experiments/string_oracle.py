"""What the primitives of `strings` mean, written a second time without regular expressions.

A pattern is a function of a text and a position, which gives the end of a match there, or the
position itself if there is none.
"""

import operator
import unicodedata
from collections.abc import Callable
from typing import Any

Pattern = Callable[[str, int], int]


def kinds(*prefixes: str) -> Callable[[str], bool]:
    return lambda c: unicodedata.category(c).startswith(prefixes)


def run(test: Callable[[str], bool]) -> Pattern:
    return lambda s, i: next((j for j in range(i, len(s)) if not test(s[j])), len(s))


def head(test: Callable[[str], bool], rest: Pattern = lambda s, i: i) -> Pattern:
    return lambda s, i: rest(s, i + 1) if test(s[i]) else i


def exactly(text: str) -> Pattern:
    if not text:
        raise ValueError("empty")
    return lambda s, i: i + len(text) * s.startswith(text, i)


def decimal(s: str, i: int) -> int:
    signed = s[i] == "-" and not (i and (s[i - 1] == "_" or kinds("L", "M", "Nd")(s[i - 1])))
    digits = run(str.isdecimal)
    if (end := digits(s, i + signed)) == i + signed:
        return i
    while s[end : end + 1] in (".", ",") and digits(s, end + 1) > end + 1:
        end = digits(s, end + 1)
    return end


def pieces(s: str, pattern: Pattern) -> list[str]:
    """What lies between the matches, alternating with the matches."""
    found, i = [""], 0
    while i < len(s):
        if (end := pattern(s, i)) > i:
            found += [s[i:end], ""]
        else:
            found[-1] += s[i]
        i = max(end, i + 1)
    return found


def strip_left(s: str, pattern: Pattern) -> str:
    parts = pieces(s, pattern)
    while len(parts) > 1 and not parts[0]:
        parts = parts[2:]
    return "".join(parts)


def strip_right(s: str, pattern: Pattern) -> str:
    parts = pieces(s, pattern)
    while len(parts) > 1 and not parts[-1]:
        parts = parts[:-2]
    return "".join(parts)


def remove_between(s: str, start: Pattern, end: Pattern) -> str:
    kept, i = "", 0
    while i < len(s):
        opened = start(s, i)
        ends = [end(s, j) for j in range(opened, len(s)) if opened > i and end(s, j) > j]
        kept, i = (kept, ends[0]) if ends else (kept + s[i], i + 1)
    return kept


def title(s: str) -> str:
    return "".join(p.capitalize() if i % 2 else p for i, p in enumerate(pieces(s, LETTERS)))


def cut(parts: list[str], at: int, new: str) -> str:
    return "".join(new if i == at else part for i, part in enumerate(parts))


def count(n: int) -> int:
    if n < 0:
        raise ValueError(n)
    return n


def find(s: str, pattern: Pattern) -> int:
    start, _, *_ = pieces(s, pattern)
    return len(start)


MARKS = "COMMA DOT DASH SLASH AT UNDERSCORE COLON LPAREN RPAREN"
LETTERS = run(kinds("L", "M"))
PATTERNS = dict(zip(MARKS.split(), map(exactly, ",.-/@_:()"), strict=True)) | {
    "SPACES": run(str.isspace),
    "DIGITS": run(str.isdecimal),
    "DECIMAL": decimal,
    "LETTERS": LETTERS,
    "CAPITALS": head(kinds("Lu"), run(kinds("Lu", "M"))),
    "CAPITALIZED": head(kinds("Lu"), run(kinds("Ll", "M"))),
    "ALPHANUMERIC": run(kinds("L", "M", "N")),
    "PUNCTUATION": head(lambda c: not (kinds("L", "M", "N")(c) or c.isspace())),
    "CHARACTER": head(bool, run(kinds("M"))),
}

UNARY: dict[str, Callable[[Any], Any]] = {
    "exactly": exactly, "strip": str.strip, "upper": str.upper, "lower": str.lower,
    "capitalize": str.capitalize, "words": str.split, "sort": sorted, "length": len, "size": len,
    "to_text": str, "not": operator.not_, "reverse": lambda xs: list(reversed(xs)),
    "to_number": lambda s: int("no" if "_" in s else s),
    "unique": lambda xs: sorted(set(xs), key=xs.index),
    "title": title, "total": lambda xs: sum(map(UNARY["to_number"], xs)),
    "longest_first": lambda xs: sorted(xs, key=lambda s: -len(s)),
}  # fmt: skip
BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "concat": operator.add,
    "before": lambda s, p: pieces(s, p)[0],
    "after": lambda s, p: "".join(pieces(s, p)[2:]),
    "before_last": lambda s, p: "".join(pieces(s, p)[:-2] or [s]),
    "after_last": lambda s, p: pieces(s, p)[-1],
    "left": lambda s, n: s[: count(n)],
    "right": lambda s, n: s[::-1][: count(n)][::-1],
    "drop_left": lambda s, n: s[count(n) :],
    "drop_right": lambda s, n: s[::-1][count(n) :][::-1],
    "remove": lambda s, p: "".join(pieces(s, p)[::2]),
    "keep": lambda s, p: "".join(pieces(s, p)[1::2]),
    "strip_left": strip_left,
    "strip_right": strip_right,
    "pad_zeros": str.zfill,
    "split": lambda s, p: pieces(s, p)[::2],
    "matches": lambda s, p: pieces(s, p)[1::2],
    "join": lambda xs, s: s.join(xs),
    "item": operator.getitem,
    "take": lambda xs, n: xs[:n],
    "drop": lambda xs, n: xs[n:],
    "having": lambda xs, p: [s for s in xs if len(pieces(s, p)) > 1],
    "map": lambda f, xs: list(map(f, xs)),
    "find": find,
    "divide": operator.floordiv,
    "contains": lambda s, p: len(pieces(s, p)) > 1,
    "starts_with": lambda s, p: strip_left(s, p) != s,
    "ends_with": lambda s, p: strip_right(s, p) != s,
    "same": operator.eq,
    "and": operator.and_,
    "or": operator.or_,
}
TERNARY: dict[str, Callable[[Any, Any, Any], Any]] = {
    "between": lambda s, p, q: pieces("".join(pieces(s, p)[2:]), q)[0],
    "before_nth": lambda s, p, n: "".join(pieces(s, p)[: 2 * count(n - 1) + 1]),
    "after_nth": lambda s, p, n: "".join(pieces(s, p)[2 * count(n - 1) + 2 :]),
    "remove_between": remove_between,
    "slice": lambda s, i, j: s[i:j],
    "replace": lambda s, p, new: new.join(pieces(s, p)[::2]),
    "replace_first": lambda s, p, new: cut(pieces(s, p), 1, new),
}
BY_ARITY: dict[int, dict[str, Any]] = {0: PATTERNS, 1: UNARY, 2: BINARY, 3: TERNARY}
