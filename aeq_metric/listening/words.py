"""Before the stages: which words a reply has, and whether its audio holds speech."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..replies import Reply
from ..runtime.cache import Cache
from .hearing import Hearing, VoiceModel
from .listener import listen
from .mismatch import mismatch, word_error_rate

NO_SPEECH = "no speech in audio"


@dataclass(frozen=True)
class Said:
    words: str
    hearing: Hearing | None = None  # only where there is speech
    no_speech: str = "the reply has no audio"
    flags: tuple[str, ...] = ()
    word_error_rate: float | None = None
    transcribed: bool = False  # the words are the recogniser's


def said(
    replies: Sequence[Reply], cache: Cache, voice: VoiceModel, *, speaks: bool, transcribe: bool
) -> Iterator[Said]:
    """What each reply says. Unless the system `speaks`, audio is heard only where the words must come from it."""
    spoken = [transcribe or is_empty(reply.text) for reply in replies]
    heard = {at: reply.audio for at, reply in enumerate(replies) if reply.audio and (speaks or spoken[at])}
    texts = [replies[at].text for at in heard]
    hearings = listen(list(heard.values()), [spoken[at] for at in heard], cache, voice, texts)
    for at, reply in enumerate(replies):
        yield _said(reply, next(hearings) if at in heard else None, spoken[at])


def is_empty(text: str) -> bool:
    """Nothing but spaces and invisible characters."""
    return all(unicodedata.category(character)[0] in "ZC" for character in text)


def _said(reply: Reply, hearing: Hearing | None, spoken: bool) -> Said:
    if hearing is None and reply.bad_audio is None:
        return Said(reply.text)
    transcript, written = (hearing and hearing.transcript) or "", not is_empty(reply.text)
    words = transcript if spoken else reply.text
    error_rate = word_error_rate(reply.text, words) if spoken and written else None
    if hearing is None:
        return Said(words, None, f"counted as silence: {reply.bad_audio}", ("unreadable audio",), error_rate)
    if hearing.no_speech:
        return Said(words, None, f"no speech in the audio: {hearing.no_speech}", (NO_SPEECH,), error_rate)
    flag = mismatch(reply.text, hearing) if written and hearing.transcript is not None else None
    flags = (flag,) if flag else ()
    if (flag or spoken) and not transcript:
        why = "counted as silence: no words were recognised in the audio"
        return Said(words, None, why, (*flags, NO_SPEECH), error_rate)
    return Said(transcript if flag else words, hearing, "", flags, error_rate, spoken or bool(flag))
