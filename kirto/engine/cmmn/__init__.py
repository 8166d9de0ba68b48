"""CMMN 1.1 cases.

`reading` compiles a file into a `model`. At run time `lifecycle` holds the standard's tables, `instances`
makes their transitions and `sentries` decides which come next. `language` is what the core calls.
"""

from kirto.engine.cmmn.reading import read

__all__ = ["read"]
