"""Before the stages: which words a reply has, and whether its audio holds speech."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..replies import Reply
from ..runtime.cache import Cache
from .hearing import Hearing, VoiceModel
from .listener import listen

# People speak 2 to 4 words a second. These bounds lie well outside the fastest and slowest real speech.
MOST_WORDS_A_SECOND = 7.0
FEWEST_WORDS_A_SECOND = 0.9
# For a sigh or a laugh around a very short reply.
SPARE_SECONDS = 2.0
# Scripts written without spaces, in which two characters take about as long as an English word.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


@dataclass(frozen=True)
class Said:
    words: str
    hearing: Hearing | None = None  # only where there is speech
    no_speech: str = "the reply has no audio"
    flags: tuple[str, ...] = ()
    word_error_rate: float | None = None


def said(
    replies: Sequence[Reply], cache: Cache, voice: VoiceModel, *, delivery: bool, transcribe: bool
) -> Iterator[Said]:
    """What each reply says. Without `delivery`, audio is heard only where the words must come from it."""
    spoken = [transcribe or is_empty(reply.text) for reply in replies]
    heard = {at: reply.audio for at, reply in enumerate(replies) if reply.audio and (delivery or spoken[at])}
    hearings = iter(listen(list(heard.values()), [spoken[at] for at in heard], cache, voice) if heard else ())
    for at, reply in enumerate(replies):
        yield _said(reply, next(hearings) if at in heard else None, spoken[at])


def is_empty(text: str) -> bool:
    """Nothing but spaces and invisible characters."""
    return all(unicodedata.category(character)[0] in "ZC" for character in text)


def word_error_rate(text: str, transcript: str) -> float:
    """Edits per word of the text, ignoring case and punctuation."""
    from rapidfuzz.distance import Levenshtein

    written = tokens(text)
    return round(Levenshtein.distance(written, tokens(transcript)) / max(1, len(written)), 4)


def tokens(text: str) -> list[str]:
    spaced = _UNSPACED.sub(r" \g<0> ", re.sub("['’]", "", text.casefold()))
    return re.findall(r"\w+", spaced)


def _said(reply: Reply, hearing: Hearing | None, spoken: bool) -> Said:
    if hearing is None and reply.bad_audio is None:
        return Said(reply.text)
    words = ((hearing and hearing.transcript) or "") if spoken else reply.text
    error_rate = word_error_rate(reply.text, words) if spoken and not is_empty(reply.text) else None
    if hearing is None:
        return Said(words, None, f"counted as silence: {reply.bad_audio}", ("unreadable audio",), error_rate)
    if hearing.no_speech:
        return Said(
            words, None, f"no speech in the audio: {hearing.no_speech}", ("no speech in audio",), error_rate
        )
    return Said(words, hearing, "", _length_flags(reply.text, hearing), error_rate)


def _length_flags(text: str, hearing: Hearing) -> tuple[str, ...]:
    count = len(tokens(text)) - len(_UNSPACED.findall(text)) / 2
    if count and count > MOST_WORDS_A_SECOND * hearing.seconds:
        return ("audio too short for its text",)
    if count and hearing.speech_seconds > SPARE_SECONDS + count / FEWEST_WORDS_A_SECOND:
        return ("audio too long for its text",)
    return ()
