"""The HTTP API of cases: views validate and authorise, and the modules above do the work."""
