"""A quick look at whether a clip says its text: Whisper is fed the text, and rates every token in one pass."""

from __future__ import annotations

import re

import numpy as np

from aeq_bench_dataset.files.audio import Samples

from .mismatch import without_asides
from .passages import passages
from .whisper.decoding import forced, text_of, tokens_of
from .whisper.window import window

# Every threshold is a log-probability, chosen on the first part of `benchmarks/speech_check.py`.
# They only decide which clips are transcribed. The true text's tokens get about -0.1 each.
SPAN, SPAN_DOUBT = 6, -2.5
# Whisper guesses much of a short ending that was cut off, so the last tokens are held to more.
TAIL, TAIL_DOUBT = 3, -1.8
# Of stopping where a passage's share of the text does. It is lower where the speech goes on.
END_DOUBT = -3.0
# One rare name must not sink its neighbours.
FLOOR = -10.0
_MARKUP = re.compile(r"(?m)^\s*(?:#+|[-•])\s|[*_`~]|[\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]")
_TYPOGRAPHY = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "—": ", ", "–": ", ", "…": ", "})


def seems_to_say(samples: Samples, text: str) -> bool:
    """False is only a doubt, which a transcript must settle."""
    left = tokens_of(" ".join(_MARKUP.sub("", without_asides(text)).translate(_TYPOGRAPHY).split()))
    pieces, ratings = passages(samples), []
    for piece in pieces:
        # Twice as fast halves the encoder's work. Whisper follows a known text so, and loses it at three times.
        likely, ends = forced(window(piece.power[::2]), piece.seconds, left)
        # A passage takes the tokens that it bears out, up to where it is likeliest to stop.
        gains = np.concatenate([[0], np.cumsum(likely - SPAN_DOUBT)])
        count = len(likely) if piece is pieces[-1] else int(np.argmax(gains + ends))
        if ends[count] < END_DOUBT:
            return False
        ratings += [max(FLOOR, likely[at]) for at in range(count) if _is_word(left[at])]
        left = left[count:]
    if not ratings or any(map(_is_word, left)):
        return False
    span = min(SPAN, len(ratings))
    worst = np.convolve(ratings, np.ones(span) / span, "valid").min()
    return bool(worst > SPAN_DOUBT and np.mean(ratings[-TAIL:]) > TAIL_DOUBT)


def _is_word(token: int) -> bool:
    """Punctuation cannot be heard. Part of a character has no text, and counts."""
    text = text_of((token,))
    return not text or any(map(str.isalnum, text))
