"""What was found in a reply before it was judged, and what a judge could not read, in words."""

from __future__ import annotations

_MEANINGS = {
    "reasoning_removed": "Its reasoning was removed",
    "prompt_removed": "The prompt or a made-up next turn was removed",
    "tokens_removed": "Special tokens were removed",
    "markup_removed": "Markup that a voice would not say was removed",
    "speech_cut": "The speech stops before the text does, so the spoken words were judged",
    "speech_differs": "The speech is not the text, so the spoken words were judged",
    "context_cut": "The scene is too long for the judge, which read its start and its end",
    "reply_cut": "The reply is too long for the judge, which read its start and its end",
}


def meaning_of(flag: str) -> str:
    return _MEANINGS.get(flag, flag.replace("_", " ").capitalize())
