"""Completion in a real bash, set up as the manual says."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from ecsynth.cli import main

MANUAL = (Path(__file__).parents[2] / "docs/commands.md").read_text("utf-8")


def offered(line):
    words = line.split(" ")
    env = {"_ECSYNTH_COMPLETE": "bash_complete", "COMP_WORDS": line}
    env["COMP_CWORD"] = str(len(words) - 1)
    return CliRunner().invoke(main, prog_name="ecsynth", env=env).stdout.split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ecsynth le", ["plain,learn"]),
        ("ecsynth solve l", ["plain,lists", "plain,logo"]),
        ("ecsynth solve ./my", ["file,./my"]),
        ("ecsynth solve lists --lib", ["plain,--library"]),
        ("ecsynth solve lists --tasks l", ["file,l"]),
        ("ecsynth infer lists --method e", ["plain,enumerate", "plain,evolve"]),
        ("ecsynth compress c", ["file,c"]),
        ("ecsynth compress c.json --domain tow", ["plain,towers"]),
    ],
)
def test_what_is_offered(line, expected):
    assert sorted(offered(line)) == expected


@pytest.mark.skipif(not shutil.which("bash"), reason="there is no bash")
def test_the_manuals_line_sets_bash_up():
    [line] = re.findall(r"`(eval [^`]*bash_source[^`]*)`", MANUAL)
    script = f"""{line}
        read -r -a registered < <(complete -p ecsynth)
        COMP_WORDS=(ecsynth learn tow) COMP_CWORD=2
        "${{registered[-2]}}" ecsynth
        echo "${{COMPREPLY[@]}}"
    """
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], env=env, capture_output=True, text=True)
    assert done.stdout.split() == ["towers"], done.stderr
