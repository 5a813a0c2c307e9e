"""Checkpoints in the order given, as a plot's rows. The terminal draws them in text, and the report in SVG."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..comparison.differences import COMPARED
from ..results import Result
from ..results.summary import estimate_of
from ..stats.means import Estimate
from .phrasing import interval

PLOT_CHARACTERS = 41


@dataclass(frozen=True)
class Curve:
    """One measure over the checkpoints, on an axis from `low` to `high`."""

    measure: str
    low: float
    high: float
    points: tuple[tuple[str, Estimate | None], ...]

    def share(self, value: float) -> float:
        """How far along the axis the value lies."""
        return (value - self.low) / (self.high - self.low)


def curves(results: Sequence[Result]) -> tuple[Curve, ...]:
    found = []
    for measure in COMPARED:
        points = tuple((result.name, estimate_of(result.summary, measure)) for result in results)
        # With and without delivery, overall is two different figures.
        mixed = measure == "overall" and len({result.summary.speaks for result in results}) > 1
        ends = [end for _, one in points if one for end in (one.mean, one.low, one.high) if end is not None]
        if ends and not mixed:
            # Whole tenths, so that a trifle is not blown up to the plot's full height.
            low = min(9, math.floor(round(min(ends) * 10, 6)))
            high = max(low + 1, math.ceil(round(max(ends) * 10, 6)))
            found.append(Curve(measure, low / 10, high / 10, points))
    return tuple(found)


def in_text(curve: Curve) -> list[str]:
    """A heading with the axis, and a line for each checkpoint."""
    width = max(len(curve.measure), *(len(name) + 2 for name, _ in curve.points))
    lines = [f"{curve.measure:{width}} {curve.low:<{PLOT_CHARACTERS - 1}.1f}{curve.high:.1f}"]
    for name, found in curve.points:
        lines.append(f"{'  ' + name:{width}} |{_bar(curve, found)}| {interval(found)}")
    return lines


def _bar(curve: Curve, found: Estimate | None) -> str:
    def column(value: float) -> int:
        return round(curve.share(value) * (PLOT_CHARACTERS - 1))

    cells = [" "] * PLOT_CHARACTERS
    if found and found.low is not None and found.high is not None:
        for at in range(column(found.low), column(found.high) + 1):
            cells[at] = "-"
    if found:
        cells[column(found.mean)] = "o"
    return "".join(cells)
