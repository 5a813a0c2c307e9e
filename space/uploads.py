"""A visitor's file of replies, scored for that visitor alone."""

from __future__ import annotations

import secrets
import shutil
import weakref
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from aeq_bench_dataset import InputError
from aeq_bench_dataset.files import archives, tables
from aeq_bench_dataset.instance import Data
from aeq_metric.replies import Replies, read_replies
from aeq_metric.replies.reading import AUDIO_SUFFIXES
from aeq_metric.results import Result
from aeq_metric.runtime.progress import Progress
from aeq_metric.scoring import score

from . import limits
from .wording import for_the_page

NAME_CHARACTERS = 40


@dataclass(frozen=True, eq=False)
class Upload:
    """Its files last for as long as this object does."""

    result: Result
    folder: Path

    @property
    def key(self) -> str:
        """It cannot be guessed."""
        return self.folder.name


def name_of(file: Path, typed: str, taken: Collection[str]) -> str:
    """The typed name, or the file's without its ending. One that is taken gets a number."""
    endings = [end for end in (*archives.SUFFIXES, *tables.SUFFIXES) if file.name.lower().endswith(end)]
    stem = file.name[: -len(endings[0])] if endings else file.name
    name = (" ".join(typed.split()) or stem or "yours")[:NAME_CHARACTERS]
    return next(one for n in count(1) if (one := name if n == 1 else f"{name} ({n})") not in taken)


def scored(file: Path, name: str, data: Data, *, subset: bool, progress: Progress | None) -> Upload:
    # Beside the upload, where it counts towards what the server stores and goes when the server stops.
    folder = file.parent / secrets.token_hex(16)
    try:
        replies = _replies(file, folder, data)
        if subset:
            replies, data = replies.subset(data)
        result = score(replies, data, name=name, cache=False, progress=progress)
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, InputError):
            places = {folder.resolve(): file.name, folder: file.name, file.parent: ""}
            raise InputError(for_the_page(str(error), places)) from error
        raise
    notes = tuple(map(for_the_page, result.summary.notes))
    upload = Upload(replace(result, summary=replace(result.summary, notes=notes)), folder)
    weakref.finalize(upload, shutil.rmtree, folder, ignore_errors=True)
    return upload


def _replies(file: Path, folder: Path, data: Data) -> Replies:
    if file.suffix.lower() in AUDIO_SUFFIXES:
        raise InputError(
            f"{file.name} is one recording: score it above, under “Your reply, spoken”. For a whole system, "
            "upload a zip of its recordings, each named by its instance's id"
        )
    folder.mkdir()
    # Unpacked here: given an archive, `read_replies` would unpack it into the server's cache.
    if zipped := archives.is_archive(file):
        archives.unpack(file, folder, max_bytes=limits.MAX_UNPACKED_BYTES, max_files=limits.MAX_FILES)
    try:
        replies = read_replies(folder if zipped else Path(shutil.copy(file, folder)), data, confined=True)
    except InputError as error:
        if not zipped and "the audio file" in str(error):
            raise InputError(
                f"{file.name} names audio files, and came without them. Put it in a zip with its audio, "
                f"and upload that.\n\n{error}"
            ) from error
        raise
    if not replies.by_id:
        raise InputError(f"{file.name} holds no replies")
    minutes = sum(reply.audio.seconds for reply in replies.by_id.values() if reply.audio) / 60
    if minutes > limits.MAX_UPLOAD_MINUTES:
        raise InputError(
            f"{file.name} holds {limits.rounded_up(minutes)} minutes of audio, and this page takes "
            f"{limits.MAX_UPLOAD_MINUTES}; upload a part of it"
        )
    return replies
