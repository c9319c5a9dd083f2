"""Finding programs: the exact enumerator, and the engine that `solve` and `learn` run."""
