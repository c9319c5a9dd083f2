"""Text and JSON from files, within limits. Errors leave it to the caller to name the file."""

from __future__ import annotations

import json
import os
from collections import Counter
from typing import Any

from ecsynth.errors import EcsynthError

PathLike = str | os.PathLike[str]

MAX_BYTES = 256 * 2**20


def read_text(path: PathLike) -> str:
    """The content of a file in UTF-8, or in UTF-16 as Windows tools write it."""
    try:
        with open(path, "rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise EcsynthError(f"the file is larger than {MAX_BYTES >> 20} MB")
        text = raw.decode(json.detect_encoding(raw))
    except OSError as error:
        raise EcsynthError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise EcsynthError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
    if not text.strip():
        raise EcsynthError("the file is empty")
    return text


def parse_json(text: str, first_line: int = 1) -> Any:
    """The data in `text`, which starts at `first_line` of its file."""
    try:
        return json.loads(text, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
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
    return parse_json(read_text(path))


def json_text(data: Any) -> str:
    """JSON has no infinity, so the logarithm of probability 0 is written as null."""
    return json.dumps(json.loads(json.dumps(data), parse_constant=lambda _: None))


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(made := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise EcsynthError(f"an object has the key {key!r} twice")
    return made
