"""Stored JSON as dataclasses."""

from __future__ import annotations

from functools import cache
from typing import Any, TypeVar

Record = TypeVar("Record")


def parsed(kind: type[Record], row: Any) -> Record:
    """JSON as the dataclass `kind`, checked. Unknown fields are ignored."""
    return _adapter(kind).validate_python(row)  # type: ignore[arg-type]


@cache
def _adapter(kind: type) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)
