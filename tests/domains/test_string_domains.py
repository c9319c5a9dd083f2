"""The domains `text` and `strings`, and literals."""

import json
import random
import runpy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ecsynth
from ecsynth import Domain, EcsynthError, Task, load_domain
from ecsynth.domains import samples, string_rules, string_tasks, text_tasks
from ecsynth.language.types import split
from ecsynth.search.engine import Search

STRINGS, TEXT = load_domain("strings"), load_domain("text")
ORACLE = runpy.run_path(str(Path(__file__).parents[2] / "experiments/string_oracle.py"))["BY_ARITY"]
TEXTS = st.text("aaAB 01-.,(@_éЖ漢\u0301", max_size=12)


def best(domain, task, steps=150_000):
    search = Search(domain, domain.library, domain.prepare([task]))
    while search.steps < steps and search.advance():
        pass
    [result] = search.results()
    assert result.frontier.solved
    return result.frontier.entries[0]


def outcome(function, arguments):
    try:
        return function(*arguments)
    except (ArithmeticError, LookupError, ValueError):
        return None


@pytest.mark.parametrize(
    "name", [n for arity in (1, 2, 3) for n in ORACLE[arity] if n not in ("exactly", "map")]
)
@given(data=st.data())
def test_a_primitive_agrees_with_the_oracle(name, data):
    marks = [(STRINGS.primitives[n].meaning.value, p) for n, p in ORACLE[0].items()]
    exactly = STRINGS.primitives["exactly"].meaning.call
    words = TEXTS.filter(bool).map(lambda s: (exactly(s[:2]), ORACLE[1]["exactly"](s[:2])))
    plain = {"str": TEXTS, "int": st.integers(-3, 9), "bool": st.booleans()}
    plain["list(str)"] = st.lists(TEXTS, max_size=4)
    pairs = {t: values.map(lambda v: (v, v)) for t, values in plain.items()}
    pairs["Pattern"] = st.sampled_from(marks) | words
    primitive = STRINGS.primitives[name]
    ours, theirs = zip(*(data.draw(pairs[str(t)]) for t in split(primitive.type)[0]), strict=True)
    assert outcome(primitive.meaning.call, ours) == outcome(ORACLE[len(ours)][name], theirs)


def test_the_oracle_has_every_primitive_that_lists_lack():
    own = STRINGS.primitives.keys() - {"if", "+", "-", "*", "gt?", "eq?", "0", "1", "-1"}
    assert own - {"STRING", "INT"} == {name for names in ORACLE.values() for name in names}


@pytest.mark.parametrize(
    "name",
    ["surname first", "accented initials", "login", "phone layout", "count commas", "has a digit"],
)
def test_three_examples_give_a_program_that_generalises(name):
    recipe = string_tasks.RECIPES[name]
    program = best(STRINGS, samples.task(name, recipe, 3 + 3 * (name == "has a digit"), 0)).program
    assert samples.task(name, recipe, 30, 1).score(program) == 0


def test_replacements_are_chained_and_make_no_lookup_table():
    def proposed(*pairs):
        goal = Task("goal", [((text,), output) for text, output in pairs])
        return [STRINGS.parse(f"(lambda {r.sketch})") for r in string_rules.substitutions(goal)]

    [program] = proposed(
        ("1 Elm St & co", "1 Elm Street and co"), ("Oak St", "Oak Street"), ("a & b", "a and b")
    )
    assert ecsynth.evaluate(program, "Ash St & more") == "Ash Street and more"
    assert proposed(("a red car", "a one car"), ("a big cat", "a two cat")) == []


@pytest.mark.parametrize(
    ("examples", "given", "wanted"),
    [
        ({"a-1": "dash", "bb": "plain", "cc-d": "dash", "e 2": "plain"}, "x y-", "dash"),
        ({"1.2.3": "001.002.003", "10.0.255": "010.000.255", "7.77": "007.077"}, "5", "005"),
        ({"a [b c] d": "b c", "[x]": "x", "foo.bar [1-2], z": "1-2"}, "(a) [b.] c", "b."),
    ],
)
def test_labels_fields_and_marks_that_have_no_name(examples, given, wanted):
    task = Task("t", [((text,), output) for text, output in examples.items()])
    assert ecsynth.evaluate(best(STRINGS, task).program, given) == wanted


