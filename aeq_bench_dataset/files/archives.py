"""Unpacking zip and tar archives, inside one folder and within limits."""

from __future__ import annotations

import hashlib
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from filelock import FileLock

from ..errors import InputError
from .writing import cache_folder

# Several times the whole official release, at the size that its clips are known to have.
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_FILES = 20_000
SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, RuntimeError)


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    is_folder: bool
    is_plain: bool
    open: Callable[[], IO[bytes] | None]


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
        with (
            zipfile.ZipFile(archive) if archive.suffix.lower() == ".zip" else tarfile.open(archive) as opened
        ):
            for relative, member in _checked(archive, _members(opened), max_bytes, max_files).items():
                target = folder / relative
                target.parent.mkdir(parents=True, exist_ok=True)
                if (source := member.open()) is not None:
                    with source, target.open("wb") as file:
                        shutil.copyfileobj(source, file)
    except (*DAMAGE, FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        raise InputError(f"{archive} is damaged, encrypted or not an archive: {error}") from error


def _members(opened: zipfile.ZipFile | tarfile.TarFile) -> Iterator[_Member]:
    if isinstance(opened, zipfile.ZipFile):
        for info in opened.infolist():
            plain = not stat.S_ISLNK(info.external_attr >> 16)
            folder = info.filename.endswith(("/", "\\"))
            yield _Member(info.filename, info.file_size, folder, plain, partial(opened.open, info))
    else:
        for entry in opened:
            read = partial(opened.extractfile, entry)
            yield _Member(entry.name, entry.size, entry.isdir(), entry.isfile(), read)


def _checked(
    archive: Path, members: Iterator[_Member], max_bytes: int, max_files: int
) -> dict[PurePosixPath, _Member]:
    files: dict[PurePosixPath, _Member] = {}
    size = 0
    for count, member in enumerate(members, 1):
        size += member.size
        if count > max_files:
            raise InputError(f"{archive} holds over the limit of {max_files:,} files")
        if size > max_bytes:
            raise InputError(f"{archive} unpacks to over the limit of {max_bytes // 2**20:,} MiB")
        if member.is_folder:
            continue
        relative = PurePosixPath(member.name.replace("\\", "/"))
        if relative.is_absolute() or ".." in relative.parts or PureWindowsPath(member.name).drive:
            raise InputError(f"{archive}: {member.name!r} would be written outside its folder")
        if not member.is_plain:
            raise InputError(f"{archive}: {member.name!r} is a link or a device; pack the file itself")
        if relative in files:
            raise InputError(f"{archive} holds two files named {member.name!r}; keep one")
        files[relative] = member
    return files
