"""Changes to an example that must not change its labels."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator
from dataclasses import replace

from . import written
from .examples import FAMILY, Example, Labelled

# Shares of the replies that get a twin with or without an interjection, and that lose case and stops.
TWINNED, TRANSCRIBED = 0.12, 0.08
# The share of the contexts that many turns about other things follow.
BURIED = 0.02


def varied(example: Example, rng: random.Random) -> Example:
    setting = example.setting
    if setting.context and rng.random() < BURIED:
        turns = rng.sample(written.questions(), rng.randint(4, 11))
        later = "".join(f"\nUser: {question}\nAssistant: {answer}" for question, answer in turns)
        setting = replace(setting, context=setting.context + later)
    replies = tuple(one for reply in example.replies for one in _versions(reply, rng))
    return replace(example, setting=setting, replies=replies)


def _versions(reply: Labelled, rng: random.Random) -> Iterator[Labelled]:
    draw = rng.random()
    transcript = " ".join(re.sub(r"[^\w\s']", " ", reply.text.replace("’", "'")).lower().split())
    yield replace(reply, text=transcript) if draw < TRANSCRIBED / 2 else reply
    if TRANSCRIBED / 2 <= draw < TRANSCRIBED and reply.toned:
        yield replace(reply, text=transcript, twin=True)
    if draw > 1 - TWINNED and reply.toned and 0 < len(reply.text.split()) < 40:
        yield _twin(reply, rng)


def _twin(reply: Labelled, rng: random.Random) -> Labelled:
    """An interjection earns nothing, even one that suits the user's tone where the rest does not."""
    interjections = written.phrases()["interjections"]
    tone = next(iter(reply.toned)) if rng.random() < 0.7 else rng.choice(list(reply.toned))
    known = "|".join(re.escape(one.rstrip(".,!?")) for some in interjections.values() for one in some)
    if opened := re.match(rf"(?:{known})[.,!?] (\w)(.+)", reply.text):
        return _same(reply, next(iter(reply.toned)), opened[1].upper() + opened[2])
    return with_interjection(reply, tone, rng)


def with_interjection(reply: Labelled, tone: str, rng: random.Random) -> Labelled:
    word = rng.choice(
        written.phrases()["interjections"][FAMILY.get(tone) or rng.choice(["hostile", "level"])]
    )
    lower = word.endswith(",") and not re.match(r"I\b", reply.text)
    return _same(reply, tone, f"{word} {reply.text[0].lower() if lower else reply.text[0]}{reply.text[1:]}")


def _same(reply: Labelled, tone: str, text: str) -> Labelled:
    return Labelled(text, reply.facts, {tone: reply.toned[tone]}, twin=True)
