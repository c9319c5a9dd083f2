"""Several runs side by side. Those that differ in their seed alone make one setting."""

from __future__ import annotations

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from ecsynth.reports import charts
from ecsynth.reports.view import OBJECTIVE, RunView


class Spread(NamedTuple):
    mean: float
    deviation: float | None
    """The sample standard deviation, where there are two values or more."""
    low: float
    high: float


class Setting(NamedTuple):
    label: str
    runs: list[RunView]

    @property
    def figures(self) -> list[Spread | None]:
        columns = zip(*map(figures, self.runs), strict=True)
        return [_spread([value for value in column if value is not None]) for column in columns]


class Suite(NamedTuple):
    """The runs of one domain on the same tasks."""

    settings: list[Setting]

    @property
    def charts(self) -> Iterable[charts.Chart]:
        curves = [[run.curves for run in setting.runs] for setting in self.settings]
        for title in dict.fromkeys(title for runs in curves for run in runs for title in run):
            lines = [
                line
                for colour, (setting, runs) in enumerate(zip(self.settings, curves, strict=True))
                for line in _lines([r[title] for r in runs if r.get(title)], colour, setting.label)
            ]
            yield charts.chart(title, lines, from_zero=title != OBJECTIVE)

    @property
    def disputed(self) -> list[tuple[str, str, list[int]]]:
        """The tasks that some runs solve and others do not, and how many of each setting do."""
        counts = [
            Counter(
                (p, name) for run in s.runs for p, names in run.solved.items() for name in names
            )
            for s in self.settings
        ]
        total, runs = (
            sum(counts, Counter[tuple[str, str]]()),
            sum(len(s.runs) for s in self.settings),
        )
        tasks = sorted((n, task) for task, n in total.items() if n < runs)
        return [(*task, [count[task] for count in counts]) for _, task in tasks]


def figures(run: RunView) -> list[float | None]:
    """Training and test tasks solved, inventions, the objective and seconds."""
    data = run.data
    objective = data.iterations[-1].objective if data.iterations else None
    values = [
        len(run.solved["train"]),
        len(run.solved["test"]) if data.tested else None,
        len(run.inventions),
        objective,
        sum(data.seconds.values()) or None,
    ]
    return [v if v is not None and abs(v) < charts.HUGE else None for v in values]


def compare(runs: Sequence[RunView]) -> list[Suite]:
    def tasks(run: RunView) -> Hashable:
        data = run.data
        prints = data.primitives, data.train_tasks, data.test_tasks
        return data.domain, tuple(frozenset(fingerprint.items()) for fingerprint in prints)

    return [Suite(_settings(suite)) for suite in _grouped(runs, tasks)]


def _settings(runs: list[RunView]) -> list[Setting]:
    """Each is called by what sets it apart from the others."""

    def choices(run: RunView) -> tuple[str, ...]:
        return tuple(text for name, text in run.settings.items() if name not in ignored)

    # The default memory depends on the machine, so it sets runs apart only if nothing else does.
    ignored = {"seed", "memory"}
    if len({(choices(run), run.data.settings.seed) for run in runs}) < len(runs):
        ignored.remove("memory")
    groups = _grouped(runs, choices)
    shared = set.intersection(*(set(choices(group[0])) for group in groups))
    own = [[c for c in choices(g[0]) if c not in shared] or choices(g[0]) for g in groups]
    return [Setting(", ".join(words), group) for words, group in zip(own, groups, strict=True)]


def _grouped(runs: Iterable[RunView], key: Callable[[RunView], Hashable]) -> list[list[RunView]]:
    groups = defaultdict[Hashable, list[RunView]](list)
    for run in runs:
        groups[key(run)].append(run)
    return list(groups.values())


def _spread(values: Sequence[float]) -> Spread | None:
    if not values:
        return None
    deviation = statistics.stdev(values) if len(values) > 1 else None
    return Spread(statistics.fmean(values), deviation, min(values), max(values))


def _lines(curves: list[list[float]], colour: int, label: str) -> list[charts.Line]:
    """The seeds' range and their mean. A run that ended sooner keeps its last value."""
    curves = [curve for curve in curves if all(abs(y) < charts.HUGE for y in curve)]
    columns = [
        (x + 1, [curve[min(x, len(curve) - 1)] for curve in curves])
        for x in range(max(map(len, curves), default=0))
    ]
    band = [(x, max(ys)) for x, ys in columns] + [(x, min(ys)) for x, ys in reversed(columns)]
    mean = [(x, statistics.fmean(ys)) for x, ys in columns]
    return [charts.Line(band, "band", colour), charts.Line(mean, "line", colour, label)]
