"""Which language a text is in, where that can be told."""

from __future__ import annotations

import threading
from functools import cache, lru_cache
from typing import Any

from aeq_bench_dataset.instance import Instance
from aeq_metric.judges.verdicts import Unscored

from .splitting import spoken, words_of

# How many times likelier than the user's language another must be. Of 6,900 very short English replies none
# of three words or more passed 45, and none of two passed 95. One word in Latin letters may be a name.
SURE, SURE_OF_TWO_WORDS = 60.0, 150.0
SAMPLE_CHARACTERS = 2_000
NO_LANGUAGE = "zxx"
ENGLISH_ONLY = "This judge reads only English"

_loading = threading.Lock()


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _sample(text: str) -> str:
    """All of a short text, and slices from all over a long one."""
    text = spoken(text)
    if len(text) > SAMPLE_CHARACTERS:
        text = " ".join(
            text[at : at + SAMPLE_CHARACTERS // 10] for at in range(0, len(text), len(text) // 10)
        )
    return text


@lru_cache(maxsize=1024)
def _chances(sample: str) -> dict[str, float]:
    with _loading:
        identifier = _identifier()
    return dict(identifier.rank(sample))


def other_than(text: str, languages: set[str]) -> str | None:
    """The text's language code, if it is surely none of these."""
    sample = _sample(text)
    letters = [letter for letter in sample if letter.isalpha()]
    latin = 2 * sum(letter < "\u0250" for letter in letters) >= len(letters)
    words = len(words_of(sample))
    if latin and words < 2:
        return None
    sure = SURE_OF_TWO_WORDS if latin and words == 2 else SURE
    chances = _chances(sample)
    best = next(iter(chances))
    # Nigerian Pidgin shares most of its words with informal English.
    if best == "pcm" and "en" in languages:
        return None
    return best if chances[best] > sure * max(chances[language] for language in languages) else None


def foreign(text: str) -> str | None:
    """The text's language code, if it is surely a language and surely not English."""
    language = other_than(text, {"en"})
    return None if language == NO_LANGUAGE else language


def unreadable(instance: Instance, *replies: str) -> Unscored | None:
    """Why the judge cannot score these replies, if they or their scene are in another language."""
    parts = [("reply", reply) for reply in replies] + [
        ("utterance", instance.text),
        ("context", instance.situation),
    ]
    for part, text in parts:
        if other := foreign(text):
            return Unscored(
                f"this judge reads only English, and the language of the {part} is '{other}'; use a model judge"
            )
    return None


def possible(text: str) -> set[str]:
    """Every language that the text could be in; for a short text, many."""
    chances = _chances(_sample(text))
    best = max(chances.values())
    return {language for language, chance in chances.items() if chance * 10 >= best}
