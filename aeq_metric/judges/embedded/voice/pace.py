"""How fast a reply is spoken: by ear, and by its words where those match what is heard."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from .heads import USUAL_SYLLABLE_RATE

# The ear's count is seldom a quarter off. A text that is much further off is not what was said.
MATCH_TOLERANCE = 0.3
# Both readings fall short of a true change of speed, so their weights add up to more than 1.
RATE_WEIGHT, TEMPO_WEIGHT = 0.35, 0.9

_WORD = re.compile(r"[a-z]+(?:['’][a-z]+)*|\d")
_VOWELS = re.compile(r"[aeiouy]+")
_SILENT_E = re.compile(r"(?:[^aeiouyl]|[aeiouy]l)e$|[^aeiouytd]ed$|[^aeiouyscxzgh]es$")


@dataclass(frozen=True)
class Pace:
    syllable_rate: float  # a second, without the pauses
    haste: float  # the log of how many times faster than usual it is
    text_matches: bool


def pace(words: str, measures: Mapping[str, float]) -> Pace:
    heard = measures["syllable_rate"]
    mismatch = math.log(max(syllables(words), 0.1) / measures["spoken_seconds"] / heard)
    trust = math.exp(-((mismatch / MATCH_TOLERANCE) ** 4))
    rate = heard * math.exp(trust * mismatch / 2)
    # Short syllables make one sentence quicker than another. The tempo head allows for what is said.
    haste = RATE_WEIGHT * math.log(rate / USUAL_SYLLABLE_RATE) + TEMPO_WEIGHT * math.log(measures["tempo"])
    return Pace(rate, haste, abs(mismatch) < MATCH_TOLERANCE)


def syllables(text: str) -> int:
    """An estimate from English spelling. Other scripts count for nothing, and a digit for one syllable."""
    return sum(
        max(1, len(_VOWELS.findall(word)) - bool(_SILENT_E.search(word)))
        for word in _WORD.findall(text.lower())
    )
