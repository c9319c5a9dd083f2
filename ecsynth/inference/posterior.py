"""What inference has found, as people use it from Python."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ecsynth.errors import EcsynthError
from ecsynth.language.evaluation import Undefined
from ecsynth.language.values import identity
from ecsynth.model.candidate import Candidate
from ecsynth.model.frontier import log_sum
from ecsynth.model.task import Task


@dataclass(frozen=True)
class Hypothesis(Candidate):
    """A callable program. Two are equal if their programs and scores are.

    posterior: its share among the hypotheses of a Posterior.
    visits: the steps that cold chains spent on it, or how often it was drawn or bred.
    found: the step at which it was first scored.
    """

    posterior: float = field(default=math.nan, compare=False)
    visits: int = field(default=0, compare=False)
    found: int = field(default=0, compare=False)

    @property
    def log_joint(self) -> float:
        return self.log_prior + self.log_likelihood

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"posterior": self.posterior, "visits": self.visits}


def normalised(hypotheses: Iterable[Hypothesis]) -> tuple[Hypothesis, ...]:
    found = list(hypotheses)
    total = log_sum(h.log_joint for h in found)
    return tuple(replace(h, posterior=math.exp(h.log_joint - total)) for h in found)


@dataclass(frozen=True, repr=False)
class Posterior:
    """The best distinct hypotheses, best first, and how the method fared.

    closest: if the data rule out all that was tried, the program that fewest inputs do.
    distinct: how many programs were scored.
    acceptance: for each kind of move, the share of proposals that were accepted.
    r_hat: Gelman and Rubin's statistic of the cold chains' log posteriors. Near 1, they agree.
    unseen: after enumeration, a bound on the posterior mass of the programs that were not reached.
    """

    task: Task
    programs: tuple[Hypothesis, ...]
    steps: int
    distinct: int
    closest: Hypothesis | None = None
    acceptance: Mapping[str, float] = field(default_factory=dict)
    r_hat: float | None = None
    unseen: float | None = None

    def top(self, count: int = 10) -> list[Hypothesis]:
        return list(self.programs[:count])

    @property
    def best(self) -> Hypothesis | None:
        return self.programs[0] if self.programs else None

    @property
    def solved(self) -> bool:
        return any(h.log_likelihood >= self.task.solved_at for h in self.programs)

    def predictive(self, *inputs: Any) -> list[tuple[Any, float]]:
        """Each value on the inputs with its probability, likeliest first. The class `Undefined`
        stands for no value."""
        values: dict[Hashable, Any] = {}
        mass: dict[Hashable, float] = defaultdict(float)
        for h in self.programs:
            try:
                value = h(*inputs)
            except Undefined:
                value = Undefined
            values.setdefault(key := identity(value), value)
            mass[key] += h.posterior
        return sorted(((values[key], p) for key, p in mass.items()), key=lambda pair: -pair[1])

    def membership(self, items: Iterable[Any], *inputs: Any) -> dict[Any, float]:
        """For hypotheses whose values are sets, the probability that each item is a member."""
        sets = [(value, p) for value, p in self.predictive(*inputs) if value is not Undefined]
        return {item: sum(p for value, p in sets if item in value) for item in items}

    def plot_top(self, count: int = 10) -> Any:
        """A matplotlib figure of the best hypotheses."""
        bars = [(str(h), h.posterior) for h in self.top(count)]
        return self._figure("posterior probability", _named_bars(bars))

    def plot_predictive(self, *inputs: Any, members: Iterable[float] | None = None) -> Any:
        """A figure of the 20 likeliest values on the inputs, or of the `membership` of numbers."""
        if members is None:
            likeliest = self.predictive(*inputs)[:20]
            bars = [("no value" if v is Undefined else repr(v), p) for v, p in likeliest]
            return self._figure("predictive probability", _named_bars(bars))
        heights = self.membership(members, *inputs)
        return self._figure(
            "p(y in concept | data)", lambda axes: axes.bar(list(heights), list(heights.values()))
        )

    def _figure(self, title: str, draw: Callable[[Any], object]) -> Any:
        try:
            from matplotlib.figure import Figure
        except ImportError:
            raise EcsynthError("plots need matplotlib: pip install 'ecsynth[plots]'") from None
        figure = Figure((9, 4), layout="constrained")
        draw(axes := figure.subplots())
        axes.set_title(f"{self.task.name}: {title}", parse_math=False)
        return figure

    def __repr__(self) -> str:
        return (
            f"<Posterior of {self.task.name!r}: {len(self.programs)} hypotheses, best {self.best}>"
        )

    def to_json(self, count: int = 10) -> dict[str, Any]:
        """The entry of one task, with its best `count` hypotheses."""
        names = ("steps", "distinct", "acceptance", "r_hat", "unseen")
        return {
            "name": self.task.name,
            "solved": self.solved,
            "programs": [h.to_json() for h in self.top(count)],
            "closest": self.closest and str(self.closest.program),
        } | {name: getattr(self, name) for name in names}


def _named_bars(bars: list[tuple[str, float]]) -> Callable[[Any], None]:
    def draw(axes: Any) -> None:
        axes.barh(range(len(bars)), [height for _, height in bars])
        labels = [label if len(label) <= 70 else f"{label[:67]}..." for label, _ in bars]
        axes.set_yticks(range(len(bars)), labels, parse_math=False)
        axes.invert_yaxis()

    return draw
