"""The Python side of the kernel: its tables, the values behind ids, and the primitives it calls."""
