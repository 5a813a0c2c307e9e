"""A table of plain text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

NONE = "–"


@dataclass(frozen=True)
class Table:
    """`terminal.show` draws it in a terminal, `formats` in a file, and the template `table.html` on a page."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()  # go under the table
    detail: bool = False  # for look-up: a page may fold it away
