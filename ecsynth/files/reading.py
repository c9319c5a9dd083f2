"""Text and JSON from files, within limits. Errors leave it to the caller to name the file."""

from __future__ import annotations

import itertools
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ecsynth.errors import EcsynthError

PathLike = str | os.PathLike[str]

MAX_BYTES = 256 * 2**20
BOM = "\N{ZERO WIDTH NO-BREAK SPACE}"
VISIBLE = re.compile(r"\S")


def read_text(path: PathLike) -> str:
    """The content of a file in UTF-8, or in UTF-16 as Windows tools write it."""
    try:
        with open(path, "rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise EcsynthError(f"cannot be read: {getattr(error, 'strerror', error)}") from None
    if len(raw) > MAX_BYTES:
        raise EcsynthError(f"the file is larger than {MAX_BYTES >> 20} MB")
    try:
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        if b"\0" in raw[:1024]:
            raise EcsynthError(
                "it is not a text file; unpack an archive, and save a workbook as CSV UTF-8"
            ) from None
        line = len(error.object[: error.start + 1].splitlines())
        raise EcsynthError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
    if not text or text.isspace():
        raise EcsynthError("the file is empty")
    return text.replace(f"\n{BOM}", "\n").lstrip(BOM)  # files that were joined keep their marks


def json_values(text: str) -> Iterator[Any]:
    """The JSON values that follow each other in `text`: one, or one a line as in JSON Lines."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    decoder, end = json.JSONDecoder(object_pairs_hook=_object), 0
    try:
        while start := VISIBLE.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            yield value
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        found = text[error.pos : error.pos + 20].partition("\n")[0]
        where = f"at {found!r}" if found else "at the end of the text"
        raise EcsynthError(f"{place}: not JSON {where}: {error.msg.removesuffix(' at')}") from None
    except RecursionError:
        raise EcsynthError("the JSON is nested too deeply") from None
    except EcsynthError:
        raise
    except ValueError:
        raise EcsynthError("a number has thousands of digits") from None


def read_json(path: PathLike) -> Any:
    """The data in a JSON file. Use it inside `located(path)`, with whatever checks the data."""
    values = list(itertools.islice(json_values(read_text(path)), 2))
    if len(values) != 1:
        raise EcsynthError("expected one JSON value; put several in a list, with commas")
    return values[0]


def json_text(data: Any) -> str:
    """JSON has no infinity, so the logarithm of probability 0 is written as null."""
    return json.dumps(json.loads(json.dumps(data), parse_constant=lambda _: None))


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(made := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise EcsynthError(f"an object has the key {key!r} twice")
    return made
