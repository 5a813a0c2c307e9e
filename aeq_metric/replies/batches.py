"""Rows, out of the containers in which Python code holds many of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from aeq_bench_dataset.errors import InputError, listing
from aeq_bench_dataset.files.columns import Columns
from aeq_bench_dataset.instance import Data


def rows_in(given: Any, what: str, columns: Columns) -> list[Any]:
    """From a list, a dataset split, a data frame or a batch of columns, of which `columns` are the wanted ones."""
    if isinstance(given, Data):
        return list(given.instances)
    if hasattr(given, "iloc") and hasattr(given, "columns"):
        return list(given.astype(object).where(given.notna(), None).to_dict("records"))
    if hasattr(given, "to_pylist"):
        return list(given.to_pylist())
    if hasattr(given, "with_format") and not isinstance(given, Mapping):
        given = given.with_format(None)
        feature: Any = (given.features or {}).get("audio")
        # Decoding would need torchcodec, and the encoded audio is all that is wanted.
        if getattr(feature, "decode", False):
            given = given.cast_column("audio", replace(feature, decode=False))
    if isinstance(given, Mapping) and (rows := _batch(given, what, columns)) is not None:
        return rows
    if isinstance(given, (str, bytes, Mapping)) or not isinstance(given, Iterable):
        raise InputError(f"{what} must be a list or a dataset split, not a {type(given).__name__}")
    return list(given)


def is_column(value: Any) -> bool:
    """A list, an array, a tensor or a series."""
    return bool(getattr(value, "ndim", 0)) or (
        isinstance(value, Sequence) and not isinstance(value, (str, bytes))
    )


def _batch(batch: Mapping[Any, Any], what: str, columns: Columns) -> list[Any] | None:
    """Columns that are not wanted, such as token ids, may have any shape."""
    cells = {name: _cells(column) for name, column in batch.items()}
    wanted = {name: cells[name] for name in batch if columns.among([name])} or cells
    sizes = {name: len(column) for name, column in wanted.items() if column is not None}
    if not sizes or len(sizes) < len(wanted):
        return None
    # Collating leaves one empty list of a column of empty lists, such as a history with no turns.
    if len(lengths := set(sizes.values()) - {0}) > 1:
        raise listing(f"The columns of {what} differ in length", [f"{k}: {n}" for k, n in sizes.items()])
    size = max(lengths, default=0)
    kept = {name: column for name, column in cells.items() if column is not None and len(column) == size}
    if size and (empty := [k for k, n in sizes.items() if not n and columns.among([k]) != {"history"}]):
        raise InputError(f"the column {empty[0]!r} of {what} is empty, and the others hold {size} values")
    return [{name: column[at] for name, column in kept.items()} for at in range(size)]


def _cells(column: Any) -> list[Any] | None:
    """A `DataLoader` turns a column of dicts into a dict of columns, and one of lists into a list of columns."""
    if isinstance(column, Mapping):
        parts = {key: _cells(part) for key, part in column.items()}
        sizes = {len(part) for part in parts.values() if part is not None}
        # One recording is no batch, though its samples are as long a list.
        samples = parts.get("array")
        if len(sizes) != 1 or (samples and not is_column(samples[0])):
            return None
        return [
            {key: column[key] if part is None else part[at] for key, part in parts.items()}
            for at in range(sizes.pop())
        ]
    if not is_column(column):
        return None
    cells = list(column)
    if cells and all(isinstance(turn, Mapping) and is_column(turn.get("role")) for turn in cells):
        return [list(turns) for turns in zip(*(_cells(turn) or () for turn in cells), strict=False)]
    return cells
