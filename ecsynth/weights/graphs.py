"""A program as a graph: its template, or every operation of its run on one input."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from autograd.tracer import isbox, new_box, trace_stack

from ecsynth.errors import EcsynthError
from ecsynth.language.evaluation import Undefined, evaluate
from ecsynth.language.inference import infer_type
from ecsynth.language.program import Abstraction, Index, Invention, Program, leaves, spine, unwrap
from ecsynth.language.readable import variable_names
from ecsynth.language.types import split
from ecsynth.language.weights import Weight, weights_of, with_values
from ecsynth.weights.gradients import tracked, untrackable

Scope = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Node:
    """`weight` says that the label is a weight's name."""

    label: str
    note: str = ""
    operands: Sequence[Node] = ()
    weight: bool = False


def template(term: Program, scope: Scope = ()) -> Node:
    """The tree of a program, with its inventions written out."""
    head, arguments = spine(term)
    operands = [template(argument, scope) for argument in arguments]
    match head:
        case Weight():
            return Node(head.name, size(head.shape), weight=True)
        case Index(index):
            return Node(scope[index], operands=operands)
        case Abstraction():
            body, count = unwrap(head)
            bound = variable_names(count, {*scope, *map(str, leaves(body))})
            inner = template(body, (*reversed(bound), *scope))
            function = Node(" ".join(["λ", *bound]), operands=[inner])
        case Invention(body):
            function = template(body)
        case _:
            return Node(str(head), operands=operands)
    return Node("apply", operands=[function, *operands]) if operands else function


def unrolled(program: Program, inputs: Sequence[Any]) -> Node:
    """What autograd records on the way from the weights and the real inputs to the output."""
    if len(inputs) != (arity := len(split(infer_type(program))[0])):
        raise EcsynthError(f"the program takes {arity} input(s), not {len(inputs)}")
    evaluate(program, *inputs)
    weights = weights_of(program)
    with trace_stack.new_trace() as trace:

        def source(name: str, value: Any, weight: bool = False) -> Any:
            if type(value) in (list, tuple):
                return type(value)(source(f"{name}[{i}]", item) for i, item in enumerate(value))
            if not isinstance(value, float | np.ndarray) or np.result_type(value).kind != "f":
                return value
            return new_box(value, trace, _Record.of(Node(name, _note(value), weight=weight)))

        held = {name: source(name, evaluate(w), True) for name, w in weights.items()}
        names = variable_names(arity, set(map(str, leaves(program))))
        try:
            return _node(tracked(with_values(program, held))(*map(source, names, inputs)))
        except Undefined as error:
            raise untrackable(error) from error


def size(shape: Sequence[int]) -> str:
    return "\N{MULTIPLICATION SIGN}".join(map(str, shape)) if shape[1:] else str(list(shape) or "")


class _Record:
    """autograd makes one of these for each operation on a value that has one."""

    node: Node

    def __init__(
        self,
        value: Any,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        keywords: object,
        positions: Sequence[int],
        parents: Sequence[_Record],
    ) -> None:
        label, known = function.__name__.strip("_"), dict(zip(positions, parents, strict=True))
        if label == "getitem":
            label, arguments = f"[{str(arguments[1]).strip('()')}]", arguments[:1]
        operands = [known[i].node if i in known else _node(a) for i, a in enumerate(arguments)]
        self.node = Node(label, _note(value), operands)

    @classmethod
    def of(cls, node: Node) -> _Record:
        record = cls.__new__(cls)
        record.node = node
        return record


def _node(value: Any) -> Node:
    if isbox(value):
        node: Node = value._node.node
        return node
    if type(value) in (list, tuple):
        return Node(type(value).__name__, operands=[_node(item) for item in value])
    return Node(_note(value))


def _note(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.size != 1:
        return size(value.shape)
    if isinstance(value, float | np.ndarray):
        return f"{np.asarray(value).item():.3g}"
    return reprlib.repr(value)
