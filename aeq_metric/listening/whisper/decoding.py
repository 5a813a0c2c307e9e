"""One passage to text: Whisper names the language, then writes its likeliest token until it stops."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import scipy

from ..acoustics.spectrum import Floats
from . import checkpoint, engine
from .window import Window

if TYPE_CHECKING:
    from tokenizers import Tokenizer

# Special tokens of multilingual Whisper. Every token under END is text.
END, START, ENGLISH, TRANSCRIBE, NO_SPEECH, NO_TIMESTAMPS = 50257, 50258, 50259, 50359, 50362, 50363
LANGUAGES = slice(ENGLISH, 50358)
# The decoder's 448 positions, less the prompt.
MOST_TOKENS = 444
# More tokens a second than anyone speaks. Some scripts take three tokens for a letter.
ENGLISH_RATE, OTHER_RATE = 10, 30
# In logits. Nearly all replies are English, and on a word or two Whisper's guess is poor.
ENGLISH_PRIOR = 2.0


@dataclass(frozen=True)
class Attempt:
    tokens: tuple[int, ...]
    finished: bool  # it stopped by itself
    language: int  # its token
    no_speech: float  # Whisper's probability that nobody speaks
    confidence: float = 0.0  # the mean log-probability of its tokens
    certainty: float = 1.0  # the probability of the likeliest language


def attempt(window: Window, seconds: float, language: int | None) -> Attempt:
    """Read `seconds` of speech, in `language` if that is known."""
    step = engine().start(window)
    (logits,) = step(START)
    no_speech = float(scipy.special.softmax(logits)[NO_SPEECH])
    certainty = float(scipy.special.softmax(logits[LANGUAGES]).max())
    # Told the wrong language, Whisper translates.
    language = language or _language(logits)
    most = _most_tokens(seconds, language)
    step(language)
    step(TRANSCRIBE)
    tokens: list[int] = []
    token, likelihood = NO_TIMESTAMPS, 0.0
    while token != END and len(tokens) < most:
        logits = step(token)[0, : END + 1]
        logits[_suppressed(first=not tokens)] = -np.inf
        token = int(logits.argmax())
        tokens.append(token)
        likelihood += float(scipy.special.log_softmax(logits)[token])
    text = tuple(token for token in tokens if token != END)
    return Attempt(text, token == END, language, no_speech, likelihood / len(tokens), certainty)


def forced(
    window: Window, seconds: float, tokens: Sequence[int], language: int = ENGLISH
) -> tuple[Floats, Floats]:
    """In one pass, the log-probability of each token that there was time for, and of the end before and after each."""
    given = list(tokens[: _most_tokens(seconds, language)])
    logits = engine().start(window, quantized=True)(START, language, TRANSCRIBE, NO_TIMESTAMPS, *given)
    # Asking for the language first would cost every English reply a second pass.
    if language == ENGLISH != _language(logits[0]):
        return forced(window, seconds, tokens, _language(logits[0]))
    likely = scipy.special.log_softmax(logits[3:, : END + 1], axis=1)
    return likely[np.arange(len(given)), given], likely[:, END]


def tokens_of(text: str) -> list[int]:
    return [token for token in _tokenizer().encode(f" {text}", add_special_tokens=False).ids if token < END]


def text_of(tokens: tuple[int, ...]) -> str:
    """A token can hold part of a character, which is dropped where the rest never came."""
    return str(_tokenizer().decode(list(tokens))).replace("\ufffd", "").strip()


def _language(logits: Floats) -> int:
    scores = logits[LANGUAGES].copy()
    scores[0] += ENGLISH_PRIOR
    return ENGLISH + int(scores.argmax())


def _most_tokens(seconds: float, language: int) -> int:
    return min(MOST_TOKENS, math.ceil((seconds + 1) * (ENGLISH_RATE if language == ENGLISH else OTHER_RATE)))


@cache
def _suppressed(*, first: bool) -> list[int]:
    """The symbols with which subtitles describe sounds, and at the start also an empty answer."""
    settings = json.loads(checkpoint.file("generation_config.json").read_bytes())
    tokens = settings["suppress_tokens"] + (settings["begin_suppress_tokens"] if first else [])
    return [token for token in tokens if token <= END]


@cache
def _tokenizer() -> Tokenizer:
    from tokenizers import Tokenizer

    return Tokenizer.from_file(str(checkpoint.file("tokenizer.json")))
