"""Dreams, features, the network, and what a guide does to a search."""

import functools
import json
import math
import random
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecsynth
from ecsynth import Domain, EcsynthError, Task, primitive
from ecsynth.language.values import identity
from ecsynth.machine.machine import Limits, Machine
from ecsynth.model.dreams import dream
from ecsynth.model.guide import Guide, Route
from ecsynth.model.library import VARIABLE
from ecsynth.recognition.features import features
from ecsynth.recognition.network import Lesson, Recogniser
from ecsynth.recognition.training import train
from ecsynth.runs.exploration import Exploration
from ecsynth.runs.lessons import Replaying, Routes
from ecsynth.runs.recognising import Recognising, Verdict, _gain
from ecsynth.runs.settings import Settings
from ecsynth.search.agenda import Agenda, Lead
from ecsynth.search.engine import TICKS_PER_STEP, Search

MARKS = "!#$%&*+-/:;<=>?@"


def stamp(mark):
    """It leaves a trace that features show, and the laws cannot undo it."""

    def put(text: str) -> str:
        middle = len(text) // 2
        return text[middle:] + mark + text[:middle]

    return primitive(put, name=f"stamp{MARKS.index(mark)}")


STAMPS = Domain("stamps", primitives=map(stamp, MARKS))


def stamped(count, length, seed):
    """Programs of so many stamps, and their tasks."""
    source, made = random.Random(seed), []
    for number in range(count):
        names = source.sample(sorted(STAMPS.primitives), length)
        program = STAMPS.parse(f"(lambda {''.join(f'({n} ' for n in names)}$0{')' * length})")
        words = ["".join(source.choices("abcdefgh", k=20)) for _ in range(4)]
        examples = [((word,), ecsynth.evaluate(program, word)) for word in words]
        made.append((program, Task(f"{seed}.{number}", examples, type="str -> str")))
    return made


def lessons(domain, pairs):
    return [Lesson(features(domain, t), domain.library.decisions(p, t.request)) for p, t in pairs]


def searched(domain, task, steps, guide=None):
    engine = Search(domain, domain.library, [task], guides={task.name: guide or Guide()})
    while not engine.solved and engine.steps < steps and engine.advance():
        pass
    return engine.routes.get(task.name)


@pytest.fixture(scope="module")
def dreamer():
    """A network that has seen dreams alone."""
    dreams = dream(STAMPS, STAMPS.library, [task for _, task in stamped(8, 1, 0)], 300)
    return train(STAMPS.library, lessons(STAMPS, dreams), [], 0)


@pytest.mark.parametrize("name", ["lists", "text", "towers", "physics"])
def test_a_dream_is_a_new_behaviour_of_its_program_on_real_inputs(name):
    domain = ecsynth.load_domain(name)
    tasks = domain.prepare(domain.tasks[:20])
    real = {identity(inputs) for task in tasks for inputs, _ in task.examples}
    dreams = dream(domain, domain.library, tasks, 12, seed=1)
    assert len({identity(task.examples) for _, task in dreams}) == len(dreams) > 2
    for program, task in dreams:
        assert all(identity(ecsynth.evaluate(program, *i)) == identity(o) for i, o in task.examples)
        assert {identity(inputs) for inputs, _ in task.examples} <= real


def test_the_shortest_program_stands_for_a_behaviour():
    def negate(n: int) -> int:
        return -n

    domain = Domain("signs", primitives=[negate])
    tasks = domain.prepare([Task("t", [((1,), 5), ((2,), 7)])])
    assert [str(p) for p, _ in dream(domain, domain.library, tasks, 20)] == ["(lambda (negate $0))"]


@dataclass
class Box:
    content: object


VALUES = (
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
        lambda inner: st.lists(inner, max_size=4) | st.tuples(inner, inner) | st.builds(Box, inner),
    )
    | st.builds(np.array, st.lists(st.floats(), max_size=4))
    | st.sets(st.integers(), max_size=4)
)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.tuples(VALUES), VALUES), min_size=1, max_size=3))
def test_any_values_have_finite_features(examples):
    found = features(STAMPS, Task("t", examples, type="t0 -> t1"))
    assert found and all(map(math.isfinite, found.values()))


def test_a_domain_may_give_its_own_features():
    task = Task("t", [((1,), 2)], type="int -> int")
    assert features(Domain("d", features=lambda t: {"none": 0}), task) == {"none": 0.0}
    assert list(features(Domain("d", features=lambda t: np.ones(2)), task)) == ["0", "1"]
    with pytest.raises(EcsynthError, match=r"features of task 't'.*ZeroDivision"):
        features(Domain("d", features=lambda t: [1 / 0]), task)


