"""A program that was found, as people use it from Python."""

from __future__ import annotations

import functools
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ecsynth.language.evaluation import Evaluator
from ecsynth.language.inference import infer_type
from ecsynth.language.notebook import listing
from ecsynth.language.program import Invention, Program
from ecsynth.model.library import Library


@dataclass(frozen=True)
class Candidate:
    """A program that was found. Call it on inputs; it raises Undefined where it has no value."""

    program: Program
    log_prior: float
    log_likelihood: float
    library: Library = field(repr=False, compare=False)

    def __call__(self, *inputs: Any) -> Any:
        return _evaluator(self.program, threading.get_ident())(*inputs)

    @property
    def names(self) -> Mapping[Invention, str]:
        return self.library.names

    @property
    def readable(self) -> str:
        return self.library.show(self.program)

    def __str__(self) -> str:
        return self.readable

    def _repr_html_(self) -> str:
        scores = f"log prior {self.log_prior:.2f}, log-likelihood {self.log_likelihood:.4g}"
        return listing(self.readable, f"{infer_type(self.program)}; {scores}")

    def to_json(self) -> dict[str, Any]:
        scores = {"log_prior": self.log_prior, "log_likelihood": self.log_likelihood}
        return {"program": str(self.program), **scores, "readable": self.readable}


@functools.lru_cache(maxsize=256)
def _evaluator(program: Program, thread: int) -> Evaluator:
    """Translating a program takes longer than most runs of it. Each thread counts its own steps."""
    return Evaluator(program)
