"""Many runs: a plan, its jobs, where they are carried out, and the table of their results."""
