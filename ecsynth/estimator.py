"""Symbolic regression as a scikit-learn estimator."""

from __future__ import annotations

from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ecsynth.regressing import fit
from ecsynth.regression.operators import DEFAULT, Reals

DEFAULT_STEPS = 1_000_000


class SymbolicRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """`operators`, `time` and `steps` are those of `ecsynth.fit`.

    Without a budget it takes a million steps, so that a fit is repeatable. After `fit` it has the
    Python `expression_`, and the whole `regression_`.
    """

    def __init__(
        self,
        operators: Any = DEFAULT,
        *,
        time: float | None = None,
        steps: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.operators = operators
        self.time = time
        self.steps = steps
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> SymbolicRegressor:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        names = getattr(self, "feature_names_in_", None)
        self.regression_ = fit(
            X if names is None else dict(zip(names, X.T, strict=True)),
            y,
            operators=self.operators,
            time=self.time,
            steps=DEFAULT_STEPS if self.time is None and self.steps is None else self.steps,
            jobs=effective_n_jobs(self.n_jobs),
            seed=int(check_random_state(self.random_state).randint(2**31)),
            progress=False,
        )
        self.expression_ = self.regression_.expression
        return self

    def predict(self, X: Any) -> Reals:
        check_is_fitted(self)
        return self.regression_.predict(validate_data(self, X, dtype=np.float64, reset=False))
