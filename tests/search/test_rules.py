"""Each rule, laws found by testing, and the laws and rules that a domain declares."""

import itertools
import math

import pytest
from searching import (
    LISTS,
    TEXT,
    backwards,
    chop,
    computes,
    examples,
    fix1,
    glue,
    keep,
    lists_with,
    never,
    number,
    numbers,
    search,
    shout,
    solution,
    task_of,
    word,
)

from ecsynth import Domain, EcsynthError, Inverse, Reduction, Task, check_domain, load_domain
from ecsynth.domains.lists import is_square
from ecsynth.language.program import Primitive
from ecsynth.search.rules import RULES

STEPS = 300_000
ARITHMETIC = lists_with("+ - * 1")
FILTERS = lists_with("map cons car cdr length + * mod gt? eq? is-prime 0 1", keep)
RECURSIVE = lists_with("if empty? cons car cdr + - 0 1 empty", fix1)


def positions(source):
    return [source.randrange(3), source.randrange(3), *source.sample(range(10, 99), 12)]


def union(a: frozenset[int], b: frozenset[int]) -> frozenset[int]:
    return a | b


def single(n: int) -> frozenset[int]:
    return frozenset({n})


def words(text: str) -> list[str]:
    return text.split()


def join(items: list[str], separator: str) -> str:
    return separator.join(items)


# For each rule: the other rules that it needs, a domain, a function, and its inputs.
CASES = {
    "construct": ("", LISTS, lambda xs: [xs[1], len(xs), xs[0] + 1, sum(xs), *xs], [numbers]),
    "concatenate": ("", TEXT, lambda a, b: f"{b.upper()}-{a[::-1]}-{b[1:]}{a}", [word, word]),
    "pieces": (
        "",
        Domain("literal", primitives=[glue, shout, backwards], literals={"str": lambda _: ()}),
        lambda a, b: f"<{b.upper()} or {a[::-1]}, {b}{a}>",
        [word, word],
    ),
    "split": (
        "elementwise",
        lists_with("map", *TEXT.primitives.values(), words, join),
        lambda text: "-".join(w[1:].upper() + w[::-1] for w in text.split()),
        [lambda source: " ".join(word(source) for _ in range(source.randint(1, 4)))],
    ),
    "cover": (
        "",
        lists_with("+ * 1", union, single),
        lambda a, b: frozenset({a * a, a + b, b * b + 1, a * b}),
        [number] * 2,
    ),
    "look-up": ("", LISTS, lambda xs: xs[xs[0] * xs[0] + xs[1] + 2], [positions]),
    "meet": ("", ARITHMETIC, lambda a, b, c: (a * b - c) * (c * c + b), [number] * 3),
    "fit": (
        "",
        load_domain("physics"),
        lambda a, b, c: 9.81 * a * b / (a + c),
        [lambda source: source.uniform(1, 9)] * 3,
    ),
    "elementwise": ("", LISTS, lambda xs: [x * x * x + 1 for x in xs], [numbers]),
    "filter": ("", LISTS, lambda xs: [x for x in xs if x * x % 3 == 1], [numbers]),
    "branches": ("", LISTS, lambda xs: [x for x in xs if x % 2 == 0], [numbers]),
    "step": ("", LISTS, lambda a, b, c, xs: sum(x * x for x in xs), [*[number] * 3, numbers]),
    "restart": (
        "",
        load_domain("text"),
        lambda x: list(x[: x.index(" ")]),
        [lambda source: list(f"{word(source)} {word(source)} {word(source)}")],
    ),
    "unwind": ("construct", LISTS, lambda xs: [y for x in xs for y in (x, x, x, x)], [numbers]),
    "conditional": (
        "",
        lists_with("if gt? + - * 1"),
        lambda a, b: a * a + b if a > b else b * b - 1,
        [number] * 2,
    ),
    "constant": ("construct", LISTS, lambda xs: [81, 37, 58, *xs], [numbers]),
    "arrange": ("unwind conditional", LISTS, lambda xs: sorted(xs)[1], [numbers]),
    "exception": (
        "",
        lists_with("if is-square + * 0 1"),
        lambda a, b: 0 if is_square(a * b + b) else a * b + b,
        [lambda source: source.randrange(1, 7)] * 2,
    ),
    "recursion": ("", RECURSIVE, lambda xs: [x + x for x in xs], [numbers]),
}


def only(*names):
    return set(RULES) - set(names)


