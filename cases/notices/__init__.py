"""Sending notices by mail, Slack and Teams, and each person's choice among them."""
