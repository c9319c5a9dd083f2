import itertools
import math
import random
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ecsynth
from ecsynth.cli.infer import _noisy
from ecsynth.domains import numbers, regex


@pytest.mark.parametrize(
    ("text", "log_prior", "members"),
    [
        ("range(1, 100)", -0.810930216216, range(1, 101)),
        ("range(5, 1)", -5.96306507259, []),
        ("map(lambda y: y, range(2, 7))", -10.5116649071, range(2, 8)),
    ],
)
def test_priors_of_sets(text, log_prior, members):
    assert numbers.grammar.log_prior(text) == pytest.approx(log_prior, abs=1e-9)
    assert ecsynth.evaluate(numbers.grammar.parse(text)) == set(members)


def test_the_number_game_believes_in_powers_of_two():
    posterior = ecsynth.infer("numbers", numbers.task(2, 8, 16, 32, 64))
    assert posterior.best() == {2, 4, 8, 16, 32, 64}
    belief = posterior.membership(numbers.NUMBERS)
    assert belief[4] > 0.95 and belief[6] < 0.05
    bars = posterior.plot_predictive(members=numbers.NUMBERS).axes[0].patches
    assert [bar.get_height() for bar in bars] == pytest.approx(list(belief.values()))


def test_no_set_is_likelier_than_the_ceiling():
    data, likelihood = [2, 2, 2, 2, 4, 8], ecsynth.size_principle(0.6, 10)
    sets = [set(c) for n in range(5) for c in itertools.combinations([2, 4, 8, 9], n)]
    best = max(sum(likelihood(members, n) for n in data) for members in sets)
    assert likelihood.ceiling(data) == pytest.approx(best)


def test_an_ambiguous_pattern_sums_over_its_derivations():
    a = regex.one("a")
    assert regex.then(regex.many(a), regex.many(a)).probability("aaaa") == 3 / 16
    assert regex.either(a, regex.one("ab")).probability("a") == 3 / 4


@given(st.integers(0, 10_000))
def test_patterns_agree_with_re_and_with_their_own_samples(seed):
    source = random.Random(seed)

    def grown(depth):
        if depth == 0:
            return regex.one(source.choice(["a", "b", "ab"]))
        if source.random() < 0.6:
            return source.choice([regex.then, regex.either])(grown(depth - 1), grown(depth - 1))
        inner = grown(depth - 1)
        return inner if inner.probability("") else source.choice([regex.many, regex.maybe])(inner)

    pattern = grown(source.randrange(1, 4))
    counts = Counter(pattern.sample(source) for _ in range(500))
    for text in ("".join(t) for n in range(4) for t in itertools.product("ab", repeat=n)):
        expected = 500 * pattern.probability(text)
        assert bool(expected) == bool(re.fullmatch(str(pattern), text))
        assert abs(counts[text] - expected) <= 5 * math.sqrt(expected) + 2


def test_learning_on_graded_likelihoods_gives_generators():
    tasks = regex.tasks()[:12]
    run = ecsynth.learn("regex", tasks, steps=400_000, jobs=1, progress=False)
    assert run.train.solved >= 10
    assert re.fullmatch(r"\$[0-9]+", run.train["price"].best().sample(random.Random(0)))


def test_the_noise_option_keeps_what_else_a_task_has():
    task = ecsynth.Task("t", [(("a",), "b")], constants=["Dr. "], queries=[("c",)])
    noisy = _noisy(task, 0.9, 10)
    assert (noisy.constants, noisy.queries) == (task.constants, task.queries)
