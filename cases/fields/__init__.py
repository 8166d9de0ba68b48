"""The table of cases' fields, and how lists read, filter and sort by it. `cases.indexing` writes it."""
