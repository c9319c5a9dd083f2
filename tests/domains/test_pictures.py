"""Towers and turtle graphics: their meaning, their files, and the rule that they share."""

import cmath
import itertools
import json
import math
import random
import re
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import ecsynth
from ecsynth import EcsynthError, Task, evaluate
from ecsynth.cli import main
from ecsynth.domains import logo, towers
from ecsynth.search.engine import Search

MODULES = {"towers": towers, "logo": logo}
BLANKS = {"towers": towers.tower(), "logo": logo.turtle()}
REQUESTS = {"towers": "tower -> tower", "logo": "turtle -> turtle"}
both = pytest.mark.parametrize("name", MODULES)


def picture(name, text):
    return evaluate(MODULES[name].domain.parse(text), BLANKS[name])


def search(name, tasks, steps, library=None, **options):
    domain = MODULES[name].domain
    engine = Search(domain, library or domain.library, domain.prepare(tasks), **options)
    while engine.steps < steps and engine.advance():
        pass
    return {r.frontier.name: r.frontier.entries for r in engine.results()}


def task_of(name, text):
    return Task("it", [((BLANKS[name],), picture(name, text))])


def samples(name, count):
    request = ecsynth.parse_type(REQUESTS[name])
    programs = ecsynth.sample_programs(MODULES[name].domain.library, request, max_size=25)
    return itertools.islice(programs, count)


@pytest.mark.shared
@both
def test_primitives_are_dreamcoders(name, shared):
    domain = MODULES[name].domain
    snapshot = json.loads((shared / f"data/compression/snapshots/{name}-00.json").read_text())
    assert set(domain.primitives) == {p["expression"] for p in snapshot["DSL"]["productions"]}


@pytest.mark.shared
def test_random_towers_agree_with_the_reference(reference):
    for program in samples("towers", 300):
        built = evaluate(program, towers.tower())
        assert list(map(list, built.blocks)) == reference.blocks(reference.parse(str(program)))


@pytest.mark.shared
def test_random_drawings_agree_with_the_reference(reference):
    drawn = 0
    for program in samples("logo", 400):
        try:
            expected = reference.segments(reference.parse(str(program)))
        except ZeroDivisionError:
            with pytest.raises(ecsynth.Undefined):
                evaluate(program, logo.turtle())
            continue
        got = evaluate(program, logo.turtle()).marks.view(float)
        np.testing.assert_allclose(got, np.reshape(expected, (-1, 4)), atol=1e-6)
        drawn += bool(expected)
    assert drawn > 30


@given(st.integers(0, 10**6))
def test_a_drawing_matches_itself_moved_cut_and_shuffled(seed):
    source = random.Random(seed)
    points = [
        cmath.rect(source.randint(1, 4), math.tau * k / 7) for k in source.sample(range(7), 5)
    ]
    lines, shift = list(itertools.pairwise(points)), complex(source.random(), 5)
    pieces = []
    for a, b in lines:
        cut, back = sorted([source.uniform(0.1, 0.9), source.uniform(0.1, 0.9)])
        pieces += [(a, a + back * (b - a)), (b, a + cut * (b - a))]
    source.shuffle(pieces)
    target = logo.turtle(lines)
    assert target.met_by(logo.turtle(np.array(pieces) + shift))
    assert not target.met_by(logo.turtle(pieces[1:]))
    assert not target.met_by(logo.turtle(np.array(pieces) * 1.01))
    assert not target.met_by(logo.turtle(np.array(pieces) * 1j))


def test_a_gap_or_a_slight_bend_is_another_drawing():
    line = logo.read([[0, 0, 2, 0]])
    assert not line.met_by(logo.read([[0, 0, 1, 0], [1.01, 0, 2, 0]]))
    assert not logo.read([[0, 0, 2, 0], [0, 1, 2, 1]]).met_by(
        logo.read([[0, 0, 1, 0.02], [1, 0.02, 2, 0], [0, 1, 2, 1]])
    )
    assert logo.read([]).met_by(logo.read([[1, 1, 1, 1]])) and not logo.read([]).met_by(line)


