"""Budgets, worker processes and saved state."""