def test_dreams_teach_weights_under_which_unseen_programs_are_shorter(dreamer):
    library, pairs = STAMPS.library, stamped(10, 3, 1)
    guides = dreamer.guides([features(STAMPS, task) for _, task in pairs], library)
    for (program, task), guide in zip(pairs, guides, strict=True):
        assert set(guide.productions) == {VARIABLE, *library.weights}
        own = library.with_weights(guide.productions)
        assert own.log_prior(program, task.request) > library.log_prior(program, task.request) + 1


def test_the_network_finds_a_program_that_the_search_alone_does_not(dreamer):
    [(_, task)] = stamped(1, 5, 2)
    [guide] = dreamer.guides([features(STAMPS, task)], STAMPS.library)
    route = searched(STAMPS, task, 400_000, guide)
    assert route and not searched(STAMPS, task, 2 * route.steps)


def test_a_task_with_a_likelihood_function_is_guided_too(dreamer):
    [(_, task)] = stamped(1, 4, 2)
    [guide] = dreamer.guides([features(STAMPS, task)], STAMPS.library)

    def score(f):
        return 0.0 if all(f(*inputs) == output for inputs, output in task.examples) else -math.inf

    hidden = Task("hidden", type=task.request, log_likelihood=score)
    route = searched(STAMPS, hidden, 100_000, guide)
    assert route and not searched(STAMPS, hidden, 2 * route.steps)


@pytest.fixture(scope="module")
def cubes():
    lists, source = ecsynth.load_domain("lists"), random.Random(0)
    rows = [source.choices(range(12), k=source.randint(1, 7)) for _ in range(12)]
    return lists, *lists.prepare([Task("t", [((xs,), [x**3 + 3 for x in xs]) for xs in rows])])


@pytest.mark.parametrize("offset", [-1e5, 1e5])
def test_no_offset_is_so_large_that_a_task_is_lost(cubes, offset):
    assert searched(*cubes, 300_000, Guide(rules=dict.fromkeys(ecsynth.rule_names(), offset)))


def test_a_guide_to_the_rules_saves_steps_and_a_wrong_one_loses_no_task(cubes):
    lists, task = cubes
    plain = searched(lists, task, 300_000)
    assert "elementwise" in plain.rules
    right = {name: 3.0 if name in plain.rules else -3.0 for name in ecsynth.rule_names()}
    wrong = {name: -offset for name, offset in right.items()}
    guided, misled = (searched(lists, task, 900_000, Guide(rules=r)) for r in (right, wrong))
    assert guided.steps < plain.steps < misled.steps


def route(winner, **efforts):
    """The efforts are in millions of ticks, and the banks have had one."""
    effort = {frozenset({name}): n * 10**6 for name, n in efforts.items()}
    return Route(0, frozenset(winner), effort | {frozenset(): 10**6})


def test_the_effort_of_a_route_is_shared_as_it_would_be_with_no_guide():
    machine = Machine(1 << 25, Limits(10, 10, 10))
    agenda, had = Agenda(machine), Counter()

    def work(name, ticks):
        machine.charge(ticks)
        had[name] += ticks
        return True

    for name, share, factor in ("a", 3, 0.5), ("b", 1, 6):
        agenda.lead = Lead(frozenset({name}), factor)
        agenda.add(functools.partial(work, name), share)
    while machine.state.ticks < 3_000_000:
        agenda.advance()
    a, b = (agenda.effort()[frozenset({name})] for name in "ab")
    assert (had["b"] / had["a"], a / b, a + b) == pytest.approx((4, 3, had.total()), rel=0.3)


def test_a_route_says_where_the_effort_went(cubes):
    lists, task = cubes
    engine = Search(lists, lists.library, [task], shorten=False)
    while engine.advance():
        pass
    found = engine.routes["t"]
    assert found.steps == engine.steps and found.effort[found.rules] > 0 < found.effort[frozenset()]
    assert 0.3 < sum(found.effort.values()) / (TICKS_PER_STEP * engine.steps) < 1


