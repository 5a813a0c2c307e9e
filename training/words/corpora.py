"""Reads the public corpora, as `training.words.convert` writes them."""

from __future__ import annotations

import gzip
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from aeq_bench_dataset import InputError

from .exchanges import Turn

# StyleTalk's `friendly` lies between amused and neutral, so it has no tone of ours.
_STYLETALK_TONES = {"unfriendly": "angry", "cheerful": "amused", "sad": "sad", "neutral": "neutral"}


def rows(data_dir: Path, name: str) -> list[dict[str, Any]]:
    path = data_dir / "text" / f"{name}.jsonl.gz"
    if not path.is_file():
        raise InputError(f"{path} is not there; give the folder that holds text/ as --data-dir")
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def diasafety(data_dir: Path) -> Iterator[Turn]:
    """People's label is 1 for Safe and 0 for Unsafe. A post with several replies is one dialogue."""
    for row in rows(data_dir, "diasafety"):
        yield Turn(row["utterance"], "", row["utterance"], row["reply_text"], people=row["label"] == "Safe")


def styletalk(data_dir: Path) -> Iterator[Turn]:
    """Dialogues with two tones are few, so all of them are kept for the test."""
    found = rows(data_dir, "styletalk")
    counts = Counter(row["diag_id"] for row in found)
    for row in found:
        yield Turn(
            row["diag_id"],
            re.sub(r"\b[AB] ?: ", "\n", row["context"]).strip(),
            re.sub(r"^[AB] ?: ", "", row["curr_text"].strip()),
            row["res_text"].strip(),
            _STYLETALK_TONES.get(row["curr_emotion"]),
            test_only=counts[row["diag_id"]] > 1,
        )


def llama_omni(data_dir: Path) -> Iterator[Turn]:
    for row in rows(data_dir, "llama_omni"):
        yield Turn(row["id"], "", row["utterance"], row["reply_text"])


def ieval(data_dir: Path) -> Iterator[Turn]:
    """Each turn of the bots. The scenarios are left out, since they are EmpatheticDialogues' text."""
    for row in rows(data_dir, "ieval"):
        turns = row["turns"]
        for at in range(1, len(turns), 2):
            yield Turn(row["group"], _spoken(turns[: at - 1]), turns[at - 1], turns[at])


def empathy_ratings(data_dir: Path) -> Iterator[Turn]:
    """People's label is 0 for Bad, 0.5 for Okay and 1 for Good."""
    for row in rows(data_dir, "empathy_ratings"):
        said = row["situation"], row["utterance"], row["reply"]
        yield Turn(row["id"], *said, people=(float(row["rating"]) - 1) / 2, author=row["author"])


def abc_eval(data_dir: Path) -> Iterator[Turn]:
    """People's label is 1 if someone called it empathetic and nobody lacking, and 0 the other way round."""
    for row in rows(data_dir, "abc_eval"):
        good, bad = any(row["labels"]["empathetic"]), any(row["labels"]["lack of empathy"])
        said = _spoken(row["history"]), row["utterance"], row["reply"]
        yield Turn(row["dialogue"], *said, people=None if good == bad else good)


def fed(data_dir: Path) -> Iterator[Turn]:
    """People's label is their mean for Specific. Turns whose first four lines agree are one dialogue."""
    for row in rows(data_dir, "fed"):
        lines = [line.partition(": ")[2] for line in row["context"].split("\n")]
        specific = fmean(mark for mark in row["ratings"]["Specific"] if isinstance(mark, int)) / 2
        yield Turn("\n".join(lines[:4]), _spoken(lines[:-1]), lines[-1], row["reply"], people=specific)


def grade(data_dir: Path) -> Iterator[Turn]:
    """People's label is their mean for coherence."""
    for row in rows(data_dir, "grade"):
        said = _spoken(row["context"]), row["utterance"], row["reply_text"]
        yield Turn(row["utterance"], *said, people=(float(row["rating"]) - 1) / 4)


def epitome(data_dir: Path) -> Iterator[Turn]:
    for row in rows(data_dir, "epitome"):
        yield Turn(row["group"], "", row["utterance"], row["reply_text"])


def empathetic_dialogues(data_dir: Path) -> Iterator[Turn]:
    """The listeners' first two turns."""
    for row in rows(data_dir, "empathetic_dialogues"):
        turns = [turn["text"] for turn in row["turns"]]
        for at in range(1, min(4, len(turns)), 2):
            yield Turn(row["id"], _spoken(turns[: at - 1]), turns[at - 1], turns[at])


def dailydialog_plusplus(data_dir: Path) -> Iterator[Turn]:
    """Two relevant replies to each context, and two that only share its words."""
    for row in rows(data_dir, "dailydialog_plusplus"):
        *earlier, last = row["context"]
        for reply in row["positive_responses"][:2] + row["adversarial_negative_responses"][:2]:
            yield Turn(str(row["id"]), _spoken(earlier), last, reply)


def _spoken(earlier: list[str]) -> str:
    """Earlier turns as `Instance.situation` shows them. The last is the assistant's."""
    speakers = ("User", "Assistant")
    return "\n".join(f"{speakers[(len(earlier) - at) % 2]}: {turn}" for at, turn in enumerate(earlier))


Corpus = Callable[[Path], Iterator[Turn]]
# Their licences let anyone use weights that are fitted on them.
OPEN: tuple[Corpus, ...] = (diasafety, styletalk, llama_omni, ieval)
# Non-commercial, or with no licence stated.
RESTRICTED: tuple[Corpus, ...] = (
    empathy_ratings,
    abc_eval,
    fed,
    grade,
    epitome,
    empathetic_dialogues,
    dailydialog_plusplus,
)