def test_every_rule_has_a_test():
    assert set(RULES) == {*CASES, "shorten", "settle", "call"}


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_solves_what_twice_the_steps_do_not_without_it(rule):
    needs, domain, function, makers = CASES[rule]
    task = task_of(function, *makers, count=20)
    engine = search(domain, [task], STEPS, off=only(rule, *needs.split()))
    assert engine.solved
    assert computes(engine.results()[0].frontier.entries[0].program, function, *makers)
    assert not search(domain, [task], 2 * engine.steps, off=only(*needs.split())).solved


def test_call_finds_the_arguments_of_an_invention_sooner_than_the_banks_do():
    physics = load_domain("physics")
    mix = physics.parse("#(lambda (lambda (lambda (-. (*. $0 (power $1 $2)) (/. $1 $0)))))")

    def function(a, b):
        return a * (a / b) ** (a + b) - a / b / a

    makers = [lambda source: source.uniform(1, 2)] * 2
    task, library = task_of(function, *makers), physics.library.with_invention(mix)
    engine = search(physics, [task], STEPS, model=library, off=only("call"))
    assert computes(engine.results()[0].frontier.entries[0].program, function, *makers)
    assert not search(physics, [task], 2 * engine.steps, model=library, off=only()).solved


def test_shorten_replaces_a_part_of_a_program_too_long_for_the_banks():
    text = "(lambda (cons (car (cdr $0)) (cons (length $0) (cons {} (map (lambda (* $0 $0)) $0)))))"
    short, long = (LISTS.parse(text.format(part)) for part in ("1", "(- (+ 1 (car $0)) (car $0))"))

    def padded(goal):
        if goal.request == task.request and len(goal.examples) == len(task.examples):
            yield Reduction(str(long.body))

    domain = lists_with(" ".join(LISTS.primitives), rules=[padded])
    task = task_of(
        lambda xs: [xs[1], len(xs), 1, *(x * x for x in xs)], numbers, type="list(int) -> list(int)"
    )

    def shortened(engine):
        best = engine.results()[0].frontier.entries[:1]
        return any(e.log_prior >= LISTS.library.log_prior(short, task.request) - 1e-6 for e in best)

    engine = search(domain, [task], STEPS, until=shortened, off=only("shorten"))
    assert shortened(engine)
    assert solution(domain, task, 2 * engine.steps, until=never, off=only()) == long


def test_settle_takes_a_truth_table_apart():
    rows = itertools.product((False, True), repeat=5)
    table = [((a, b, c, d, e), (a and b) or (c if e else d)) for a, b, c, d, e in rows]
    domain, task = load_domain("circuits"), Task("table", table)
    engine = search(domain, [task], STEPS, off=only("settle"))
    assert task.score(engine.results()[0].frontier.entries[0].program) == 0
    assert not search(domain, [task], 2 * engine.steps, off=only()).solved


def test_a_loop_in_a_loop_is_not_lost_to_one_long_example():
    def inputs(source):
        return source.choices(range(12), k=source.choice([2, 3, 4, 5, 6, 25]))

    off = only("unwind", "conditional")
    assert computes(solution(LISTS, task_of(sorted, inputs), STEPS, off=off), sorted, numbers)


def test_tasks_share_the_work_of_arranging():
    functions = [lambda xs, k=k: sorted(xs)[k] for k in range(3)] + [lambda xs: -sorted(xs)[1]]
    tasks = [Task(str(i), examples(f, numbers, seed=i)) for i, f in enumerate(functions)]
    off = only("arrange", "unwind", "conditional")
    together = search(LISTS, tasks, STEPS, off=off)
    assert len(together.solved) == len(tasks)
    assert together.steps < sum(search(LISTS, [t], STEPS, off=off).steps for t in tasks) / 2


def test_only_a_test_that_puts_values_in_a_line_is_an_order():
    def earlier(a: str, b: str) -> bool:
        return a < b

    def no_later(a: str, b: str) -> bool:
        return a <= b

    def shorter(a: str, b: str) -> bool:
        return len(a) < len(b)

    def beats(a: str, b: str) -> bool:
        return (ord(a[0]) - ord(b[0])) % 3 == 1

    def differs(a: str, b: str) -> bool:
        return a != b

    tasks = [task_of(str.upper, word, count=30)]
    laws = check_domain(
        lists_with("", earlier, no_later, shorter, beats, differs, tasks=tasks)
    ).laws
    assert {law.split()[0] for law in laws if "order" in law} == {"earlier", "no_later", "shorter"}


def by_tens(a: int, b: int) -> bool:
    return a // 10 < b // 10


def by_units(a: int, b: int) -> bool:
    if a == b:
        raise ValueError("the same")
    return a % 10 < b % 10


