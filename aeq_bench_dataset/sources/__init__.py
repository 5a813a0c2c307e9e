"""Where instances come from: a file per source, behind `open_data`."""

from __future__ import annotations

import os
import re
import warnings
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import archives, audio_folder, tables
from ..instance import SPLITS, Data
from . import crema, crema_train, emov, hub, own

NAMES = ("emov", "crema", "sample")
SAMPLE = Path(__file__).parent.parent / "sample" / "test.parquet"
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class NoSuchSplit(InputError):
    """The data is there, and lacks the split that was asked for."""


def open_data(
    spec: str | os.PathLike[str] = "emov",
    *,
    data_dir: str | os.PathLike[str] | None = None,
    revision: str | None = None,
    token: str | bool | None = None,
    audio: bool = True,
    split: str | None = None,
) -> Data:
    """The instances that `spec` names. With `audio=False`, only audio that is already here is attached."""
    name, split = os.fspath(spec), str(split or "test")
    if split not in SPLITS:
        raise InputError(f"the split is {split!r}; use test or train, and take a part of it with `sample`")
    if split == "train" and name in ("emov", "sample"):
        raise _no_training_split(name)
    if data_dir is not None:
        if name not in ("emov", "crema"):
            raise InputError(f"--data-dir is a local copy of emov or crema; it does not go with {name!r}")
        return _local_copy(name, Path(data_dir).expanduser(), revision, audio, split)
    if name == "emov":
        return hub.fetch(emov.REPOSITORY, revision, token, audio)
    if name == "crema":
        return crema.downloaded(audio, crema.revision_named(revision), split)
    if name == "sample":
        return own.read([SAMPLE], audio)
    path = Path(name).expanduser()
    if folder := archives.as_folder(path):
        files = [] if split == "train" else own.files_of(folder)
        if files:
            return own.read(files, audio, folder)
        if split == "train" or own.exported_files(folder, "train"):
            return _exported(name, folder, split, audio)
        try:
            return emov.read(folder, audio)
        except emov.NoScenes:
            raise audio_folder.no_table(path, folder) from None
    if path.is_file():
        if split == "train":
            raise _no_training_split(name)
        return own.read([path], audio)
    looks_local = name.lower().endswith(tables.SUFFIXES) or archives.is_archive(path) or path.parent.is_dir()
    if _HUB_ID.fullmatch(name) and not looks_local:
        if split == "train":
            options = {"revision": revision, "token": token, "allow_patterns": ["data/train-*.parquet"]}
            return _exported(name, hub.download(name, "Name a local copy.", **options), split, audio)
        return hub.fetch(name, revision, token, audio)
    raise InputError(f"the data {name!r} is not {', '.join(NAMES)}, an existing file or folder, or a Hub id")


def open_splits(spec: str, **options: Any) -> dict[str, Data]:
    """The test, and the training split where there is one. A copy of crema need hold only the test's clips."""
    splits = {"test": open_data(spec, **options)}
    try:
        splits["train"] = open_data(spec, split="train", **options)
    except InputError as error:
        if splits["test"].name == "crema" or not isinstance(error, NoSuchSplit):
            warnings.warn(
                f"the training split is left out: {str(error).splitlines()[0].rstrip(':')}", stacklevel=2
            )
    return splits


def _exported(name: str, folder: Path, split: str, audio: bool) -> Data:
    if files := own.exported_files(folder, split):
        return own.read(files, audio, folder)
    if split == "train":
        raise _no_training_split(name)
    raise NoSuchSplit(f'{name} has only a training split; ask for it with --split train or split="train"')


def _no_training_split(name: str) -> NoSuchSplit:
    return NoSuchSplit(f"{name} has no training split; leave the split out to read it, or use crema's")


def _local_copy(name: str, path: Path, revision: str | None, audio: bool, split: str) -> Data:
    if not (folder := archives.as_folder(path)):
        raise InputError(f"--data-dir {path} does not exist, or is not a folder or archive")
    if any(own.exported_files(folder, one) for one in SPLITS):
        data = _exported(str(path), folder, split, audio)
        if data.name != (crema_train.NAME if split == "train" else name):
            raise InputError(f"{path} is an export of {data.name}, not of {name}; pass it as --data")
        return crema.in_scenes(data, crema.revision_named(revision)) if name == "crema" and revision else data
    if name == "emov":
        return emov.read(folder, audio)
    return crema.read(folder, crema.revision_named(revision), split)
