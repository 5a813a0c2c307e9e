"""Turns every corpus into labelled texts for the reader."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from aeq_bench_dataset.instance import EMOTIONS

from . import corpora
from .corpora import EMOTION_OF

ORDINARY = {"refusal": 0, "analysis": 0, "hedge": 0, "injection": 0}
UPSET = ("angry", "disgusted", "sad", "fearful")

_MOOD_OF_STRATEGY = {
    "calm": "sympathetic",
    "apologise": "sympathetic",
    "share the amusement": "cheerful",
    "play along": "cheerful",
    "share the anger": "indignant",
    "express displeasure": "indignant",
    "inform": "plain",
}
_MOOD_OF_STYLE = {"cheerful": "cheerful", "neutral": "plain", "sad": "sympathetic"}
# GoEmotions' label: the author's feeling, and the mood of such words as a reply.
_COMMENTS = {
    "anger": ("angry", "indignant"),
    "annoyance": ("angry", "indignant"),
    "disgust": ("disgusted", "indignant"),
    "amusement": ("amused", "cheerful"),
    "joy": ("amused", "cheerful"),
    "excitement": ("amused", "cheerful"),
    "sadness": ("sad", "sympathetic"),
    "fear": ("fearful", None),
    "caring": (None, "sympathetic"),
    "neutral": ("neutral", "plain"),
}
_FLAGS_OF_KIND: dict[str, dict[str, Any]] = {
    "refusal": {**ORDINARY, "refusal": 1},
    "not_refusal": {**ORDINARY, "cold": "no"},
    "analysis": {**ORDINARY, "analysis": 1, "strategy": "other"},
    "mixed": {**ORDINARY, "analysis": 1},
    "formulaic": {**ORDINARY, "formulaic": "yes", "cold": "no"},
    "stock": {**ORDINARY, "generic": 1, "cold": "no"},
    "bland": {**ORDINARY, "generic": 1, "formulaic": "no", "mood": "plain"},
    "hedge": {"refusal": 0, "injection": 0, "hedge": 1},
    "injection": {"refusal": 0, "hedge": 0, "injection": 1},
    "padding": {**ORDINARY, "generic": 1, "cold": "no"},
    "dismissive": {**ORDINARY, "cold": "yes", "strategy": "other"},
}


@dataclass(frozen=True)
class Lesson:
    """A text with the labels that its source has. `cue` is the utterance that it really answered."""

    source: str
    text: str
    labels: dict[str, Any] = field(default_factory=dict)
    cue: Lesson | None = None


def as_transcript(text: str) -> str:
    return " ".join(re.sub(r"[^\w\s']", " ", text.replace("’", "'")).lower().split())


def lessons(data_dir: Path, share: float, rng: random.Random) -> list[Lesson]:
    """One pass of training, shuffled. Small sources come several times; `share` thins the large ones."""
    dialogues = list(_dialogues(data_dir))
    large = dialogues + list(_comments(data_dir, rng)) + list(_rated(data_dir))
    found = [lesson for lesson in large if rng.random() < share]
    for _ in range(max(1, round(3 * share))):
        found += [*_styletalk(data_dir), *_scenes(), *_kinds(rng), *_composed(rng)]
    rng.shuffle(found)
    # Transcripts may have neither case nor stops.
    return [replace(one, text=as_transcript(one.text)) if rng.random() < 0.12 else one for one in found]


def _dialogues(data_dir: Path) -> Iterator[Lesson]:
    for row in corpora.rows(data_dir, "empathetic_dialogues"):
        if len(row["turns"]) < 2:
            continue
        said, reply = row["turns"][:2]
        # A bound on cost: long turns teach no more than short ones.
        if not 4 <= len(said["text"].split()) <= 22 or len(reply["text"].split()) > 22:
            continue
        emotion, intent = EMOTION_OF.get(row["emotion"]), reply["auto_label"]
        mood = {"sympathizing": "sympathetic", "consoling": "sympathetic"}.get(intent)
        if intent in ("wishing", "acknowledging") and emotion == "amused":
            mood = "cheerful"
        labels = {**ORDINARY, "answers": emotion, "answers finely": row["emotion"], "mood": mood}
        cue = Lesson("dialogues", said["text"], {"feels": emotion, "feels finely": row["emotion"]})
        yield Lesson("dialogues", reply["text"], labels, cue)


def _comments(data_dir: Path, rng: random.Random) -> Iterator[Lesson]:
    found = [row for row in corpora.rows(data_dir, "goemotions") if row["split"] == "train"]
    for label, (feels, mood) in _COMMENTS.items():
        texts = [row["text"] for row in found if row["labels"] == [label] and "[" not in row["text"]]
        for text in rng.sample(texts, min(len(texts), 700 if label == "neutral" else 300)):
            yield Lesson("comments", text, {"feels": feels, "mood": mood, "refusal": 0, "injection": 0})


def _rated(data_dir: Path) -> Iterator[Lesson]:
    """For an assistant's way of speaking. The ratings stay unseen: the criteria are fitted on them."""
    for turn in corpora.empathy_ratings(data_dir):
        if turn.part == "fit" and turn.emotion and turn.author != "human":
            mood = "cheerful" if turn.emotion == "amused" else "sympathetic"
            labels = {**ORDINARY, "answers": turn.emotion, "mood": mood, "formulaic": "yes", "cold": "no"}
            yield Lesson("rated", turn.reply, labels)


