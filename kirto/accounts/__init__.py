"""Users, roles, API tokens, sign-in and secrets, and the conventions that every API view shares."""
