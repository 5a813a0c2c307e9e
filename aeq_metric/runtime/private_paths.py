"""Taking the folders of the user's machine out of what others will read."""

from __future__ import annotations

import re
from dataclasses import fields, is_dataclass, replace
from typing import Any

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


def without_folders(value: Any, name: str = "") -> Any:
    """A text, or a record of texts, with each path cut to its last part. `name` is the field that holds it."""
    if name in _KEPT:
        return value
    if isinstance(value, str):
        return _FOLDERS.sub("", value)
    if isinstance(value, (tuple, list)):
        return type(value)(map(without_folders, value))
    if isinstance(value, dict):
        cut: dict[Any, Any] = {}
        for key, one in value.items():
            short = without_folders(key)  # a panel's judges are keys, and two may end alike
            cut[f"{short} ({len(cut) + 1})" if short in cut else short] = without_folders(one, key)
        return cut
    if is_dataclass(value) and not isinstance(value, type):
        return replace(
            value, **{f.name: without_folders(getattr(value, f.name), f.name) for f in fields(value)}
        )
    return value
