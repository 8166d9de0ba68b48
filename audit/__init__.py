"""What auditors use: the live stream, export, replay, erasure, evidence, back-tests and insights."""
