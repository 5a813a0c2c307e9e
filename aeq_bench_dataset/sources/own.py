"""Instances as rows: a user's own file, an exported folder, or rows handed over in Python."""

from __future__ import annotations

import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import rules
from ..errors import MAX_LISTED, InputError, listing
from ..files.archives import files_in
from ..files.audio import Clip, faults_of
from ..files.audio_folder import is_metadata, read_any_table
from ..files.columns import Columns, as_number, as_text
from ..files.confinement import check_inside
from ..history import EarlierTurn, history_in
from ..instance import Data, Instance, Rejected, emotion_named
from .emov import SCENES

COLUMNS = Columns(
    {
        "id": ("instance_id", "item_id", "sample_id"),
        "group": ("group_id",),
        "emotion": ("tone", "emotion_label"),
        "text": ("utterance", "sentence", "transcript"),
        "context": ("situation",),
        "history": (),
        "explanation": (),
        "reference": ("reference_reply", "reference_response"),
        "audio": ("wav_path", "audio_path", "audio_file", "wav", "file_name"),
        "speaker": ("speaker_id",),
        "source": (),
        "role": (),
        "listener_share": (),
        **rules.COLUMNS.aliases,
    },
    required=("id", "text"),
    rest="extra",
)
# Elsewhere `rejected` is a column like any other.
_TRAINING_COLUMNS = replace(COLUMNS, aliases={**COLUMNS.aliases, "rejected": ()})
_PLAIN_TEXT = ("explanation", "reference", "speaker", "source", "role")
_UNUSABLE = "The instances cannot be used"
GROUPS_SHOWN = 10


def exported_files(folder: Path, split: str = "test") -> list[Path]:
    """The Parquet files of a folder that `aeq export` wrote, or of a copy of one."""
    return [path for path in files_in(folder) if path.match(f"data/{split}-*.parquet")]


def files_of(folder: Path) -> list[Path]:
    """The tables of an export or of a Hugging Face audio folder. Any other folder has none."""
    tables = exported_files(folder)
    if tables or any(path.name.lower() == SCENES for path in files_in(folder)):
        return tables
    if len(tables := list(filter(is_metadata, files_in(folder)))) > 1:
        raise listing(f"{folder} holds several tables of instances; name one of", list(map(str, tables)))
    return tables


def read(paths: Sequence[Path], audio: bool, inside: Path | None = None) -> Data:
    """With `audio=False`, a clip that cannot be read is left off with a warning, since none is needed.

    `inside` is the folder that the tables were found in. They may then name no file outside it.
    """
    problems: list[str] = []
    found: dict[str, tuple[str, Instance]] = {}
    labels: dict[str, set[str]] = {}
    for path in paths:
        if inside:
            check_inside(path, inside)
        columns = _TRAINING_COLUMNS if path.match("data/train-*.parquet") else COLUMNS
        table = read_any_table(path, columns)
        problems += table.problems
        for row in table.rows:
            if len(problems) > MAX_LISTED:
                raise listing(_UNUSABLE, problems)
            try:
                instance = instance_of(row.values, path.parent)
                for clip in instance.clips:
                    if inside and clip and isinstance(clip.source, Path):
                        check_inside(clip.source, inside)
            except InputError as error:
                problems.append(f"{row.where}: {error}")
                continue
            if instance.id in found:
                problems.append(
                    f"{row.where}: duplicate id {instance.id!r}, first at {found[instance.id][0]}"
                )
            else:
                found[instance.id] = (row.where, instance)
            if instance.emotion:
                labels.setdefault(instance.emotion, set()).add(row.values["emotion"].strip().lower())
    clips = [(where, clip) for where, instance in found.values() for clip in instance.clips if clip]
    faults = faults_of([clip for _, clip in clips])
    broken = {clip for (_, clip), fault in zip(clips, faults, strict=True) if fault}
    unreadable = [f"{where}: {fault}" for (where, _), fault in zip(clips, faults, strict=True) if fault]
    if problems or (audio and unreadable):
        raise listing(_UNUSABLE, problems + (unreadable if audio else []))
    if unreadable:
        warnings.warn(
            f"going on without {len(unreadable)} of the users' clips; {unreadable[0]}", stacklevel=2
        )
    for emotion, written in labels.items():
        if len(written) > 1:
            warnings.warn(
                f"the labels {' and '.join(map(repr, sorted(written)))} are read as one tone, {emotion}; "
                "to keep them apart, reword one, as in 'slightly annoyed'",
                stacklevel=2,
            )
    return data_of([_without(one, broken) for _, one in found.values()])