def test_towers_match_by_where_their_blocks_land():
    tee = picture("towers", "(lambda (1x3 (3x1 $0)))")
    assert tee.met_by(picture("towers", "(lambda (moveHand 5 (reverseHand (1x3 (3x1 $0)))))"))
    assert not tee.met_by(picture("towers", "(lambda (3x1 (1x3 $0)))"))


@pytest.mark.parametrize(
    ("name", "record", "cause"),
    [
        ("towers", {}, "it needs 'blocks'"),
        ("towers", {"blocks": 3}, "a list of at most"),
        ("towers", {"blocks": [[0, 0, 2, 6], [0, 6, 3, 3]]}, "block 2 is"),
        ("towers", {"blocks": [[0, 1, 2, 6]]}, "does not rest"),
        ("towers", {"blocks": [[0, 0, 2, 6], [1, 0, 2, 6]]}, "does not rest"),
        ("logo", {"blocks": []}, "it needs 'segments'"),
        ("logo", {"segments": [[0, 0, 1]]}, "segment 1 is"),
        ("logo", {"segments": [[0, 0, 1, "1"]]}, "segment 1 is"),
        ("logo", {"segments": [[0, 0, 1, 1]] * 2001}, "at most 2,000"),
    ],
)
def test_a_bad_picture_is_refused_with_its_place(name, record, cause, tmp_path):
    (path := tmp_path / "bad.json").write_text(json.dumps([{"name": "odd", **record}]))
    with pytest.raises(EcsynthError, match=f"bad.json.*'odd'.*{cause}"):
        ecsynth.read_tasks(path, MODULES[name].domain)


@both
def test_the_suite_is_repeatable_and_its_parts_differ(name):
    domain = MODULES[name].domain
    train, test = ([t.examples[0].output for t in part] for part in (domain.tasks, domain.test))
    assert train == [t.examples[0].output for t in domain.tasks]
    assert min(len(train), len(test)) > 25 and all(map(len, train + test))
    assert not any(a.met_by(b) for a in train for b in test)
    assert ecsynth.check_domain(domain).errors == []


ARCH = "(1x3 (moveHand 4 (1x3 (reverseHand (moveHand 2 (3x1 $0))))))"
SQUARE = "(logo_forLoop 4 (lambda (lambda (logo_FWRT {} (logo_DIVA logo_UA 4) $0))) $0)"
PROGRAMS = [
    (
        "towers",
        f"(tower_loopM 5 (lambda (lambda (tower_embed (lambda {ARCH}) (moveHand 8 $0)))) $0)",
    ),
    (
        "towers",
        "(tower_loopM 7 (lambda (lambda (tower_loopM $1 (lambda (lambda "
        f"(tower_embed (lambda {ARCH}) $0))) (moveHand 7 $0)))) $0)",
    ),
    ("logo", f"(logo_forLoop 6 (lambda (lambda {SQUARE.format('(logo_MULL logo_UL $3)')})) $0)"),
    (
        "logo",
        "(logo_forLoop 7 (lambda (lambda (logo_GETSET (lambda (logo_PT (lambda (logo_FWRT "
        f"logo_UL logo_ZA $0)) {SQUARE.format('logo_UL')})) "
        "(logo_FWRT logo_ZL (logo_DIVA logo_UA 7) $0)))) $0)",
    ),
]


@pytest.mark.parametrize(("name", "body"), PROGRAMS, ids=["row", "stairs", "nest", "wheel"])
def test_the_rule_finds_a_program_as_short_as_the_one_that_drew_it(name, body):
    domain, task = MODULES[name].domain, task_of(name, f"(lambda {body})")
    best = search(name, [task], 150_000)["it"][0]
    original = domain.parse(f"(lambda {body})")
    assert task.examples[0].output.met_by(evaluate(best.program, BLANKS[name]))
    assert (
        best.log_prior > domain.library.log_prior(original, ecsynth.parse_type(REQUESTS[name])) - 1
    )
    assert not search(name, [task], 30_000, off=frozenset({"pictures"}))["it"]


