from cases.indexing import own_fields, titles  # noqa: F401 (they register their listeners)
