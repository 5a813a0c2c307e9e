"""Measurements behind the figures in the docs. Run as `python -m benchmarks.NAME`."""
