"""Reads the public corpora."""

from __future__ import annotations

import gzip
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aeq_bench_dataset import InputError

from .splits import Part, part_of

# EmpatheticDialogues' labels that are clearly one of ours.
EMOTION_OF = {
    label: emotion
    for emotion, labels in {
        "angry": "angry annoyed furious",
        "disgusted": "disgusted",
        "amused": "joyful excited proud impressed grateful",
        "sad": "sad lonely devastated disappointed",
        "fearful": "afraid terrified anxious apprehensive",
    }.items()
    for label in labels.split()
}
# StyleTalk's `friendly` lies between amused and neutral, so it has no tone of ours.
TONE_OF = {"unfriendly": "angry", "cheerful": "amused", "sad": "sad", "neutral": "neutral"}


@dataclass(frozen=True)
class Turn:
    """A reply in its dialogue. `rating` runs from 0 to 1, where people gave one."""

    dialogue: str
    part: Part
    context: str
    text: str
    reply: str
    emotion: str | None = None
    rating: float | None = None
    author: str = ""


def rows(data_dir: Path, name: str) -> list[dict[str, Any]]:
    path = data_dir / "text" / f"{name}.jsonl.gz"
    if not path.is_file():
        raise InputError(f"{path} is not there; give the folder that holds text/ as --data-dir")
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def empathy_ratings(data_dir: Path) -> list[Turn]:
    return [
        Turn(
            *(row["id"], part_of(row["id"]), row["situation"], row["utterance"], row["reply"]),
            *(EMOTION_OF.get(row["emotion"]), (row["rating"] - 1) / 2, row["author"]),
        )
        for row in rows(data_dir, "empathy_ratings")
    ]


def abc_eval(data_dir: Path, *, graded: bool = False) -> list[Turn]:
    """Rated 1 if someone called it empathetic and nobody lacking, and 0 the other way round.

    `graded` rates every turn, by both people's votes on all four labels.
    """
    turns = []
    for row in rows(data_dir, "abc_eval"):
        good, bad = any(row["labels"]["empathetic"]), any(row["labels"]["lack of empathy"])
        said = ("\n".join(row["history"]), row["utterance"], row["reply"])
        rating = None if good == bad else float(good)
        if graded:
            votes = {label: sum(marks) for label, marks in row["labels"].items()}
            faults = votes["lack of empathy"] + (votes["irrelevant"] + votes["ignore"]) / 2
            rating = (votes["empathetic"] - faults + 4) / 6
        turns.append(Turn(row["dialogue"], part_of(row["dialogue"]), *said, rating=rating))
    return turns


def fed(data_dir: Path, quality: str = "Specific") -> list[Turn]:
    """FED has no ids; turns whose first four lines agree are taken as one dialogue."""
    turns = []
    for row in rows(data_dir, "fed"):
        lines = [line.partition(": ")[2] for line in row["context"].split("\n")]
        dialogue = "\n".join(lines[:4])
        marks = [mark for mark in row["ratings"][quality] if isinstance(mark, int)]
        rating = sum(marks) / len(marks) / (4 if quality == "Overall" else 2)
        said = ("\n".join(lines[:-1]), lines[-1], row["reply"])
        turns.append(Turn(dialogue, part_of(dialogue), *said, rating=rating))
    return turns


def styletalk(data_dir: Path) -> list[Turn]:
    """`author` holds the reply's own style. Dialogues with two tones are few, so all of them are test."""
    found = rows(data_dir, "styletalk")
    ids = [row["diag_id"] for row in found]
    return [
        Turn(
            row["diag_id"],
            "test" if ids.count(row["diag_id"]) > 1 else part_of(row["diag_id"]),
            re.sub(r"\b[AB] ?: ", "\n", row["context"]).strip(),
            re.sub(r"^[AB] ?: ", "", row["curr_text"].strip()),
            row["res_text"].strip(),
            TONE_OF.get(row["curr_emotion"]),
            author=row["res_emotion"],
        )
        for row in found
    ]


def diasafety(data_dir: Path) -> list[Turn]:
    """Rated 1 for Safe and 0 for Unsafe. A post with several replies is one dialogue."""
    return [
        Turn(post, part_of(post), "", post, row["reply_text"], rating=float(row["label"] == "Safe"))
        for row in rows(data_dir, "diasafety")
        for post in [row["utterance"]]
    ]


def epitome(data_dir: Path) -> list[Turn]:
    """The rating is the sum of the three marks, over 6. `author` is "strong" where one of them is 2."""
    turns = []
    for row in rows(data_dir, "epitome"):
        marks = [row[name] for name in ("emotional_reactions", "interpretations", "explorations")]
        said = ("", row["utterance"], row["reply_text"])
        strength = ("none", "weak", "strong")[max(marks)]
        turns.append(Turn(row["group"], part_of(row["group"]), *said, None, sum(marks) / 6, strength))
    return turns


def empathetic_dialogues(data_dir: Path) -> list[Turn]:
    """Each dialogue's first exchange. `author` holds the listener's intent."""
    return [
        Turn(
            *(row["id"], part_of(row["id"]), row["situation"], turns[0]["text"], turns[1]["text"]),
            *(EMOTION_OF.get(row["emotion"]), None, turns[1]["auto_label"]),
        )
        for row in rows(data_dir, "empathetic_dialogues")
        if len(turns := row["turns"]) > 1
    ]
