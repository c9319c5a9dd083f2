"""Pages that show runs. docs/reports.md describes them."""
