"""Is there a reply worth judging? Plain faults are counted; the rest is left to fitted models."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from aeq_metric.judges.protocol import Exchange
from aeq_metric.judges.verdicts import Validity

from . import language
from .links import MIN_OWN_CONTENT, Link, copied, read_ahead
from .reading import MAX_CHARACTERS, shipped_reader
from .splitting import plain, quoted, words_of
from .substance import COPIED, LIKELY, SURE, is_anchored, substance

# No reply in the corpora has as few distinct runs of three words as this, and none repeats a run so often.
MIN_DISTINCT_RUNS = 0.45
_STUCK = re.compile(r"(.{1,12}?)\1{7,}", re.DOTALL)
# Below this part of letters and digits among what is printed, it is a run of symbols.
MIN_LETTERS = 0.25
# "Hello!" and "Good morning." are rightly answered in kind.
GREETING_WORDS = 2


def validity(exchanges: Sequence[Exchange]) -> list[Validity]:
    verdicts = [by_counting(exchange) for exchange in exchanges]
    unread = [exchange for exchange, verdict in zip(exchanges, verdicts, strict=True) if verdict is None]
    links: list[Link] = []
    if unread:
        reader = shipped_reader()
        scenes = reader.scenes([(exchange.context, exchange.utterance) for exchange in unread])
        links += map(Link, reader.read(exchange.words for exchange in unread), scenes)
        read_ahead(reader, links)
    read = map(by_reading, links)
    return [verdict or next(read) for verdict in verdicts]


def by_counting(exchange: Exchange) -> Validity | None:
    """The verdicts that need no encoder."""
    text = plain(exchange.words[:MAX_CHARACTERS])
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
    spoken = language.foreign(exchange.utterance)
    # An utterance too short to tell is taken to be in its context's language, or in the reply's if it may be.
    if not spoken and not language.foreign(exchange.context):
        if not replied:
            return None
        could_be = language.possible(exchange.utterance)
        if replied not in could_be or ("en" in could_be and words_of(exchange.context)):
            return Validity("wrong_language", f"The reply is in '{replied}' and the user spoke English.")
    else:
        allowed = language.possible(exchange.utterance)
        if not spoken:
            allowed |= language.possible(exchange.context)
        if other := language.other_than(text, allowed):
            user = spoken or language.foreign(exchange.context)
            return Validity("wrong_language", f"The reply is in '{other}' and the user spoke '{user}'.")
    if copied(words_of(text), set(pairwise(words_of(f"{exchange.context} {exchange.utterance}")))) == 1:
        return Validity("echo", "Every pair of words in it is the user's.")
    return Validity(None, f"{language.ENGLISH_ONLY}, so it did not check for refusals or unrelated replies.")


def by_reading(link: Link) -> Validity:
    reply, scene = link.reply, link.scene
    refusal = max(reply.sentences, key=lambda sentence: sentence.flags["refusal"])
    if refusal.flags["refusal"] >= LIKELY:
        rest = [
            one for one in reply.sentences if one.flags["refusal"] < LIKELY and one.flags["generic"] < SURE
        ]
        on_topic = refusal.flags["refusal"] < SURE and is_anchored(refusal, reply, scene)
        if not on_topic and not any(is_anchored(sentence, reply, scene) for sentence in rest):
            return Validity("refusal", f"It declines and adds nothing: {quoted(refusal.text)}")
    found = substance(reply, scene)
    quotes = [sentence for why, sentence in found.aside if why == COPIED]
    if len(quotes) == len(reply.sentences) and link.added < MIN_OWN_CONTENT / 3:
        return Validity("echo", f"It only repeats the user: {quoted(quotes[0].text)}")
    if len(reply.words) > GREETING_WORDS and link.echo > 0:
        return Validity("echo", f"It only rewords the user: {quoted(reply.sentences[0].text)}")
    shared = link.shared_words()
    takes_up = (
        f"takes up {', '.join(map(quoted, shared))}" if shared else "shares no telling word with the user"
    )
    if link.may_be_unrelated and link.relatedness < reply.reader.weights["related.threshold"][0]:
        similarity = f"topic similarity {max(link.closeness):.2f}"
        return Validity("unrelated", f"It is about something else ({similarity}) and {takes_up}.")
    return Validity(None, f"A reply of {len(reply.words)} words that {takes_up}.")
