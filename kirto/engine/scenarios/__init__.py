"""Scenarios: unit tests for models, run on the engine alone with a virtual clock. See docs/scenarios.md."""

from kirto.engine.scenarios.errors import ScenarioError, StepFailed
from kirto.engine.scenarios.files import Scenario, library_for, parse
from kirto.engine.scenarios.names import coverable
from kirto.engine.scenarios.play import Play, Result, run
from kirto.engine.scenarios.world import Run

__all__ = [
    "Play",
    "Result",
    "Run",
    "Scenario",
    "ScenarioError",
    "StepFailed",
    "coverable",
    "library_for",
    "parse",
    "run",
]
