"""What a page says, against the run that it is made from."""

import html
import itertools
import json
import re
import shutil
import signal
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import ecsynth
from ecsynth import Domain, EcsynthError, Task
from ecsynth.cli import main
from ecsynth.reports import charts, exhibits
from ecsynth.reports.behaviour import Behaviour
from ecsynth.reports.cells import Cells
from ecsynth.reports.exhibits import Picture


def text_of(page):
    body = Path(page).read_text("utf-8").partition("<body>")[2]
    return html.unescape(re.sub("<[^>]*>", "", body))


def edit(file, change):
    change(data := json.loads(file.read_text()))
    file.write_text(json.dumps(data))


def number_in(cell):
    return int(re.search(r">(-?\d+)</text>", cell.svg)[1])


def test_learn_leaves_the_page_that_report_makes(cubics, folder):
    left = (folder / "report.html").read_text()
    (folder / "report.html").unlink()
    done = CliRunner().invoke(main, ["report", str(folder), "--json"])
    assert Path(json.loads(done.output)["page"]).read_text() == left
    text, library = text_of(folder / "report.html"), cubics.library
    assert all(task.best.readable in text for task in cubics.train if task.solved)
    assert all(library.show(p) in text for p in cubics.record.first_solutions.values())
    assert all(library.show(i.body) in text for i in library.inventions)
    assert "The library has no program of this type." in text


def test_example_calls_and_mistakes_are_true(cubics):
    shown = exhibits.read(cubics.folder)
    for invention in cubics.library.inventions:
        rows = shown.calls[str(invention)]
        assert rows
        for row in rows:
            if all(isinstance(cell, Picture) for cell in row.inputs):
                value = ecsynth.evaluate(invention, *map(number_in, row.inputs))
                assert value == number_in(row.output)
    right, wrong = shown.train["nearly the same"].rows
    assert (right.wrong, wrong.wrong) == (False, True)
    assert (number_in(wrong.output), number_in(wrong.got)) == (1009, 5)
    assert shown.train["words"].rows[0].output.startswith('"</script>')  # `draw` raises on it


def test_a_format_1_run_gets_a_page(tmp_path):
    old = Path(__file__).parents[1] / "runs/format-1.json"
    text = text_of(ecsynth.report(old, out=tmp_path / "old.html"))
    assert all(name in text for name in json.loads(old.read_text())["trainTasks"])
    assert "did not record its phases" in text


def test_seeds_are_pooled_and_settings_kept_apart(folder, tmp_path):
    def vary(compression, seed, objective, data):
        data["settings"] |= {"seed": seed, "compression": compression, "memory": 2**30 + seed}
        data["iterations"][-1]["objective"] = objective

    for case in [(True, 0, -10), (True, 1, -14), (False, 0, -30)]:
        copy = shutil.copytree(folder, tmp_path / f"sweep/{case[0]}/seed-{case[1]}")
        edit(copy / "run.json", partial(vary, *case))
    page = ecsynth.report(tmp_path / "sweep")
    table = re.search("figures settings.*?</table>", page.read_text(), re.S)[0]
    without, pooled = (" ".join(re.sub("<[^>]*>", " ", r).split()) for r in table.split("<tr>")[2:])
    assert without.startswith("no compression 1 9 ") and " -30 " in without
    assert pooled.startswith("compression 2 9 ± 0 ") and "-12 ± 2.8 -14 to -10" in pooled


def test_an_unsaved_grammar_run_has_templates_examples_and_dreams(tmp_path):
    run = ecsynth.learn("numbers", steps=30_000, iterations=1, jobs=1, progress=False)
    text = text_of(ecsynth.report(run, out=tmp_path / "numbers.html"))
    assert all(task.best.readable in text for task in run.train if task.best) and run.train.solved
    assert all(run.library.show(i.body) in text for i in run.library.inventions)
    assert "Programs drawn at random" in text and "No examples" not in text


def test_a_primitive_that_ends_a_dream_does_not_end_the_run(tmp_path, capfd):
    def fragile(n: int) -> int:
        if (tmp_path / "exhibits.json").exists():
            raise SystemExit
        return n + 1

    def learn():
        return ecsynth.learn(domain, steps=2000, jobs=1, out=tmp_path, progress=False)

    domain = Domain("d", primitives=[fragile], tasks=[Task("next", [((1,), 2), ((5,), 6)])])
    with pytest.MonkeyPatch.context() as patch:
        learn()
        patch.setattr("ecsynth.runs.exploration.Runner.check", lambda *_: None)
        patch.setattr("ecsynth.runs.resuming._changes_of_meaning", lambda *_: [])
        assert learn().train.solved == 1
    assert "The report has no dreams: primitive fragile" in capfd.readouterr().err
    assert "next" in text_of(tmp_path / "report.html")


def test_an_invention_is_shown_on_its_real_arguments():
    lists = ecsynth.load_domain("lists")
    invention = lists.parse("#(lambda (lambda (map $1 $0)))")
    library = lists.library.with_invention(invention)
    tasks = lists.prepare([Task("t", [(([1, 2],), [2, 4]), (([3],), [6]), (([7, 5],), [14, 10])])])
    use = lists.parse(f"(lambda ({invention} (lambda (+ $0 $0)) $0))")
    rows = Behaviour(lists, library, tasks, [use]).calls(invention)
    assert len(rows) == 3
    for (function, items), output in ((row.inputs, row.output) for row in rows):
        assert function.text == "(lambda (x) (+ x x))"
        assert json.loads(output) == [2 * item for item in json.loads(items)]


