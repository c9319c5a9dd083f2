"""What people do to text in spreadsheets. Positions count characters from 0."""

import functools
from collections.abc import Callable
from typing import NewType

import regex

from ecsynth import Domain, constant, primitive

from . import lists, samples, string_hints, string_rules, string_tasks

Pattern = NewType("Pattern", str)
"""A regular expression that matches no empty text. Programs have only PATTERNS and `exactly`."""

MARKS = {
    "COMMA": ",", "DOT": ".", "DASH": "-", "SLASH": "/", "AT": "@", "UNDERSCORE": "_",
    "COLON": ":", "LPAREN": "(", "RPAREN": ")",
}  # fmt: skip
PATTERNS = {
    "SPACES": r"\s+",
    **{name: regex.escape(mark) for name, mark in MARKS.items()},
    "DIGITS": r"\d+",
    "DECIMAL": r"(?:(?<!\w)-)?\d+(?:[.,]\d+)*",
    "LETTERS": r"[\p{L}\p{M}]+",
    "CAPITALS": r"(?:\p{Lu}\p{M}*)+",
    "CAPITALIZED": r"\p{Lu}[\p{Ll}\p{M}]*",
    "ALPHANUMERIC": r"[\p{L}\p{M}\p{N}]+",
    "PUNCTUATION": r"[^\p{L}\p{M}\p{N}\s]",
    "CHARACTER": r"\X",
}
MAX_WIDTH = 1000
NUMERALS = ["7", "42", "-3", "2024", "015", "100", "9", "58"]

compiled = functools.lru_cache(maxsize=1 << 12)(regex.compile)


def exactly(text: str) -> Pattern:
    if not text:
        raise ValueError("the empty text is everywhere")
    return Pattern(regex.escape(text))


def concat(a: str, b: str) -> str:
    return a + b


def before(text: str, pattern: Pattern) -> str:
    return compiled(pattern).split(text, 1)[0]


def after(text: str, pattern: Pattern) -> str:
    return "".join(compiled(pattern).split(text, 1)[1:])


def before_last(text: str, pattern: Pattern) -> str:
    return text[: max((m.start() for m in compiled(pattern).finditer(text)), default=None)]


def after_last(text: str, pattern: Pattern) -> str:
    return split(text, pattern)[-1]


def before_nth(text: str, pattern: Pattern, n: int) -> str:
    return text[: min((m.start() for m in _nth(text, pattern, n)), default=None)]


def after_nth(text: str, pattern: Pattern, n: int) -> str:
    return "".join(text[m.end() :] for m in _nth(text, pattern, n))


def between(text: str, start: Pattern, end: Pattern) -> str:
    return before(after(text, start), end)


def left(text: str, count: int) -> str:
    return text[: _natural(count)]


def right(text: str, count: int) -> str:
    return text[max(len(text) - _natural(count), 0) :]


def drop_left(text: str, count: int) -> str:
    return text[_natural(count) :]


def drop_right(text: str, count: int) -> str:
    return text[: max(len(text) - _natural(count), 0)]


def slice_(text: str, start: int, end: int) -> str:
    return text[start:end]


def replace(text: str, pattern: Pattern, new: str) -> str:
    return new.join(split(text, pattern))


def replace_first(text: str, pattern: Pattern, new: str) -> str:
    return new.join(compiled(pattern).split(text, 1))


def remove(text: str, pattern: Pattern) -> str:
    return compiled(pattern).sub("", text)


def remove_between(text: str, start: Pattern, end: Pattern) -> str:
    """Removes each stretch from a `start` to the next `end`, with both."""
    return compiled(f"(?s)(?>{start}).*?(?:{end})").sub("", text)


def keep(text: str, pattern: Pattern) -> str:
    return "".join(matches(text, pattern))


def strip(text: str) -> str:
    return text.strip()


def strip_left(text: str, pattern: Pattern) -> str:
    return compiled(rf"\G(?:{pattern})").sub("", text)


def strip_right(text: str, pattern: Pattern) -> str:
    end = len(text)
    for match in reversed(list(compiled(pattern).finditer(text))):
        end = match.start() if match.end() == end else end
    return text[:end]


def upper(text: str) -> str:
    return text.upper()


def lower(text: str) -> str:
    return text.lower()


