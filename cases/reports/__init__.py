"""Counts, sums and durations over the cases that a person may see, on a page, in a file and by mail."""
