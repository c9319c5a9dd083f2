"""Under a budget of time, no phase is granted more than is left."""

import time

import ecsynth
from ecsynth.cli.searches import START_UP
from ecsynth.loop import EXPLORATION
from ecsynth.model import lemmas
from ecsynth.runs.exploration import Exploration, Runner, running
from ecsynth.runs.learning import Learning
from ecsynth.runs.settings import Settings
from ecsynth.runs.unit import Trial


def test_a_search_after_one_with_lemmas_leaves_time_to_compress(arithmetic, monkeypatch):
    parts = []

    def explore(self, learned, amount, label, most=0.0, tasks=None):
        parts.append(max(amount, most) / self._runner.budget.left)
        self._runner.budget.charge(max(amount, most))

    monkeypatch.setattr(Exploration, "explore", explore)
    monkeypatch.setattr(lemmas, "choose", lambda frontiers, source: ("a lemma",))
    ecsynth.learn(arithmetic, test=[], time=10_000, recognition=False, jobs=1)
    assert EXPLORATION - 0.01 < max(parts) < EXPLORATION + 0.01


def test_the_last_recognition_gets_only_what_is_left(arithmetic, monkeypatch):
    excess, recognise = [], Learning._recognise

    def late(self, state):
        self._budget.charge(self._budget.left - 15)
        recognise(self, state)

    def do(self, works, deadline):
        excess.append(deadline - self.budget.total)
        return [None]

    monkeypatch.setattr(Learning, "_recognise", late)
    monkeypatch.setattr(Runner, "do", do)
    tasks = [ecsynth.Task(str(n), [((n,), n)]) for n in range(12)]
    ecsynth.learn(arithmetic, tasks, time=1000, iterations=1, frontier=1, compression=False, jobs=1)
    assert len(excess) == 1 and abs(excess[0]) < 1


def test_fifty_seconds_on_the_command_line_allow_recognition(arithmetic):
    with running(Settings(time=50 - START_UP), 1, False) as runner:
        assert Learning(
            runner, arithmetic, arithmetic.prepare(arithmetic.tasks), [], None
        )._recognition_share


def test_work_that_overruns_is_not_waited_for(arithmetic):
    def train(domain, tasks):
        time.sleep(5)
        return "a network"

    with running(Settings(time=1000), 1, False) as runner:
        runner.check(lambda domain, tasks: None, arithmetic, [])
        assert runner.do([Trial(arithmetic, [], train)], runner.budget.spent + 0.2) == [None]
