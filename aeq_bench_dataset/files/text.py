"""Text and JSON as people's editors save them, within stated limits."""

from __future__ import annotations

import json
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path
from typing import Any

import chardet

from ..errors import InputError

MAX_FILE_BYTES = 256 * 2**20
MAX_NESTING = 32
LFS_POINTER = b"version https://git-lfs"

_NOT_TEXT = "is not a text file; check that it is the right one, and unpack it if it is compressed"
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
    mixed = encoding == "Windows-1252" and _UTF8_LETTER.search(raw)
    try:
        text = raw.decode(encoding if encoding and not mixed else "utf-8")
    except UnicodeDecodeError as error:
        if b"\0" in raw.rstrip(b"\0") and not raw.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise InputError(f"{path} {_NOT_TEXT}") from error
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: the text is damaged or mixes encodings; save as UTF-8"
        ) from error
    if "\0" in text.rstrip("\0"):
        raise InputError(f"{path} {_NOT_TEXT}")
    text = re.sub(r"\r\r\n|\r\n?", "\n", text.rstrip("\0\x1a"))
    # Files that were joined end to end have a BOM at the start of each part.
    return re.sub("(?m)^\ufeff+", "", text)


def whole_characters(text: str) -> str:
    """Half an emoji, which an answer cut at a token limit can end in, cannot be written or sent anywhere."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def parse_json(text: str) -> Any:
    """`json.loads`, refusing deep nesting and repeated keys. Bad syntax raises `json.JSONDecodeError`."""
    check_nesting(text)
    return DECODER.decode(text)


def check_nesting(text: str) -> None:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        depth += {"[": 1, "{": 1, "]": -1, "}": -1}.get(token[0], 0)
        if depth > MAX_NESTING:
            raise InputError(f"the JSON nests deeper than the limit of {MAX_NESTING} levels")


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


DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_int=_integer, strict=False)
