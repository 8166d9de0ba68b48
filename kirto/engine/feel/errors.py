"""The ways in which an expression fails outright. Any other error inside FEEL is null, and a fault."""

from __future__ import annotations


class ExpressionError(Exception):
    pass


class ExpressionSyntaxError(ExpressionError, ValueError):
    """`position` is the index in the text at which `reason` applies."""

    def __init__(self, reason: str, position: int = 0) -> None:
        super().__init__(f"{reason} at character {position + 1}")
        self.reason, self.position = reason, position


class UnsetVariable(ExpressionError):
    def __init__(self, name: str) -> None:
        super().__init__(f"the variable '{name}' is not set")
        self.name = name


class EvaluationError(ExpressionError):
    """The work budget ran out, or the expression asks for something that Kirto refuses."""
