"""Collecting replies from a system under test: what `aeq run` does."""
