"""Which of the files in a folder or archive are the replies. None that may be is passed over in silence."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from aeq_bench_dataset.errors import InputError, listing
from aeq_bench_dataset.files import archives, audio_folder, tables
from aeq_bench_dataset.files.columns import Columns
from aeq_bench_dataset.files.tables import InputTable, Row
from aeq_bench_dataset.files.text import read_text

from .names import Names

AUDIO_SUFFIXES = (".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".webm", ".aac", ".aiff")
_BINARY_TABLES = (".xlsx", ".parquet", ".xls", ".ods", ".numbers")
_THE_USERS = re.compile("user|input|prompt|question|query|source", re.IGNORECASE)


def recordings_in(folder: Path) -> list[Path]:
    return [path for path in archives.files_in(folder) if path.suffix.lower() in AUDIO_SUFFIXES]


def audio_rows(folder: Path) -> list[Row]:
    if not (files := recordings_in(folder)):
        raise InputError(f"{folder} holds neither a replies file nor audio files named by id")
    return [Row(str(path), {"id": path.stem, "audio": path}) for path in files]


def table_in(folder: Path, columns: Columns) -> Path | None:
    """One named `replies`, else the one with their columns, else one that was meant to be it and will be refused."""
    found = [
        path
        for path in archives.files_in(folder)
        if path.suffix.lower() in (*tables.SUFFIXES, *_BINARY_TABLES)
        and (path.suffix.lower() != ".txt" or path.stem.lower() in ("replies", "metadata"))
    ]
    stems = {path.stem for path in recordings_in(folder)}
    candidates = (
        [path for path in found if path.stem.lower() == "replies" and path.suffix.lower() != ".txt"]
        or [path for path in found if _is_replies(path, columns)]
        or [path for path in found if not stems or _may_be_replies(path, columns, stems)]
    )
    if len(candidates) > 1:
        raise listing(f"{folder} holds several tables of replies; name one of", list(map(str, candidates)))
    return next(iter(candidates), None)


def _is_replies(path: Path, columns: Columns) -> bool:
    try:
        table = audio_folder.read_any_table(path, columns)
    except InputError:
        return False
    return {"id"} < columns.among(table.headers)


def _may_be_replies(path: Path, columns: Columns, stems: set[str]) -> bool:
    """It has sentences or files under names that are not known, or it is broken and may speak of the recordings."""
    try:
        table = tables.read_table(path, replace(columns, rest="extra"))
        if not table.problems:
            cells = (cell for row in table.rows for cell in row.values["extra"].values())
            return any(re.search(r"[^\W\d]\W? \w", cell) or _is_recording(cell) for cell in cells)
    except InputError:
        pass
    if path.suffix.lower() in _BINARY_TABLES:
        return True
    text = read_text(path)
    named = any(re.search(rf"\b{re.escape(stem)}\b", text) for stem in stems)
    return named or not text.strip() or path.suffix.lower() in (".jsonl", ".ndjson")


def _is_recording(cell: str) -> bool:
    return cell.lower().endswith(AUDIO_SUFFIXES)


def unread_audio_column(table: InputTable) -> str | None:
    """A column that names recordings, where no column is read as the audio."""
    if "audio" in table.columns.among(table.headers):
        return None
    cells = (cell for row in table.rows for cell in row.values["extra"].items())
    return next((name for name, cell in cells if _is_recording(cell) and not _THE_USERS.search(name)), None)


def check_audio_is_read(table: InputTable, folder: Path) -> None:
    """For a table that came in a folder or archive, whose text would otherwise be scored without its speech."""
    remedy = "To score the text alone, name the table itself"
    if column := unread_audio_column(table):
        raise InputError(
            f"{table.path}: the column {column!r} names recordings, and is not read; call it audio. {remedy}"
        )
    if "audio" in table.columns.among(table.headers):
        return
    stems = {path.stem for path in recordings_in(folder)}
    as_ids = Names(stems)
    for row in table.rows:
        cells = row.values["extra"]
        users = {PureWindowsPath(cell).stem for name, cell in cells.items() if _THE_USERS.search(name)}
        if found := stems & {*as_ids.like(str(row.values.get("id")).strip()), *cells.values()} - users:
            raise InputError(
                f"{table.path} has no audio column, and recordings such as {min(found)!r} came with it; "
                f"name each reply's file in a column called audio. {remedy}"
            )
