"""Decisions outside a case: evaluating, trying and checking them, and their tables as spreadsheets."""
