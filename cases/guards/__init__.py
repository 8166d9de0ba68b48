"""Keeps people from getting round a task that is another's to do, as by skipping it."""