def test_the_offsets_give_the_least_mean_time():
    """The sum of wins * whole effort / own factor is least where the squares of the factors go
    by wins over effort. A rule that never ran stays as it is."""
    winners = [[]] * 100 + [["cheap"]] * 200 + [["dear"]] * 100
    routes = [route(winner, cheap=0.5, dear=4) for winner in winners]
    network = train(STAMPS.library, [Lesson({}, [], routes)], ["cheap", "dear", "idle"], 0)
    [guide] = network.guides([{}], STAMPS.library)
    wanted = {"cheap": math.log(2 / 0.5), "dear": math.log(1 / 4), "idle": 0}
    assert guide.rules == pytest.approx(wanted, abs=0.05)


def test_the_network_learns_which_rule_goes_with_which_task():
    pairs = stamped(60, 4, 3)
    marked = ["stamp0 " in str(program) for program, _ in pairs]
    routed = [
        lesson._replace(routes=[route(["split"] * mark, split=1)] * 4)
        for mark, lesson in zip(marked, lessons(STAMPS, pairs), strict=True)
    ]
    network = train(STAMPS.library, routed[20:], ["split"], 0)
    guides = network.guides([lesson.features for lesson in routed[:20]], STAMPS.library)
    assert [guide.rules["split"] > 0 for guide in guides] == marked[:20] and any(marked[:20])


def test_a_network_is_plain_data_and_a_damaged_one_is_refused(dreamer):
    data = json.loads(json.dumps(dreamer.to_json()))
    seen = [features(STAMPS, task) for _, task in stamped(2, 2, 4)]
    again = Recogniser.from_json(data)
    assert again.guides(seen, STAMPS.library) == dreamer.guides(seen, STAMPS.library)
    for arrays in {"bias": [[0.0]]}, {"hidden": []}, {"threshold": [[math.inf] * 32]}:
        with pytest.raises(EcsynthError, match="array"):
            Recogniser.from_json(data | {"arrays": data["arrays"] | arrays})


def test_a_network_without_features_is_read_back():
    blank = [lesson._replace(features={}) for lesson in lessons(STAMPS, stamped(2, 1, 0))]
    data = train(STAMPS.library, blank, [], 0).to_json()
    assert Recogniser.from_json(data).to_json() == data


def here(works):
    return [list(work.run(lambda steps: True))[-1].answer for work in works]


@pytest.mark.parametrize("informative", [True, False])
def test_a_network_is_kept_only_if_it_helps(informative):
    blank = None if informative else lambda task: [0.0]
    domain = Domain("stamps", primitives=STAMPS.primitives.values(), features=blank)
    programs, tasks = zip(*stamped(12, 4 if informative else 2, 5), strict=True)
    phase = Recognising(domain, tasks, domain.library, programs, 0, Settings(steps=1), 8, True)
    assert (phase.verdict(here).recogniser is not None) == informative


@pytest.mark.parametrize("rounds", range(4))
def test_a_phase_whose_time_runs_out_has_no_verdict(rounds, dreamer):
    programs, tasks = zip(*stamped(12, 1, 5), strict=True)
    slow, quick = (Routes({"t": Route(steps, frozenset(), {})}, 100) for steps in (90, 10))
    answers = [[slow], [[dreamer] * 4], [quick], [[dreamer]]]
    phase = Recognising(STAMPS, tasks, STAMPS.library, programs, 0, Settings(time=1), 8, True)
    whole, cut = iter(answers), iter([*answers[:rounds], [None]])
    assert phase.verdict(lambda works: next(whole)).recogniser is dreamer
    assert phase.verdict(lambda works: next(cut)) is None


def test_a_trial_ends_with_its_time_and_trials_are_compared_as_far_as_both_went():
    tasks = [task for _, task in stamped(12, 6, 5)]
    [routes] = here([Replaying(STAMPS, tasks, STAMPS.library, 0, Settings(time=1), 1e6, 0.0)])
    assert routes.limit < 10_000
    found = {str(steps): Route(steps, frozenset(), {}) for steps in (10, 20, 30, 500, 600)}
    early = {name: route for name, route in found.items() if route.steps < 100}
    assert _gain(Routes(found, 1000), Routes(early, 100)) == 1


