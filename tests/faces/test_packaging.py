import configparser
import subprocess
import sys
from pathlib import Path

import ecsynth

ROOT = Path(__file__).parents[2]


def test_every_package_is_listed_for_the_wheel():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    folders = {f.parent for top in ("ecsynth", "domains") for f in (ROOT / top).rglob("*.py")}
    names = {".".join(folder.relative_to(ROOT).parts) for folder in folders}
    expected = {name if name.startswith("ecsynth") else f"ecsynth.{name}" for name in names}
    assert set(setup["options"]["packages"].split()) == expected


def imported_by(code):
    command = [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def test_help_and_the_api_import_nothing_heavy():
    assert "numpy" not in imported_by("import ecsynth.cli")
    assert "numba" not in imported_by("from ecsynth import Domain, check_domain, learn, solve")


def test_no_public_name_is_hidden_by_a_module():
    modules = {path.stem for path in (ROOT / "ecsynth").iterdir()}
    assert ecsynth.__all__ and not modules & set(ecsynth.__all__)
