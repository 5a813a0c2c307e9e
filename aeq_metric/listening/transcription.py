"""Speech to words, with a second look wherever Whisper may have looped, skipped or made something up."""

from __future__ import annotations

from collections.abc import Iterator

from aeq_bench_dataset.files.audio import Samples

from . import whisper
from .hearing import VoiceModel
from .passages import Passage, passages
from .whisper import checkpoint
from .whisper.decoding import Attempt, attempt, text_of
from .whisper.window import window

# Raised with every change that can alter a transcript, or which clips get one.
METHOD = 8
# English runs at about 4 tokens a second once its pauses are shortened.
USUAL_RATE = 4.0
# Under this rate, with a few seconds allowed for a sigh or a laugh, Whisper may have skipped a sentence.
SPARSE_RATE, SPARE_SECONDS = 2.5, 2.0
# Tokens in a run that is one thing said twice or more. A shorter one is ordinary, as in "very, very".
SHORTEST_LOOP = 6
# A passage of so few seconds may hold no pause, and is never cut.
SHORTEST_CUT = 3.0
# Whisper's own probability of no speech is nearly always under this for speech, and was over 0.35 for beeps,
# music and bursts of noise. It can be as high for a single word, so the voice judge has the last say.
DOUBT = 0.2
# Whisper writes words for any babble, such as speech played backwards. It then cannot place the language, and
# it loops or its tokens' mean log-probability is under Whisper's own bound for a failed reading. Either sign alone
# is common in sobbing, laughing and shouting, and a word or two can show both.
SURE_LANGUAGE, WORDLESS, SURE_SECONDS = 0.9, -1.0, 2.0


def recogniser() -> str:
    """What made a transcript, for the signature."""
    return f"{checkpoint.REPO}@{checkpoint.REVISION[:12]} onnxruntime {whisper.PRECISION} v{METHOD}"


def words_of(samples: Samples, voice: VoiceModel) -> str:
    """The transcript of finite 16 kHz samples; empty where they sound like speech and hold no words."""
    texts = (text_of(tokens) for passage in passages(samples) for tokens in _read(passage, None, voice))
    return " ".join(text for text in texts if text)


def _read(passage: Passage, language: int | None, voice: VoiceModel) -> Iterator[tuple[int, ...]]:
    """A doubtful passage is read again in halves: a loop that was spoken is in both, Whisper's own is not."""
    found = attempt(window(passage.power), passage.seconds, language)
    looped = not found.finished or _repeats(found.tokens)
    sparse = len(found.tokens) < SPARSE_RATE * (passage.seconds - SPARE_SECONDS)
    # Only a whole passage, which comes with no language, may be a word or two.
    babble = (passage.seconds > SURE_SECONDS or language is not None) and _is_babble(found)
    if (looped or sparse or found.no_speech > DOUBT) and voice.hear(passage.samples.ravel()).no_speech:
        return
    # A laugh or a sob spoils the reading of the words beside it, and one half may hold those alone.
    if (looped or sparse or babble) and passage.seconds > SHORTEST_CUT:
        for half in passage.halves():
            yield from _read(half, found.language, voice)
        return
    if babble:
        return
    if looped:
        found = attempt(window(passage.power, whole=True), passage.seconds, found.language)
    yield found.tokens if found.finished else _as_often_as_fits(found.tokens, passage.seconds)


def _is_babble(found: Attempt) -> bool:
    return found.certainty < SURE_LANGUAGE and (not found.finished or found.confidence < WORDLESS)


def _repeats(tokens: tuple[int, ...]) -> bool:
    return any(
        tokens[start : start + size] == tokens[start + size : start + 2 * size]
        for size in range(SHORTEST_LOOP // 2, len(tokens) // 2 + 1)
        for start in range(len(tokens) - 2 * size + 1)
    )


def _as_often_as_fits(tokens: tuple[int, ...], seconds: float) -> tuple[int, ...]:
    """An endless loop, cut to the repeats that there was time to say, and at least one."""
    for start in range(len(tokens)):
        for size in range(1, (len(tokens) - start) // 2 + 1):
            if tokens[start + size :] == tokens[start:-size]:
                return tokens[: start + size * max(1, int(USUAL_RATE * seconds - start) // size)]
    return tokens