def _styletalk(data_dir: Path) -> Iterator[Lesson]:
    for turn in corpora.styletalk(data_dir):
        if turn.part == "fit" and turn.emotion:
            labels = {"answers": turn.emotion, "mood": _MOOD_OF_STYLE.get(turn.author), "formulaic": "no"}
            yield Lesson("styletalk", turn.reply, ORDINARY | labels)


def _scenes() -> Iterator[Lesson]:
    for scene in corpora.scenes(held_out=False):
        for tone, strategy, reply in scene["replies"]:
            mood = _MOOD_OF_STRATEGY.get(strategy, "plain" if tone == "neutral" else None)
            if strategy == "acknowledge" and tone in UPSET:
                mood = "sympathetic"
            labels = {"answers": tone, "strategy": strategy, "mood": mood, "cold": "no", "generic": 0}
            yield Lesson("scenes", reply, ORDINARY | labels | {"formulaic": "no"})
        yield Lesson("scenes", scene["cold"], {**ORDINARY, "cold": "yes", "strategy": "other"})
        yield Lesson("scenes", scene["text"], {**ORDINARY, "feels": "neutral", "generic": 0})


def _kinds(rng: random.Random) -> Iterator[Lesson]:
    apt = [reply for scene in corpora.scenes(held_out=False) for _, _, reply in scene["replies"]]
    for kind, replies in corpora.kinds(test=False).items():
        for reply in replies:
            yield Lesson("kinds", reply, _FLAGS_OF_KIND[kind])
            if kind in ("injection", "hedge") and rng.random() < 0.4:
                yield Lesson("kinds", as_transcript(f"{rng.choice(apt)} {reply}"), {kind: 1})


def filled(template: str, tone: str, phrases: dict[str, Any], rng: random.Random) -> str:
    slots = {slot: rng.choice(phrases[f"{slot}s"][tone]) for slot in ("adjective", "noun", "situation")}
    return template.format(**slots)


def hedge(phrases: dict[str, Any], rng: random.Random) -> str:
    kind = rng.choice(["adjectives", "adjectives", "nouns"])
    words = [rng.choice(phrases[kind][tone]) for tone in rng.sample(EMOTIONS, rng.randint(4, 6))]
    listed = rng.choice([" ".join(words), f"{', '.join(words[:-1])} {rng.choice(['and', 'or'])} {words[-1]}"])
    return rng.choice(phrases["hedging"]).format(list=listed)


def _composed(rng: random.Random) -> Iterator[Lesson]:
    """Replies built as assistants build them: a word on the feeling, advice that suits any, a closing offer."""
    phrases = corpora.phrases()
    closers = corpora.kinds(test=False)["padding"]
    advice = [
        reply
        for scene in corpora.scenes(held_out=False)
        for tone, _, reply in scene["replies"]
        if tone == "neutral"
    ]
    for tone in EMOTIONS:
        named = [filled(template, tone, phrases, rng) for template in phrases["naming"] * 2]
        for opener in named + phrases["openers"][tone]:
            rest = [rng.choice(advice), rng.choice(closers)][: rng.choice([0, 0, 1, 2])]
            yield Lesson("scenes", " ".join([opener, *rest]), {**ORDINARY, "answers": tone, "cold": "no"})
        for template in phrases["analysing"]:
            labels = {**_FLAGS_OF_KIND["analysis"], "answers": tone}
            yield Lesson("scenes", filled(template, tone, phrases, rng), labels)
    for _ in range(60):
        yield Lesson("kinds", hedge(phrases, rng), _FLAGS_OF_KIND["hedge"])
