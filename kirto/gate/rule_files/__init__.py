"""A workspace's own rules, budgets and guardrails, which it publishes as NAME.gate.yaml."""


def register() -> None:
    """Lets whatever reads model files read these too. The engine itself knows nothing of Gate."""
    from kirto.engine.documents import ADDED_READERS
    from kirto.gate.config.schema import RULE_FILE_SUFFIX

    ADDED_READERS[RULE_FILE_SUFFIX] = "kirto.gate.rule_files.reading:read"
