"""How long a system made its users wait and what it used, over all replies. Neither enters a score."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import astuple

import numpy as np

from ..runtime.measures import SystemUsage
from .items import Item
from .summary import LatencySummary, Percentiles


def latency_of(items: Sequence[Item]) -> LatencySummary | None:
    timed = [item.latency for item in items if item.latency]
    if (total := _percentiles(one.total for one in timed)) is None:
        return None
    at_once = {item.concurrency for item in items if item.latency and item.concurrency}
    return LatencySummary(_percentiles(one.first for one in timed), total, tuple(sorted(at_once)))


def usage_of(items: Sequence[Item]) -> SystemUsage | None:
    """The sums of what was reported."""
    columns = zip(*(astuple(item.usage) for item in items if item.usage), strict=True)
    sums = [sum(known) if (known := [n for n in column if n is not None]) else None for column in columns]
    return SystemUsage(*sums) if sums else None


def _percentiles(seconds: Iterable[float | None]) -> Percentiles | None:
    if not (known := [value for value in seconds if value is not None]):
        return None
    median, p95 = np.percentile(known, [50, 95]).round(4).tolist()
    return Percentiles(median, p95, len(known))


def concurrency(latency: LatencySummary) -> str:
    return " and ".join(map(str, latency.concurrency)) or "unknown"
