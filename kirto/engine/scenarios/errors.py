"""The ways in which a scenario does not pass."""


class ScenarioError(ValueError):
    """The file is not a scenario, or names a model that cannot be read."""


class StepFailed(Exception):
    """A step is malformed or could not be taken, or an expectation does not hold."""
