"""The kernel's first compilation, and its cache."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba

import ecsynth
from ecsynth.machine.kernel.entry import compile_kernel
from ecsynth.machine.kernel.linking import Native

SCRIPT = """
import ecsynth

def double(n: int) -> int:
    return 2 * n

domain, task = ecsynth.Domain("d", primitives=[double]), ecsynth.Task("t", [((3,), 12)])
print(ecsynth.__file__, ecsynth.solve(domain, task, steps=5000, jobs=1)["t"].best.program)
"""


def test_two_processes_compile_at_once_in_a_read_only_install(tmp_path):
    package = tmp_path / "site" / "ecsynth"
    shutil.copytree(Path(ecsynth.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    for module in list(package.rglob("__init__.py")):
        (module.parent / "__pycache__").touch()  # unlike permissions, this also stops root
    before = set(package.rglob("*"))
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"PYTHONPATH": str(package.parent), "HOME": str(tmp_path)}
    environment |= {"XDG_CACHE_HOME": str(tmp_path / "cache"), "TMPDIR": str(tmp_path)}
    options = {"env": environment, "cwd": tmp_path, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", SCRIPT], **options) for _ in range(2)]
    outputs = [process.communicate()[0] for process in processes]
    assert outputs == [f"{package / '__init__.py'} (lambda (double (double $0)))\n"] * 2
    assert set(package.rglob("*")) == before


def test_a_search_starts_without_numba():
    compile_kernel(lambda: None)
    script = "import sys, ecsynth.search.engine as e; e.compile_kernel(print); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "llvmlite" in loaded and "numba" not in loaded


def test_a_damaged_cache_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    compilations = []

    def doubled(n):
        native = Native("double", lambda: numba.cfunc("int64(int64)")(lambda x: 2 * x))
        native.load(lambda: compilations.append(n))
        return ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(native.address)(n)

    assert [doubled(1), doubled(2)] == [2, 4]
    [file] = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert [doubled(3), doubled(4)] == [6, 8] and compilations == [1, 3]
