"""A visitor's file of replies, scored for that visitor alone."""

from __future__ import annotations

import os
import secrets
import shutil
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from aeq_bench_dataset import InputError
from aeq_bench_dataset.files import archives
from aeq_bench_dataset.instance import Data
from aeq_metric.replies import read_replies
from aeq_metric.results import Result
from aeq_metric.runtime.progress import Progress
from aeq_metric.scoring import score

from . import limits
from .exhibit import Exhibit

NAME_CHARACTERS = 40


@dataclass(frozen=True, eq=False)
class Upload:
    """Its files last for as long as this object does, which is as long as the visitor's session holds it."""

    result: Result
    folder: Path


def in_view(exhibit: Exhibit, uploads: Sequence[Upload]) -> list[Result]:
    return [*exhibit.results, *(upload.result for upload in uploads)]


def added(
    uploads: Sequence[Upload],
    file: Path,
    name: str,
    exhibit: Exhibit,
    *,
    subset: bool = False,
    progress: Progress | None = None,
) -> tuple[Upload, ...]:
    """The visitor's uploads, with this one last. It takes the place of an earlier one of its name."""
    name = (" ".join(name.split()) or file.name.split(".")[0] or "yours")[:NAME_CHARACTERS]
    if any(result.name == name for result in exhibit.results):
        raise InputError(f"a system here is already named {name!r}; give yours another name")
    others = [upload for upload in uploads if upload.result.name != name]
    if len(others) >= limits.MAX_SYSTEMS_PER_VISITOR:
        raise InputError(
            f"you can add {limits.MAX_SYSTEMS_PER_VISITOR} systems; use the name of one to replace it"
        )
    # Beside the upload, where it counts towards what the server stores and goes when the server stops.
    folder = file.parent / secrets.token_hex(16)
    try:
        upload = Upload(_scored(file, folder, name, exhibit.data, subset, progress), folder)
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, InputError):
            raise InputError(_without_server_paths(str(error), file, folder)) from error
        raise
    weakref.finalize(upload, shutil.rmtree, folder, ignore_errors=True)
    return (*others, upload)


def _scored(
    file: Path, folder: Path, name: str, data: Data, subset: bool, progress: Progress | None
) -> Result:
    folder.mkdir()
    # Unpacked here: given an archive, `read_replies` would unpack it into the server's cache.
    if archives.is_archive(file):
        archives.unpack(file, folder, max_bytes=limits.MAX_UNPACKED_BYTES, max_files=limits.MAX_FILES)
        path = folder
    else:
        path = Path(shutil.copy(file, folder))
    replies = read_replies(path, data, confined=True)
    if not replies.by_id:
        raise InputError(f"{file.name} holds no replies")
    minutes = sum(reply.audio.seconds for reply in replies.by_id.values() if reply.audio) / 60
    if minutes > limits.MAX_UPLOAD_MINUTES:
        raise InputError(
            f"{file.name} holds {minutes:.0f} minutes of audio, and the app takes "
            f"{limits.MAX_UPLOAD_MINUTES}; score it with `aeq score`"
        )
    if subset:
        data = Data(data.name, tuple(i for i in data.instances if i.id in replies.by_id))
    return score(replies, data, name=name, cache=False, progress=progress)


def _without_server_paths(text: str, file: Path, folder: Path) -> str:
    for place in (folder.resolve(), folder):
        text = text.replace(f"{place}{os.sep}", "").replace(str(place), file.name)
    return text.replace(f"{file.parent}{os.sep}", "")
