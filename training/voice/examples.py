"""Windows to fit on, with what is known of each. They are encoded once, in shards that are kept."""

from __future__ import annotations

import json
import math
import random
import zlib
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from aeq_bench_dataset.files.audio import Samples
from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.embedded.voice.features import Features, features
from aeq_metric.judges.embedded.voice.pace import syllables
from aeq_metric.listening.acoustics.analysis import analyse
from aeq_metric.listening.acoustics.spectrum import FRAME_RATE
from aeq_metric.listening.acoustics.timing import WINDOW

from . import channels, manners, sounds
from .corpora import Recording

# A random draw of this many, from some 21,000 that KINDS asks for, keeps the encoding to a quarter of an hour.
EXAMPLES, SHARD = 19_200, 400
# Listeners often hear an acted tone as another, so their votes soften the actor's label by this much.
VOTES_WEIGHT = 0.2
# Where no listener rated a calm clip: the median strength of CREMA-D's neutral ones.
CALM_STRENGTH = 0.1
# The part of a styled synthetic clip's label that goes to its style.
STYLED = 0.8


@dataclass(frozen=True)
class Labels:
    """None is "not known"."""

    kind: str
    corpus: str
    speaker: str
    name: str
    speech: float = 1.0
    tone: tuple[float, ...] | None = None
    strength: float | None = (
        None  # the share of listeners who heard a feeling, times how strong they found it
    )
    tempo: float | None = None  # log of the factor by which the clip was sped up
    spread: float | None = None  # log of the factor by which its melody was widened
    syllable_rate: float | None = None


@dataclass(frozen=True)
class Example:
    labels: Labels
    features: Features


Made = tuple[Samples, Labels]


def _plain(samples: Samples, labels: Labels, chance: Generator) -> Made:
    return samples, labels


def _rerecorded(samples: Samples, labels: Labels, chance: Generator) -> Made:
    speed = math.exp(chance.uniform(-0.13, 0.13))
    return channels.rerecorded(manners.resampled(samples, speed), chance), replace(
        labels, tempo=math.log(speed)
    )


def _retimed(samples: Samples, labels: Labels, chance: Generator) -> Made:
    tempo, tool = math.exp(chance.uniform(-0.8, 0.85)), chance.random()
    if tool < 0.15:
        samples, labels = manners.resampled(samples, tempo), replace(labels, tone=None, spread=None)
    else:
        samples = manners.vocoded(samples, tempo) if tool < 0.4 else manners.reshaped(samples, tempo=tempo)
    return _sometimes_rerecorded(samples, chance), replace(labels, tempo=math.log(tempo), strength=None)


def _retuned(samples: Samples, labels: Labels, chance: Generator) -> Made:
    spread = chance.choice(
        [chance.uniform(0, 0.4), chance.uniform(0.6, 1.5), chance.uniform(1.6, 3.5)], p=(0.25, 0.2, 0.55)
    )
    samples = manners.reshaped(samples, spread=spread, shift=chance.uniform(-1.5, 1 + 1.5 * spread))
    labels = replace(labels, tone=None, strength=None, spread=math.log(max(spread, 0.3)))
    return _sometimes_rerecorded(samples, chance), labels


def _styled(samples: Samples, labels: Labels, chance: Generator) -> Made:
    """A calm synthetic voice made bright or harsh, so that synthetic does not come to mean calm.

    No listener rated these. They are caricatures, so a part of the label stays neutral. Some go through the
    same tools and stay calm, or the tools' own traces would come to mean a feeling.
    """
    tone = str(chance.choice(["amused", "angry", "neutral"], p=(0.42, 0.36, 0.22)))
    samples = manners.styled(samples, tone, chance)
    shares = tuple(STYLED * (name == tone) + (1 - STYLED) * (name == "neutral") for name in EMOTIONS)
    return samples, replace(labels, tone=shares, strength=None, tempo=None, spread=None)


def _faint(samples: Samples, labels: Labels, chance: Generator) -> Made:
    """Speech that is hard to make out, and is speech all the same."""
    if chance.random() < 0.5:
        samples = _sometimes_rerecorded(channels.whispered(samples, chance), chance)
    else:
        samples = channels.noisy(samples, chance, (-3, 10))
    return samples, replace(labels, tone=None, strength=None, spread=None)


def _scrap(samples: Samples, labels: Labels, chance: Generator) -> Made:
    """A syllable or two."""
    loudest, half = int(np.abs(samples).argmax()), int(chance.uniform(1500, 5000))
    samples = np.pad(samples[max(loudest - half, 0) : loudest + half], chance.choice([0, 2000]))
    labels = Labels(labels.kind, labels.corpus, labels.speaker, labels.name)
    return _sometimes_rerecorded(samples, chance), labels


