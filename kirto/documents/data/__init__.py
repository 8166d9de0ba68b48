"""A file of data as a value, for `document:read`."""
