"""The bundled domains. Each uses the public API and nothing else."""