def test_every_order_is_tried_though_it_has_ties_or_raises():
    def inputs(source):
        return [10 * source.randrange(10) + units for units in source.sample(range(10), 5)]

    def second(xs):
        return sorted(xs, key=lambda x: x % 10)[1]

    domain = lists_with("fold if cons car cdr empty", by_tens, by_units)
    off = only("arrange", "unwind", "conditional")
    assert computes(solution(domain, task_of(second, inputs), STEPS, off=off), second, inputs)


def test_arranging_is_not_misled_by_the_inputs_of_other_tasks():
    spans = [Task(str(k), [(([n, n + k],), n) for n in range(30)]) for k in range(1, 20)]
    task = task_of(lambda xs: sorted(xs)[1], lambda s: s.sample(range(40, 99), 5), count=6)
    for seed in range(3):
        off = only("arrange", "unwind", "conditional")
        assert task.name in search(LISTS, [*spans, task], STEPS, off=off, seed=seed).solved


@pytest.mark.parametrize(
    ("wrong", "mended"),
    [([(1, 1)], False), ([(1, 1), (1, 3)], False), ([(1, 3), (3, 1), (1, 1)], True)],
    ids=["one row", "two values", "a value twice"],
)
def test_slips_are_no_exception(wrong, mended):
    """The test `(is-prime (+ x 1))` would pick out the wrong rows, which give 2 and 10."""
    right = [(2, 2), (2, 3), (4, 2), (4, 1), (5, 1), (4, 3), (5, 3)]
    rows = [((a, b), 0 if (a, b) in wrong else a * a + b * b) for a, b in wrong + right]
    engine = search(
        lists_with("if is-prime + * 0 1"), [Task("t", rows)], 20_000, off=only("exception")
    )
    assert bool(engine.solved) == mended


def test_a_users_filter_is_a_filter_too():
    def function(xs):
        return [x for x in xs if x * x % 3 == 1]

    task = task_of(function, numbers, count=20)
    assert computes(solution(FILTERS, task, STEPS, off=only("filter")), function, numbers)


def test_an_unknown_rule_is_refused():
    with pytest.raises(EcsynthError, match="no rule is called 'guess'"):
        search(TEXT, [task_of(str.upper, word)], 1, off=["guess"])


def test_rules_work_through_inventions():
    """The library has no map, fold or concatenation but inside its inventions."""
    library = lists_with("cdr + * 1").library
    for text in "(map $0 $1)", "(fold $1 $0 (lambda (lambda (cons $1 $0))))":
        library = library.with_invention(LISTS.parse(f"#(lambda (lambda {text}))"))

    def function(xs):
        return xs[1:] + [x * x + 1 for x in xs] + xs + [x + x for x in xs]

    task = task_of(function, lambda source: [1, *numbers(source)][::-1])
    engine = search(LISTS, [task], STEPS, model=library)
    assert engine.solved
    assert not search(LISTS, [task], 2 * engine.steps, model=library, off=["rules"]).solved


def rotated(domain):
    """The domain with each primitive under the name of the next, and the new name of each."""
    old = list(domain.primitives)
    names = dict(zip(old, old[1:] + old[:1], strict=True))
    renamed = [Primitive(names[p.name], p.type, p.meaning) for p in domain.primitives.values()]
    return Domain("rotated", primitives=renamed, tasks=domain.tasks, test=domain.test), names


def test_names_change_neither_what_is_solved_nor_the_work():
    tasks = LISTS.tasks[::6]
    one, other = (search(domain, tasks, 60_000) for domain in (LISTS, rotated(LISTS)[0]))
    assert len(one.solved) > len(tasks) / 3
    assert (one.solved, one.steps) == (other.solved, other.steps)


def test_laws_follow_the_meaning_and_not_the_name():
    domain, names = rotated(LISTS)
    laws, moved = (
        {tuple(law.split(" ", 1)) for law in check_domain(d).laws if "lambda" not in law}
        for d in (LISTS, domain)
    )
    assert {("map", "is element-wise"), ("fold", "is a fold"), ("if", "is a conditional")} <= laws
    assert not {"is-prime", "length", "eq?"} & {name for name, _ in laws}
    assert ("gt?", "is an order") in laws
    assert moved == {(names[name], claim) for name, claim in laws}


def test_a_law_that_holds_on_samples_only_gives_no_wrong_solution():
    def join(left: str, right: str) -> str:
        return "" if left == right.swapcase() else left + right

    task = task_of(lambda text: text + text.upper() + text, word, count=20)
    domain = lists_with("", join, shout, chop, tasks=[task])
    assert "join is a concatenation" in check_domain(domain).laws
    assert not search(domain, [task], 20_000).solved


def scramble(n: int) -> int:
    return (n * 37 + 11) % 10_007


