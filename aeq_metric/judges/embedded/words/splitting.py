"""Cuts a text into sentences and words."""

from __future__ import annotations

import math
import re
import unicodedata
from typing import Any, TypeVar

# Longer than nearly any spoken sentence; a transcript without stops is cut to this.
WINDOW_WORDS = 40
# For scripts that are written without spaces.
WINDOW_CHARACTERS = 320

_TITLES = r"(?<!\bMr\.)(?<!\bMs\.)(?<!\bDr\.)(?<!\bSt\.)(?<!\bMrs\.)(?<!\be\.g\.)(?<!\bi\.e\.)"
_STOP = re.compile(rf"(?:(?<=[.!?])|(?<=[.!?][\"')\]])){_TITLES} |(?<=[a-z][.!?])(?=[A-Z])|(?<=[。！？])")
_LIST_MARK = re.compile(r"^(?:[-•>]|\d{1,2}[.)]) ")
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "*": None, "#": None, "`": None})

Cuttable = TypeVar("Cuttable", str, tuple[Any, ...])


def plain(text: str) -> str:
    """Without Markdown, typographic quotes and invisible characters, none of which is spoken."""
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    if text.isascii():
        return text
    return "".join(letter for letter in text if unicodedata.category(letter) not in ("Cf", "Cs"))


def spoken(text: str) -> str:
    """`plain`, on one line, with single spaces."""
    return " ".join(plain(text).split())


def ends_of(whole: Cuttable, size: int) -> Cuttable:
    """All of it, or else its first and last parts, which together have this size."""
    return whole if len(whole) <= size else whole[: size // 2] + whole[size // 2 - size :]


def words_of(text: str) -> list[str]:
    return _WORD.findall(plain(text).casefold())


def sentences_of(text: str) -> list[str]:
    """Every sentence that has a word in it, in order; long ones in even windows."""
    found = []
    for line in plain(text).splitlines():
        for sentence in _STOP.split(_LIST_MARK.sub("", " ".join(line.split()))):
            found += [window for window in _windows(sentence) if _WORD.search(window)]
    return found


def _windows(sentence: str) -> list[str]:
    words = sentence.split()
    if not words:
        return []
    size = math.ceil(len(words) / math.ceil(len(words) / WINDOW_WORDS))
    windows = [" ".join(words[at : at + size]) for at in range(0, len(words), size)]
    return [
        window[at : at + WINDOW_CHARACTERS]
        for window in windows
        for at in range(0, len(window), WINDOW_CHARACTERS)
    ]


def quoted(text: str, limit: int = 60) -> str:
    """The start of a text, for evidence."""
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= limit else f'"{text[:limit].rsplit(" ", 1)[0]}…"'
