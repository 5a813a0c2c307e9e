"""A system's replies, read from a file or a folder and checked in full before any judging."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import MAX_LISTED, InputError, listing
from aeq_bench_dataset.files import archives, audio_folder
from aeq_bench_dataset.files.audio import Clip, faults_of, pcm_wav
from aeq_bench_dataset.files.columns import Columns, as_text
from aeq_bench_dataset.files.decoding import TooLong
from aeq_bench_dataset.files.tables import Row
from aeq_bench_dataset.instance import Data, Instance

from ..runtime.cache import key_of
from ..runtime.measures import Measures
from . import folders, run_record, stamps
from .cleaning import cleaned
from .measured import MEASURED, measures_in
from .names import Names
from .stamps import STAMP

COLUMNS = Columns(
    {
        "id": ("instance_id", "item_id", "sample_id"),
        "text": (
            "response",
            "prediction",
            "response_text",
            "reply",
            "reply_text",
            "answer",
            "output",
            "output_text",
        ),
        "audio": (
            *("wav_path", "output_wav_path", "audio_path", "audio_file", "wav"),
            *("response_audio", "reply_audio", "output_audio"),
        ),
    },
    required=("id",),
    contested=("text", "audio"),
)
UNSCORABLE = "The replies cannot be scored"


@dataclass(frozen=True)
class Reply:
    text: str = ""
    audio: Clip | None = None
    bad_audio: str | None = None  # why audio that was named cannot be read, where the user chose to go on
    raw: str | None = None  # the text as it came, where cleaning changed it
    flags: tuple[str, ...] = ()  # what cleaning removed

    @property
    def raw_text(self) -> str:
        return self.text if self.raw is None else self.raw

    def cleaned_for(self, instance: Instance) -> Reply:
        text, flags = cleaned(self.raw_text, instance)
        return replace(self, text=text, raw=self.raw_text, flags=flags) if flags else self

    @property
    def has_audio(self) -> bool:
        return self.audio is not None or self.bad_audio is not None

    @property
    def hash(self) -> str:
        return key_of(self.raw_text, self.audio.digest if self.audio else None)[:16]


@dataclass(frozen=True)
class Replies:
    """Replies by instance id. An instance that is not here has a missing reply."""

    by_id: Mapping[str, Reply]
    run: dict[str, Any] | None = None  # the settings that `aeq run` saved with them
    notes: tuple[str, ...] = ()
    measures: Mapping[str, Measures] = field(default_factory=dict)
    left_out: int = 0  # instances without a reply that are not to be scored

    def subset(self, data: Data) -> tuple[Replies, Data]:
        """Only the instances that have a reply, and these replies with a record of the rest."""
        part = data.only(self.by_id)
        if not (left_out := len(data.instances) - len(part.instances)):
            return self, data
        note = (
            f"A subset: only {len(part.instances)} of {len(data.instances)} instances have a reply and count."
        )
        return replace(self, notes=(note, *self.notes), left_out=left_out), part


def read_replies(
    path: Path,
    data: Data,
    *,
    confined: bool = False,
    allow_bad_audio: bool = False,
    channel: int | None = None,
) -> Replies:
    """From a table, a folder or archive that holds one, or a folder of audio files named by id.

    `confined` keeps audio paths inside the table's folder, for files from strangers. `channel` is the
    assistant's, from 0, in recordings that have several.
    """
    if came_in := archives.as_folder(path):
        confined = confined or came_in != path
        path = folders.table_in(came_in, COLUMNS) or came_in
    rows, problems = (folders.audio_rows(path), []) if path.is_dir() else _table_rows(path, came_in)
    folder = path if path.is_dir() else path.parent
    ids = Names(data.by_id)
    parsed: list[tuple[str, str, Reply]] = []
    first_at: dict[str, str] = {}
    stale, measures = [], {}
    for row in rows:
        if len(problems) > MAX_LISTED:
            raise listing(UNSCORABLE, problems)
        id_ = ""
        try:
            id_ = _id_in(row, ids, data)
            if id_ in first_at:
                raise InputError(f"duplicate id {id_!r}, first at {first_at[id_]}")
            first_at[id_] = row.where
            measures[id_] = measures_in(row.values)
            stamps.check_stamp(as_text(row.values.get(STAMP), STAMP), data.by_id[id_], recordings=True)
        except stamps.OtherInstance as error:
            stale.append(f"{row.where}: {error}")
        except InputError as error:
            problems.append(f"{row.where}: {error}")
        try:
            parsed.append((row.where, id_, reply_of(row.values, folder, confined=confined)))
        except InputError as error:
            problems.append(f"{row.where}: {error}")
    if stale:
        raise listing(f"These replies were not collected on this {data.name}", stale, stamps.REMEDY)
    by_id = with_checked_audio(parsed, problems, allow_bad_audio, "--allow-bad-audio")
    remedy = "Name the assistant's with `aeq score --channel N`: 0 is the left and 1 the right."
    by_id = with_one_speaker(by_id, channel, remedy)
    run = run_record.beside(path)
    return Replies(by_id, run.settings if run else None, run.notes_for(data) if run else (), measures)


def reply_of(values: Mapping[str, Any], folder: Path, *, confined: bool = False) -> Reply:
    """One row whose keys `COLUMNS` has picked."""
    return Reply(
        as_text(values.get("text"), "reply"), Clip.in_cell(values.get("audio"), folder, confined=confined)
    )


def with_checked_audio(
    parsed: list[tuple[str, str, Reply]], problems: list[str], allow_bad_audio: bool, switch: str
) -> dict[str, Reply]:
    """(where, id, reply) as replies by id. Raises with the earlier `problems` and those of the audio."""
    by_id, remedy = {}, ""
    faults = faults_of([reply.audio for _, _, reply in parsed])
    for (where, id_, reply), fault in zip(parsed, faults, strict=True):
        if fault and (isinstance(fault, TooLong) or not allow_bad_audio):
            problems.append(f"{where}: {fault}")
            if not isinstance(fault, TooLong):
                remedy = f"{switch} goes on, and counts audio that cannot be read as silence."
        elif fault and reply.audio and isinstance(reply.audio.source, Path):
            # A result is passed around, and should not tell where this machine keeps its files.
            reason = str(fault).replace(f"{reply.audio.source.parent}{os.sep}", "")
            by_id[id_] = replace(reply, audio=None, bad_audio=reason)
        else:
            by_id[id_] = replace(reply, audio=None, bad_audio=str(fault)) if fault else reply
    if problems:
        raise listing(UNSCORABLE, problems, remedy)
    return by_id


def with_one_speaker(by_id: dict[str, Reply], channel: int | None, remedy: str) -> dict[str, Reply]:
    """A recorded call has the user on one channel, whose words a mix would give to the assistant."""
    several = {id_: one.audio for id_, one in by_id.items() if one.audio and one.audio.channels > 1}
    if channel is None:
        if calls := [id_ for id_, clip in several.items() if clip.has_several_voices()]:
            raise listing("The channels of these replies' recordings hold different speech", calls, remedy)
        return by_id
    if lacking := [
        f"{id_}: it has {clip.channels}" for id_, clip in several.items() if channel >= clip.channels
    ]:
        raise listing(f"Channels count from 0, and these recordings have no channel {channel}", lacking)
    alone = {id_: Clip(pcm_wav(*clip.decode(channel))) for id_, clip in several.items()}
    return {id_: replace(reply, audio=alone.get(id_, reply.audio)) for id_, reply in by_id.items()}


def _id_in(row: Row, ids: Names, data: Data) -> str:
    if not (written := as_text(row.values.get("id"), "id")):
        raise InputError("the row has no id")
    if not (id_ := ids.find(written)):
        raise InputError(f"unknown id {written!r}; the ids of {data.name} look like {data.instances[0].id!r}")
    return id_


def _table_rows(path: Path, came_in: Path | None) -> tuple[list[Row], list[str]]:
    """`came_in` is the folder in which the table was found, where the user did not name it."""
    aliases = {**COLUMNS.aliases, **dict.fromkeys((STAMP, *MEASURED), ())}
    table = audio_folder.read_any_table(path, replace(COLUMNS, aliases=aliases, rest="extra"))
    if COLUMNS.among(table.headers) == {"id"} and len(table.headers) > 1:
        found = ", ".join(map(repr, list(table.headers)[:12]))
        raise InputError(f"{path} has no column named text or audio; found {found}")
    if came_in:
        folders.check_audio_is_read(table, came_in)
    named = (header for header in table.headers if re.search("file_?name$", header, re.IGNORECASE))
    in_audio_folder = "file_name" in table.columns.aliases
    unread = next((h for h in named if not table.columns.among([h])), None) if in_audio_folder else None
    if unread := unread or folders.unread_audio_column(table):
        warnings.warn(
            f"{path}: the column {unread!r} is not read, since it may name the user's recording; "
            "if it names the reply's, call it audio",
            stacklevel=3,
        )
    return table.rows, table.problems