def mix(n: int, key: int) -> int:
    return (n * 101 + key * 7) % 10_007


def secret(a, b, c):
    return mix(scramble(mix(scramble(scramble(mix(a, b))), c)), a)


CIPHER_LAWS = [
    Inverse("scramble", lambda result: (result - 11) * pow(37, -1, 10_007) % 10_007),
    Inverse("mix", lambda result, key: (result - key * 7) * pow(101, -1, 10_007) % 10_007),
]
CIPHER_TASK = task_of(secret, *[lambda source: source.randrange(10_007)] * 3)


def test_declared_inverses_are_used():
    engine = search(lists_with("+ *", scramble, mix, laws=CIPHER_LAWS), [CIPHER_TASK], STEPS)
    assert engine.solved
    assert not search(lists_with("+ *", scramble, mix), [CIPHER_TASK], 2 * engine.steps).solved


@pytest.mark.parametrize(
    "undo", [lambda r: r, lambda r: r[1:], lambda r: 1 / 0, lambda r: None, len]
)
def test_a_false_declared_law_costs_only_time(undo):
    domain = lists_with("", glue, shout, backwards, chop, laws=[Inverse("backwards", undo)])

    def function(text):
        return (text + text.upper())[::-1]

    assert computes(solution(domain, task_of(function, word), STEPS), function, word)


def bracket(text: str) -> str:
    return f"<{text[::2]}|{text[1::2]}>"


def unbracket(goal):
    """Undo `bracket`, and go on with what was inside."""
    inside = []
    for inputs, output in goal.examples:
        if not (isinstance(output, str) and output.startswith("<") and output.endswith(">")):
            return
        body, middle = output[1:-1], (len(output) - 2) // 2
        even, odd = body[:middle], body[middle + 1 :]
        inside.append((inputs, "".join(a + odd[i : i + 1] for i, a in enumerate(even))))
    yield Reduction("(bracket ?0)", [inside])


def test_a_domains_rule_is_used_and_can_be_switched_off():
    def function(a, b):
        return bracket(bracket(bracket(bracket(a.upper() + b[::-1] + a[1:]))))

    domain = lists_with("", *TEXT.primitives.values(), bracket, rules=[unbracket])
    task = task_of(function, word, word)
    engine = search(domain, [task], STEPS)
    assert computes(engine.results()[0].frontier.entries[0].program, function, word, word)
    assert not search(domain, [task], 2 * engine.steps, off=["unbracket"]).solved


def test_a_domains_rule_may_put_a_hole_under_a_lambda():
    def each(goal):
        if str(goal.request) == "list(int) -> list(int)":
            pairs = [
                ((xs, x), y)
                for (xs,), ys in goal.examples
                for x, y in zip(xs[2:], ys[1:], strict=False)
            ]
            yield Reduction("(cons (car $0) (map (lambda ?0) (cdr (cdr $0))))", [pairs])

    def function(xs):
        head, _, *tail = xs
        return [head, *(x * x - len(xs) for x in tail)]

    domain = lists_with("map cons car cdr length + - * 1", rules=[each])
    task = task_of(function, numbers)
    engine = search(domain, [task], STEPS, off=only())
    assert computes(engine.results()[0].frontier.entries[0].program, function, numbers)
    assert not search(domain, [task], 2 * engine.steps, off=["rules"]).solved


def test_a_rule_that_guesses_wrongly_without_end_costs_only_time():
    def guess(goal):
        while True:
            yield Reduction("(shout ?0)", [[(inputs, "-") for inputs, _ in goal.examples]])
            yield Reduction("dash")

    def function(text):
        return text[1:] + "-" + text

    domain = lists_with("", *TEXT.primitives.values(), rules=[guess])
    assert computes(solution(domain, task_of(function, word), STEPS), function, word)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: Reduction("(whisper $0)"), "whisper"),
        (lambda: Reduction("(shout $0 $0)"), "does not have type"),
        (lambda: Reduction("(shout ?0)", [[((), "a")]]), "needs 1 inputs"),
    ],
)
def test_a_faulty_rule_is_named(make, cause):
    def faulty(_):
        yield make()

    domain = lists_with("", *TEXT.primitives.values(), rules=[faulty])
    with pytest.raises(EcsynthError, match=f"rule faulty.*{cause}"):
        search(domain, [task_of(lambda _: "unreachable", word)], STEPS)


def test_a_primitive_that_gives_an_int_for_a_real_costs_no_other_its_inverse():
    def floor(x: float) -> float:
        return math.floor(x)

    def log(x: float) -> float:
        return math.log(x)

    assert "log is invertible" in check_domain(lists_with("", floor, log)).laws
