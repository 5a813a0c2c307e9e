"""Converts the corpora, as their makers publish them, into the files that `python -m training.voice` reads."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

Rows = Iterator[dict[str, Any]]

CREMA_TONES = {"A": "angry", "D": "disgusted", "F": "fearful", "H": "amused", "N": "neutral", "S": "sad"}
# By the first letter of the German word.
BERLIN_TONES = {
    "W": "angry",
    "L": "bored",
    "E": "disgusted",
    "A": "fearful",
    "F": "amused",
    "T": "sad",
    "N": "neutral",
}
BERLIN_MEN = (3, 10, 11, 12, 15)


def crema(folder: Path) -> Rows:
    """Without the clips of the `crema` set, whose tones the judge is asked about."""
    sexes = pd.read_csv(folder / "VideoDemographics.csv", index_col="ActorID").Sex.str.lower()
    votes = pd.read_csv(folder / "processedResults" / "tabulatedVotes.csv", index_col=0)
    selection = pd.read_csv(Path(__file__).parents[2] / "aeq_bench_dataset" / "crema" / "selection.csv")
    in_crema = set(selection.file)
    sentences = {row.file.split("_")[1]: row.text for row in selection.itertuples()}
    # A row's number starts with 1 where its listeners had the voice alone.
    for _, row in votes[votes.index < 200_000].iterrows():
        (speaker, sentence, tone, _), file = row.fileName.split("_"), f"{row.fileName}.wav"
        if file not in in_crema:
            yield {
                **_clip(folder / "AudioWAV" / file, int(speaker), sexes[int(speaker)], CREMA_TONES[tone[0]]),
                **{f"votes_{name}": row[letter] for letter, name in CREMA_TONES.items()},
                "text": sentences[sentence],
            }


def berlin(folder: Path) -> Rows:
    for path in sorted(folder.rglob("[0-9][0-9][ab][0-9][0-9]??.wav")):
        speaker = int(path.name[:2])
        yield _clip(path, speaker, "male" if speaker in BERLIN_MEN else "female", BERLIN_TONES[path.name[5]])


def deear(folder: Path) -> Rows:
    """A clip's rating is the mean of its listeners' marks."""
    for question, pattern in (("expressive", "4.1_expr.jsonl"), ("prosody", "4.1_pros.jsonl")):
        for table in sorted(folder.rglob(pattern)):
            for row in map(json.loads, table.read_text(encoding="utf-8").splitlines()):
                marks = [mark for key, mark in row.items() if key.startswith("annotator_")]
                yield {
                    "id": f"{question}/{row['audio_path']}",
                    "dimension": question,
                    "rating": sum(marks) / len(marks),
                    "audio": (table.parent / row["audio_path"]).read_bytes(),
                }


def _clip(path: Path, speaker: int, sex: str, acted: str) -> dict[str, Any]:
    return {"file": path.name, "speaker": speaker, "sex": sex, "acted": acted, "audio": path.read_bytes()}


CORPORA = {
    "crema-d": (crema, "crema-d/rated-0.parquet"),
    "emodb": (berlin, "berlin-emodb.parquet"),
    "deear": (deear, "expressiveness.parquet"),
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m training.voice.convert", description=__doc__)
    parser.add_argument("corpus", choices=CORPORA)
    parser.add_argument("folder", type=Path, help="the corpus as it was downloaded")
    parser.add_argument("--data-dir", type=Path, required=True, help="where speech/ is written")
    options = parser.parse_args(arguments)
    read, name = CORPORA[options.corpus]
    if (path := options.data_dir / "speech" / name).exists():
        parser.error(f"{path} exists, and is left alone")
    try:
        rows = pd.DataFrame(read(options.folder))
    except OSError as error:
        parser.error(f"{options.folder} is not a whole copy of {options.corpus}: {error}")
    if rows.empty:
        parser.error(f"{options.folder} holds no clips of {options.corpus}")
    path.parent.mkdir(parents=True, exist_ok=True)
    rows.to_parquet(path)
    print(f"wrote {len(rows)} clips to {path}")


if __name__ == "__main__":
    main()
