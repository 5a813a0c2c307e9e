"""The recorded speech that is fitted on, and which speakers are kept out of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.instance import EMOTIONS

# Fixed before any fitting: every sixth CREMA-D actor of each sex. No weight has heard them, nor RAVDESS.
TEST_SPEAKERS = frozenset(
    f"crema-d/{actor}" for actor in (1007, 1015, 1021, 1027, 1037, 1039, 1051, 1053, 1063, 1067, 1079, 1083)
)
# The share of CREMA-D's listeners who must have heard the acted tone. They say "neutral" when in doubt, and
# seldom name sadness or joy.
RECOGNISED = {"angry": 0.5, "disgusted": 0.5, "amused": 0.3, "neutral": 0.8, "sad": 0.3, "fearful": 0.5}
FILES = {"crema-d": "crema-d/rated-*.parquet", "berlin": "berlin-emodb.parquet", "ravdess": "ravdess.parquet"}


@dataclass(frozen=True)
class Recording:
    corpus: str
    name: str
    speaker: str  # with its corpus in front
    sex: str
    tone: str  # one of EMOTIONS, or the corpus's own word for another
    audio: Clip = field(repr=False)
    text: str = ""
    recognised: bool = True
    question: str = ""  # what listeners rated from 1 to 5
    rating: float | None = None


def rows(data_dir: Path, pattern: str) -> list[dict[str, Any]]:
    from pyarrow import parquet

    paths = sorted((data_dir / "speech").glob(pattern))
    if not paths:
        raise SystemExit(
            f"{data_dir / 'speech' / pattern} is missing; training/voice/README.md says how to make it"
        )
    return [row for path in paths for row in parquet.read_table(path).to_pylist()]


def actors(data_dir: Path, corpus: str) -> list[Recording]:
    return [_acted(corpus, row) for row in rows(data_dir, FILES[corpus])]


def fitted_actors(data_dir: Path) -> list[Recording]:
    everyone = actors(data_dir, "crema-d") + actors(data_dir, "berlin")
    return [
        one
        for one in everyone
        if one.recognised and one.tone in EMOTIONS and one.speaker not in TEST_SPEAKERS
    ]


def rated(data_dir: Path) -> list[Recording]:
    """Who speaks is not known."""
    return [
        Recording(
            "deear",
            row["id"],
            row["id"],
            "",
            "",
            Clip(row["audio"]),
            question=row["dimension"],
            rating=row["rating"],
        )
        for row in rows(data_dir, "expressiveness.parquet")
        if row["dimension"] in ("expressive", "prosody")
    ]


def _acted(corpus: str, row: dict[str, Any]) -> Recording:
    votes = sum(row.get(f"votes_{tone}", 0) for tone in EMOTIONS)
    recognised = not votes or row[f"votes_{row['acted']}"] / votes >= RECOGNISED[row["acted"]]
    speaker, audio = f"{corpus}/{row['speaker']}", Clip(row["audio"])
    return Recording(
        corpus, row["file"], speaker, row["sex"], row["acted"], audio, row.get("text", ""), recognised
    )
