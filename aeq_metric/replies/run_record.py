"""`run.json`: how a folder's replies were collected."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.text import parse_json, read_text
from aeq_bench_dataset.files.writing import write_whole
from aeq_bench_dataset.instance import Data
from aeq_bench_dataset.sources import crema

from ..runtime.records import parsed

FORMAT = 1
RECORD = "run.json"
REPLIES = "replies.jsonl"
UNFINISHED = "The run that collected these replies did not finish; repeat `aeq run` to resume it."


@dataclass(frozen=True)
class Record:
    format: int
    data: str
    fingerprint: str
    audio_fingerprint: str
    settings: dict[str, Any]
    complete: bool

    def differences(self, other: Record, data: Data) -> list[str]:
        """What stops `other`, which is on `data`, from resuming this run."""
        keys = dict.fromkeys([*self.settings, *other.settings])
        found = [
            f"{key} was {self.settings.get(key)!r} and is now {other.settings.get(key)!r}"
            for key in keys
            if self.settings.get(key) != other.settings.get(key)
        ]
        if not data.has_fingerprint(self.fingerprint) or self.audio_fingerprint != other.audio_fingerprint:
            found.append(f"the data was {self.data} ({self.fingerprint}), and its texts or audio now differ")
        return found

    def notes_for(self, data: Data) -> tuple[str, ...]:
        notes = []
        if not self.complete:
            notes.append(UNFINISHED)
        if not data.has_fingerprint(self.fingerprint):
            notes.append(f"These replies were collected on other data: {self.data} ({self.fingerprint}).")
        return tuple(notes)

    def save(self, folder: Path) -> None:
        write_whole(folder / RECORD, json.dumps(asdict(self), indent=2, ensure_ascii=False) + "\n")


def revision_of(run: Record | None, data: str) -> str | None:
    """The revision of crema's scenes that the run was made on, so that it is resumed and scored on the same."""
    if run is None or data != "crema":
        return None
    role = run.settings.get("role", "")
    made_on = (
        one for one in crema.REVISIONS if crema.scenes(one).with_role(role).fingerprint == run.fingerprint
    )
    return next(made_on, None)


def beside(replies: Path) -> Record | None:
    """The record of a run's folder or of its replies file. Replies from elsewhere have none."""
    folder = replies if replies.is_dir() else replies.parent
    path = folder / RECORD
    if not path.is_file() or not (replies.is_dir() or replies.name == REPLIES):
        return None
    try:
        row = parse_json(read_text(path))
        if not (folder / ".aeq-run").exists() and "audio_fingerprint" not in row:
            return None
        record = parsed(Record, row)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{path} is damaged; restore it, or delete it to score the replies without it"
        ) from error
    if record.format > FORMAT:
        raise InputError(
            f"{path} has format {record.format}, and this version reads {FORMAT}; upgrade aeq-bench"
        )
    return record
