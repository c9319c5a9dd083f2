"""Fixtures for the public data in ../shared, and a repeatable Hypothesis profile."""

import importlib
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of public suites, oracles and independent tools."""
    if not SHARED.is_dir():
        pytest.skip("there is no ../shared beside the repository")
    return SHARED


@pytest.fixture(scope="session")
def reference(shared):
    """The independent evaluator."""
    return import_tool(shared, "reference")


@pytest.fixture(scope="session")
def prior(shared):
    """The independent type inference, prior and compression objective."""
    return import_tool(shared, "prior")


def import_tool(shared, name):
    # The tools raise the recursion limit on import, which would hide overflows of our own.
    limit = sys.getrecursionlimit()
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(shared / "tools")
        patch.setattr(sys, "dont_write_bytecode", True)
        module = importlib.import_module(name)
    sys.setrecursionlimit(limit)
    return module
