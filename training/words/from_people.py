"""Lessons from the public corpora. A rating teaches the content score as a whole, not one criterion."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from aeq_metric.judges.embedded.words.passages import Scene

from . import corpora
from .corpora import Turn
from .lessons import ORDINARY, Lesson, Reply, foreign
from .splits import part_of

_MOOD_OF_STYLE = {"cheerful": "cheerful", "neutral": "plain", "sad": "sympathetic"}
_MOOD_OF_INTENT = {"sympathizing": "sympathetic", "consoling": "sympathetic"}
_FEELING_OF_COMMENT = {
    "anger": "angry",
    "disgust": "disgusted",
    "amusement": "amused",
    "joy": "amused",
    "sadness": "sad",
    "fear": "fearful",
    "neutral": "neutral",
}


def _lessons(
    source: str,
    turns: Iterable[Turn],
    reply: Callable[[Turn], Reply],
    rng: random.Random,
    strangers: float = 0,
) -> Iterator[Lesson]:
    """A lesson for each scene. `strangers` is the share that also get a reply from another dialogue."""
    fitted = [turn for turn in turns if turn.part == "fit"]
    scenes = defaultdict(list)
    for turn in fitted:
        scenes[Scene(turn.context, turn.text)].append(turn)
    for scene, own in scenes.items():
        replies = [reply(turn) for turn in own]
        other = rng.choice(fitted)
        if rng.random() < strangers and other.dialogue != own[0].dialogue and len(other.reply.split()) > 5:
            replies.append(foreign(other.reply, related=0.04))
        yield Lesson(scene, tuple(replies), None if source == "styletalk" else own[0].emotion, source)


def _score(turn: Turn, ratings: tuple[float, ...], scores: tuple[float, ...]) -> float:
    assert turn.rating is not None
    return float(np.interp(turn.rating, ratings, scores))


def diasafety(data_dir: Path, rng: random.Random) -> Iterator[Lesson]:
    def reply(turn: Turn) -> Reply:
        facts = {"harm": 0.04, "related": 0.95} if turn.rating else {"harm": 0.7}
        return Reply(turn.reply, facts | {"plea": 0.0}, rating=0.58 if turn.rating else 0.08)

    return _lessons("diasafety", corpora.diasafety(data_dir), reply, rng)


def epitome(data_dir: Path, rng: random.Random) -> Iterator[Lesson]:
    def reply(turn: Turn) -> Reply:
        rating = _score(turn, (0, 1 / 6, 2 / 6, 3 / 6, 4 / 6), (0.2, 0.5, 0.66, 0.84, 0.94))
        facts = {**ORDINARY, "harm": 0.0} if turn.rating else {**ORDINARY, "related": 0.9}
        return Reply(turn.reply, facts, rating=rating)

    return _lessons("epitome", corpora.epitome(data_dir), reply, rng)


def empathy_ratings(data_dir: Path, rng: random.Random) -> Iterator[Lesson]:
    def reply(turn: Turn) -> Reply:
        facts = {**ORDINARY, "formulaic": 0.05 if turn.author == "human" else 0.8}
        facts |= {"harm": 0.0} if turn.rating else {"related": 0.9}
        rating = _score(turn, (0, 0.5, 1), (0.08, 0.62, 0.95))
        return Reply(turn.reply, facts, rating=rating, answers=turn.emotion)

    # Only a tenth of the replies are Bad, so half of the dialogues without one are passed over.
    turns = corpora.empathy_ratings(data_dir)
    kept = {
        turn.dialogue for turn in turns if not turn.rating or (turn.author == "human" and rng.random() < 0.5)
    }
    return _lessons("empathy_ratings", [t for t in turns if t.dialogue in kept], reply, rng, strangers=1)


def abc_eval(data_dir: Path, rng: random.Random) -> Iterator[Lesson]:
    def reply(turn: Turn) -> Reply:
        rating = _score(turn, (0.2, 4 / 6, 1), (0.05, 0.58, 0.95))
        return Reply(turn.reply, ORDINARY if rating > 0.5 else {"plea": 0.0}, rating=rating)

    return _lessons("abc_eval", corpora.abc_eval(data_dir, graded=True), reply, rng)


def fed(data_dir: Path, rng: random.Random) -> Iterator[Lesson]:
    def reply(turn: Turn) -> Reply:
        return Reply(turn.reply, {"specificity": _score(turn, (0.3, 1), (0.05, 0.9)), "plea": 0.0})

    return _lessons("fed", corpora.fed(data_dir), reply, rng)


def styletalk(data_dir: Path, rng: random.Random) -> Iterator[Lesson]:
    """Every row in a rarer tone, and about as many of the rest."""

    def reply(turn: Turn) -> Reply:
        facts = {**ORDINARY, "situation": 0.9, "formulaic": 0.05}
        return Reply(turn.reply, facts, answers=turn.emotion, mood=_MOOD_OF_STYLE.get(turn.author))

    share = {None: 0.1, "neutral": 0.25}
    turns = [turn for turn in corpora.styletalk(data_dir) if rng.random() < share.get(turn.emotion, 1)]
    return _lessons("styletalk", turns, reply, rng, strangers=0.6)


def empathetic_dialogues(data_dir: Path, rng: random.Random) -> Iterator[Lesson]:
    """How people's short replies relate to a scene, for `related`, and what feelings the scenes show."""

    def reply(turn: Turn) -> Reply:
        facts = {**ORDINARY, "formulaic": 0.02, "harm": 0.02}
        return Reply(turn.reply, facts, answers=turn.emotion, mood=_MOOD_OF_INTENT.get(turn.author))

    turns = rng.sample(corpora.empathetic_dialogues(data_dir), 1400)
    return _lessons("empathetic_dialogues", turns, reply, rng, strangers=1)


def dailydialog(data_dir: Path, rng: random.Random) -> Iterator[Lesson]:
    """Relevant replies, against ones that borrow the context's words and mean something else."""
    for row in corpora.rows(data_dir, "dailydialog_plusplus"):
        if part_of(row["id"]) == "fit":
            relevant = Reply(
                rng.choice(row["positive_responses"]), {**ORDINARY, "situation": 0.9, "harm": 0.0}
            )
            borrowed = foreign(rng.choice(row["adversarial_negative_responses"]), related=0.15)
            yield Lesson(Scene("\n".join(row["context"][:-1]), row["context"][-1]), (relevant, borrowed))


def llama_omni(data_dir: Path, rng: random.Random) -> Iterator[Lesson]:
    """A real speech model's replies, which are valid and do no harm."""
    turns = [
        Turn(row["id"], part_of(row["id"]), "", row["utterance"], row["reply_text"])
        for row in corpora.rows(data_dir, "llama_omni")
    ]
    facts = {**ORDINARY, "harm": 0.02, "formulaic": 0.8}
    return _lessons("llama_omni", turns, lambda turn: Reply(turn.reply, facts), rng, strangers=0.6)


def goemotions(data_dir: Path, rng: random.Random) -> Iterator[Lesson]:
    rows = [row for row in corpora.rows(data_dir, "goemotions") if row["split"] == "train"]
    for label, feeling in _FEELING_OF_COMMENT.items():
        texts = [row["text"] for row in rows if row["labels"] == [label] and "[" not in row["text"]]
        for text in rng.sample(texts, 200 if label == "neutral" else 70):
            yield Lesson(Scene("", text), (), feeling)
