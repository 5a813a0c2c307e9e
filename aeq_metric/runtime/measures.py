"""How long a system made the user wait for one reply, and what its server counted."""

from __future__ import annotations

import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Latency:
    """In seconds from the end of the user's audio."""

    first: float | None  # to the first audio or text; None where the system does not stream
    total: float


@dataclass(frozen=True)
class SystemUsage:
    """As the system reported it; None where it did not."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    seconds: float | None = None  # of a session that is billed by its length


@dataclass(frozen=True)
class Measures:
    latency: Latency | None = None
    usage: SystemUsage | None = None
    concurrency: int | None = None  # how many requests the system was given at once


class Stopwatch:
    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._start = time.perf_counter()
        self._first: float | None = None

    def output(self) -> None:
        """Some audio or text of a stream has come."""
        if self._first is None:
            self._first = self._elapsed()

    def latency(self) -> Latency:
        return Latency(self._first, self._elapsed())

    def _elapsed(self) -> float:
        return round(time.perf_counter() - self._start, 4)
