"""Fuzz one of our parsers with atheris: python tests/fuzz/fuzz.py TARGET -max_total_time=60

A fault is any exception but EcsynthError, or a result that does not survive printing and reading.
Further arguments go to libFuzzer. Put each input that it finds in test_fuzzed.py.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["ecsynth"]):
    from parsers import TARGETS, check


def main():
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    script, target, *options = sys.argv
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(TARGETS[target].seeds):
            Path(corpus, str(number)).write_text(seed, "utf-8")
        atheris.Setup(
            [script, corpus, "-timeout=10", *options],
            lambda data: check(target, data.decode("utf-8", "ignore")),
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
