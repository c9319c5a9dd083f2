"""SyGuS problems that give examples, in the syntax of 2017 or of 2019.

Only the examples and the grammar's constants are read. The grammar's operators are not, so a
solution is a program in the domain's primitives.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ecsynth.errors import EcsynthError, located
from ecsynth.language.syntax import MAX_DIGITS, MAX_NESTING
from ecsynth.model.task import Task

TOKEN = re.compile(r'\s+|;[^\r\n]*|"(?:[^"]|"")*+"|\|[^|]*\||[()"]|[^\s()";]+')
LINE_END = re.compile(r"\r\n?|\n")
ESCAPE = re.compile(r"\\u(?:([0-9a-fA-F]{4})|\{([0-9a-fA-F]{1,5})\})")
INTEGER = re.compile(rf"-?[0-9]{{1,{MAX_DIGITS}}}")
SORTS = {"String": str, "Int": int, "Bool": bool}
IGNORED = ("declare-var", "define-fun", "check-synth", "exit")

Term = str | list[Any]


class Signature(NamedTuple):
    name: str
    sorts: list[str]
    """Those of the arguments, and then that of the result."""


def sygus_task(name: str, text: str) -> Task:
    signature, constants, examples = None, list[Any](), []
    for line, command in _commands(text):
        with located(f"line {line}"):
            match command:
                case ["synth-fun", str(function), list(parameters), result, *grammar]:
                    if signature is not None:
                        raise EcsynthError("a second synth-fun; a task is one function")
                    sorts = [p[-1] if isinstance(p, list) and p else p for p in parameters]
                    signature = Signature(function, list(map(_sort, [*sorts, result])))
                    constants += _constants(grammar)
                case ["constraint", claim] if signature is not None:
                    examples += _examples(claim, signature)
                case ["constraint", _]:
                    raise EcsynthError("a constraint comes before any synth-fun")
                case [str(word), *_] if word in IGNORED or word.startswith("set-"):
                    pass
                case _:
                    raise EcsynthError(f"{_shown(command)} is not a command that can be read")
    if not examples:
        raise EcsynthError('the file has no examples, such as (constraint (= (f "a b") "a"))')
    return Task(name, examples, constants=dict.fromkeys(constants))


def _commands(text: str) -> Iterator[tuple[int, list[Term]]]:
    """Each outermost list, with the line on which it starts."""
    stack: list[list[Term]] = []
    line = start = 1
    for token in (match.group() for match in TOKEN.finditer(text)):
        if token == "(":
            if len(stack) == MAX_NESTING:
                raise EcsynthError(f"line {line}: nested more than {MAX_NESTING} deep")
            start = start if stack else line
            stack.append([])
        elif token.isspace() or token.startswith(";"):
            pass
        elif token == '"':
            raise EcsynthError(f"line {line}: a string is not closed, here or earlier")
        elif not stack:
            raise EcsynthError(f"line {line}: {token[:40]!r} is outside any command")
        elif token != ")":
            stack[-1].append(token)
        elif len(stack) > 1:
            stack[-2].append(stack.pop())
        else:
            yield start, stack.pop()
        if "\n" in token or "\r" in token:
            line += len(LINE_END.findall(token))
    if stack:
        raise EcsynthError(f"line {start}: the command that starts here is not closed")


def _sort(term: Term) -> str:
    if not isinstance(term, str) or term not in SORTS:
        raise EcsynthError(f"the sort {_shown(term)} is not one of {', '.join(SORTS)}")
    return term


def _value(term: Term) -> str | int | None:
    """What a term spells, if it is a constant."""
    match term:
        case "true" | "false":
            return term == "true"
        case ["-", str(digits)] if INTEGER.fullmatch(digits):
            return -int(digits)
        case str() if INTEGER.fullmatch(term):
            return int(term)
        case str() if term.startswith('"'):
            return ESCAPE.sub(lambda m: chr(int(m[1] or m[2], 16)), term[1:-1].replace('""', '"'))
    return None


def _constants(term: Term) -> Iterator[str | int]:
    if (value := _value(term)) is None:
        for part in term if isinstance(term, list) else ():
            yield from _constants(part)
    elif not isinstance(value, bool):
        yield value


def _examples(claim: Term, signature: Signature) -> list[tuple[list[Any], Any]]:
    match claim:
        case ["and", *claims]:
            return [example for part in claims for example in _examples(part, signature)]
        case ["=", [signature.name, *given], wanted] | ["=", wanted, [signature.name, *given]]:
            terms = [*given, wanted]
        case [signature.name, *given]:
            terms = [*given, "true"]
        case ["not", [signature.name, *given]]:
            terms = [*given, "false"]
        case _:
            raise EcsynthError(
                f"{_shown(claim)} is not an example such as (= ({signature.name} ...) ...); "
                "other constraints cannot be read"
            )
    if len(terms) != len(signature.sorts):
        count = len(signature.sorts) - 1
        raise EcsynthError(f"{signature.name} takes {count} argument(s), and has {len(given)}")
    values = list(map(_value, terms))
    for term, value, sort in zip(terms, values, signature.sorts, strict=True):
        if type(value) is not SORTS[sort]:
            raise EcsynthError(f"{_shown(term)} is not a constant of sort {sort}")
    return [(values[:-1], values[-1])]


def _shown(term: Term) -> str:
    text = term if isinstance(term, str) else f"({' '.join(map(_shown, term))})"
    return text if len(text) <= 60 else text[:57] + "..."
