"""The built-in functions, one module for each table of the standard."""

from kirto.engine.feel.functions import (  # noqa: F401 (they register their functions)
    contexts,
    conversion,
    intervals,
    lists,
    numbers,
    strings,
    temporal,
)
from kirto.engine.feel.functions.registry import FUNCTIONS

__all__ = ["FUNCTIONS"]
