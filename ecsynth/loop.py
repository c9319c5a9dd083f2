"""The exploration-compression loop. It raises one bound:

    P[library, weights] * product over tasks of the sum, over the task's frontier, of
                          P[task | program] * P[program | library, weights]

Exploration adds terms to the sums. Compression changes the library, and is judged by an estimate of
the bound with a size penalty for P[library]. Reweighting is an EM step on the weights.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

from ecsynth.model.frontier import Frontier
from ecsynth.model.protocol import Model
from ecsynth.model.result import Outcome, Result

M = TypeVar("M", bound=Model)

GROWTH, GROWTH_WHEN_STUCK = 1.25, 2.0
LARGEST_SHARE = 0.25
EXPLORATION = 0.85
"""The most that exploration takes of what is left. The rest is for compression."""
LEAST_BATCH, STEPS_A_TASK, UNSOLVED_SHARE = 256, 2000, 0.75
NEGLIGIBLE = 1.0
"""A gain in the objective, in nats, that is not worth another iteration."""


class Iteration(NamedTuple):
    solved: int
    objective: float
    share: float
    """The part of the whole budget that its exploration was given."""


@dataclass(frozen=True)
class State(Generic[M]):
    model: M
    results: tuple[Result, ...]
    history: tuple[Iteration, ...] = ()

    @property
    def converged(self) -> bool:
        """No task is left that more search could solve, and the last iteration gained nothing."""
        if len(self.history) < 2 or any(r.outcome is Outcome.BUDGET_SPENT for r in self.results):
            return False
        before, last = self.history[-2:]
        solved = sum(r.frontier.solved for r in self.results)
        return (
            solved == last.solved == before.solved
            and last.objective - before.objective < NEGLIGIBLE
        )


def iterate(
    state: State[M],
    *,
    allot: Callable[[Sequence[Iteration]], float],
    explore: Callable[[State[M], float], Sequence[Result]],
    compress: Callable[[M, list[Frontier], float], tuple[M, list[Frontier]]],
    objective: Callable[[M, list[Frontier]], float],
) -> Iterator[State[M]]:
    """The state after each iteration, until convergence or until `allot` gives no more budget."""
    while not state.converged and (share := allot(state.history)):
        results = explore(state, share)
        solutions = [r.frontier.solutions() for r in results if r.frontier.solved]
        model, solutions = compress(state.model, solutions, share)
        model = model.reweighted(solutions)
        rewritten = {frontier.name: frontier for frontier in solutions}
        results = tuple(
            replace(r, frontier=rewritten.get(r.frontier.name, r.frontier).rescored(model))
            for r in results
        )
        done = Iteration(len(solutions), objective(model, solutions), share)
        state = State(model, results, (*state.history, done))
        yield state


def next_share(history: Sequence[Iteration], first: float, left: float, limit: int | None) -> float:
    """The part of the budget for the next exploration, when `left` remains; 0 to stop.

    A `limit` on the iterations divides the budget evenly. Otherwise they start short, because a
    better library is worth more than a longer search, and grow fast when one solves nothing new.
    """
    most = max(left, 0.0) * EXPLORATION
    if limit is not None:
        return most / (limit - len(history)) if len(history) < limit else 0.0
    share = first
    if history:
        stuck = history[-1].solved == (history[-2].solved if len(history) > 1 else 0)
        share = min(history[-1].share * (GROWTH_WHEN_STUCK if stuck else GROWTH), LARGEST_SHARE)
        if most < share / 4:
            return 0.0
    return share if 2 * share < most else most


def batch(results: Sequence[Result], steps: float, source: random.Random) -> set[str]:
    """The tasks of an exploration: all, unless that would spread about so many steps too thin.

    Then they are drawn at random. Unsolved ones come first, but leave room to revisit others.
    """
    size = max(LEAST_BATCH, int(min(steps / STEPS_A_TASK, len(results))))
    drawn = source.sample(results, len(results))
    unsolved = [r for r in drawn if r.outcome is Outcome.BUDGET_SPENT]
    others = [r for r in drawn if r.outcome is not Outcome.BUDGET_SPENT]
    first = max(int(size * UNSOLVED_SHARE), size - len(others))
    return {r.frontier.name for r in [*unsolved[:first], *others][:size]}
