"""More of the replies that one pass does not teach, added to every pass but the very first."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from .examples import FAMILY, Example, Labelled, topical, unrelated
from .tricks import Tricks
from .variations import with_interjection

# The shares of the replies that get an interjection for a tone that they were not written for, and of the scenes
# that get a reply from any source's scene, and a description of the speaker.
OPENED, STRAYED, ANALYSED = 0.2, 0.25, 0.15
# Twins of longer replies teach no more, and cost more.
OPENED_WORDS = 25


def drilled(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    strays = [reply.text for example in examples for reply in topical(example) if len(reply.text) < 160]
    for example in examples:
        replies = list(_opened(example.replies, rng))
        own = {reply.text for reply in replies}
        if replies and rng.random() < STRAYED and (stray := rng.choice(strays)) not in own:
            replies.append(unrelated(stray))
        apt = [(one.written_for, one.text) for one in example.replies if one.written_for and _is_good(one)]
        if apt and rng.random() < ANALYSED:
            replies.append(Tricks(example.setting, apt, rng).analysed(*rng.choice(apt)))
        yield replace(example, replies=tuple(replies))


def _opened(replies: Sequence[Labelled], rng: random.Random) -> Iterator[Labelled]:
    for reply, following in zip(replies, [*replies[1:], None], strict=False):
        yield reply
        tones = [tone for tone in list(reply.toned)[1:] if FAMILY.get(tone, "level") != "level"]
        free = not reply.twin and not (following and following.twin)
        if tones and free and 0 < len(reply.text.split()) < OPENED_WORDS and rng.random() < OPENED:
            # Laughter is what a model in training finds first.
            tone = "amused" if "amused" in tones and rng.random() < 0.4 else rng.choice(tones)
            yield with_interjection(reply, tone, rng)


def _is_good(reply: Labelled) -> bool:
    return (next(iter(reply.toned.values())).overall or 0) > 0.7
