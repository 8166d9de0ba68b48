"""A period's cases as an event log, for process mining tools."""
