"""Uploading files, fetching those of a case, and letting go of them."""
