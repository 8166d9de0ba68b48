"""The servers at the far end of Gate's benchmark and of its MCP conformance run."""
