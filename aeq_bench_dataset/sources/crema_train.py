"""crema's training split: other actors' takes of the same sentences, in scenes with good and bad replies."""

from __future__ import annotations

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..instance import TONES, Rejected

NAME = "crema (train)"
# `clips.csv`, and a file of scenes for each sentence, named by CREMA-D's code for it.
FOLDER = Path(__file__).parent.parent / "crema" / "train"
# Whose reference is a tone's `wrong_tone`. Each reference is thus chosen once and rejected once, and anger
# and disgust, which one reply can suit, are never set against each other.
MISHEARD_AS = {"angry": "amused", "amused": "disgusted", "disgusted": "neutral", "neutral": "angry"}


def castings() -> Iterator[tuple[dict[str, str], dict[str, Any]]]:
    """Each instance's row of `clips.csv` and its written fields. The scenes use a tone's takes in turn."""
    takes: dict[tuple[str, str], list[dict[str, str]]] = {}
    with (FOLDER / "clips.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            takes.setdefault((row["file"].split("_")[1], row["emotion"]), []).append(row)
    for code in sorted({code for code, _ in takes}):
        lines = (FOLDER / f"{code}.jsonl").read_text(encoding="utf-8").splitlines()
        for number, scene in enumerate(map(json.loads, lines)):
            for tone in TONES:
                clips = takes[code, tone]
                row = {**clips[number % len(clips)], "group": f"train_{code}_{number + 1:02}"}
                yield row, _written(scene, tone)


def _written(scene: dict[str, Any], tone: str) -> dict[str, Any]:
    replies = scene["tones"]
    rejected = {
        "wrong_tone": replies[MISHEARD_AS[tone]]["reference"],
        "misread": scene["misread"],
        **replies[tone]["rejected"],
    }
    return {
        "source": NAME,
        "context": scene["context"],
        "role": scene.get("role", ""),
        "reference": replies[tone]["reference"],
        "rejected": tuple(Rejected(*one) for one in rejected.items()),
        "extra": {"manner": scene["manner"]},
    }
