"""Where instances come from: a file per source, behind `open_data`."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..errors import InputError
from ..files import archives, tables
from ..instance import Data
from . import crema, emov, hub, own

NAMES = ("emov", "crema", "sample")
SAMPLE = Path(__file__).parent.parent / "sample" / "test.parquet"
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def open_data(
    spec: str | os.PathLike[str] = "emov",
    *,
    data_dir: str | os.PathLike[str] | None = None,
    revision: str | None = None,
    token: str | bool | None = None,
    audio: bool = True,
) -> Data:
    """The instances that `spec` names. With `audio=False`, only audio that is already here is attached."""
    name = os.fspath(spec)
    if data_dir is not None:
        if name not in ("emov", "crema"):
            raise InputError(f"--data-dir is a local copy of emov or crema; it does not go with {name!r}")
        return _local_copy(name, Path(data_dir).expanduser(), revision, audio)
    if name == "emov":
        return hub.fetch(emov.REPOSITORY, revision, token, audio)
    if name == "crema":
        return crema.downloaded(audio, crema.revision_named(revision))
    if name == "sample":
        return own.read([SAMPLE], audio)
    path = Path(name).expanduser()
    if path.is_dir() or (path.is_file() and archives.is_archive(path)):
        folder = _as_folder(path)
        return own.read(files, audio) if (files := own.files_of(folder)) else emov.read(folder, audio)
    if path.is_file():
        return own.read([path], audio)
    looks_local = name.lower().endswith(tables.SUFFIXES) or archives.is_archive(path) or path.parent.is_dir()
    if _HUB_ID.fullmatch(name) and not looks_local:
        return hub.fetch(name, revision, token, audio)
    raise InputError(f"the data {name!r} is not {', '.join(NAMES)}, an existing file or folder, or a Hub id")


def _local_copy(name: str, path: Path, revision: str | None, audio: bool) -> Data:
    if not (path.is_dir() or (path.is_file() and archives.is_archive(path))):
        raise InputError(f"--data-dir {path} does not exist, or is not a folder or archive")
    folder = _as_folder(path)
    if files := own.exported_files(folder):
        data = own.read(files, audio)
        if data.name != name:
            raise InputError(f"{path} is an export of {data.name}, not of {name}; pass it as --data")
        return crema.in_scenes(data, crema.revision_named(revision)) if name == "crema" and revision else data
    return emov.read(folder, audio) if name == "emov" else crema.read(folder, crema.revision_named(revision))


def _as_folder(path: Path) -> Path:
    return path if path.is_dir() else archives.unpacked(path)
