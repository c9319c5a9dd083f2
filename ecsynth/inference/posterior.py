"""What inference has found, as people use it from Python."""

from __future__ import annotations

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ecsynth.errors import EcsynthError
from ecsynth.language.evaluation import Undefined
from ecsynth.language.notebook import table
from ecsynth.language.program import Program
from ecsynth.language.values import identity
from ecsynth.model.candidate import Candidate
from ecsynth.model.frontier import log_sum
from ecsynth.model.task import Task

ROUNDING = 1e-9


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


class Chain(NamedTuple):
    """A cold chain's proposals by kind of move, and the log posteriors of the possible programs
    that it visited: their number, their mean and their sum of squared deviations."""

    accepted: Mapping[str, int]
    proposed: Mapping[str, int]
    visits: int
    mean: float
    scatter: float


@dataclass(frozen=True, repr=False)
class Posterior:
    """The best distinct hypotheses, best first, and how the method fared.

    closest: if the data rule out all that was tried, the program that fewest inputs do.
    distinct: how many programs were scored.
    unseen: after enumeration, a bound on the posterior mass of the programs that were not reached.
    """

    task: Task
    programs: tuple[Hypothesis, ...]
    steps: int
    distinct: int
    closest: Hypothesis | None = None
    chains: tuple[Chain, ...] = ()
    unseen: float | None = None

    @property
    def acceptance(self) -> dict[str, float]:
        """For each kind of move, the share of proposals that were accepted."""
        accepted = sum((Counter(chain.accepted) for chain in self.chains), Counter[str]())
        proposed = sum((Counter(chain.proposed) for chain in self.chains), Counter[str]())
        return {move: accepted[move] / count for move, count in proposed.items()}

    @property
    def r_hat(self) -> float | None:
        """Gelman and Rubin's statistic of the cold chains' log posteriors. Near 1, they agree."""
        visits = [chain.visits for chain in self.chains]
        if len(visits) < 2 or max(visits) < 2:
            return None
        if min(visits) < 2:
            return math.inf  # some chain has not even reached a possible program
        within = statistics.fmean(chain.scatter / (chain.visits - 1) for chain in self.chains)
        between = statistics.variance(chain.mean for chain in self.chains)
        ratio = (between + ROUNDING**2) / (within + ROUNDING)
        return math.sqrt(1 - 1 / statistics.fmean(visits) + ratio)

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

    def _repr_html_(self) -> str:
        rows = [
            (f"{h.posterior:.3f}", f"{h.log_prior:.2f}", f"{h.log_likelihood:.2f}", h)
            for h in self.top()
        ]
        caption = f"{self.task.name}: the best {len(rows)} of {self.distinct:,} programs scored"
        return table(caption, ["posterior", "log prior", "log-likelihood", "hypothesis"], rows)

    def to_json(self, count: int = 10) -> dict[str, Any]:
        """The entry of one task, with its best `count` hypotheses."""
        names = ("steps", "distinct", "acceptance", "r_hat", "unseen")
        return {
            "name": self.task.name,
            "solved": self.solved,
            "programs": [h.to_json() for h in self.top(count)],
            "closest": self.closest and str(self.closest.program),
        } | {name: getattr(self, name) for name in names}


def pooled(task: Task, parts: Sequence[Posterior], keep: int) -> Posterior:
    """One posterior from those of chains that ran apart."""
    if len(parts) == 1:
        return parts[0]
    found: dict[Program, Hypothesis] = {}
    for h in (h for part in parts for h in part.programs):
        earlier = found.get(h.program)
        found[h.program] = h if earlier is None else replace(h, visits=h.visits + earlier.visits)
    best = normalised(sorted(found.values(), key=lambda h: -round(h.log_joint, 9))[:keep])
    return Posterior(
        task,
        best,
        sum(part.steps for part in parts),
        sum(part.distinct for part in parts),
        None if best else next((part.closest for part in parts if part.closest), None),
        tuple(chain for part in parts for chain in part.chains),
    )


def _named_bars(bars: list[tuple[str, float]]) -> Callable[[Any], None]:
    def draw(axes: Any) -> None:
        axes.barh(range(len(bars)), [height for _, height in bars])
        labels = [label if len(label) <= 70 else f"{label[:67]}..." for label, _ in bars]
        axes.set_yticks(range(len(bars)), labels, parse_math=False)
        axes.invert_yaxis()

    return draw
