"""The built-in functions, one module for each table of the standard."""

from kirto.engine.feel.functions import (  # noqa: F401 (they register their functions)
    contexts,
    conversion,
    intervals,
    lists,
    numbers,
    strings,
    temporal,
    working_time,
)
from kirto.engine.feel.functions.registry import FUNCTIONS, built_in

# isort: split
from kirto.engine.feel.functions import camunda  # noqa: F401 (its overloads come after the standard's)

__all__ = ["FUNCTIONS", "built_in"]
