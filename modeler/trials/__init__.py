"""Trying things before they are published: a connection against its server, an agent on a prompt."""