def test_stray_characters_are_not_assembled_into_a_lookup_table():
    table = {"apple pie": "kiwi", "banana": "lemon", "cherry tart": "fig", "plum jam": "quince"}
    task = Task("table", [((text,), output) for text, output in table.items()])
    search = Search(STRINGS, STRINGS.library, STRINGS.prepare([task]))
    while search.steps < 150_000 and search.advance():
        pass
    assert not search.solved


def test_a_literal_costs_its_production_and_its_characters():
    task = Task("title", [((name,), f"Dr. {name}") for name in ("Ada", "Bruno", "Eve")])
    program, log_prior, _ = best(STRINGS, task)
    assert str(program) == '(lambda (concat "Dr. " $0))'
    shorter = STRINGS.parse('(lambda (concat "Dr." $0))')
    saved = STRINGS.library.log_prior(shorter, ecsynth.parse_type("str -> str")) - log_prior
    assert saved == pytest.approx(4.564, abs=1e-3)  # log 96


def test_a_task_gets_its_own_literals_and_no_others():
    def cut(text: str, mark: str) -> str:
        return text.partition(mark)[0]

    domain = Domain("cut", primitives=[cut], literals={"str": lambda task: task.constants})
    examples = [(("ab;c",), "ab"), (("d;ef",), "d")]
    tasks = [Task("with", examples, constants=[";"]), Task("without", examples, constants=["!"])]
    search = Search(domain, domain.library, domain.prepare(tasks))
    while search.steps < 20_000 and search.advance():
        pass
    assert search.solved == {"with"}


@pytest.mark.parametrize(
    ("find", "message"), [(lambda _: [3], "gave 3"), (lambda _: 1 / 0, "raised ZeroDivision")]
)
def test_a_faulty_function_for_literals_is_named(find, message):
    with pytest.raises(EcsynthError, match=f"task 't'.*literals of type str {message}"):
        Domain("d", literals={"str": find}).literals(Task("t", [(("a",), "b")]))


def test_literals_of_other_types_are_refused():
    with pytest.raises(EcsynthError, match="not bool"):
        Domain("d", literals={"bool": list})


def test_text_finds_a_word_and_a_literal():
    name = "put 'Prof' before the first word"
    program = best(TEXT, samples.task(name, text_tasks.RECIPES[name], 5, 0), 400_000).program
    assert "".join(ecsynth.evaluate(program, list("Zed and more"))) == "ProfZed"


@pytest.mark.parametrize("module", [string_tasks, text_tasks])
def test_suites_are_seeded_and_their_parts_disjoint(module):
    def examples(tasks):
        return [task.examples for task in tasks]

    assert examples(module.train(1)) == examples(module.train(1)) != examples(module.train(2))
    assert sorted(task.name for task in module.train() + module.test()) == sorted(module.RECIPES)


def test_a_task_and_a_solution_are_shown_as_text():
    [task] = TEXT.prepare([Task("t", [(("ab",), "b"), (("",), "x")])])
    assert TEXT.show(task) == "'ab' -> 'b'; '' -> 'x'"
    assert TEXT.show(task, TEXT.parse("(lambda (cdr $0))")) == "'ab' -> 'b'; '' -> None"


@pytest.mark.shared
def test_text_has_dreamcoders_primitives(shared):
    snapshot = json.loads(min(shared.glob("data/compression/snapshots/text*00*")).read_text())
    assert set(TEXT.primitives) == {p["expression"] for p in snapshot["DSL"]["productions"]}


@pytest.mark.shared
def test_text_agrees_with_the_reference_on_random_programs(reference):
    request, source = ecsynth.parse_type("list(char) -> list(char)"), random.Random(0)
    programs, values = ecsynth.sample_programs(TEXT.library, request, seed=0, max_size=14), 0
    for _ in range(400):
        text = str(next(programs)).replace("STRING", '"a, b"')
        given = source.choices("ab .,-()", k=source.randint(0, 6))
        try:
            value = ecsynth.evaluate(TEXT.parse(text), given)
        except ecsynth.Undefined:
            if "unfold" not in text:  # the reference takes seconds to give up on an endless one
                with pytest.raises((reference.Undefined, IndexError)):
                    reference.run(reference.parse(text), given)
        else:
            values += 1
            assert reference.run(reference.parse(text), given) == value
    assert values > 100