def _without(instance: Instance, clips: set[Clip]) -> Instance:
    history = tuple(replace(turn, audio=None) if turn.audio in clips else turn for turn in instance.history)
    return replace(instance, audio=None if instance.audio in clips else instance.audio, history=history)


def data_of(instances: Sequence[Instance]) -> Data:
    """Named by its rows' `source`, so that a copy or an export has the signature of its original."""
    _warn_of_lookalike_groups(instances)
    sources = {instance.source for instance in instances}
    return Data((sources.pop() if len(sources) == 1 else "") or "custom", tuple(instances))


def _warn_of_lookalike_groups(instances: Sequence[Instance]) -> None:
    spellings: dict[str, dict[str, None]] = {}
    for group in (one.group for one in instances if one.group != one.id):
        plain = " ".join(unicodedata.normalize("NFKC", group).casefold().split()).rstrip(".")
        spellings.setdefault(plain, {})[group] = None
    if alike := [" and ".join(map(repr, found)) for found in spellings.values() if len(found) > 1]:
        warnings.warn(
            f"the groups {'; '.join(alike[:GROUPS_SHOWN])}{'; …' if alike[GROUPS_SHOWN:] else ''} differ only "
            "in case, spaces or a full stop and are kept apart, so the tone test does not pair their rows; "
            "spell them alike if they are one",
            stacklevel=3,
        )


def instance_of(values: Mapping[str, Any], folder: Path) -> Instance:
    """One row whose keys `COLUMNS` has picked."""
    id_, text = as_text(values.get("id"), "id"), as_text(values.get("text"), "text")
    if not id_ or not text:
        raise InputError(f"the row has no {'text (the utterance)' if id_ else 'id'}")
    emotion = as_text(values.get("emotion"), "emotion")
    share = as_number(values.get("listener_share"), "listener_share")
    if share is not None and not 0 <= share <= 1:
        raise InputError(f"the listener_share is {share:g}, not a share from 0 to 1")
    context, history = _before(values, folder)
    plain: dict[str, Any] = {name: as_text(values.get(name), name) for name in _PLAIN_TEXT}
    return Instance(
        id=id_,
        group=as_text(values.get("group"), "group") or id_,
        text=text,
        emotion=emotion_named(emotion) if emotion else None,
        audio=Clip.in_cell(values.get("audio"), folder),
        listener_share=share,
        context=context,
        history=history,
        extra=values["extra"],
        rejected=_rejected(values.get("rejected")),
        **plain,
    ).with_rules(rules.rules_in_row(values))


def _rejected(cell: Any) -> tuple[Rejected, ...]:
    replies = cell if isinstance(cell, list) else []
    named = (one for one in replies if isinstance(one, Mapping) and one.keys() == {"fault", "text"})
    return tuple(Rejected(**one) for one in named)


def _before(values: Mapping[str, Any], folder: Path) -> tuple[str, tuple[EarlierTurn, ...]]:
    """The context and the history. A context that is a list is the history under another name."""
    context, history = values.get("context"), history_in(values.get("history"), folder)
    if not isinstance(context, (list, tuple)) and not getattr(context, "ndim", 0):
        return as_text(context, "context"), history
    turns = history_in(context, folder, "context")
    if turns and history:
        raise InputError("both the context and the history are lists of turns; put them all in the history")
    return "", turns or history
