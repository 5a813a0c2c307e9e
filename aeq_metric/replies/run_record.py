"""`run.json`: how a folder's replies were collected."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.text import parse_json, read_text
from aeq_bench_dataset.files.writing import write_whole
from aeq_bench_dataset.instance import Data
from aeq_bench_dataset.sources import NAMES

from ..migrations import crema_revision, has_fingerprint, require_known
from ..runtime.records import parsed

FORMAT = 1
RECORD = "run.json"
REPLIES = "replies.jsonl"
# Hashes that an older run lacks, as does one whose server did not say.
_IF_KNOWN = ("source", "weights")
UNFINISHED = "The run that collected these replies did not finish; repeat `aeq run` to resume it."


@dataclass(frozen=True)
class Location:
    """A path both ways, so that it is found whether the run moves together with it or alone."""

    relative: str  # to the run's folder
    absolute: str

    @classmethod
    def of(cls, path: Path, folder: Path) -> Location:
        path, folder = path.expanduser().absolute(), folder.resolve()
        path = path.parent.resolve() / path.name
        relative = os.path.relpath(path, folder) if path.anchor == folder.anchor else path
        return cls(Path(relative).as_posix(), str(path))

    def found_from(self, folder: Path) -> Path | None:
        return next((path for path in (folder / self.relative, Path(self.absolute)) if path.exists()), None)


@dataclass(frozen=True)
class Source:
    """What `--data`, `--data-dir`, `--revision` and `--split` said."""

    data: str
    file: Location | None = None  # where `data` is a path
    data_dir: Location | None = None
    revision: str | None = None
    split: str | None = None

    @classmethod
    def of(
        cls, data: str, data_dir: Path | None, revision: str | None, split: str | None, folder: Path
    ) -> Source:
        local = data not in NAMES and Path(data).expanduser().exists()
        file = Location.of(Path(data), folder) if local else None
        return cls(data, file, Location.of(data_dir, folder) if data_dir else None, revision, split)


@dataclass(frozen=True)
class Record:
    format: int
    data: str
    fingerprint: str
    audio_fingerprint: str
    settings: dict[str, Any]
    complete: bool
    # Older records have neither.
    source: Source | None = None
    ids: tuple[str, ...] | None = None  # the instances that were asked

    def differences(self, other: Record, data: Data) -> list[str]:
        """What stops `other`, which is on `data`, from resuming this run."""
        keys = dict.fromkeys([*self.settings, *other.settings])
        found = [
            f"{key} was {self.settings.get(key)!r} and is now {other.settings.get(key)!r}"
            for key in keys
            if self.settings.get(key) != other.settings.get(key)
            and (key not in _IF_KNOWN or (self.settings.get(key) and other.settings.get(key)))
        ]
        if not has_fingerprint(data, self.fingerprint) or self.audio_fingerprint != other.audio_fingerprint:
            found.append(f"the data was {self.data} ({self.fingerprint}), and its texts or audio now differ")
        return found

    def notes_for(self, data: Data) -> tuple[str, ...]:
        notes = []
        if not self.complete:
            notes.append(UNFINISHED)
        if not any(has_fingerprint(one, self.fingerprint) for one in (data, data.only(set(self.ids or ())))):
            notes.append(f"These replies were collected on other data: {self.data} ({self.fingerprint}).")
        return tuple(notes)

    def save(self, folder: Path) -> None:
        write_whole(folder / RECORD, json.dumps(asdict(self), indent=2, ensure_ascii=False) + "\n")


def revision_of(run: Record | None, data: str) -> str | None:
    """The revision of crema's scenes that the run was made on, so that it is resumed and scored on the same."""
    if run is None or data != "crema":
        return None
    return crema_revision(run.fingerprint, run.settings.get("role", ""))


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
    require_known(record.format, FORMAT, path)
    return record
