"""Formulas as a domain, so that `solve` and `learn` work over a family of tables."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

from ecsynth.language.program import Primitive
from ecsynth.model.domain import Domain, Tasks
from ecsynth.model.library import Library
from ecsynth.regression import operators as defined
from ecsynth.regression.operators import DEFAULT, Operator, bundled_name

SHARES = {"REAL": 14, "add": 11, "sub": 6, "mul": 20, "div": 8, "square": 5, "sqrt": 2.5, "pi": 1}
COLUMN_SHARE, OTHER_SHARE = 30, 1.5
"""About how often each is met in formulas. They are the prior of `fit` when it has no library."""


def formula_domain(
    operators: Iterable[Operator] | str = DEFAULT,
    *,
    name: str = "formulas",
    tasks: Tasks = (),
    test: Tasks = (),
    likelihood: Callable[[Any, Any], float] | None = None,
) -> Domain:
    """The domain of these operators, `pi` and fitted constants, searched as `fit` searches.

    The other arguments are those of `Domain`.
    """
    return Domain(
        name,
        primitives=defined.operators(operators),
        constants={"pi": math.pi},
        literals={"real": lambda task: ()},
        tasks=tasks,
        test=test,
        likelihood=likelihood,
        engine=_engine,
    )


def _engine() -> Any:
    from ecsynth.regression import family

    return family


def usual_library(domain: Domain) -> Library:
    def share(primitive: Primitive) -> float:
        known = bundled_name(primitive) or primitive.name in ("REAL", "pi")
        return SHARES.get(primitive.name, OTHER_SHARE) if known else 2 * OTHER_SHARE

    weights = {p: math.log(share(p)) for p in domain.primitives.values()}
    return Library(dict(weights.items()), math.log(COLUMN_SHARE))
