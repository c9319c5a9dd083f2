"""Recognition: a small network that reads a task and says what its search should try first."""
