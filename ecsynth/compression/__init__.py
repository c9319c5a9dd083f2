"""Compression: the fragments that programs repeat become inventions."""

from ecsynth.compression.bayesian import compress_library, objective
from ecsynth.compression.patterns import compile_kernel
from ecsynth.compression.settings import Settings

__all__ = ["Settings", "compile_kernel", "compress_library", "objective"]
