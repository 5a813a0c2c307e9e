"""What was measured while a reply was collected, as its row holds it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple
from typing import Any

from ..runtime.measures import Latency, Measures, SystemUsage
from ..runtime.records import parsed

MEASURED = ("latency", "usage", "concurrency")


def measures_in(values: Mapping[str, Any]) -> Measures:
    """Other tools write columns of these names too, so one of another shape is passed over."""
    latency, usage, at_once = map(values.get, MEASURED)
    concurrency = at_once if type(at_once) is int and at_once > 0 else None
    return Measures(_figures(Latency, latency), _figures(SystemUsage, usage), concurrency)


def _figures(kind: Any, cell: Any) -> Any:
    with suppress(ValueError):
        record = parsed(kind, cell)
        given = [value for value in astuple(record) if value is not None]
        if given and all(0 <= value < math.inf for value in given):
            return record
    return None
