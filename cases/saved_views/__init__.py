"""Filters and sorting of the case list or the inbox, saved under a name and perhaps shared with a group."""
