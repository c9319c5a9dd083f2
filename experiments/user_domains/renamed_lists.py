"""The bundled `lists` domain with every primitive renamed, so that no name can help a search."""

from ecsynth import Domain, constant, primitive
from ecsynth.domains import lists

NAMES = {
    "map": "each", "fold": "combine", "unfold": "generate", "range": "upto", "index": "at",
    "length": "size", "if": "choose", "cons": "push", "car": "front", "cdr": "rest",
    "empty?": "bare", "+": "more", "-": "fewer", "*": "scale", "mod": "leftover",
    "gt?": "exceeds", "eq?": "matches", "is-prime": "indivisible", "is-square": "tiled",
}  # fmt: skip

domain = Domain(
    "renamed_lists",
    primitives=[
        *(primitive(function, name=NAMES[name]) for name, function in lists.FUNCTIONS.items()),
        *(constant("nothing", []), constant("zero", 0), constant("one", 1)),
    ],
    tasks=lists.domain.tasks,
    test=lists.domain.test,
)
