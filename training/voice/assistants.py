"""Speech of real assistants and emotional synthesisers, with listeners' ratings or the tone that was asked for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.instance import EMOTIONS

# Each fold is left out of one refit, which the benchmark then scores on it. Systems that share a voice or a
# model are one family, and a family is in one fold.
FOLDS = (
    ("Doubao", "EmoKnob"),
    ("GPT", "GPT-4o", "EchoMind", "UltraVoice"),
    ("Gemini", "StyleTTS 2"),
    ("Grok", "CosyVoice"),
    ("Qwen-omni", "Empathy Omni"),
    ("Sesame", "EmoSpeech"),
    ("stepfun", "EmotiVoice"),
)
# The same layers as ship, refitted without each fold, and without RAVDESS.
LEFT_OUT = Path(__file__).with_name("top-left-out.safetensors")
# What a supportive reply may sound like. No listener checked it; it follows from what the reply was made for.
KIND = ("amused", "neutral", "sad")
# Of 1 to 3: at most one of the four listeners heard any expression.
PLAIN_RATING = 1.25
# EmoKnob's weaker settings are too near its plain voice to be called either.
CLEAR_STRENGTH = 0.3
# VStyle's other prompts ask for a whisper, a shout or a role.
_ASKS_FOR_SUPPORT = "Please act as my friend"
_TONES = {"happy": "amused", "disgust": "disgusted"}
_FAMILIES = {"spoken dialogue model": "UltraVoice", "gpt-4o": "GPT-4o"} | {
    f: f for fold in FOLDS for f in fold
}


@dataclass(frozen=True)
class Spoken:
    corpus: str
    name: str
    family: str
    audio: Clip = field(repr=False)
    tones: tuple[str, ...] = ()  # it has one of these; empty where nothing is known
    question: str = ""  # what the listeners rated
    rating: float = 0.0
    row: dict[str, Any] = field(default_factory=dict, repr=False)


def rated_assistants(data_dir: Path) -> list[Spoken]:
    return [
        _spoken("assistants-rated", row, ("neutral",) * (row["rating"] <= PLAIN_RATING), "assistant")
        for row in _rows(data_dir, "assistants-rated")
    ]


def rated_clips(data_dir: Path) -> list[Spoken]:
    """Who speaks is not known. Those rated for prosody are dealt to the folds, to set that rating's scale."""
    clips = [
        _spoken("expressiveness", row, (), row["dimension"]) for row in _rows(data_dir, "expressiveness")
    ]
    return [
        replace(one, family=FOLDS[at % len(FOLDS)][0]) if one.question == "prosody" else one
        for at, one in enumerate(clips)
    ]


def best_worst(data_dir: Path) -> list[Spoken]:
    """Their votes are never fitted on: what the listeners were asked is not known."""
    return [_spoken("tts-best-worst", row, _intended(row)) for row in _rows(data_dir, "tts-best-worst")]


def emotional(data_dir: Path) -> list[Spoken]:
    found = [_spoken("emotional-tts", row, _intended(row)) for row in _rows(data_dir, "emotional-tts")]
    return [one for one in found if one.tones]


def supportive(data_dir: Path) -> list[Spoken]:
    return [
        _spoken("assistants", row, KIND)
        for row in _rows(data_dir, "assistants")
        if _family(row) != "GPT-4o" or row["utterance"].startswith(_ASKS_FOR_SUPPORT)
    ]


def _intended(row: dict[str, Any]) -> tuple[str, ...]:
    strength, tone = row.get("strength"), _TONES.get(row["intended_emotion"], row["intended_emotion"])
    # UltraVoice's base model was never taught to follow a request for a tone.
    if strength == 0 or row["system"].endswith("base"):
        return ("neutral",)
    return (tone,) if tone in EMOTIONS and (strength is None or strength >= CLEAR_STRENGTH) else ()


def _family(row: dict[str, Any]) -> str:
    return next((name for start, name in _FAMILIES.items() if row.get("system", "").startswith(start)), "")


def _spoken(corpus: str, row: dict[str, Any], tones: tuple[str, ...], question: str = "") -> Spoken:
    audio = Clip(row.pop("audio"))
    return Spoken(corpus, row["id"], _family(row), audio, tones, question, row.get("rating", 0.0), row)


def _rows(data_dir: Path, name: str) -> Iterator[dict[str, Any]]:
    from pyarrow import parquet

    yield from parquet.read_table(data_dir / "speech" / f"{name}.parquet").to_pylist()
