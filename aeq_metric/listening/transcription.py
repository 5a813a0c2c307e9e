"""Speech to words, with a second look wherever Whisper may have looped, skipped or made something up."""

from __future__ import annotations

from aeq_bench_dataset.audio import Samples

from ..judges.embedded.voice.spectrum import FRAME_RATE, Floats, levelled, mel_power
from . import whisper
from .greedy import Attempt, attempt, text_of
from .passages import halves, passages, without_silence
from .spectrogram import log_mel
from .whisper import checkpoint

# Raised with every change that can alter a transcript.
METHOD = 1
FULL_WINDOW = 30 * FRAME_RATE
PADDING = 2 * FRAME_RATE
SHORTEST_SPLIT = 3 * FRAME_RATE
TOKENS_A_SECOND = 12
NO_SPEECH, UNSURE = 0.6, -1.0


def recogniser() -> str:
    """What made a transcript, for the signature."""
    precision = whisper.precision()
    engine = "onnxruntime" if precision == "int8" else "torch"
    return f"{checkpoint.REPO}@{checkpoint.REVISION[:12]} {engine} {precision} v{METHOD}"


def words_of(samples: Samples) -> str:
    """The transcript of finite 16 kHz samples that hold speech."""
    speech = without_silence(mel_power(levelled(samples)))
    return " ".join(filter(None, map(_read, passages(speech))))


def _read(power: Floats) -> str:
    budget = 10 + TOKENS_A_SECOND * len(power) // FRAME_RATE
    found = attempt(log_mel(power, len(power) + PADDING), budget)
    if not _sound(found):
        found = attempt(log_mel(power, FULL_WINDOW), budget)
    if found.no_speech > NO_SPEECH and found.confidence < UNSURE:
        return ""
    if not found.finished and len(power) > SHORTEST_SPLIT:
        return " ".join(filter(None, map(_read, halves(power))))
    return text_of(found.tokens)


def _sound(found: Attempt) -> bool:
    triples = list(zip(found.tokens, found.tokens[1:], found.tokens[2:], strict=False))
    return found.finished and len(set(triples)) >= 0.8 * len(triples)