def title(text: str) -> str:
    return compiled(PATTERNS["LETTERS"]).sub(lambda m: m[0].capitalize(), text)


def capitalize(text: str) -> str:
    return text.capitalize()


def pad_zeros(text: str, width: int) -> str:
    if width > MAX_WIDTH:
        raise OverflowError("too wide")
    return text.zfill(width)


def split(text: str, pattern: Pattern) -> list[str]:
    return compiled(pattern).split(text)


def matches(text: str, pattern: Pattern) -> list[str]:
    return compiled(pattern).findall(text)


def words(text: str) -> list[str]:
    return text.split()


def join(items: list[str], separator: str) -> str:
    return separator.join(items)


def item(items: list[str], position: int) -> str:
    """A negative position counts from the end."""
    return items[position]


def take(items: list[str], count: int) -> list[str]:
    return items[:count]


def drop(items: list[str], count: int) -> list[str]:
    return items[count:]


def reverse(items: list[str]) -> list[str]:
    return items[::-1]


def sort(items: list[str]) -> list[str]:
    return sorted(items)


def unique(items: list[str]) -> list[str]:
    return list(dict.fromkeys(items))


def having(items: list[str], pattern: Pattern) -> list[str]:
    return list(filter(compiled(pattern).search, items))


def map_(f: Callable[[str], str], items: list[str]) -> list[str]:
    return [f(text) for text in items]


def longest_first(items: list[str]) -> list[str]:
    return sorted(items, key=len, reverse=True)


def total(items: list[str]) -> int:
    return sum(map(to_number, items))


def length(text: str) -> int:
    return len(text)


def size(items: list[str]) -> int:
    return len(items)


def find(text: str, pattern: Pattern) -> int:
    if (found := compiled(pattern).search(text)) is None:
        raise ValueError("not found")
    return found.start()


def to_number(text: str) -> int:
    return int(text.replace("_", "?"))


def to_text(number: int) -> str:
    return str(number)


def divide(a: int, b: int) -> int:
    return a // b


def contains(text: str, pattern: Pattern) -> bool:
    return compiled(pattern).search(text) is not None


def starts_with(text: str, pattern: Pattern) -> bool:
    return compiled(pattern).match(text) is not None


def ends_with(text: str, pattern: Pattern) -> bool:
    return strip_right(text, pattern) != text


def same(a: str, b: str) -> bool:
    return a == b


def not_(a: bool) -> bool:
    return not a


def and_(a: bool, b: bool) -> bool:
    return a and b


def or_(a: bool, b: bool) -> bool:
    return a or b


def _nth(text: str, pattern: Pattern, n: int) -> list[regex.Match[str]]:
    """The nth match, counting from 1, if there is one."""
    return list(compiled(pattern).finditer(text))[_natural(n - 1) : n]


def _natural(count: int) -> int:
    if count < 0:
        raise ValueError("a negative count")
    return count


FUNCTIONS: list[Callable[..., object]] = [
    before, after, before_last, after_last, between, left, right, drop_left, drop_right, slice_,
    concat, replace, replace_first, remove, keep, strip, strip_left, strip_right, upper, lower,
    title, capitalize, pad_zeros, words, split, matches, join, item, take, drop, reverse, sort,
    longest_first, unique, having, map_, length, size, total, find, to_number, to_text, divide,
    contains, starts_with, ends_with, same, not_, and_, or_, exactly, before_nth, after_nth,
    remove_between,
]  # fmt: skip

domain = Domain(
    "strings",
    primitives=[
        *(primitive(function, name=function.__name__.rstrip("_")) for function in FUNCTIONS),
        *(lists.domain.primitives[name] for name in ("if", "+", "-", "*", "gt?", "eq?")),
        *(constant(name, pattern, type="Pattern") for name, pattern in PATTERNS.items()),
    ],
    constants={"0": 0, "1": 1, "-1": -1},
    literals={"str": string_hints.texts, "int": string_hints.numbers},
    probes={"str": NUMERALS, "list(str)": [NUMERALS[i : i + 2] for i in range(7)]},
    rules=[string_rules.substitutions, string_rules.cases],
    tasks=string_tasks.train,
    test=string_tasks.test,
    show=samples.show,
)
