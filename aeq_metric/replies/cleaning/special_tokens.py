"""End, pad and audio tokens, and the tags that some models put around their answer."""

from __future__ import annotations

import re

from .mentions import is_mentioned, is_quoted

_NAMES = (
    "s|pad|unk|mask|sep|cls|[bes]o[sahmtd]|[se]osp|answer|response|final|final_answer|audio|speech|"
    r"(?:start|begin|end)_?of_?[a-z_]{1,20}|(?:audio|speech|tts|text)_[a-z_]{1,20}|seed:[a-z]{1,12}"
)
# A number in a name, as in <audio_812> or <custom_token_5>, or alone. "<3" and "<laugh>" are no tokens.
_NUMBERED = r"<(?:[a-z][a-z_-]{1,24})\d{1,6}>(?<!<h\d>)|\[(?:hu|pi|st)\d{1,4}\]|<\d{1,6}>"
TOKEN = (
    r"(?i:<[|｜][^<>|｜\n]{1,60}[|｜]>|<\|[a-z_]{1,20}>|<[a-z_]{1,20}\|>|"
    rf"</?(?:{_NAMES})>|{_NUMBERED}|\[END FINAL RESPONSE\]|(?-i:\[(?:PAD|EOS|BOS|UNK|SEP|CLS|AUDIO|BEGIN_AUDIO)\]))"
)
_TOKEN = re.compile(TOKEN)
_RUN = re.compile(rf"{TOKEN}(?:\s*{TOKEN})*")
# With this many numbered tokens, those between two words are speech interleaved with the text.
INTERLEAVED = 3


def without_tokens(text: str) -> str:
    interleaved = sum(any(map(str.isdigit, token)) for token in _TOKEN.findall(text)) >= INTERLEAVED
    kept, start = "", 0
    for run in _RUN.finditer(text):
        alone = _TOKEN.fullmatch(run[0]) and not interleaved
        if not (is_mentioned(run) if alone else is_quoted(run)):
            kept, start = _joined(kept, text[start : run.start()]), run.end()
    return _joined(kept, text[start:])


def _joined(before: str, after: str) -> str:
    """A token can stand between two sentences, between two words or inside one."""
    if before.endswith(" ") and after.startswith(" "):
        return before + after.lstrip(" ")
    if before.endswith((".", "!", "?")) and after[:1].isupper():
        return f"{before} {after}"
    return before + after
