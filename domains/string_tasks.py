"""A seeded suite of the questions that people ask about text in spreadsheets."""

import re

from ecsynth import Task

from .samples import Recipe, either, first, form, last, noun, number, part, several

EXAMPLES = 4

name = form("{} {}", first, last)
long_name = form("{} {} {}", first, first, last)
any_name = either(name, long_name)
accented = form("{} {}", either(*map(form, ["Éloïse", "Łukasz", "Ömer", "Жанна", "Íñigo"])), last)
host = form("{}.{}", several(noun, ".", 1, 2), either(*map(form, ["com", "org", "de", "info"])))
email = form("{}@{}", several(noun, ".", 1, 2), host)
url = form("{}://{}/{}", either(form("http"), form("https")), host, several(noun, "/", 1, 3))
file = form("{}.{}", several(noun, ".", 1, 2), either(*map(form, ["py", "xlsx", "csv", "c"])))
path = form("C:\\{}\\{}", several(noun, "\\", 1, 3), file)
phrase = several(noun, " ", 2, 6)
address = form("{} {} Road, {}, #####", number, several(last, " ", 1, 2), several(last, " ", 1, 2))
order = form("{} {} ({} kg) ref {}", number, several(noun, " ", 1, 2), number, number)
messy = form(" {}   {}  {}", noun, several(noun, "  ", 1, 3), either(noun, form("{}  ", noun)))

RECIPES: dict[str, Recipe] = {
    "last name": (lambda x: x.split()[-1], (any_name,)),
    "all but the last word": (lambda x: x.rpartition(" ")[0], (phrase,)),
    "surname first": (lambda x: ", ".join(x.split()[::-1]), (name,)),
    "surname last": (lambda x: " ".join(x.split(", ")[::-1]), (form("{}, {}", last, first),)),
    "initials": (lambda x: "".join(w[0] for w in x.split()), (any_name,)),
    "accented initials": (lambda x: "".join(w[0] + "." for w in x.split()), (accented,)),
    "middle initial": (lambda x: re.sub(r" (.)\w* ", r" \1. ", x), (long_name,)),
    "no middle name": (lambda x: x.split()[0] + " " + x.split()[-1], (any_name,)),
    "login": (lambda x, y: (x[0] + y).lower(), (first, last)),
    "work email": (lambda x: x.lower().replace(" ", ".") + "@example.org", (name,)),
    "name from email": (
        lambda x: x.split("@")[0].replace(".", " ").title(),
        (form("{}.{}@{}", noun, noun, host),),
    ),
    "email domain": (lambda x: x.split("@")[1], (email,)),
    "email in a sentence": (
        lambda x: next(w for w in x.split() if "@" in w),
        (form("{} {} {}", phrase, email, phrase),),
    ),
    "host of a URL": (lambda x: x.split("/")[2], (url,)),
    "file extension": (lambda x: x.split(".")[-1], (file,)),
    "file name without extension": (lambda x: x.split("\\")[-1].rpartition(".")[0], (path,)),
    "inside brackets": (lambda x: x.split("(")[1].split(")")[0], (order,)),
    "without the brackets' text": (lambda x: re.sub(r" \(.*\)", "", x), (order,)),
    "weight as a number": (lambda x: int(x.split("(")[1].split()[0]), (order,)),
    "town of an address": (lambda x: x.split(", ")[1], (address,)),
    "third word": (lambda x: x.split()[2], (several(noun, " ", 3, 6),)),
    "nth word": (
        lambda x, n: x.split()[int(n) - 1],
        (several(noun, " ", 4, 6), either(*map(form, "1234"))),
    ),
    "first two words": (lambda x: " ".join(x.split()[:2]), (phrase,)),
    "count words": (lambda x: len(x.split()), (phrase,)),
    "count commas": (lambda x: x.count(","), (several(noun, ",", 1, 6),)),
    "position of the second space": (
        lambda x: x.index(" ", x.index(" ") + 1) + 1,
        (several(noun, " ", 3, 5),),
    ),
    "single spaces": (lambda x: " ".join(x.split()), (messy,)),
    "digits only": (lambda x: re.sub(r"\D", "", x), (either(form("(###) ###-####"), order),)),
    "phone layout": (lambda x: f"({x[:3]}) {x[3:6]}-{x[6:]}", (form("##########"),)),
    "mask a card": (lambda x: "****" + x[-4:], (several(form("####"), "", 3, 4),)),
    "ISO date": (lambda x: "-".join(x.split("/")[::-1]), (form("##/0#/20##"),)),
    "American date": (lambda x: f"{x[4:6]}/{x[6:]}/{x[:4]}", (form("####0#1#"),)),
    "pad to six": (lambda x: x.zfill(6), (number,)),
    "no leading zeros": (lambda x: x.lstrip("0"), (form("{}{}A", several(form("0"), ""), number),)),
    "next invoice": (lambda x: f"INV-{int(x[4:]) + 1}", (form("INV-{}", number),)),
    "area": (lambda x: int(x.split("x")[0]) * int(x.split("x")[1]), (several(number, "x", 2, 2),)),
    "camel case": (lambda x: x.title().replace("_", ""), (several(noun, "_"),)),
    "split camel case": (lambda x: re.sub(r"\B([A-Z])", r" \1", x), (several(last, ""),)),
    "sort a list": (lambda x: ",".join(sorted(x.split(","))), (several(noun, ",", 3, 5),)),
    "strip tags": (lambda x: re.sub("<.*?>", "", x), (form("<{0}>{1}</{0}>", noun, phrase),)),
    "optional www": (lambda x: x.removeprefix("www."), (either(host, form("www.{}", host)),)),
    "has a digit": (lambda x: any(map(str.isdigit, x)), (several(either(noun, noun, number)),)),
    "mentions": (lambda x, y: y in x, (several(noun, " ", 4, 8), noun)),
    "label by suffix": (
        lambda x: "sheet" if x.endswith(".csv") else "other",
        (either(form("{}.csv", noun), file),),
    ),
    "fall back": (lambda x, y: x or y, (either(form(""), first), last)),
}


def train(seed: int = 0) -> list[Task]:
    return part(RECIPES, EXAMPLES, seed, held_out=False)


def test(seed: int = 0) -> list[Task]:
    return part(RECIPES, EXAMPLES, seed, held_out=True)
