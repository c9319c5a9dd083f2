"""A learning run: the loop over a library, with its budget, its workers and its folder."""

from __future__ import annotations

import functools
import math
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ecsynth import compression
from ecsynth.errors import EcsynthError
from ecsynth.language.program import Program
from ecsynth.loop import EXPLORATION, Iteration, State, batch, iterate, next_share
from ecsynth.model import lemmas
from ecsynth.model.domain import Domain
from ecsynth.model.frontier import Frontier
from ecsynth.model.library import Library
from ecsynth.model.result import Outcome, Result
from ecsynth.model.task import Task
from ecsynth.runs import store
from ecsynth.runs.budget import STEPS_PER_SECOND
from ecsynth.runs.compilation import load_kernel
from ecsynth.runs.exploration import Exploration, Runner, combined
from ecsynth.runs.fingerprint import of_primitives, of_tasks, versions
from ecsynth.runs.recognising import LEAST_REPLAYS, MAX_REPLAYS, Recognising
from ecsynth.runs.resuming import objections
from ecsynth.runs.unit import Learned

TEST_SHARE = 0.25
FIRST_SHARE, FIRST_SHARE_OF_LITTLE = 1 / 32, 1 / 8
FIRST_SECONDS = (1.0, 10.0)
"""The least and the most that the first exploration gets, if the budget is not tiny."""
OVERTIME = 8
"""How many times its share an exploration may take while it has solved nothing new."""
LEMMA_SHARE = 1 / 3
"""The part of an exploration in which only unsolved tasks are searched, with lemmas."""
RECOGNITION_SHARE, RECOGNITION_SECONDS = 0.08, (3.9, 20.0)
"""What one recognition phase may take. There is none if that is less than the first figure."""