@pytest.mark.parametrize(("name", "summary"), [("circuits", True), ("text", False)])
def test_a_domains_own_line_is_shown_if_it_adds_something(name, summary):
    domain = ecsynth.load_domain(name)
    [task] = domain.prepare([next(task for task in domain.tasks if len(task.examples) >= 5)])
    shown = Cells(domain, [task]).examples(task, None, False)
    assert shown.summary == (domain.show(task) if summary else "")


def test_other_peoples_files_are_left_alone(folder, tmp_path):
    (folder / "report.html").write_text("my thesis")
    for out, cause in [(None, "left alone"), (folder / "run.json", "must end in .html")]:
        with pytest.raises(EcsynthError, match=cause):
            ecsynth.report(folder, out=out)
    assert (folder / "report.html").read_text() == "my thesis"


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("exhibits.json", lambda d: d.update(version=9), "exhibits.json.*format 9"),
        ("exhibits.json", lambda d: d.update(dreams=[1]), r"exhibits.json.*dreams\[0\]"),
        ("run.json", lambda d: d["test"][0].update(programs=3), "run.json: test frontier 1"),
        ("run.json", lambda d: d.update(primitives={}), "run.json: production 1"),
    ],
)
def test_a_damaged_run_is_refused_with_the_place(folder, file, change, cause):
    edit(folder / file, change)
    with pytest.raises(EcsynthError, match=cause):
        ecsynth.report(folder)


def test_odd_figures_and_texts_still_make_a_page(folder, tmp_path):
    def spoil(data):
        data["iterations"][0] |= {"objective": float("nan"), "solved": 10**400}
        data["iterations"][1] |= {"objective": float("-inf")}
        data["frontiers"][0]["name"] = "half \ud800 a pair"

    other = shutil.copytree(folder, tmp_path / "other")
    edit(folder / "run.json", spoil)
    assert r"half \ud800 a pair" in text_of(ecsynth.report(folder, other, out=tmp_path / "a.html"))


def test_a_folder_without_runs_is_refused(tmp_path):
    done = CliRunner().invoke(main, ["report", str(tmp_path)])
    assert done.exit_code == 2 and "there is no run.json" in done.output


@given(st.lists(st.floats(), max_size=40), st.booleans())
def test_a_chart_keeps_its_points_inside_and_in_order(heights, from_zero):
    chart = charts.chart("", [charts.Line(list(enumerate(heights, 1)))], from_zero=from_zero)
    [(line, pixels)] = chart.lines
    assert all(charts.LEFT <= x <= charts.RIGHT for x, _ in pixels)
    assert all(charts.TOP <= y <= charts.BOTTOM for _, y in pixels)
    ranked = [y for _, (_, y) in sorted(zip([y for _, y in line.points], pixels, strict=True))]
    assert ranked == sorted(ranked, reverse=True)


@given(st.lists(st.sets(st.integers(0, 40), max_size=3), min_size=1, max_size=40))
def test_a_graph_has_users_below_and_no_overlaps(wishes):
    uses = {n: [other for other in wish if other < n] for n, wish in enumerate(wishes)}
    graph = charts.graph(["name" * (n % 6 + 1) for n in uses], uses)
    nodes = graph.nodes
    assert all(nodes[other].y < nodes[n].y < graph.height for n in uses for other in uses[n])
    for a, b in itertools.combinations([nodes[n] for n in uses], 2):
        assert a.y != b.y or abs(a.x - b.x) > (a.width + b.width) / 2


def test_notebooks_show_programs_and_keep_text_as_text(cubics):
    result = cubics.train["2x^3 + 1"]
    posterior = ecsynth.infer(cubics.domain, cubics.domain.tasks[8], method="enumerate", steps=50)
    invention = cubics.library.inventions[0]
    for shown, wanted in [
        (result.best.program, ecsynth.readable(result.best.program)),
        (result.best, result.best.readable),
        (result, result.best.readable),
        (cubics.train, cubics.domain.tasks[8].name),
        (cubics.library, cubics.library.show(invention.body)),
        (cubics, cubics.library.show(invention.body)),
        (posterior, str(posterior.best)),
    ]:
        markup = shown._repr_html_()
        assert html.escape(wanted) in markup
        assert "<img" not in markup and "script>" not in markup and "(<b>" not in markup


def test_a_signal_while_the_page_is_made_still_hands_over_the_run(tmp_path, monkeypatch):
    def successor(n: int) -> int:
        return n + 1

    monkeypatch.setattr(
        "ecsynth.reports.making._leave", lambda *_: signal.raise_signal(signal.SIGTERM)
    )
    domain = Domain("d", primitives=[successor], tasks=[Task("next", [((1,), 2), ((5,), 6)])])
    with pytest.raises(ecsynth.Interrupted) as stop:
        ecsynth.learn(domain, steps=2000, jobs=1, out=tmp_path, progress=False)
    assert stop.value.result.train.solved == 1
