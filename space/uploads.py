"""A visitor's file of replies, scored for that visitor alone; or a result that they bring back."""

from __future__ import annotations

import secrets
import shutil
import warnings
import weakref
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from aeq_bench_dataset import InputError
from aeq_bench_dataset.files import archives, tables
from aeq_bench_dataset.instance import Data
from aeq_metric.comparison.differences import same_question
from aeq_metric.replies import Replies, read_replies
from aeq_metric.replies.folders import AUDIO_SUFFIXES
from aeq_metric.results import Result, load
from aeq_metric.results.files import ITEMS, SUMMARY
from aeq_metric.runtime.progress import Progress
from aeq_metric.scoring import score

from . import limits
from .wording import for_the_page, wrong_kind


@dataclass(frozen=True)
class Order:
    """What a visitor asks to have scored. Gradio keeps a file under a hash of its content."""

    file: Path
    name: str = ""
    subset: bool = False


@dataclass(frozen=True, eq=False)
class Upload:
    """Its files last for as long as this object does."""

    order: Order
    result: Result
    folder: Path

    @property
    def key(self) -> str:
        """It cannot be guessed."""
        return self.folder.name


def name_of(order: Order, taken: Collection[str]) -> str:
    """The typed name, or the file's without its ending. One that is taken gets a number."""
    file = order.file.name
    endings = [end for end in (*archives.SUFFIXES, *tables.SUFFIXES) if file.lower().endswith(end)]
    name = " ".join(order.name.split()) or (file[: -len(endings[0])] if endings else file) or "yours"
    if len(name) > limits.MAX_NAME_CHARACTERS:
        raise InputError(f"a name can have at most {limits.MAX_NAME_CHARACTERS} characters")
    return next(one for n in count(1) if (one := name if n == 1 else f"{name} ({n})") not in taken)


def scored(order: Order, name: str, data: Data, progress: Progress | None) -> Upload:
    # Beside the upload, where it counts towards what the server stores and goes when the server stops.
    folder = order.file.parent / secrets.token_hex(16)
    places = {folder.resolve(): order.file.name, folder: order.file.name, order.file.parent: ""}
    try:
        source = _opened(order.file, folder)
        if not (result := _result_in(source, data)):
            replies = _replies(order.file, source, data)
            if order.subset:
                replies, data = replies.subset(data)
            result = score(replies, data, name=name, cache=False, progress=progress)
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, InputError):
            raise InputError(for_the_page(str(error), places)) from error
        raise
    notes = tuple(for_the_page(note, places) for note in result.summary.notes)
    upload = Upload(
        order, replace(result, name=name, summary=replace(result.summary, name=name, notes=notes)), folder
    )
    weakref.finalize(upload, shutil.rmtree, folder, ignore_errors=True)
    return upload


def _opened(file: Path, folder: Path) -> Path:
    """The file, or an archive's content, in a folder of its own."""
    if file.suffix.lower() in AUDIO_SUFFIXES:
        raise InputError(
            f"{file.name} is one recording: score it above, under “Your reply, spoken”. For a whole system, "
            "upload a zip of its recordings, each named by its instance's id"
        )
    folder.mkdir()
    if not archives.is_archive(file):
        return Path(shutil.copy(file, folder))
    # Unpacked here: given an archive, `read_replies` would unpack it into the server's cache.
    archives.unpack(file, folder, max_bytes=limits.MAX_UNPACKED_BYTES, max_files=limits.MAX_FILES)
    return folder


def _result_in(source: Path, data: Data) -> Result | None:
    """A result is shown as it was scored, by whatever judge."""
    files = archives.files_in(source) if source.is_dir() else []
    folders = [file.parent for file in files if file.name == SUMMARY and file.with_name(ITEMS) in files]
    if not folders:
        return None
    if len(folders) > 1:
        raise InputError(f"{source} holds {len(folders)} results; upload one at a time")
    result = load(folders[0])
    if len(result.by_id) < len(result.items) or not all(
        same_question(instance, data.by_id.get(instance.id)) for instance in result.data.instances
    ):
        raise InputError(f"{source} holds a result on other instances than this page's, those of {data.name}")
    return result


def _replies(file: Path, source: Path, data: Data) -> Replies:
    try:
        # Files are scored one at a time, so these are this one's.
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            replies = read_replies(source, data, confined=True)
    except InputError as error:
        if source.is_file() and (
            why := wrong_kind(file, "replies as JSON Lines, JSON, CSV or Excel, or a zip")
        ):
            raise InputError(why) from error
        if source.is_file() and "the audio file" in str(error):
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
    said = dict.fromkeys(f"{warning.message}." for warning in caught if warning.category is UserWarning)
    return replace(replies, notes=(*replies.notes, *said))
