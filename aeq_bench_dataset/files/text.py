"""Text and JSON as people's editors save them, within stated limits."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

import chardet

from ..errors import InputError

MAX_FILE_BYTES = 256 * 2**20
MAX_NESTING = 32
LFS_POINTER = b"version https://git-lfs"

_TOO_DEEP = f"the JSON nests deeper than the limit of {MAX_NESTING} levels"
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_STRING_OR_BRACKET = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[\[\]{}]', re.DOTALL)
_UTF8_LETTER = re.compile(rb"[\xc2-\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")


def check_size(path: Path, limit: int = MAX_FILE_BYTES) -> None:
    if not path.is_file():
        raise InputError(f"{path} does not exist, or is not a file")
    if path.stat().st_size > limit:
        raise InputError(f"{path} is over the limit of {limit // 2**20} MiB; split it")


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or Windows-1252, with or without a BOM. Every line ending becomes a newline."""
    check_size(path)
    raw = path.read_bytes()
    if raw.startswith(LFS_POINTER):
        raise InputError(f"{path} is a Git LFS pointer; fetch the real file with `git lfs pull`")
    encoding = chardet.detect(raw, include_encodings=_ENCODINGS, max_bytes=MAX_FILE_BYTES)["encoding"]
    # UTF-8 with one stray byte passes for Windows-1252, and would be garbled without a word.
    if encoding is None or (encoding == "Windows-1252" and _UTF8_LETTER.search(raw)):
        encoding = "utf-8"
    if "\0" in raw.decode(encoding, "replace").rstrip("\0"):
        raise InputError(
            f"{path} is not a text file; check that it is the right one, and unpack it if it is compressed"
        )
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: the text is damaged or mixes encodings; save as UTF-8"
        ) from error
    text = re.sub(r"\r\r\n|\r\n?", "\n", text.rstrip("\0\x1a"))
    # Files that were joined end to end have a BOM at the start of each part.
    return re.sub("(?m)^\ufeff+", "", text)


def whole_characters(text: str) -> str:
    """Half an emoji, which an answer cut at a token limit can end in, cannot be written or sent anywhere."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def parse_json(text: str) -> Any:
    """`json.loads`, refusing deep nesting and repeated keys. Bad syntax raises `json.JSONDecodeError`."""
    _check_nesting(text)
    return _DECODER.decode(text)


def json_at(text: str, start: int) -> tuple[Any, int]:
    """As `parse_json`, for the one value that begins at `start`. Also where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    _check_nesting(text[start:end])
    return value, end


def _check_nesting(text: str) -> None:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        depth += {"[": 1, "{": 1, "]": -1, "}": -1}.get(token[0], 0)
        if depth > MAX_NESTING:
            raise InputError(_TOO_DEEP)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise InputError(f"duplicate key {key!r} in one JSON object; keep one")
        found[key] = value
    return found


def _integer(digits: str) -> int | str:
    # Python refuses to convert very long integers; they are of use here only as text anyway.
    return int(digits) if len(digits) < 100 else digits


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_int=_integer, strict=False)
