"""Reads the public corpora and the model-written examples."""

from __future__ import annotations

import gzip
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aeq_bench_dataset import InputError

from .splits import Part, bucket_of, part_of

HERE = Path(__file__).parent
WRITTEN = HERE.parent / "written"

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


def dailydialog(data_dir: Path) -> list[Turn]:
    """Five relevant replies to each context. The matcher learns from `fit`; the first 300 contexts are `dev`."""
    turns = []
    for at, row in enumerate(rows(data_dir, "dailydialog_plusplus")):
        part: Part = "test" if part_of(row["id"]) == "test" else "dev" if at < 300 else "fit"
        said = ("\n".join(row["context"][:-1]), row["context"][-1])
        turns += [Turn(str(row["id"]), part, *said, reply) for reply in row["positive_responses"]]
    return turns


def _written(pattern: str) -> list[Any]:
    files = sorted(WRITTEN.glob(pattern))
    return [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]


def scenes(*, held_out: bool) -> list[dict[str, Any]]:
    """The reader never sees a quarter of the scenes, so that the criteria are fitted on honest readings."""
    return [scene for scene in _written("scenes-*.jsonl") if (bucket_of(scene["text"]) >= 75) == held_out]


def kinds(*, test: bool) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {} if test else phrases()["kinds"]
    for kind, reply in _written("kinds.jsonl"):
        if (part_of(reply) == "test") == test:
            found.setdefault(kind, []).append(reply)
    return found


def echoes(*, test: bool) -> list[dict[str, str]]:
    return [echo for echo in _written("echoes.jsonl") if (part_of(echo["text"]) == "test") == test]


def phrases() -> dict[str, Any]:
    return json.loads((HERE / "phrases.json").read_text("utf-8"))
