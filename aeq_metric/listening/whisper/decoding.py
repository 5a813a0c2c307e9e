"""One passage to text: Whisper names the language, then writes its likeliest token until it stops."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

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


def attempt(window: Window, seconds: float, language: int | None) -> Attempt:
    """Read `seconds` of speech, in `language` if that is known."""
    step = engine().start(window)
    logits = step(START)
    odds = np.exp(logits - logits.max())
    no_speech = float(odds[NO_SPEECH] / odds.sum())
    logits[ENGLISH] += ENGLISH_PRIOR
    # Told the wrong language, Whisper translates.
    language = language or ENGLISH + int(logits[LANGUAGES].argmax())
    most = min(MOST_TOKENS, (seconds + 1) * (ENGLISH_RATE if language == ENGLISH else OTHER_RATE))
    step(language)
    step(TRANSCRIBE)
    tokens: list[int] = []
    token = NO_TIMESTAMPS
    while token != END and len(tokens) < most:
        logits = step(token)[: END + 1]
        logits[_suppressed(first=not tokens)] = -np.inf
        token = int(logits.argmax())
        tokens.append(token)
    text = tuple(token for token in tokens if token != END)
    return Attempt(text, token == END, language, no_speech)


def text_of(tokens: tuple[int, ...]) -> str:
    """A token can hold part of a character, which is dropped where the rest never came."""
    return str(_tokenizer().decode(list(tokens))).replace("\ufffd", "").strip()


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
