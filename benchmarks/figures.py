"""A row of the accuracy table."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    low: float | None  # 95% interval, over dialogues or speakers
    high: float | None
    n: int
    baseline: str = ""  # a trivial judge's figure, such as "0.61 (length)"
    people: str = ""  # people's own agreement, where the data has it
