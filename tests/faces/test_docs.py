"""The Python examples of a page run in order, as one script, in an empty folder."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import ecsynth

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def script(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M))


@pytest.mark.parametrize("page", list(filter(script, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text(script(page), "utf-8")
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_links_lead_to_files():
    links = [
        (p, to) for p in PAGES for to in re.findall(r"\]\(([\w./-]+)[#)]", p.read_text("utf-8"))
    ]
    assert [(page.name, to) for page, to in links if not (page.parent / to).exists()] == []


def test_the_readme_lists_every_page():
    text = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}) |" not in text] == []


def test_every_public_name_is_documented():
    text = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in ecsynth.__all__ if not re.search(rf"`{name}\b", text)] == []
