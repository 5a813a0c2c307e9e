"""Writing that survives a kill or a full disk: a file is whole or absent, and a journal keeps whole lines."""

from __future__ import annotations

import hashlib
import json
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..errors import InputError
from .text import whole_characters

PARTIAL = ".aeq-partial"
# Left by file managers and git: a folder that holds only these is empty to its user.
_CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini", ".git", ".gitattributes", ".gitkeep"}
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}")


def cache_folder() -> Path:
    """Where downloads and verdicts are kept: `AEQ_CACHE`, else `aeq-bench` in the user's cache."""
    if chosen := os.environ.get("AEQ_CACHE"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "aeq-bench"


def file_name(id_: str) -> str:
    """A name for an id that stays in its folder and differs from others even where case is ignored."""
    mark = hashlib.sha256(id_.encode()).hexdigest()[:10]
    return f"{id_}-{mark}" if _PLAIN_NAME.fullmatch(id_) else mark


@contextmanager
def staged_together(*paths: Path) -> Iterator[list[Path]]:
    """Paths to write to, which take the places of `paths` only once all are on disk.

    Of several, the last vouches for the rest: it is absent while they are being swapped in.
    """
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
    partials = [path.with_name(f".{uuid.uuid4().hex}{PARTIAL}") for path in paths]
    try:
        yield partials
        for partial in partials:
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
        if len(paths) > 1:
            paths[-1].unlink(missing_ok=True)
        for partial, path in zip(partials, paths, strict=True):
            os.replace(partial, path)
    finally:
        for partial in partials:
            partial.unlink(missing_ok=True)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    with staged_together(path) as (partial,):
        yield partial


def write_whole(path: Path, content: str | bytes) -> None:
    with staged(path) as partial:
        partial.write_bytes(whole_characters(content).encode() if isinstance(content, str) else content)


def json_lines(rows: Iterable[Any]) -> str:
    lines = "".join(json.dumps(row, ensure_ascii=False, allow_nan=False) + "\n" for row in rows)
    # Python's `splitlines` breaks at these too, and many readers of JSON Lines use it.
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", lines)


def append_line(path: Path, row: Any) -> None:
    """Put one JSON line on disk, or none of it. Callers that share the file hold a lock."""
    line = whole_characters(json_lines([row])).encode()
    with path.open("ab", buffering=0) as file:
        start = file.tell()
        try:
            while line:
                line = line[file.write(line) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(start)
            raise


def drop_torn_line(path: Path) -> None:
    """Cut off the unfinished last line that a kill can leave in a journal."""
    content = path.read_bytes() if path.exists() else b""
    if not content or content.endswith(b"\n"):
        return
    start = content.rfind(b"\n") + 1
    with path.open("rb+") as file:
        try:
            json.loads(content[start:])
        except ValueError:
            file.truncate(start)
        else:
            file.seek(0, os.SEEK_END)
            file.write(b"\n")


@contextmanager
def claimed(folder: Path, kind: str, *, beside: tuple[str, ...] = ()) -> Iterator[None]:
    """Hold `folder` for one job that writes a `kind` of output.

    The folder must be new, empty, or marked by an earlier job of this kind or of a kind in `beside`.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder for the output")
    folder.mkdir(parents=True, exist_ok=True)
    names = {entry.name for entry in folder.iterdir()} - _CLUTTER
    if names and not names & {f".aeq-{known}" for known in (kind, *beside)}:
        shown = ", ".join(sorted(names)[:3])
        raise InputError(
            f"{folder} holds something else ({shown}), which is left alone; name an empty folder"
        )
    (folder / f".aeq-{kind}").touch()
    lock = FileLock(folder / ".aeq-lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"another aeq job is writing to {folder}; wait for it, or name another") from None
    try:
        for leftover in folder.rglob(f".*{PARTIAL}"):
            leftover.unlink()
        yield
    finally:
        lock.release()
