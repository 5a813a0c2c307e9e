"""Taking the folders of the user's machine out of what others will read."""

from __future__ import annotations

import re
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

Record = TypeVar("Record")

# From a root, the home folder, a parent or a drive to the last separator. A folder's name may have a few spaces.
_WORD = r"""[^\s/\\:'"]+"""
_FOLDERS = re.compile(
    rf"""(?<![^\s:='"(\[,])(?:~|\.\.|[A-Za-z]:|\\)?(?:/|\\+)(?:{_WORD}(?: {_WORD}){{0,3}}(?:/|\\+))*(?={_WORD})"""
)
# What people, systems and judges wrote, and what identifies a row.
_KEPT = {
    "id",
    "ids",
    "group",
    "name",
    "reply",
    "raw_reply",
    "evidence",
    "raw_answers",
    "prompt",
    "role",
    "audio",
}


def without_folders(record: Record) -> Record:
    """A text, or a record of texts, with each path cut to its last part."""
    return _cut(record)  # type: ignore[no-any-return]


def _cut(value: Any, name: str = "") -> Any:
    if name in _KEPT:
        return value
    if isinstance(value, str):
        return _FOLDERS.sub("", value)
    if isinstance(value, (tuple, list)):
        return type(value)(map(_cut, value))
    if isinstance(value, dict):
        cut: dict[Any, Any] = {}
        for key, one in value.items():
            short = _cut(key)  # a panel's judges are keys, and two may end alike
            cut[f"{short} ({len(cut) + 1})" if short in cut else short] = _cut(one, key)
        return cut
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: _cut(getattr(value, f.name), f.name) for f in fields(value)})
    return value
