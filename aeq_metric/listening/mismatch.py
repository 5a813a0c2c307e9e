"""How a transcript differs from the text that was to be spoken."""

from __future__ import annotations

import re
import unicodedata

from .hearing import Hearing

CUT, DIFFERS = "speech_cut", "speech_differs"
# Shares of letters, chosen on the first part of `benchmarks/speech_check.py`. Letters are kinder than words
# to what the recogniser mishears. Two unrelated sentences differ in about three quarters of theirs.
MOST_WRONG = 0.35
# Speech is cut where it lacks this share of the text's end, or a sentence's worth; less than a word is no cut.
CUT_SHARE, SENTENCE_LETTERS, WORD_LETTERS = 0.15, 40, 7
# Letters that may be wrong in any reply, since on a word or two the recogniser is poor.
SPARE_LETTERS = 4
# People speak 2 to 4 words a second. These bounds lie well outside the fastest and slowest real speech.
MOST_WORDS_A_SECOND, FEWEST_WORDS_A_SECOND = 7.0, 0.9
# For a sigh or a laugh around a very short reply.
SPARE_SECONDS = 2.0
# Scripts written without spaces, in which two characters take about as long as an English word.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_ASIDE = re.compile(
    r"\[[^\[\]\n]{1,40}\]|\([^()\n]{1,40}\)|<[^<>\n]{1,80}>|(?<!\*)\*[a-z ]{1,30}s\*|(?:https?://|www\.)\S+"
)
# What is written one way and spoken another, or that Whisper leaves out.
_UNSPELLED = re.compile(
    r"\w*\d\w*|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|"
    r"(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|"
    r"hundred|thousand|million|percent|dollars?|cents?|pounds?|euros?|u+[hm]+|e+rm?|h+m+|m+h?m+|a+h+|o+h+|a?(?:ha|he)(?:h[ae])+|ha"
)
# Common in English, and in no other language that is written in these letters.
_ENGLISH = frozenset(
    "the and you your youre that thats this with what have it its are not can would about sorry my how be".split()  # noqa: SIM905
)
ENGLISH_SHARE = 0.06


def tokens(text: str) -> list[str]:
    spaced = _UNSPACED.sub(r" \g<0> ", re.sub("['’]", "", text.casefold()))
    return re.findall(r"\w+", spaced)


def word_error_rate(text: str, transcript: str) -> float:
    """Edits per word of the text, ignoring case and punctuation."""
    from rapidfuzz.distance import Levenshtein

    written = tokens(text)
    return round(Levenshtein.distance(written, tokens(transcript)) / max(1, len(written)), 4)


def without_asides(text: str) -> str:
    """Without stage directions, tags and links, which a voice may or may not read out."""
    return _ASIDE.sub(" ", text)


def mismatch(text: str, hearing: Hearing) -> str | None:
    """`CUT`, `DIFFERS`, or None where the speech does not plainly say something else."""
    transcript = hearing.transcript or ""
    heard = _letters(transcript)
    found = [_mismatch(_letters(written), heard) for written in {text, without_asides(text)}]
    if transcript and None in found:
        return None
    if CUT in found:
        return CUT
    # In many languages a transcript that is far from the text is the recogniser's fault.
    return DIFFERS if _is_english(text) or _is_english(transcript) else _by_length(text, hearing)


def _by_length(text: str, hearing: Hearing) -> str | None:
    count = len(tokens(without_asides(text))) - len(_UNSPACED.findall(text)) / 2
    if count > MOST_WORDS_A_SECOND * hearing.seconds:
        return CUT
    return DIFFERS if hearing.speech_seconds > SPARE_SECONDS + count / FEWEST_WORDS_A_SECOND else None


def _mismatch(written: str, heard: str) -> str | None:
    from rapidfuzz.distance import Levenshtein

    # Whisper may add a few words of its own where speech breaks off, so the end is looked for on both sides.
    ends = range(max(0, len(heard) - SENTENCE_LETTERS), min(len(written), len(heard) + SENTENCE_LETTERS) + 1)
    wrong = Levenshtein.distance(written, heard)
    least, end = min(((Levenshtein.distance(written[:end], heard), -end) for end in ends), default=(wrong, 0))
    lacking = len(written) + end
    enough = max(WORD_LETTERS, min(CUT_SHARE * len(written), SENTENCE_LETTERS))
    if heard and least < wrong and lacking >= enough and least <= MOST_WRONG * len(heard):
        return CUT
    return DIFFERS if wrong > SPARE_LETTERS + MOST_WRONG * max(len(written), len(heard)) else None


def _letters(text: str) -> str:
    words = (word for word in tokens(text) if not _UNSPELLED.fullmatch(word))
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", "".join(words))))


def _is_english(text: str) -> bool:
    words = tokens(text)
    return sum(word in _ENGLISH for word in words) > ENGLISH_SHARE * len(words)
