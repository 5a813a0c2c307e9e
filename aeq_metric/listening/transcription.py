"""Speech to words, with a second look wherever Whisper may have looped, skipped or made something up."""

from __future__ import annotations

from collections.abc import Iterator

from aeq_bench_dataset.audio import Samples

from ..judges.embedded.voice.spectrum import FRAME_RATE, Floats, levelled, mel_power
from . import whisper
from .greedy import Attempt, attempt, text_of
from .passages import halves, passages, without_silence
from .whisper import checkpoint
from .whisper.window import window

# Raised with every change that can alter a transcript.
METHOD = 2
# English runs at about 4 tokens a second once its pauses are shortened. Well under half of that means
# that Whisper has skipped something, as it does with a phrase that is said over and over.
USUAL_RATE, SPARSE_RATE = 4.0, 1.5
# Tokens in a run that is one thing said twice or more. A shorter one is ordinary, as in "very, very".
SHORTEST_LOOP = 6
# A passage this short may hold no pause, and is never cut.
SHORTEST_CUT = 3 * FRAME_RATE
# Words are made up where Whisper both doubts that anyone speaks and is unsure of them. Its authors' limits
# are 0.6 and -1, which let through what it writes for beeps and bursts of noise.
NO_SPEECH, UNSURE = 0.4, -0.5


def recogniser() -> str:
    """What made a transcript, for the signature."""
    precision = whisper.precision()
    engine = "onnxruntime" if precision == "int8" else "torch"
    return f"{checkpoint.REPO}@{checkpoint.REVISION[:12]} {engine} {precision} v{METHOD}"


def words_of(samples: Samples) -> str:
    """The transcript of finite 16 kHz samples."""
    speech = without_silence(mel_power(levelled(samples)))
    texts = (text_of(tokens) for passage in passages(speech) for tokens in _read(passage, None))
    return " ".join(text for text in texts if text)


def _read(power: Floats, language: int | None) -> Iterator[tuple[int, ...]]:
    """A doubtful passage is read again in halves: a loop that was spoken is in both, Whisper's own is not."""
    seconds = len(power) / FRAME_RATE
    found = attempt(window(power), seconds, language)
    if _made_up(found):
        return
    looped = not found.finished or _repeats(found.tokens)
    if len(power) > SHORTEST_CUT and (looped or len(found.tokens) < SPARSE_RATE * seconds):
        for half in halves(power):
            yield from _read(half, found.language)
    elif not looped:
        yield found.tokens
    elif not _made_up(found := attempt(window(power, whole=True), seconds, found.language)):
        yield found.tokens if found.finished else _as_often_as_fits(found.tokens, seconds)


def _made_up(found: Attempt) -> bool:
    return found.no_speech > NO_SPEECH and found.confidence < UNSURE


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
