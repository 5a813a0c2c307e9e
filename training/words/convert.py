"""Turns a corpus's downloaded files into the gzipped JSON Lines that `corpora.py` reads."""

from __future__ import annotations

import argparse
import csv
import gzip
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, TextIO

from . import corpora
from .ratings import count_of, rated

Row = dict[str, Any]


def _same(keys: str) -> dict[str, str]:
    return {key: key for key in keys.split()}


# For each corpus that is fitted on, our keys and the keys that they have in its makers' files.
KEYS = {
    "diasafety": {"utterance": "context", "reply_text": "response", "label": "label"},
    "styletalk": _same("diag_id context curr_text res_text curr_emotion"),
    "llama_omni": {"id": "Qid", "utterance": "Question", "reply_text": "Response"},
    "ieval": _same("group turns"),
    "empathy_ratings": _same("id situation utterance reply author rating"),
    "abc_eval": _same("dialogue history utterance reply labels"),
    "fed": {"context": "context", "reply": "response", "ratings": "annotations"},
    "grade": _same("context utterance reply_text rating"),
    "epitome": {"group": "sp_id", "utterance": "seeker_post", "reply_text": "response_post"},
    "empathetic_dialogues": {"id": "conv_id", "text": "utterance"},
    "dailydialog_plusplus": _same("id context positive_responses adversarial_negative_responses"),
}


_READERS: dict[str, Callable[[TextIO], Any]] = {
    ".csv": lambda text: list(csv.DictReader(text)),
    ".jsonl": lambda text: list(map(json.loads, text)),
}


def converted(files: Iterable[Path], keys: dict[str, str]) -> list[Row]:
    """Every record that has these keys, however deep it lies in a file."""
    found = []
    for file in files:
        with file.open(encoding="utf-8-sig", newline="") as text:
            whole = _READERS.get(file.suffix, json.load)(text)
        found += [{ours: row[theirs] for ours, theirs in keys.items()} for row in _records(whole, keys, {})]
    return found


def _records(value: Any, keys: dict[str, str], around: Row) -> Iterator[Row]:
    """A record also has the keys of the objects around it."""
    if isinstance(value, dict):
        around, value = around | value, list(value.values())
        if around.keys() >= set(keys.values()):
            yield around
            return
    for inner in value if isinstance(value, list) else ():
        yield from _records(inner, keys, around)


def _tidied(corpus: str, rows: list[Row]) -> list[Row]:
    if corpus == "fed":
        return [row | {"reply": row["reply"].removeprefix("System: ")} for row in rows]
    if corpus == "empathetic_dialogues":  # Its files have a row for each turn, and no commas in a text.
        return [
            {"id": name, "turns": [{"text": row["text"].replace("_comma_", ",")} for row in turns]}
            for name, turns in groupby(rows, lambda row: row["id"])
        ]
    return rows


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=KEYS)
    parser.add_argument("files", type=Path, nargs="+", help="its JSON, JSON Lines or CSV files")
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument(
        "--key", action="append", default=[], metavar="OURS=THEIRS", help="where a key differs"
    )
    given = parser.parse_args(arguments)
    keys = KEYS[given.corpus] | dict(pair.split("=", 1) for pair in given.key)
    if not (rows := _tidied(given.corpus, converted(given.files, keys))):
        parser.error(f"no record has the keys {', '.join(keys.values())}; name the right ones with --key")
    out = given.data_dir / "text" / f"{given.corpus}.jsonl.gz"
    if out.exists():
        parser.error(f"{out} is already there")
    out.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(out, "wt", encoding="utf-8") as lines:
        lines.writelines(json.dumps(row) + "\n" for row in rows)
    found = {turn.id for turn in getattr(corpora, given.corpus)(given.data_dir) if rated(turn)}
    print(f"Wrote {len(rows):,} rows, with {len(found):,} of the {count_of(given.corpus):,} rated replies.")


if __name__ == "__main__":
    main()