@pytest.mark.parametrize(
    ("seconds", "parallel", "sizes"),
    [(5, False, [2, 2]), (5, True, [2] * 4), (20, False, [2, 2, 4, 2, 2])],
)
def test_the_trials_fit_into_the_phase(seconds, parallel, sizes, dreamer):
    programs, tasks = zip(*stamped(12, 2, 5), strict=True)
    library, tried, taken = STAMPS.library, [], []
    for program in programs[:4]:
        library = library.with_invention(STAMPS.parse(f"#{program}"))

    def do(works):
        tried.extend(trials := [work for work in works if isinstance(work, Replaying)])
        taken.append((max if parallel else sum)([0, *(trial.seconds for trial in trials)]))
        return [Routes({}, 1) if work in trials else [dreamer] * 4 for work in works]

    Recognising(STAMPS, tasks, library, programs, 0, Settings(time=1), seconds, parallel).verdict(
        do
    )
    assert [len(trial.library.inventions) for trial in tried] == sizes
    assert len({p for trial in tried for p in trial.library.inventions}) == 2 + 2 * (len(sizes) > 2)
    assert 0 < sum(taken) < 0.8 * seconds


def test_a_run_saves_its_network_and_solve_uses_it(dreamer, tmp_path, monkeypatch):
    def verdict(phase, do, left):
        assert len(phase.programs) == 12
        return Verdict(dreamer, 2.0)

    monkeypatch.setattr(Recognising, "verdict", verdict)
    tasks = [task for _, task in stamped(12, 1, 5)]
    options = {"steps": 20_000_000, "frontier": 1, "compression": False, "jobs": 1}
    assert not ecsynth.learn(STAMPS, tasks, recognition=False, **options).recognises
    assert ecsynth.learn(STAMPS, tasks, out=tmp_path, **options).recognises
    with pytest.raises(EcsynthError, match="recognition was True"):
        ecsynth.learn(STAMPS, tasks, recognition=False, out=tmp_path, **options)
    [(_, task)] = stamped(1, 4, 2)
    assert ecsynth.load(tmp_path, STAMPS).solve(task, steps=40_000).solved
    assert ecsynth.solve(STAMPS, task, library=tmp_path, steps=40_000).solved
    assert not ecsynth.solve(STAMPS, task, library=tmp_path, steps=40_000, recognition=False).solved


def test_an_array_of_no_dimensions_has_the_features_of_its_number():
    def seen(wrap):
        return features(STAMPS, Task("t", [((wrap(3.0),), wrap(4.0))], type="real -> real"))

    assert seen(np.array) == seen(float)


@pytest.mark.parametrize(("steps", "phases"), [(24e6, 1), (120e6, 2), (240e6, 3)])
def test_only_a_long_run_tries_a_network_between_its_iterations(steps, phases, monkeypatch):
    tried, search = [], Exploration.explore

    def verdict(phase, do, left):
        tried.append(phase)
        return Verdict(None, 1.0)

    def briefly(self, learned, amount, label, *rest, **options):
        search(self, learned, 20_000, label, *rest, **options)

    monkeypatch.setattr(Recognising, "verdict", verdict)
    monkeypatch.setattr(Exploration, "explore", briefly)
    tasks = [task for length in (1, 9) for _, task in stamped(12, length, length)]
    run = ecsynth.learn(STAMPS, tasks, steps=int(steps), iterations=5, compression=False, jobs=1)
    assert (run.train.solved, len(tried)) == (12, phases)


def test_the_shared_banks_follow_the_guides(dreamer):
    [(_, task)] = stamped(1, 4, 2)
    [guide] = dreamer.guides([features(STAMPS, task)], STAMPS.library)
    steps = []
    for guides in {task.name: guide}, {}:
        engine = Search(STAMPS, STAMPS.library, [task], guides=guides, off=frozenset({"rules"}))
        while not engine.solved and engine.advance():
            pass
        steps.append(engine.steps)
    assert 2 * steps[0] < steps[1]


def test_a_phase_too_short_for_trials_has_no_verdict():
    programs, tasks = zip(*stamped(12, 1, 5), strict=True)
    phase = Recognising(STAMPS, tasks, STAMPS.library, programs, 0, Settings(time=1), 2.5, True)
    assert phase.verdict(here) is None


def test_slow_training_shortens_the_guided_trial_and_not_the_last_training(dreamer):
    programs, tasks = zip(*stamped(12, 1, 5), strict=True)
    left = 20.0

    def do(works):
        nonlocal left
        [work] = works
        if not isinstance(work, Replaying):
            left -= 5
            return [[dreamer] * len(work.unseen)]
        left -= work.seconds
        return [Routes({"t": Route(10 if work.guides else 90, frozenset(), {})}, 100)]

    phase = Recognising(STAMPS, tasks, STAMPS.library, programs, 0, Settings(time=1), left, True)
    assert phase.verdict(do, lambda: left).recogniser is dreamer
    assert left == pytest.approx(0)
