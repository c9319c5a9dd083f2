"""Programs as Python source that computes the same values, under no step or size budget.

Function values take one argument at a time, as in the lambda calculus. Primitives and inventions
take all theirs at once, and so do the functions handed to a primitive that calls them so.
"""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections import ChainMap, Counter
from collections.abc import Mapping

from ecsynth.errors import EcsynthError
from ecsynth.language.inference import infer_type
from ecsynth.language.program import (
    Abstraction,
    Constant,
    Function,
    Index,
    Invention,
    Literal,
    Primitive,
    Program,
    leaves,
    required_program,
    spine,
)
from ecsynth.language.readable import variable_names
from ecsynth.language.reduction import open_lambda
from ecsynth.language.types import split
from ecsynth.language.weights import Weight

Scope = tuple[str, ...]


def to_python(
    program: Program,
    names: Mapping[Invention, str] | None = None,
    *,
    domain: str | None = None,
    name: str = "program",
) -> str:
    """A module that defines the program as the function `name`, after its inventions.

    The primitives come from `domain`, an installed domain's name or a domain file's path. Without
    it, the code must be run with a Domain in its global variable `domain`.
    """
    module = _Module(names or {}, name)
    module.define(module.reserved[0], required_program(program))
    return module.source(domain)


def library_to_python(
    names: Mapping[Invention, str], groups: Mapping[str, Mapping[str, Program]], domain: str
) -> str:
    """A module with a function for each invention and for each program of the `groups`. Each group
    also becomes a dictionary, of those functions by the names of their tasks."""
    module = _Module(names, *groups)
    for invention in names:
        module.declare(invention)
    tables = []
    for group, programs in groups.items():
        entries = []
        for task, program in programs.items():
            module.define(function := module.identifier(f"task {task}"), program)
            entries.append(f"    {task!r}: {function},\n")
        tables.append(f"{group} = {{\n{''.join(entries)}}}")
    module.definitions += tables
    return f'"""A learned library, and solutions that use it."""\n\n{module.source(domain)}'


class _Module:
    """The source being written. Text from users enters it only as an identifier or by `repr`."""

    def __init__(self, names: Mapping[Invention, str], *reserved: str) -> None:
        self.taken = dict.fromkeys(["domain", "load_domain", "numpy"])
        self.copies = Counter[str]()
        self.reserved = list(map(self.identifier, reserved))
        self.names = {invention: self.identifier(name) for invention, name in names.items()}
        self.globals: dict[Program, str] = {}
        self.bindings: list[str] = []
        self.definitions: list[str] = []

    def source(self, domain: str | None) -> str:
        loading = f"from ecsynth import load_domain\n\ndomain = load_domain({domain!r})"
        header = "\n".join([loading] * (domain is not None) + self.bindings)
        return "\n\n\n".join(filter(None, [header, *self.definitions])) + "\n"

    def identifier(self, *wishes: str) -> str:
        """A new global name, from the first wish that is an identifier, or else has a letter."""
        ranked = sorted(wishes, key=str.isidentifier, reverse=True)
        words = [w if _is_plain(w) else "_".join(re.findall("[A-Za-z0-9]+", w)) for w in ranked]
        word = next((w for w in words if any(map(str.isalpha, w))), "primitive")
        word = stem = "_" * word[0].isdigit() + word + "_" * keyword.iskeyword(word)
        while word in self.taken:
            self.copies[stem] += 1
            word = f"{stem}_{self.copies[stem] + 1}"
        self.taken[word] = None
        return word

    def define(self, name: str, term: Program) -> None:
        self.declare(term)  # every global that the body uses is named before any variable
        parameters, body = self.function(term, _arity(term), ())
        self.definitions.append(f"def {name}({parameters}):\n    return {body}")

    def declare(self, term: Program) -> None:
        for leaf in leaves(term):
            if leaf in self.globals or isinstance(leaf, Index):
                continue
            match leaf:
                case Invention(body):
                    self.globals[leaf] = self.names.get(leaf) or self.identifier("invention")
                    self.define(self.globals[leaf], body)
                case Literal(value=value):
                    self.globals[leaf] = repr(value)
                case Weight(name, _, Constant(value)):  # the domain has only its shape
                    self.globals[leaf] = self.identifier(name, f"weight {name}")
                    if leaf.shape and "import numpy" not in self.bindings:
                        self.bindings.insert(0, "import numpy")
                    text = f"numpy.array({value.tolist()})" if leaf.shape else repr(value)
                    self.bindings.append(f"{self.globals[leaf]} = {text}")
                case Primitive(name, _, Constant(value)) if _is_written(name, value):
                    self.globals[leaf] = repr(value)
                case Primitive(name, _, Constant()):
                    self.bind(leaf, "value", name, f"constant {name}")
                case Primitive(name, _, Function(call)):
                    self.bind(leaf, "call", name, getattr(call, "__name__", ""))
                case _:
                    raise EcsynthError(f"{leaf} has a type but no definition, so it cannot be run")

    def bind(self, primitive: Program, attribute: str, *wishes: str) -> None:
        self.globals[primitive] = name = self.identifier(*wishes)
        self.bindings.append(f"{name} = domain.primitives[{str(primitive)!r}].meaning.{attribute}")

    def function(self, term: Program, count: int, scope: Scope) -> tuple[str, str]:
        """The parameters and the body of `term`, as a function of `count` arguments at once."""
        parameters = variable_names(count, ChainMap(self.taken, dict.fromkeys(scope)))
        for _ in parameters:
            term = open_lambda(term)
        return ", ".join(parameters), self.expression(term, (*reversed(parameters), *scope))

    def anonymous(self, term: Program, count: int, scope: Scope) -> str:
        parameters, body = self.function(term, count, scope)
        return f"lambda {parameters}".rstrip() + f": {body}"

    def expression(self, term: Program, scope: Scope) -> str:
        head, arguments = spine(term)
        meaning = head.meaning if isinstance(head, Primitive) else None
        called = isinstance(head, Invention) or isinstance(meaning, Function)
        arity = _arity(head) if called else 0
        if isinstance(term, Abstraction) or len(arguments) < arity:
            return self.anonymous(term, 1, scope)
        counts = meaning.callbacks if isinstance(meaning, Function) else {}
        texts = [
            self.anonymous(a, counts[i], scope) if i in counts else self.expression(a, scope)
            for i, a in enumerate(arguments)
        ]
        if isinstance(head, Abstraction):
            start = f"({self.anonymous(head, 1, scope)})"
        else:
            start = scope[head.index] if isinstance(head, Index) else self.globals[head]
        if called:
            start += f"({', '.join(texts[:arity])})"
        return start + "".join(f"({text})" for text in texts[arity:])


def _is_plain(name: str) -> bool:
    """Whether Python takes a name as it is: it normalises some, and gives others a meaning."""
    return name.isidentifier() and unicodedata.is_normalized("NFKC", name) and name[:2] != "__"


def _arity(term: Program) -> int:
    return len(split(infer_type(term))[0])


def _is_written(name: str, value: object) -> bool:
    """Whether a constant reads better as its value: a number named as itself, or an empty list."""
    if type(value) is list:
        return not value
    return type(value) in (int, float) and name[-1].isdigit() and name == repr(value)
