"""The package's messages as a visitor should read them: of the page, with no option or path of the server."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from aeq_bench_dataset.files import tables

SUBSET = "Score only the instances that have a reply"
_ON_THE_PAGE = {
    r"--subset scores only the instances that have one": f"to leave them out, tick “{SUBSET}” and score again",
    r"--allow-bad-audio goes on, .*": "Add or mend that audio, or leave its cell empty.",
    r"give its folder, or correct the name": "upload its replies on “Try it” under that name, or correct the name",
    r"Give every folder that `aeq rate` was given,": "Upload the other systems' replies on “Try it”,",
    r"give the result that was rated": "upload the replies that were rated",
    r"holds several tables of replies; name one of": "holds several tables of replies; keep one of",
}


def wrong_kind(file: Path, wanted: str) -> str:
    """For a file that could not be read: if it is no table, that is the cause, whatever the reader met in it."""
    if file.suffix.lower() in ("", *tables.SUFFIXES):
        return ""
    return f"{file.name} is a {file.suffix} file. This box takes {wanted}."


def for_the_page(text: str, folders: Mapping[Path, str] | None = None) -> str:
    """`folders` are the server's, each with what the visitor knows it as."""
    for folder, name in (folders or {}).items():
        text = text.replace(f"{folder}{os.sep}", "").replace(str(folder), name)
    for pattern, words in _ON_THE_PAGE.items():
        text = re.sub(pattern, words, text)
    return text
