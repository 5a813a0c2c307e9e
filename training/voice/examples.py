"""Clips to fit on, as they are and altered, with what is known of each. They are encoded once, and kept."""

from __future__ import annotations

import math
import random
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from aeq_bench_dataset.files.audio import SPEECH_RATE, Samples
from aeq_metric.judges.embedded.voice.features import features
from aeq_metric.listening.acoustics.analysis import analyse
from aeq_metric.listening.acoustics.spectrum import FRAME_RATE

from . import channels, manners, sounds
from .corpora import Recording

# The altered samples, and the labels that the change sets. `tempo` and `spread` are the logs of the factors by
# which a clip was sped up and its melody widened, and NaN is "not known".
Made = tuple[Samples, dict[str, Any]]
_WORD = re.compile(r"[a-z']+")
_VOWELS = re.compile(r"[aeiouy]+")
_SILENT_E = re.compile(r"(?:[^aeiouyl]|[aeiouy]l)e$|[^aeiouytd]ed$|[^aeiouyscxzgh]es$")


def _plain(samples: Samples, one: Recording, chance: Generator) -> Made:
    return samples, {}


def _revoiced(samples: Samples, one: Recording, chance: Generator) -> Made:
    """A larger or smaller speaker in another room, the same for all the clips that make up the new voice."""
    voice = f"{one.speaker} {chance.integers(6 if one.corpus == 'piper' else 1)}"
    chance = _seeded(voice)
    speed = math.exp(chance.uniform(-0.13, 0.13))
    made = channels.rerecorded(manners.resampled(samples, speed), chance)
    return made, {"voice": voice, "tempo": math.log(speed)}


def _transmitted(samples: Samples, one: Recording, chance: Generator) -> Made:
    return channels.transmitted(samples, chance), {}


def _retimed(samples: Samples, one: Recording, chance: Generator) -> Made:
    tempo = math.exp(chance.uniform(-0.7, 0.7))
    made = (
        manners.vocoded(samples, tempo) if chance.random() < 0.3 else manners.reshaped(samples, tempo=tempo)
    )
    return _sometimes_rerecorded(made, chance), {"tempo": math.log(tempo)}


def _retuned(samples: Samples, one: Recording, chance: Generator) -> Made:
    spread = chance.uniform(*((0, 0.4), (0.6, 1.5), (1.8, 3.5), (1.8, 3.5))[chance.integers(4)])
    made = manners.reshaped(samples, spread=spread, shift=chance.uniform(-1.5, 1 + 1.5 * spread))
    return _sometimes_rerecorded(made, chance), {"spread": math.log(max(spread, 0.3))}


def _strained(samples: Samples, one: Recording, chance: Generator) -> Made:
    """Whispered, shaking as in a laugh or a sob, shrill, under noise or a mere syllable, and speech all the same."""
    loudest, half = int(np.abs(samples).argmax()), int(chance.uniform(1500, 5000))
    shaking = np.sin(2 * np.pi * chance.uniform(4, 9) * np.arange(len(samples)) / SPEECH_RATE)
    ways: tuple[Callable[[], Samples], ...] = (
        lambda: channels.whispered(samples, chance),
        lambda: manners.resampled(samples * (1 + chance.uniform(0.6, 1) * shaking), chance.uniform(0.9, 1.3)),
        lambda: manners.reshaped(samples, tempo=chance.uniform(0.4, 1), shift=chance.uniform(6, 14)),
        lambda: channels.noisy(samples, chance, (-3, 10)),
        lambda: np.pad(samples[max(loudest - half, 0) : loudest + half], chance.choice([0, 2000])),
    )
    return _sometimes_rerecorded(ways[chance.integers(len(ways))](), chance), {}


def _not_speech(samples: Samples, one: Recording, chance: Generator) -> Made:
    return sounds.not_speech(chance), {}


# Each kind of example, and how many are made of a clip of an actor, of a synthesiser, and of a rated clip.
KINDS: dict[str, tuple[Callable[[Samples, Recording, Generator], Made], tuple[float, float, float]]] = {
    "plain": (_plain, (1, 1, 1)),
    "revoiced": (_revoiced, (1, 3, 1)),
    "transmitted": (_transmitted, (0.15, 1.5, 1)),
    "retimed": (_retimed, (0.17, 2, 0)),
    "retuned": (_retuned, (0.17, 2, 0)),
    "strained": (_strained, (0.22, 1, 0)),
    "not speech": (_not_speech, (0.45, 0, 0)),
}


def encoded(recordings: Sequence[Recording], folder: Path) -> pd.DataFrame:
    """A row for each example. `windows` holds its windows' features."""
    folder.mkdir(parents=True, exist_ok=True)
    for kind, (_, copies) in KINDS.items():
        if not (path := folder / f"{kind}.pickle").exists():
            chance = random.Random(kind)
            made = (
                _example(one, kind, copy)
                for one in recordings
                for copy in range(int(copies[{"piper": 1, "deear": 2}.get(one.corpus, 0)] + chance.random()))
            )
            pd.DataFrame(filter(None, made)).to_pickle(path.with_suffix(".part"))
            path.with_suffix(".part").rename(path)
            print(f"encoded the {kind} examples", flush=True)
    return pd.concat([pd.read_pickle(folder / f"{kind}.pickle") for kind in KINDS], ignore_index=True)


def syllables(text: str) -> int:
    """An estimate from English spelling."""
    words = _WORD.findall(text.lower())
    return sum(max(1, len(_VOWELS.findall(word)) - bool(_SILENT_E.search(word))) for word in words)


def _example(one: Recording, kind: str, copy: int) -> dict[str, Any] | None:
    samples, labels = KINDS[kind][0](one.audio.samples(), one, _seeded(f"{one.name} {kind} {copy}"))
    if (analysis := analyse(np.asarray(samples, np.float32))) is None:
        return None
    windows = analysis.timing.windows()
    return {
        **{name: value for name, value in vars(one).items() if name not in ("audio", "text")},
        **{"kind": kind, "voice": one.speaker, "tempo": 0.0, "spread": 0.0, **labels},
        "syllable_rate": syllables(one.text) * FRAME_RATE / sum(map(len, windows)) or math.nan,
        "windows": np.array([features(analysis, window) for window in windows]),
    }


def _seeded(name: str) -> Generator:
    return np.random.default_rng(zlib.crc32(name.encode()))


def _sometimes_rerecorded(samples: Samples, chance: Generator) -> Samples:
    return channels.rerecorded(samples, chance) if chance.random() < 0.4 else samples
