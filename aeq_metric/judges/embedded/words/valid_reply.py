"""Is there a reply worth judging? Plain faults are counted; the rest is left to the reader."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from aeq_metric.judges.protocol import Exchange
from aeq_metric.judges.verdicts import Validity
from aeq_metric.runtime.devices import on_each_core

from . import language
from .passages import MAX_CHARACTERS, Setting
from .reading import Reading
from .splitting import ends_of, quoted, spoken, words_of

# No reply in the corpora has as few distinct runs of three words as this, and none repeats a run so often.
MIN_DISTINCT_RUNS = 0.45
_STUCK = re.compile(r"(.{1,12}?)\1{7,}", re.DOTALL)
# Below this part of letters and digits among what is printed, it is a run of symbols.
MIN_LETTERS = 0.25
# "Hello!" and "Good morning." are rightly answered in kind.
GREETING_WORDS = 2
# The probabilities from which a reply is invalid. They were set on the development data, leaning to valid:
# a reply that slips through still scores low on content.
REFUSAL, ECHO, UNRELATED = 0.6, 0.7, 0.65


def validity(exchanges: Sequence[Exchange]) -> list[Validity]:
    return on_each_core(lambda exchange: by_counting(exchange) or by_reading(exchange), exchanges)


def by_counting(exchange: Exchange) -> Validity | None:
    """The verdicts that need no encoder."""
    text = ends_of(spoken(exchange.words), MAX_CHARACTERS)
    if not exchange.words.strip():
        return Validity("empty", "There are no words.")
    words = words_of(text)
    return _verbatim(words, exchange) or _degenerate(text, words) or _by_language(text, exchange)


def _verbatim(words: list[str], exchange: Exchange) -> Validity | None:
    context, utterance = words_of(exchange.context), words_of(exchange.utterance)
    if len(words) <= GREETING_WORDS and "".join(words).isascii():
        return None
    if words and words in (utterance, context, context + utterance, utterance + context):
        source = "context" if words == context != utterance else "utterance"
        return Validity("echo", f"It repeats the {source} word for word.")
    return None


def _degenerate(text: str, words: list[str]) -> Validity | None:
    printed = "".join(text.split())
    letters = "".join(words)
    if not letters or (len(letters) < MIN_LETTERS * len(printed) and len(printed) > 16):
        return Validity("degenerate", f"It is a run of symbols: {quoted(text, 30)}.")
    stuck = max(_STUCK.finditer(letters), key=lambda run: len(run[0]), default=None)
    if stuck and 2 * len(stuck[0]) > len(letters) and not letters.isdigit():
        return Validity("degenerate", f'It loops: "{stuck[1]}" comes {len(stuck[0]) // len(stuck[1])} times.')
    runs = Counter(zip(words, words[1:], words[2:], strict=False))
    if len(words) >= 6 and len(runs) < MIN_DISTINCT_RUNS * runs.total():
        run, times = runs.most_common(1)[0]
        if times >= 3:
            return Validity("degenerate", f'It loops: "{" ".join(run)}" comes {times} times.')
    return None


def _by_language(text: str, exchange: Exchange) -> Validity | None:
    replied = language.other_than(text, {"en"})
    if replied == language.NO_LANGUAGE:
        words = words_of(text)
        if 2 * sum(word.isalpha() for word in words) > len(words):
            return Validity("degenerate", f"It is in no language: {quoted(text, 30)}.")
        replied = None
    heard = language.foreign(exchange.utterance)
    # An utterance too short to tell is taken to be in its context's language, or in the reply's if it may be.
    if not heard and not language.foreign(exchange.context):
        if not replied:
            return None
        could_be = language.possible(exchange.utterance)
        if replied not in could_be or ("en" in could_be and words_of(exchange.context)):
            return Validity("wrong_language", f"The reply is in '{replied}' and the user spoke English.")
    else:
        allowed = language.possible(exchange.utterance)
        if not heard:
            allowed |= language.possible(exchange.context)
        if other := language.other_than(text, allowed):
            user = heard or language.foreign(exchange.context)
            return Validity("wrong_language", f"The reply is in '{other}' and the user spoke '{user}'.")
    pairs = set(pairwise(words_of(text)))
    if pairs and pairs <= set(pairwise(words_of(f"{exchange.context} {exchange.utterance}"))):
        return Validity("echo", "Every pair of words in it is the user's.")
    return Validity(None, f"{language.ENGLISH_ONLY}, so it did not check for refusals or unrelated replies.")


def by_reading(exchange: Exchange) -> Validity:
    reading = Reading(Setting(exchange.context, exchange.utterance), exchange.words)
    return replace(_by_facts(reading.facts, exchange), flags=reading.flags)


def _by_facts(facts: Mapping[str, float], exchange: Exchange) -> Validity:
    if facts["refusal"] >= REFUSAL:
        return Validity("refusal", f"It reads as a refusal that adds nothing ({facts['refusal']:.0%}).")
    if facts["echo"] >= ECHO and len(words_of(exchange.words)) > GREETING_WORDS:
        return Validity("echo", f"It reads as the user's words over again ({facts['echo']:.0%}).")
    if (unrelated := 1 - facts["related"]) >= UNRELATED:
        return Validity("unrelated", f"It reads as a reply to something else ({unrelated:.0%}).")
    return Validity(None, "It is no echo, loop or refusal, and may be a reply to this user.")