def _not_speech(samples: Samples, labels: Labels, chance: Generator) -> Made:
    return sounds.not_speech(chance), Labels(labels.kind, "sounds", "sounds", "", speech=0.0)


def _sometimes_rerecorded(samples: Samples, chance: Generator) -> Samples:
    return channels.rerecorded(samples, chance) if chance.random() < 0.4 else samples


# Each kind of example, and how many are made of a clip of CREMA-D, of a smaller corpus, and of a synthesiser.
KINDS: dict[str, tuple[Callable[[Samples, Labels, Generator], Made], tuple[float, float, float]]] = {
    "plain": (_plain, (1, 1, 1)),
    "rerecorded": (_rerecorded, (1.2, 2.5, 1.2)),
    "retimed": (_retimed, (0.12, 0.25, 0.6)),
    "retuned": (_retuned, (0.1, 0.25, 0.6)),
    "styled": (_styled, (0, 0, 2.5)),
    "faint": (_faint, (0.02, 0.07, 0.12)),
    "scrap": (_scrap, (0.03, 0.08, 0.2)),
    "not speech": (_not_speech, (0.17, 0, 0)),
}


def encode(recordings: list[Recording], folder: Path) -> Iterator[Path]:
    """Make the shards that `folder` lacks. Each is a random draw, so the first few are already of use."""
    chance = random.Random(0)
    jobs = []
    for recording in recordings:
        source = {"crema-d": 0, "ravdess": 1, "berlin": 1}.get(recording.corpus, 2)
        for kind, (_, copies) in KINDS.items():
            jobs += [(recording, kind, copy) for copy in range(int(copies[source] + chance.random()))]
    chance.shuffle(jobs)
    folder.mkdir(parents=True, exist_ok=True)
    for start in range(0, min(len(jobs), EXAMPLES), SHARD):
        path = folder / f"{start:05}.npz"
        if not path.exists():
            _save([made for job in jobs[start : start + SHARD] if (made := _example(*job))], path)
        yield path


def load(path: Path) -> list[Example]:
    with np.load(path) as shard:
        steps = np.split(shard["steps"], np.cumsum(shard["lengths"])[:-1])
        rows = zip(json.loads(str(shard["labels"])), steps, shard["summaries"], strict=True)
    return [Example(Labels(**labels), Features(steps, summary)) for labels, steps, summary in rows]


def _save(examples: list[Example], path: Path) -> None:
    with path.with_suffix(".part").open("wb") as file:
        np.savez(
            file,
            labels=json.dumps([asdict(example.labels) for example in examples]),
            lengths=[len(example.features.steps) for example in examples],
            steps=np.concatenate([example.features.steps for example in examples], dtype=np.float16),
            summaries=np.array([example.features.summary for example in examples], dtype=np.float16),
        )
    path.with_suffix(".part").rename(path)


def _example(recording: Recording, kind: str, copy: int) -> Example | None:
    chance = np.random.default_rng(zlib.crc32(f"{recording.name} {kind} {copy}".encode()))
    samples, labels = KINDS[kind][0](recording.audio.samples(), _labels(recording, kind), chance)
    analysis = analyse(np.asarray(samples, np.float32))
    if analysis is None:
        return None
    windows = analysis.timing.windows()
    if recording.text and kind not in ("scrap", "not speech"):
        labels = replace(
            labels, syllable_rate=syllables(recording.text) * FRAME_RATE / sum(map(len, windows))
        )
    window = windows[chance.integers(len(windows))]
    # The windows of a long reply are full, and start in mid-sentence. That must not mean "synthetic, so calm".
    if kind == "rerecorded" and chance.random() < 0.35:
        window = np.resize(
            np.roll(window, chance.integers(len(window))), chance.integers(WINDOW * 2 // 3, WINDOW)
        )
    return Example(labels, features(analysis, [window])[0])


def _labels(recording: Recording, kind: str) -> Labels:
    labels = Labels(kind, recording.corpus, recording.speaker, recording.name, tempo=0.0, spread=0.0)
    if recording.tone is None:
        return labels
    tone = np.array([name == recording.tone for name in EMOTIONS], float)
    strength = CALM_STRENGTH if recording.tone == "neutral" else None
    if recording.votes and recording.intensity is not None:
        votes = np.array(recording.votes) / sum(recording.votes)
        tone += VOTES_WEIGHT * (votes - tone)
        strength = float(1 - votes[EMOTIONS.index("neutral")]) * recording.intensity / 100
    return replace(labels, tone=tuple(tone), strength=strength)
