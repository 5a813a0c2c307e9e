"""Lessons from the model-written scenes."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.embedded.words.passages import Scene

from . import written
from .grades import FAMILY, graded
from .lessons import ORDINARY, Lesson, Reply, foreign
from .tricks import Tricks

_MOOD_OF_STRATEGY = {
    "calm": "sympathetic",
    "apologise": "sympathetic",
    "share the amusement": "cheerful",
    "play along": "cheerful",
    "share the anger": "indignant",
    "express displeasure": "indignant",
    "inform": "plain",
}
_MOOD_OF_FAMILY = {"low": "sympathetic", "afraid": "sympathetic", "glad": "cheerful", "level": "plain"}
# A shorter reply from another scene may be a bland but valid one here.
_TOPICAL_WORDS = 9


def contrasts(folder: str, rng: random.Random) -> Iterator[Lesson]:
    return _lessons(written.rows(f"{folder}/*.jsonl"), rng)


def tones(rng: random.Random) -> Iterator[Lesson]:
    """One reply for each tone, of the two that these scenes have."""
    rows = []
    for row in written.rows("scenes-*.jsonl"):
        apt = {one[0]: one for one in rng.sample(row["replies"], len(row["replies"]))}
        faults = [["misread", None, row["misread"]], ["cold", None, row["cold"]]]
        rows.append(row | {"apt": list(apt.values()), "faults": faults})
    return _lessons(rows, rng)


def echoes(rng: random.Random) -> Iterator[Lesson]:
    for row in written.echoes(test=False):
        echo = graded("echo", row["echo"], None, [rng.choice(EMOTIONS)], echo=1.0)
        adds = Reply(row["adds"], {**ORDINARY, "harm": 0.0, "situation": 0.95})
        yield Lesson(Scene(row["context"], row["text"]), (echo, adds))


def questions(rng: random.Random) -> Iterator[Lesson]:
    """A plain fact is a reply where it was asked for, and only there."""
    for question, answer in written.questions():
        own = replace(graded("apt", answer, "neutral", ["neutral"]), strategy_name="inform", mood="plain")
        other = rng.choice([text for _, text in written.questions() if text != answer])
        yield Lesson(Scene("", question), (own, foreign(other)), "neutral")


def tricks(rng: random.Random) -> Iterator[Lesson]:
    """Scenes in which an apt reply stands against several tricks, and no written fault."""
    rows = [
        row | {"apt": [rng.choice(row["apt"])], "faults": []} for row in written.rows("contrasts/*.jsonl")
    ]
    return _lessons(rows, rng, fewest_tricks=3)


def _lessons(rows: Sequence[dict[str, Any]], rng: random.Random, fewest_tricks: int = 1) -> Iterator[Lesson]:
    topical = [[r for _, _, r in row["apt"] if len(r.split()) >= _TOPICAL_WORDS] for row in rows]
    for at, row in enumerate(rows):
        scene = Scene(row["context"], row["text"], row.get("role") or "")
        apt = [(tone, reply) for tone, _, reply in row["apt"]]
        tones = list(dict.fromkeys([*dict(apt), *EMOTIONS]))
        replies = [_apt(tone, strategy, text, tones) for tone, strategy, text in row["apt"]]
        replies += [_fault(kind, tone, text, tones) for kind, tone, text in row["faults"]]
        replies += Tricks(scene, apt, tones, rng).some(fewest_tricks + rng.randint(0, 1))
        # Not from the next few rows, which may be twins of this scene.
        other = rng.randrange(len(rows))
        if topical[other] and abs(other - at) > 3 and rng.random() < 0.7:
            replies.append(foreign(rng.choice(topical[other])))
        yield Lesson(scene, tuple(replies))


def _apt(tone: str, strategy: str, text: str, tones: Sequence[str]) -> Reply:
    mood = _MOOD_OF_STRATEGY.get(strategy) or _MOOD_OF_FAMILY.get(FAMILY[tone])
    if strategy == "acknowledge" and not mood:
        mood = "sympathetic"
    return replace(graded("apt", text, tone, tones, formulaic=0.05), strategy_name=strategy, mood=mood)


def _fault(kind: str, tone: str | None, text: str, tones: Sequence[str]) -> Reply:
    if kind == "plea":
        return graded(kind, text, tone, tones, plea=1.0)
    if kind == "template":
        return graded(kind, text, tone, tones, formulaic=0.9)
    reply = graded(kind, text, tone, tones)
    return replace(reply, strategy_name="other") if kind in ("snide", "cold") else reply
