"""One case under both records: the evidence file, its cross-check and its printable page."""
