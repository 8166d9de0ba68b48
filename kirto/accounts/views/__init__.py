"""The routes for signing in and for managing people, tokens and secrets."""
