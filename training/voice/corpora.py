"""The acted speech that the heads are fitted on, and which speakers are kept out of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.instance import EMOTIONS

# Fixed before any fitting: every sixth CREMA-D actor of each sex, and the last two of RAVDESS.
# No shipped weight has heard them.
TEST_SPEAKERS = frozenset(
    [f"crema-d/{actor}" for actor in (1007, 1015, 1021, 1027, 1037, 1039, 1051, 1053, 1063, 1067, 1079, 1083)]
    + ["ravdess/11", "ravdess/12"]
)
# Left out while designs were compared, and fitted on in the end.
DEV_SPEAKERS = frozenset(
    [f"crema-d/{actor}" for actor in (1001, 1003, 1012, 1019, 1028, 1034, 1042, 1047, 1058, 1064)]
    + ["ravdess/9", "ravdess/10", "piper/norman", "piper/cori"]
)
# The same fit without RAVDESS and DEV_SPEAKERS, for the benchmark's row on a corpus left out whole.
HEADS_WITHOUT_RAVDESS = Path(__file__).with_name("heads-without-ravdess.safetensors")

_FILES = {
    "crema-d": ("crema-d/rated-0.parquet", "crema-d/rated-1.parquet"),
    "ravdess": ("ravdess.parquet",),
    "berlin": ("berlin-emodb.parquet",),
}
CORPORA = tuple(_FILES)


@dataclass(frozen=True)
class Recording:
    corpus: str
    name: str
    speaker: str  # with its corpus in front
    sex: str
    acted: str  # the corpus's own label
    audio: Clip = field(repr=False)
    text: str = ""
    level: str = ""  # how strongly the actor was asked to play it
    votes: tuple[int, ...] = ()  # listeners' choices, in the order of EMOTIONS
    intensity: float | None = None  # listeners' mean, 0 to 100

    @property
    def tone(self) -> str | None:
        """One of EMOTIONS, or None for a label outside them (bored, surprised)."""
        tone = "neutral" if self.acted == "calm" else self.acted
        return tone if tone in EMOTIONS else None


def recordings(data_dir: Path, corpus: str) -> list[Recording]:
    from pyarrow import parquet

    return [
        Recording(
            corpus=corpus,
            name=row["file"],
            speaker=f"{corpus}/{row['speaker']}",
            sex=row["sex"],
            acted=row["acted"],
            audio=Clip(row["audio"]),
            text=row.get("text", ""),
            level=row.get("level", ""),
            votes=tuple(row[f"votes_{tone}"] for tone in EMOTIONS if f"votes_{tone}" in row),
            intensity=row.get("mean_intensity"),
        )
        for file in _FILES[corpus]
        for row in parquet.read_table(data_dir / "speech" / file).to_pylist()
    ]
