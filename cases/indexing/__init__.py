"""Keeps what lists show of a case's variables current: its fields, and the titles of its tasks."""
