"""Whether a marker does its job, or is only being talked about."""

from __future__ import annotations

import re

# Characters looked at on either side, which keeps the work linear in a reply of thousands of tokens.
REACH = 120
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "«": "»"}
_SENTENCE_BEFORE = re.compile(r"(?:[\w,;:–—] |\()\Z")
_SENTENCE_AFTER = re.compile(r"[.,;:!?)]|(?:system|user|assistant)? [a-z(–—]")
_NAMED_AFTER = re.compile(r" (?:is|means|marks|(?:tag|token|marker|block)s?)\b")


def is_quoted(marker: re.Match[str]) -> bool:
    before, after = around(marker)
    in_code = before.count("`") % 2 == 1 and "`" in after
    return in_code or (before[-1:] in _QUOTES and after.startswith(_QUOTES[before[-1]]))


def is_mentioned(marker: re.Match[str], *, may_end: bool = False) -> bool:
    """In quotes, or a word of a sentence. With `may_end`, also the last word of one that has no full stop."""
    before, after = around(marker)
    goes_on = _SENTENCE_AFTER.match(after) or (may_end and marker.end() == len(marker.string))
    return bool(
        is_quoted(marker) or _NAMED_AFTER.match(after) or (goes_on and _SENTENCE_BEFORE.search(before))
    )


def around(marker: re.Match[str]) -> tuple[str, str]:
    """The rest of its line."""
    text, (start, end) = marker.string, marker.span()
    return text[max(0, start - REACH) : start].rpartition("\n")[2], text[end : end + REACH].partition("\n")[0]
