"""A Hugging Face audio folder: recordings, and a `metadata` table whose `file_name` column names them."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path, PureWindowsPath

from ..errors import InputError
from .archives import files_in
from .columns import Columns
from .tables import InputTable, Row, read_table

TABLES = ("metadata.csv", "metadata.jsonl", "metadata.parquet")
# In other tables these may be the user's recording and words, so only here do they stand for a reply's.
_STAND_INS = {"file_name": ("audio_file_name",), "transcription": ("transcript", "sentence")}


def is_metadata(path: Path) -> bool:
    return path.name.lower() in TABLES


def no_table(given: Path, folder: Path) -> InputError:
    """For a folder, or the archive that was unpacked into it, that holds no instances."""
    if (folder / ".aeq-voice").exists():
        return InputError(
            f"{given} has no table yet, because `aeq voice` did not finish; repeat that command"
        )
    others = [path for path in files_in(folder) if path.suffix.lower() in (".csv", ".tsv", ".jsonl", ".xlsx")]
    instead = f" If {others[0].name} is that table, give it as --data." if others and given == folder else ""
    return InputError(
        f"{given} has no metadata.csv to say what is in its recordings. Add one with the columns file_name and "
        f"text (the words spoken), and if you have them emotion, group and context.{instead}"
    )


def read_any_table(path: Path, columns: Columns) -> InputTable:
    """An audio folder's table gets the `id`, `audio` and `text` that its own columns stand for."""
    if is_metadata(path):
        added = {
            name: tuple(a for a in names if not columns.among([a])) for name, names in _STAND_INS.items()
        }
        table = read_table(path, replace(columns, aliases={**columns.aliases, **added}, required=()))
        if "file_name" in table.columns.among(table.headers):
            headers = table.headers | {"id": None, "audio": None}
            return replace(table, rows=list(map(_filled_in, table.rows)), headers=headers)
    return read_table(path, columns)


def _filled_in(row: Row) -> Row:
    name = row.values.get("file_name")
    stem = PureWindowsPath(name.strip()).stem if isinstance(name, str) else None
    return Row(row.where, {"id": stem, "audio": name, "text": row.values.get("transcription"), **row.values})
