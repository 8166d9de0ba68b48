"""Warnings about approvals: paths that lack them, and versions that drop them."""
