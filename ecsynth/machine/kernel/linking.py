"""Keeping a kernel as machine code, which a process can load without numba.

To import numba and ready its cache takes several times as long as the rest of a worker's start.
So numba compiles a C function once, and llvmlite, its own binding of LLVM, stores and loads that.
"""

from __future__ import annotations

import hashlib
import os
import re
import uuid
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
from llvmlite import binding as llvm

HERE = Path(__file__).parent
SYMBOL = "entry"
RAISING = re.compile(r"^declare (\S+) (@numba_(?:gil_|unpickle|do_raise|runtime_).*?\)).*", re.M)
"""The helpers of numba with which a C function would print an exception. It needs no others."""


class Native:
    """`build` gives a `numba.cfunc`, from the source in this folder and in any other `folders`."""

    def __init__(self, name: str, build: Callable[[], Any], folders: Sequence[Path] = ()) -> None:
        self._name, self._build, self._folders = name, build, [HERE, *folders]
        self._engine: Any = None

    @property
    def address(self) -> int:
        self.load(lambda: None)
        return int(self._engine.get_function_address(SYMBOL))

    def load(self, announce: Callable[[], object]) -> None:
        """Load it from the cache, or call `announce` and compile it."""
        if self._engine is not None:
            return
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        cpu, features = llvm.get_host_cpu_name(), ""
        with suppress(RuntimeError):  # LLVM cannot tell them on every platform
            features = llvm.get_host_cpu_features().flatten()
        target = llvm.Target.from_triple(llvm.get_process_triple())
        machine = target.create_target_machine(cpu, features, opt=3, jit=True)
        files = self._files(f"{llvmlite.__version__} {machine.triple} {cpu} {features}")
        if (code := _read(files)) is None:
            announce()
            _write(files, code := machine.emit_object(_module(self._build())))
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        self._engine = engine

    def _files(self, platform: str) -> list[Path]:
        """Where it may be cached: in the folders that numba would try, and in their order."""
        sources = [p.read_bytes() for f in self._folders for p in sorted(f.glob("*.py"))]
        digest = hashlib.sha256(b"".join([platform.encode(), *sources])).hexdigest()[:20]
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        chosen = os.environ.get("NUMBA_CACHE_DIR")
        folders = [*map(Path, filter(None, [chosen])), HERE / "__pycache__", Path(home, "numba")]
        return [folder / f"ecsynth-{self._name}-{digest}.o.z" for folder in folders]


def _module(function: Any) -> Any:
    """With nothing that refers to numba, and no public name but SYMBOL."""

    def idle(helper: re.Match[str]) -> str:
        result = "void" if helper[1] == "void" else f"{helper[1]} zeroinitializer"
        return f"define {helper[1]} {helper[2]} {{ ret {result} }}"

    module = llvm.parse_assembly(RAISING.sub(idle, function.inspect_llvm()))
    for part in module.functions:
        if part.name == function.native_name:
            part.name = SYMBOL
        elif not part.is_declaration:
            part.linkage = "internal"
    return module


def _read(files: Sequence[Path]) -> bytes | None:
    """The files are compressed for the sake of the checksum, as damaged code would be run."""
    for file in files:
        with suppress(OSError, zlib.error):
            return zlib.decompress(file.read_bytes())
    return None


def _write(files: Sequence[Path], code: bytes) -> None:
    for file in files:
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            (draft := file.with_suffix(f".{uuid.uuid4().hex}")).write_bytes(zlib.compress(code))
            draft.replace(file)
            return
