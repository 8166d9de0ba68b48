"""The settings that cause an error in a process, a case or a decision, so that each error has a field.

They are found by trial: a setting is a cause if the error goes when the setting does. So this knows no kind
of error, and covers whatever the readers and the checker learn to report.
"""
