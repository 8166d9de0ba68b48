"""The signed, chained record of every call. Only `writer` and `reading` need Django."""
