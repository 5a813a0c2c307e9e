"""Clips of real assistants and synthesisers, none of which the tones were fitted on, sorted into systems."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aeq_bench_dataset.files.audio import Clip
from training.voice.corpora import rows

# Soft, calm, bright and angry, as `delivery.voice` names them.
FOUR_TONES = ("sad", "neutral", "amused", "angry")
_TONES = {"anger": "angry", "sadness": "sad"} | dict.fromkeys(
    ("happy", "cheerful", "joyful", "excited", "exciting"), "amused"
)
# Systems that share a model or its voices are one family: by the page that they come from, or by their name's start.
_FAMILIES = {
    **dict.fromkeys(("emosphere_tts", "emosphere_pp_tts"), "EmoSphere"),
    **{"azure_styles": "Azure", "omnichat_dialogues": "OmniChat", "paraspeechcaps_tts": "Parler"},
    **{"spoken dialogue": "UltraVoice", "gpt": "GPT", "Step": "stepfun"},
    **{
        name: name
        for name in ("CosyVoice", "IndexTTS", "StyleTTS", "UltraVoice", "GPT", "Gemini", "EchoMind")
    },
}


@dataclass(frozen=True)
class Spoken:
    system: str  # its clips are scored together, as one run
    family: str
    audio: Clip = field(repr=False)
    text: str
    tone: str | None  # of FOUR_TONES: what was plainly asked for. No listener checked it.
    row: dict[str, Any] = field(repr=False)

    @property
    def is_test(self) -> bool:
        """Designs were chosen on the other families."""
        return hashlib.sha256(self.family.encode()).digest()[0] % 2 == 1


def spoken(data_dir: Path, *names: str) -> list[Spoken]:
    return [_spoken(name, row) for name in names for row in rows(data_dir, f"{name}.parquet")]


def emotional(data_dir: Path) -> list[list[Spoken]]:
    """The systems that were asked for two or more of the tones. Of EmoKnob's many clips, those with such a tone."""
    clips = spoken(data_dir, "more-voices", "emotional-tts", "tts-best-worst")
    runs = by_system(one for one in clips if one.tone or one.family != "EmoKnob")
    return [run for run in runs if len({one.tone for one in run} - {None}) > 1]


def by_system(
    clips: Iterable[Spoken], key: Callable[[Spoken], str] = lambda one: one.system
) -> list[list[Spoken]]:
    runs: dict[str, list[Spoken]] = {}
    for one in clips:
        runs.setdefault(key(one), []).append(one)
    return list(runs.values())


def _spoken(corpus: str, row: dict[str, Any]) -> Spoken:
    source, name = row.get("source", corpus), row.get("system") or "Amazon Polly"
    starts = (family for start, family in _FAMILIES.items() if start == source or name.startswith(start))
    system = f"{source} {name.removesuffix(' + CoCoEmo')} {row.get('voice', '')}"
    return Spoken(
        system, next(starts, name), Clip(row.pop("audio")), row.get("reply_text") or "", _tone(row), row
    )


def _tone(row: dict[str, Any]) -> str | None:
    asked, strength = row.get("intended_emotion"), str(row.get("strength"))
    if strength == "0.0":  # the plain voice, unless the tone was asked for in another way
        return "neutral" if asked is None or row["system"] == "EmoKnob" else None
    # UltraVoice's base model was never taught to follow a request for a tone.
    if strength in ("weak", "0.1", "0.2") or row.get("system", "").endswith(", base"):
        return None
    return tone if (tone := _TONES.get(str(asked), asked)) in FOUR_TONES else None