class Learning:
    """`record` is the run so far, also after `run` has raised."""

    def __init__(
        self,
        runner: Runner,
        domain: Domain,
        train: Sequence[Task],
        test: Sequence[Task],
        folder: Path | None,
    ) -> None:
        self._runner = runner
        self._budget = runner.budget
        self._folder = folder
        self._phase: store.Phase = "start-up"
        self._phase_began = 0.0
        self._tasks = {task.name: task for task in train}
        self._train = Exploration(runner, domain, train, self._save_training)
        self._test = Exploration(runner, domain, test, self._save_test)
        self._score = functools.cache(lambda name, program: self._tasks[name].score(program))
        # Under steps the share is always kept back, so that test tasks cannot change the library.
        self._kept = TEST_SHARE if test or not self._budget.timed else 0.0
        self.record = store.Record(
            domain.name,
            runner.settings,
            of_primitives(domain),
            of_tasks(train),
            of_tasks(test),
            State(domain.library, tuple(self._train.results.values())),
            test=tuple(self._test.results.values()),
            versions=versions(),
        )
        if folder is not None and (folder / store.RUN_FILE).exists():
            self._resume(store.read(folder, domain))

    def run(self) -> None:
        record = self.record
        self._train.seconds, self._test.seconds = record.train_seconds, record.test_seconds
        if not record.learned:
            self._learn()
        if not record.tested and self._test.tasks:
            amount = max(self._budget.left, TEST_SHARE * self._budget.total)
            self._enter("test")
            try:
                self._test.explore(Learned(record.state.model, record.recogniser), amount, "test")
                # Under steps it began afresh, and may miss what an earlier budget solved.
                record.test = tuple(
                    old if old.frontier.solved and not new.frontier.solved else new
                    for old, new in zip(record.test, self._test.best(), strict=True)
                )
                record.tested = True
            finally:
                self._save_test()

    def _resume(self, saved: store.Record) -> None:
        """Go on from `saved`: with the rest of its budget, or with the whole of a different one."""
        given, tests = self.record, saved.test_tasks
        if not saved.versions:  # format 1 did not record this choice
            saved.settings = replace(saved.settings, recognition=given.settings.recognition)
        if found := objections(saved, given, self._score):
            raise EcsynthError(
                f"{self._folder} holds a different run, which is left as it is; {'; '.join(found)}"
            )
        if replace(saved.settings, memory=given.settings.memory) != given.settings:
            saved.spent, saved.learned, saved.tested = 0.0, False, False
            if saved.pending:  # other steps would not find these again
                saved.state = replace(saved.state, results=saved.pending)
        if not tests:
            saved.test_tasks, saved.test = given.test_tasks, given.test
        elif self._budget.timed:
            self._test.results = {result.frontier.name: result for result in saved.test}
        for name, now in given.versions.items():
            if (then := saved.versions.get(name, now)) != now:
                self._runner.progress.warn(f"The run was saved with {name} {then}; this is {now}.")
        saved.settings, saved.versions = given.settings, given.versions
        self._budget.charge(min(saved.spent, self._budget.total * (1 - self._kept)))
        self.record = saved
        self._runner.progress.say(
            "This run has finished learning. Give it a different budget to extend it."
            if saved.learned
            else f"Resuming after iteration {len(saved.state.history)}."
        )

    def _learn(self) -> None:
        record = self.record
        self._save()
        if record.settings.compression:
            announce = functools.partial(self._runner.progress.compiling, "compression")
            load_kernel("compression", compression.compile_kernel, announce)
            self._budget.resume()
        states = iterate(
            record.state,
            allot=self._allot,
            explore=self._explore,
            compress=self._compress,
            objective=compression.objective,
        )
        try:
            for state in states:
                record.state, record.pending, record.spent = state, (), self._budget.spent
                record.test = tuple(_rescored(result, state.model) for result in record.test)
                record.timings.append(self._timing())
                self._save()
                self._report(state)
            self._recognise(record.state)
            record.learned, record.spent = True, self._budget.spent
        finally:
            self._save()
        self._test.results = {
            name: _rescored(result, record.state.model)
            for name, result in self._test.results.items()
        }

    @property
    def _left(self) -> float:
        """The part of the whole budget that learning still has."""
        return self._budget.left / self._budget.total - self._kept - self._recognition_share

    @property
    def _recognition_share(self) -> float:
        least, most = (seconds / self._budget.seconds for seconds in RECOGNITION_SECONDS)
        wanted = self._runner.settings.recognition and len(self._tasks) >= LEAST_REPLAYS
        wanted &= not self._train.domain.engine  # only the general engine takes guides
        return min(RECOGNITION_SHARE, most) if wanted and least <= RECOGNITION_SHARE else 0.0

    def _allot(self, history: Sequence[Iteration]) -> float:
        self._budget.check()
        least, most = (seconds / self._budget.seconds for seconds in FIRST_SECONDS)
        first = min(max(FIRST_SHARE, least), most, FIRST_SHARE_OF_LITTLE)
        left = self._left if history else max(self._left, FIRST_SHARE)
        share = next_share(history, first, left, self._runner.settings.iterations)
        # What an interrupted search found is learned from, even if it had used up the time.
        return share or (FIRST_SHARE if self.record.pending and self._budget.timed else 0.0)

    def _explore(self, state: State[Library], share: float) -> Sequence[Result]:
        record, results, number = self.record, state.results, len(state.history) + 1
        source = random.Random(f"{record.settings.seed} {number}")
        chosen = batch(results, self._reach(share), source)
        tasks = [task for task in self._train.tasks if task.name in chosen]
        unsolved = [
            self._tasks[r.frontier.name]
            for r in results
            if r.outcome is Outcome.BUDGET_SPENT and r.frontier.name in chosen
        ]
        if self._time_to_recognise(number, len(unsolved)):
            self._recognise(state)
            share = min(share, max(EXPLORATION * self._left, FIRST_SHARE))
        self._enter("search")
        # Under steps an iteration that was cut short is repeated exactly, from where it began.
        if record.pending and self._budget.timed:
            results = record.pending
        self._train.results = {result.frontier.name: result for result in results}
        overtime = 0 if record.settings.iterations else OVERTIME * share
        label, total = f"iteration {number}", self._budget.total
        learned = Learned(state.model, record.recogniser)
        lent = lemmas.choose((result.frontier for result in state.results), source)
        try:
            if lent and unsolved and record.settings.compression:
                amount, share = LEMMA_SHARE * share * total, (1 - LEMMA_SHARE) * share
                self._train.explore(
                    learned._replace(lemmas=lent), amount, f"{label}, with lemmas", tasks=unsolved
                )
            most = min(overtime, EXPLORATION * self._left)
            self._train.explore(learned, share * total, label, most * total, tasks)
        finally:
            self._note_training()
        return list(self._train.results.values())

    def _reach(self, share: float) -> float:
        """About the steps that a share buys. With a set number of iterations, a task that was left
        out might get no later turn, so then there is no limit."""
        if self.record.settings.iterations:
            return math.inf
        pairs_of_cores = self._runner.pool.size / 2 if self._budget.timed else 1
        return share * self._budget.seconds * STEPS_PER_SECOND * pairs_of_cores

    def _time_to_recognise(self, iteration: int, unsolved: int) -> bool:
        """Before iterations 2, 4, 8 and so on. It costs seconds, which only a search for many tasks
        can win back, so a run with no network stops trying once that would take much of it."""
        phases = iteration.bit_length() - 1
        if not phases or iteration.bit_count() > 1 or unsolved < LEAST_REPLAYS:
            return False
        affordable = phases * self._recognition_share < RECOGNITION_SHARE
        return affordable or self.record.recogniser is not None

    def _recognise(self, state: State[Library]) -> None:
        """Replace the recogniser by one for this library, or by none if that would not help."""
        runner, share, settings = self._runner, self._recognition_share, self._runner.settings
        solved = [result.frontier for result in state.results if result.frontier.solved]
        if not share or len(solved) < LEAST_REPLAYS or self._left < -share / 2:
            return
        self._enter("recognition")
        runner.progress.show("training recognition")
        source = random.Random(f"{settings.seed} recognition {len(state.history)}")
        replays = source.sample(solved, min(len(solved), MAX_REPLAYS))
        budget, late = self._budget, min(self._left, 0.0)
        phase = Recognising(
            self._train.domain,
            [self._tasks[frontier.name] for frontier in replays],
            state.model,
            [frontier.entries[0].program for frontier in replays],
            source.getrandbits(31),
            settings,
            (share + late) * budget.seconds,
            parallel=runner.pool.size > 1 or not budget.timed,
        )
        # Where learning has left time over, a slow machine may take half as long again.
        deadline = budget.spent + (share + min(self._left, share / 2)) * budget.total
        do = functools.partial(runner.do, deadline=deadline)
        if verdict := phase.verdict(
            do, lambda: deadline - budget.spent if budget.timed else math.inf
        ):
            self.record.recogniser = verdict.recogniser
            runner.progress.say(
                f"recognition: {verdict.gain:.2f} times as fast on held-out training tasks, so "
                + ("it is used" if verdict.recogniser else "it is not used")
            )
        else:
            runner.progress.say("recognition: its time ran out before a network was trained")

    def _compress(
        self, library: Library, solutions: list[Frontier], share: float
    ) -> tuple[Library, list[Frontier]]:
        self._enter("compression")
        if not self._runner.settings.compression:
            return library, solutions
        budget, allowed = self._budget, min(self._left, max(share, self._left / 4))
        deadline = budget.spent + allowed * budget.total if budget.timed else math.inf
        scores = {f.name: {entry.log_likelihood for entry in f.entries} for f in solutions}

        def valid(name: str, program: Program) -> bool:
            """An invention evaluates its arguments first, which can cost a program its value."""
            return any(math.isclose(self._score(name, program), old) for old in scores[name])

        def stop() -> bool:
            self._runner.progress.show("compressing")
            return budget.interrupted or budget.spent > deadline

        compressed = compression.compress_library(library, solutions, valid=valid, stop=stop)
        self._score.cache_clear()
        budget.check()
        return compressed

    def _report(self, state: State[Library]) -> None:
        last = state.history[-1]
        self._runner.progress.say(
            f"iteration {len(state.history)}: {last.solved} of {len(state.results)} solved, "
            f"{len(state.model.inventions)} inventions, objective {last.objective:.1f}, "
            f"{self._budget.elapsed:.1f} s"
        )

    def _enter(self, phase: store.Phase) -> None:
        """Every moment belongs to the phase that was entered last."""
        seconds, now = self.record.seconds, self._budget.elapsed
        seconds[self._phase] = seconds.get(self._phase, 0.0) + max(now - self._phase_began, 0.0)
        self._phase, self._phase_began = phase, now

    def _timing(self) -> store.Timing:
        """Of the iteration that has just ended."""
        self._enter(self._phase)
        record = self.record
        own = {
            phase: max(total - sum(t.seconds.get(phase, 0) for t in record.timings if t), 0.0)
            for phase, total in record.seconds.items()
        }
        return store.Timing(sum(record.seconds.values()), len(record.state.model.inventions), own)

    def _note_training(self) -> None:
        record = self.record
        record.pending = self._with_news(record.pending or record.state.results, self._train)
        for old, new in zip(record.state.results, self._train.best(), strict=True):
            if new.frontier.solved and not old.frontier.solved:
                first = new.frontier.solutions().entries[0].program
                record.first_solutions[new.frontier.name] = first

    def _save_training(self) -> None:
        if self._folder is not None:
            self._note_training()
            self._save()

    def _save_test(self) -> None:
        self.record.test = self._with_news(self.record.test, self._test)
        self._save()

    def _with_news(self, saved: Sequence[Result], search: Exploration) -> tuple[Result, ...]:
        """A search that is being repeated may not yet have found all that was saved."""
        pairs, size = zip(saved, search.best(), strict=True), self.record.settings.frontier
        return tuple(old if old is new else combined(old, new, size) for old, new in pairs)

    def _save(self) -> None:
        self._enter(self._phase)
        if self._budget.timed and not self.record.learned:
            self.record.spent = self._budget.spent
        if self._folder is not None:
            store.save(self.record, self._folder)


def _rescored(result: Result, library: Library) -> Result:
    """A result from before the library changed. A program may use an invention that is gone."""
    frontier = result.frontier.rescored(library)
    lost = result.frontier.solved and not frontier.solved
    return replace(
        result, frontier=frontier, outcome=Outcome.BUDGET_SPENT if lost else result.outcome
    )
