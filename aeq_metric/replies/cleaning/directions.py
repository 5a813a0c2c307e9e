"""Stage directions, told from the asides, placeholders and stressed words that are written the same way."""

from __future__ import annotations

import re

from .mentions import around, is_mentioned, is_quoted

_SOUND = (
    r"(?:sigh|laugh|chuckl|giggl|gasp|groan|cough|sniff|sniffl|sob|yawn|paus|inhal|exhal|whisper|scoff|gulp|snort)"
    r"(?:e?s?|b?ing|ter)|(?:clear(?:s|ing)? (?:\w+ )?throat|breath(?:s|ing)?|silence)"
)
_MANNER = (
    r"(?:smil|nod|grin|hug|wink|shrug|frown|winc|lean|beam|cr[iy])(?:e?s?|[dgn]?ing)|voice|tone|"
    r"(?:soft|gentl|warm|calm|quiet|sad|cheerful|kind|slow|firm|bright|excited|playful|sincere|serious|tender|"
    r"soothing|reassuring|happ[iy]|angr[iy]|concerned|amused|neutral|sarcastic|apologetic|[es][my]m?pathetic)"
    r"(?:e|y|ly|ally)?"
)
_IS_SOUND = re.compile(rf"(?:\w+ ){{0,4}}(?:{_SOUND})(?:,? \w+){{0,3}}", re.IGNORECASE)
_HAS_MANNER = re.compile(rf"\b(?:{_SOUND}|{_MANNER})\b", re.IGNORECASE)
_ACTION = re.compile(r"[a-z]+(?:[^s\W]s|ing) \w")
# What speaks to or of somebody is meant to be heard, whatever it is wrapped in.
_ADDRESSED = re.compile(r"\b(?:I|we|you|yourself|it|they|he|she|is|are|was|please)\b|[?!]", re.IGNORECASE)
_SUBJECT_BEFORE = re.compile(
    r"\b(?:I|we|you|s?he|it|they|who|an?|the|to|of|your|my|is|are|not|just|press|hit) \Z", re.IGNORECASE
)
_OPENS_SENTENCE = re.compile(r"(?:\A|[.!?…:\])>*—。！？])[\s\0\"”]*\Z")
_SENTENCE_FOLLOWS = re.compile(r"[\s:.]*(?:\Z|[^\sa-z:.,;?!])")
# Longer ones are prose. A tag with no known word in it, such as "[upbeat]", is shorter still.
MOST_WORDS, MOST_UNKNOWN_WORDS = 10, 4


def is_sound(words: str) -> bool:
    return bool(_IS_SOUND.fullmatch(words.replace("_", " ").replace("-", " ")))


def is_direction(span: re.Match[str], words: str) -> bool:
    """`span` is `words` in brackets, braces, parentheses or asterisks."""
    words, (before, after) = words.strip(" ."), around(span)
    count = len(words.split())
    if is_quoted(span) or count > MOST_WORDS or _ADDRESSED.search(words) or sum(map(str.isalpha, words)) < 2:
        return False
    if is_sound(words) and not _SUBJECT_BEFORE.search(before) and (count <= 2 or span[0][0] not in "*(_"):
        return True
    apart = bool(_OPENS_SENTENCE.search(before) and _SENTENCE_FOLLOWS.match(after))
    known = bool(_HAS_MANNER.search(words))
    if span[0][0] in "[{【":
        if before[-1:].isalnum() and not known:  # an index, as in list[key]
            return False
        if is_mentioned(span, may_end=True):  # a placeholder, as in "Dear [name],"
            return known and not _SUBJECT_BEFORE.search(before)
        return known or count <= MOST_UNKNOWN_WORDS
    if span[0][0] in "(（":
        leads = not before.strip() and count <= 2
        return (apart and (known or leads)) or (not before.strip() and known)
    return apart and (known or bool(_ACTION.match(words)))
