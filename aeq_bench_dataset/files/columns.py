"""Which of a user's columns is which, and what a cell holds."""

from __future__ import annotations

import ast
import datetime
import functools
import json
import math
import numbers
import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from .text import whole_characters

MAX_CHARACTERS = 50_000
# How people, spreadsheets, R and pandas write that a number is not there.
_NO_NUMBER = {"", "n/a", "n.a.", "#n/a", "na", "<na>", "nan", "none", "null", "-", "–", "—"}
# A quoted text or the end of a dict, and any space between it and the next.
_ITEM = re.compile(r"""("(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|\})(\s+(?=["'{]))?""")


@functools.lru_cache(1024, typed=True)
def _plain(header: Any) -> str:
    return re.sub(r"[\W_]+", "", str(header).casefold())


def same_header(one: str, other: str) -> bool:
    """Whether they differ only in case, spaces and punctuation."""
    return _plain(one) == _plain(other)


@dataclass(frozen=True)
class Columns:
    """The columns that a reader wants, each with the other names that people give it."""

    aliases: Mapping[str, tuple[str, ...]]
    required: tuple[str, ...]
    # A column's own name wins over an alias, except here: beside `response`, `text` may be the utterance.
    contested: tuple[str, ...] = ()
    # Headers that win even over a column's own name.
    preferred: tuple[str, ...] = ()
    # The name under which `pick` gathers the other columns, where they are wanted.
    rest: str | None = None

    @functools.cached_property
    def _names(self) -> dict[str, str]:
        return {_plain(alias): name for name, others in self.aliases.items() for alias in (name, *others)}

    def among(self, headers: Iterable[Any]) -> set[str]:
        return {name for header in headers if (name := self._names.get(_plain(header)))}

    def pick(self, cells: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
        """One row's (header, value) pairs under the wanted names. The others go under `rest`, if at all."""
        candidates: dict[str, list[tuple[Any, Any]]] = {}
        unwanted = []
        for header, value in cells:
            if name := self._names.get(_plain(header)):
                candidates.setdefault(name, []).append((header, value))
            else:
                unwanted.append((header, value))
        picked: dict[str, Any] = {}
        for name, found in candidates.items():
            found = [
                pair for pair in found if any(same_header(pair[0], one) for one in self.preferred)
            ] or found
            exact = [pair for pair in found if _plain(pair[0]) == _plain(name)]
            if exact and name not in self.contested:
                unwanted += [pair for pair in found if _plain(pair[0]) != _plain(name)]
                found = exact
            (first, value), *others = found
            for header, other in others:
                if other is not value and not (isinstance(other, (str, int, float)) and other == value):
                    raise InputError(f"both {first!r} and {header!r} could be the {name}; rename or drop one")
            picked[name] = value
        return {**picked, self.rest: _labels(unwanted, self.rest)} if self.rest else picked


def _labels(cells: Iterable[tuple[Any, Any]], rest: str) -> dict[str, str]:
    """The cells that hold one word, number or date, as text. Token ids, arrays and the like are no labels."""
    labels: dict[str, str] = {}
    for header, value in cells:
        if header == rest and isinstance(value, Mapping):
            labels |= _labels(value.items(), rest)
            continue
        try:
            name = as_text(header, "header")
            text = as_text(str(value) if isinstance(value, datetime.date) else value, name)
        except InputError:
            continue
        if name and text:
            labels[name] = text
    return labels


def is_blank(value: Any) -> bool:
    """Null, NaN or white space. The words "None" and "NA" are text like any other."""
    if isinstance(value, str):
        return not value.strip()
    # By name, since importing pandas takes a second.
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, numbers.Real) and value != value


def as_text(value: Any, what: str) -> str:
    """A cell as text without its outer spaces; blank is the empty string, and 7.0 is "7"."""
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if is_blank(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if not isinstance(value, (str, numbers.Number)):
        raise InputError(f"the {what} is a {type(value).__name__}, not text")
    text = str(value).replace("\xa0", " ").strip("\0").strip()
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the {what} has {len(text):,} characters, over the limit of {MAX_CHARACTERS:,}")
    # Texts that look the same must be the same, or two tones of one sentence would not pair.
    return unicodedata.normalize("NFC", whole_characters(text).replace("\r\n", "\n"))


def as_number(value: Any, what: str) -> float | None:
    """A cell as a number, written with a decimal point or comma, or as a percentage. Blank or n/a is None."""
    text = as_text(value, what)
    if text.casefold() in _NO_NUMBER:
        return None
    try:
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"the {what} is {text!r}, not a number")
    return number / 100 if text.endswith("%") else number


def as_list(value: Any) -> Any:
    """A cell that holds an array, or a list written as text, as that list. Any other cell is left as it is."""
    if not (isinstance(value, str) and value.lstrip().startswith(("[", "("))):
        return value.tolist() if hasattr(value, "tolist") else value
    # pandas writes a list to CSV as Python does, and an array as NumPy does, without commas.
    text = _ITEM.sub(lambda item: f"{item[1]}, " if item[2] else item[1], value.strip())
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    return value


def as_path(written: str, folder: Path, *, confined: bool = False) -> Path:
    """A path from a file in `folder`, which may have been written on Windows. `confined` keeps it inside."""
    if "\0" in written:
        raise InputError(f"{written!r} is not a file name")
    path = folder / written.replace("\\", "/")
    if confined and not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"the audio path {written!r} leads outside the upload; zip the audio with the file")
    return path.absolute()
