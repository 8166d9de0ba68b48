"""Running cases: the engine's steps made durable, and the work, timers and messages that they wait for.

The record is the truth about a case. The rows here are its index: what lists need and what workers must do.
"""
