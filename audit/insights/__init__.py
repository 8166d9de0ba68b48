"""Figures about a definition's cases: where they go, how long they take, what waits, what agents cost."""
