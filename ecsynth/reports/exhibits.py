"""What only a domain can show of a run, kept beside it as data so that a page needs no domain."""

from __future__ import annotations

import json
from pathlib import Path

import msgspec

from ecsynth.errors import located
from ecsynth.files.reading import read_json
from ecsynth.model.serial import versioned
from ecsynth.runs import store

FILE, VERSION = "exhibits.json", 1


class Picture(msgspec.Struct, tag="picture"):
    svg: str


class Code(msgspec.Struct, tag="code"):
    """A program for people, in which inventions have the `names` of its Exhibits."""

    text: str


Cell = str | Picture | Code


class Row(msgspec.Struct, omit_defaults=True):
    """An example. `got` is what a program makes of its inputs, and `wrong` if that differs."""

    inputs: list[Cell]
    output: Cell
    got: Cell | None = None
    wrong: bool = False


class Examples(msgspec.Struct, omit_defaults=True):
    """Some of a task's `count` examples, the domain's own `summary` of them all, and the `program`
    that gave each `got`."""

    rows: list[Row]
    count: int
    summary: str = ""
    program: str = ""


class Dream(msgspec.Struct):
    code: Code
    rows: list[Row]


class Exhibits(msgspec.Struct):
    """Tasks are known by name, and programs by their text in DreamCoder's syntax."""

    version: int = VERSION
    train: dict[str, Examples] = {}
    test: dict[str, Examples] = {}
    calls: dict[str, list[Row]] = {}
    dreams: list[Dream] = []
    names: dict[str, str] = {}
    """Each invention's name when this was made. It may have been renamed since."""
    texts: dict[str, Code] = {}
    """Programs as a grammar's templates write them."""


def save(exhibits: Exhibits, folder: Path) -> None:
    store.write_whole(folder / FILE, json.dumps(msgspec.to_builtins(exhibits)))


def read(folder: Path) -> Exhibits:
    """Empty if the run has none."""
    if not (path := folder / FILE).exists():
        return Exhibits()
    with located(f"{path} (delete it for a page without examples)"):
        return versioned(read_json(path), Exhibits, VERSION, "a run's exhibits")
