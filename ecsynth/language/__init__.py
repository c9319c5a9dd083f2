"""Types, programs, and what programs mean."""