def test_a_shorter_drawing_may_end_in_another_pose():
    task = Task("it", [((logo.turtle(),), logo.read([[0, 0, 1, 0], [2, 0, 3, 0]]))])
    assert search("logo", [task], 100_000)["it"][0].log_prior > -21


def test_the_rule_uses_inventions():
    arches = towers.domain.parse(
        f"#(lambda (lambda (tower_loopM $1 (lambda (lambda (tower_embed (lambda {ARCH}) $0))) $0)))"
    )
    body = f"(tower_loopM 7 (lambda (lambda ({arches} $1 (moveHand 7 $0)))) (3x1 (3x1 $0)))"
    library = towers.domain.library.with_invention(arches)
    task = task_of("towers", f"(lambda {body})")
    best = search("towers", [task], 100_000, library, off=frozenset({"shorten"}))["it"][0]
    assert f"({arches} $" in str(best.program)


def test_an_invention_without_a_value_at_some_index_does_no_harm():
    side = logo.domain.parse("#(lambda (logo_FWRT (logo_MULL logo_UL $0) (logo_DIVA logo_UA $0)))")
    task = task_of("logo", f"(lambda ({side} 3 ({side} 4 ({side} 5 $0))))")
    assert search("logo", [task], 100_000, logo.domain.library.with_invention(side))["it"]


def test_a_library_without_a_primitive_that_the_rule_needs_is_left_to_the_banks():
    kept = [p for name, p in towers.domain.primitives.items() if name != "reverseHand"]
    library = ecsynth.Library.uniform(kept, towers.domain.continuation)
    task = task_of("towers", "(lambda (1x3 (moveHand 1 (3x1 $0))))")
    assert search("towers", [task], 50_000, library)["it"]


@pytest.mark.parametrize("dear", ["tower_embed", "reverseHand"])
def test_the_rule_follows_the_weights(dear):
    library = towers.domain.library
    weights = {p: -30.0 * (str(p) == dear) for p in library.weights}
    task = task_of("towers", f"(lambda {PROGRAMS[0][1]})")
    library = ecsynth.Library(weights, continuation=library.continuation)
    best = search("towers", [task], 150_000, library, off=frozenset({"shorten"}))["it"][0]
    assert dear not in str(best.program)


@pytest.mark.shared
@both
def test_solutions_to_public_tasks_are_accepted_by_the_reference(name, shared, reference):
    path = shared / f"data/suites/{name}-train.json"
    records = json.loads(path.read_text())[::8]
    found = search(name, ecsynth.read_tasks(path, MODULES[name].domain)[::8], 300_000)
    assert all(reference.solves(str(found[r["name"]][0].program), r) for r in records)


def test_learning_invents_and_keeps_its_solutions_right():
    tasks = [t for t in towers.domain.tasks if t.name.startswith(("gate ", "arcade", "wall"))]
    run = ecsynth.learn("towers", tasks, steps=600_000, iterations=2, jobs=1, progress=False)
    assert run.library.inventions
    assert all(t.examples[0].output.met_by(run.train[t.name].best(towers.tower())) for t in tasks)


def test_draw_writes_a_page_where_names_stay_text(tmp_path):
    record = {"name": "<script>", "blocks": [[0, 0, 2, 6], [0, 6, 6, 2]]}
    (tasks := tmp_path / "tasks.json").write_text(json.dumps([record]))
    page = tmp_path / "page.html"
    options = ["--tasks", str(tasks), "--steps", "20000", "--jobs", "1", "--draw", str(page)]
    assert CliRunner().invoke(main, ["solve", "towers", *options]).exit_code == 0
    wanted, got = map(unquote, re.findall(r'svg\+xml,([^"]*)', page.read_text()))
    assert wanted == got and ElementTree.fromstring(got)[0].get("d").count("M") == 2
    assert "<script>" not in page.read_text()
    assert CliRunner().invoke(main, ["solve", "lists", "--draw", str(page)]).exit_code == 2
