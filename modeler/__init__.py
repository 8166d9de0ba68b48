"""Drafts, versions, deployments, start subscriptions, validation and import."""
