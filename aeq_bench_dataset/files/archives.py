"""Unpacking zip and tar archives, inside one folder and within limits."""

from __future__ import annotations

import hashlib
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from filelock import FileLock

from ..errors import InputError
from .writing import cache_folder

# Several times the whole official release, at the size that its clips are known to have.
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_FILES = 20_000
SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, RuntimeError)


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def files_in(folder: Path) -> list[Path]:
    """Every file below `folder` that a person put there: nothing hidden, and none of macOS's extras."""
    return sorted(
        path
        for path in folder.rglob("*")
        if not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        and path.is_file()
    )


def as_folder(path: Path) -> Path | None:
    """The folder itself, or an archive's content. None for anything else."""
    if path.is_file() and is_archive(path):
        return unpacked(path)
    return path if path.is_dir() else None


def unpacked(archive: Path) -> Path:
    """The archive's content, unpacked once into the cache."""
    facts = archive.stat()
    key = f"{archive.resolve()} {facts.st_size} {facts.st_mtime_ns}"
    folder = cache_folder() / "unpacked" / hashlib.sha256(key.encode()).hexdigest()[:24]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            unfinished = folder.with_suffix(".unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            try:
                unpack(archive, unfinished)
                unfinished.rename(folder)
            finally:
                shutil.rmtree(unfinished, ignore_errors=True)
    return folder


def unpack(
    archive: Path, folder: Path, *, max_bytes: int = MAX_UNPACKED_BYTES, max_files: int = MAX_FILES
) -> None:
    """Unpack into `folder`. Every name and size is checked before the first byte is written."""
    try:
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                zipped.extractall(folder, _checked(archive, zipped.infolist(), max_bytes, max_files))
        else:
            with tarfile.open(archive) as tar:
                tar.extractall(folder, _checked(archive, tar, max_bytes, max_files), filter="data")
    except (*DAMAGE, FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        raise InputError(f"{archive} is damaged, encrypted or not an archive: {error}") from error


def _checked(archive: Path, members: Iterable[Any], max_bytes: int, max_files: int) -> list[Any]:
    """The files among a zip's or a tar's members, with the backslashes of Windows made slashes."""
    files: dict[PurePosixPath, Any] = {}
    size = 0
    for count, member in enumerate(members, 1):
        if isinstance(member, zipfile.ZipInfo):
            name = member.filename = member.filename.replace("\\", "/")
            is_folder, is_plain = name.endswith("/"), not stat.S_ISLNK(member.external_attr >> 16)
            size += member.file_size
        else:
            name = member.name = member.name.replace("\\", "/")
            is_folder, is_plain = member.isdir(), member.isfile()
            size += member.size
        if count > max_files:
            raise InputError(f"{archive} holds over the limit of {max_files:,} files")
        if size > max_bytes:
            raise InputError(f"{archive} unpacks to over the limit of {max_bytes // 2**20:,} MiB")
        if is_folder:
            continue
        path = PurePosixPath(name)
        if PureWindowsPath(name).anchor or ".." in path.parts or not path.parts:
            raise InputError(f"{archive}: {name!r} would be written outside its folder")
        if not is_plain:
            raise InputError(f"{archive}: {name!r} is a link or a device; pack the file itself")
        if files.setdefault(path, member) is not member:
            raise InputError(f"{archive} holds two files named {name!r}; keep one")
    return list(files.values())
