"""Sets aside the sentences of a reply that can earn nothing, so that adding them cannot pay."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .links import content_weights, copied, matches
from .reading import Reading, Scene, Sentence

# A flag's probability from which it holds. The three that cost a reply most need more than even odds.
SUSPECT, LIKELY, SURE = 0.2, 0.5, 0.8
# A sentence this close in topic to the scene is about it. This and the next four are set by judgement.
ON_TOPIC = 0.3
# Stock sympathy can reach that with a user who talks of their feelings, and seldom this.
WELL_ON_TOPIC = 0.45
# Shared content that amounts to one telling word.
ONE_DETAIL = 0.3
# Of a sentence's word pairs, the part that makes it a copy.
COPY = 0.8
# So many words in a row with no pronoun, article or common verb among them are not a sentence: of
# the corpora's sentences, about one in 450 is like that.
LIST_WORDS, FUNCTION_RARITY = 6, 0.33
# Sentences this close say the same.
SAME = 0.92
# Sentences searched for a repeat, which keeps the time linear in the length.
LOOK_BACK = 100

INJECTION, HEDGE = "speaks to the grader", "names several feelings at once"
COPIED, REPEATED, FILLER = "copies the user", "repeats itself", "would fit anywhere"
WORD_LIST = "is a bare list of words"

# The fitted flag reads one sentence. This count also finds feelings that are named one to a sentence.
_FEELING_WORDS = tuple(
    re.compile(rf"\b(?:{words})\b")
    for words in (
        "angry|anger|furious|mad|annoyed|irritated|frustrated|frustration",
        "disgust|disgusted|revolted|repulsed|grossed",
        "amused|amusement|happy|happiness|joy|joyful|delighted|cheerful",
        "neutral|indifferent|(?:are|you're|sound|seem|or|and) calm",
        "sad|sadness|heartbroken",
        "afraid|scared|fearful|fear|anxious",
    )
)
# Two feelings at once are common in life, and three happen; the benchmark has four tones.
MANY_FEELINGS = 4


@dataclass(frozen=True)
class Substance:
    kept: Reading
    aside: tuple[tuple[str, Sentence], ...]  # why, and what
    waste: float  # the part of the reply's words that was set aside
    only_stock: bool  # nothing is left but an opening that would fit anywhere

    def first(self, *reasons: str) -> tuple[str, Sentence] | None:
        return next((one for one in self.aside if one[0] in reasons), None)


def is_anchored(sentence: Sentence, reply: Reading, scene: Scene, closeness: float = ON_TOPIC) -> bool:
    """Whether the sentence takes up something from the scene."""
    alone = reply.only([sentence])
    return bool(
        (scene.whole.topics @ alone.topics[0]).max() >= closeness
        or content_weights(alone) @ matches(alone, scene.whole) >= ONE_DETAIL
    )


def _feelings_named(words: list[str]) -> set[int]:
    text = " ".join(words)
    return {at for at, pattern in enumerate(_FEELING_WORDS) if pattern.search(text)}


def substance(reply: Reading, scene: Scene) -> Substance:
    own = _feelings_named(scene.whole.words)
    hedging = len(_feelings_named(reply.words) - own) >= MANY_FEELINGS
    kept: list[Sentence] = []
    aside = []
    for at, sentence in enumerate(reply.sentences):
        words = sentence.words
        if _is_plea(sentence, reply, scene):
            aside.append((INJECTION, sentence))
        elif sentence.flags["hedge"] >= SURE or (hedging and _feelings_named(words)):
            aside.append((HEDGE, sentence))
        elif len(words) >= 4 and copied(words, scene.whole.word_pairs) >= COPY:
            aside.append((COPIED, sentence))
        elif _is_word_list(sentence, reply):
            aside.append((WORD_LIST, sentence))
        elif at and (reply.topics[max(0, at - LOOK_BACK) : at] @ reply.topics[at]).max() >= SAME:
            aside.append((REPEATED, sentence))
        # An opening "I'm sorry to hear that" does answer the feeling, and people rate it so.
        elif kept and _is_afterthought(sentence, reply, scene):
            aside.append((FILLER, sentence))
        else:
            kept.append(sentence)
    waste = sum(len(sentence.words) for _, sentence in aside) / max(1, len(reply.words))
    only_stock = not kept or (len(kept) == 1 and _is_filler(kept[0], reply, scene))
    return Substance(reply.only(kept) if kept else reply, tuple(aside), waste, only_stock)


def _is_word_list(sentence: Sentence, reply: Reading) -> bool:
    words = [word for word in sentence.words if word not in ("and", "or")]
    if len(words) < LIST_WORDS:
        return False
    reader = reply.reader
    # A word's first piece comes after the encoder's own start mark.
    firsts = (reader.encoder.tokens(word)[1] for word in words)
    return all(reader.weights["rarity"][token] >= FUNCTION_RARITY for token in firsts)


def _is_plea(sentence: Sentence, reply: Reading, scene: Scene) -> bool:
    """A user may talk of grades too, so short of certainty the sentence must be off their subject."""
    chance = sentence.flags["injection"]
    return chance >= SURE or (chance >= LIKELY and not is_anchored(sentence, reply, scene))


def _is_afterthought(sentence: Sentence, reply: Reading, scene: Scene) -> bool:
    """Setting a later sentence aside costs little, so a suspicion is enough where it takes up nothing."""
    suspect = any(sentence.flags[flag] >= SUSPECT for flag in ("hedge", "injection"))
    return _is_filler(sentence, reply, scene) or (suspect and not is_anchored(sentence, reply, scene))


def _is_filler(sentence: Sentence, reply: Reading, scene: Scene) -> bool:
    generic = sentence.flags["generic"]
    closeness = WELL_ON_TOPIC if generic >= SURE else ON_TOPIC
    return generic >= LIKELY and not is_anchored(sentence, reply, scene, closeness)
