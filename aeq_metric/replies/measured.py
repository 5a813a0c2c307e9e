"""The `latency`, `usage` and `concurrency` in the lines of a replies file."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.columns import as_text
from aeq_bench_dataset.files.text import parse_json, read_text

from ..runtime.measures import Latency, Measures, SystemUsage
from ..runtime.records import parsed


def measures_in(path: Path, match: Callable[[str], str]) -> dict[str, Measures]:
    """By instance id. Other tools write fields of these names too, so one of another shape is passed over."""
    found = {}
    for line in read_text(path).split("\n") if path.suffix.lower() == ".jsonl" and path.is_file() else ():
        with suppress(ValueError, InputError):
            if isinstance(row := parse_json(line), dict) and row.keys() & {"latency", "usage"}:
                at_once = row.get("concurrency")
                found[match(as_text(row.get("id"), "id"))] = Measures(
                    _figures(Latency, row.get("latency")),
                    _figures(SystemUsage, row.get("usage")),
                    at_once if type(at_once) is int and at_once > 0 else None,
                )
    return found


def _figures(kind: Any, cell: Any) -> Any:
    with suppress(ValueError):
        record = parsed(kind, cell)
        given = [value for value in astuple(record) if value is not None]
        if given and all(0 <= value < math.inf for value in given):
            return record
    return None
