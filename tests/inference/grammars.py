"""Small grammars, written as a user would."""

from ecsynth import Grammar


def arithmetic():
    grammar = Grammar(start="EXPR", arguments=["x"])
    for operator in "+*/":
        grammar.add("EXPR", f"({{}} {operator} {{}})", ["EXPR", "EXPR"])
    grammar.add("EXPR", "(-{})", ["EXPR"])
    grammar.add("EXPR", "x")
    for n in range(10):
        grammar.add("EXPR", str(n), weight=10 / (n + 1) ** 2)
    return grammar


def binding():
    """Nested lambdas, so that one, two or three variables compete with the other rules."""
    grammar = Grammar("EXPR", ["x"])
    grammar.add("EXPR", "({} + {})", ["EXPR", "EXPR"], 1.0)
    grammar.add("EXPR", "({})({})", ["FUNC", "EXPR"], 1.5, name="let")
    grammar.add("EXPR", "x", weight=2.0)
    grammar.add("EXPR", "1", weight=1.5)
    grammar.bind("FUNC", "EXPR", "EXPR", 3.0)
    return grammar


def recursive(depth=30):
    grammar = Grammar("EXPR", ["n"])
    grammar.add("EXPR", "({} + {})", ["EXPR", "EXPR"])
    grammar.add("EXPR", "({} - 1)", ["EXPR"])
    grammar.add("EXPR", "({} if n == 0 else {})", ["EXPR", "EXPR"])
    grammar.add("EXPR", "n", weight=4)
    grammar.add("EXPR", "1", weight=1)
    grammar.recurse(["EXPR"], depth=depth)
    return grammar
