"""The error that users see."""

import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager


class EcsynthError(ValueError):
    """Bad input. The message names the place and the cause, and needs no traceback."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` before the message of an EcsynthError from the block."""
    try:
        yield
    except EcsynthError as error:
        raise EcsynthError(f"{place}: {error}") from None


def require(package: str, extra: str) -> None:
    """Refuse to go on without an optional package."""
    if importlib.util.find_spec(package) is None:
        raise EcsynthError(f"this needs {package}: pip install 'ecsynth[{extra}]'")
