"""Kirto as an MCP server, which acts as the user of an API token."""
