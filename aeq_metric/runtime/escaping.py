"""Keeping users' text as text where some characters are commands."""

from __future__ import annotations

import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def spreadsheet_cell(text: str) -> str:
    """For CSV, which is also printed. A leading apostrophe stops a spreadsheet from running a formula."""
    text = terminal(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text[:1] == "\t" else text


def terminal(text: str) -> str:
    """Without control characters. Print it with rich's markup off, or as a `rich.text.Text`."""
    return _CONTROL.sub("\ufffd", text)
