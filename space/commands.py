"""The `aeq` command: the commands of `aeq_metric`, and those that open a page."""

from __future__ import annotations

from aeq_metric.commands import app, main

__all__ = ["app", "main"]
