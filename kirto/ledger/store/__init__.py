"""Chains in the database."""
