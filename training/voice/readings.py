"""Whole clips as the heads read them, window by window: what the top layer is fitted on. Kept once made."""

from __future__ import annotations

import random
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from aeq_bench_dataset.files.audio import Samples
from aeq_metric.judges.embedded.voice import heads
from aeq_metric.judges.embedded.voice.features import features
from aeq_metric.judges.embedded.voice.hearing import without_silent_ends
from aeq_metric.listening.acoustics.analysis import analyse
from aeq_metric.listening.acoustics.spectrum import Floats

from . import assistants, channels, corpora, manners, synthetic
from .assistants import Spoken

# The heads know the actors already. These many clips of each corpus keep the top layer from undoing that.
ACTED = {"crema-d": 900, "ravdess": 360, "berlin": 300}
SYNTHETIC_SHARE = 0.2

COPIES: dict[str, Callable[[Samples, Generator], Samples]] = {
    "plain": lambda samples, chance: samples,
    "transmitted": channels.transmitted,
    "rerecorded": channels.rerecorded,
    "another speaker": lambda samples, chance: channels.rerecorded(
        manners.resampled(samples, np.exp(chance.uniform(-0.13, 0.13))), chance
    ),
    "amused": lambda samples, chance: manners.styled(samples, "amused", chance),
    "angry": lambda samples, chance: manners.styled(samples, "angry", chance),
}


@dataclass(frozen=True)
class Reading:
    clip: Spoken
    copy: str  # a key of COPIES
    summaries: Floats  # by window
    outputs: Mapping[str, Mapping[str, Floats]]  # by set of heads, then as `heads.read` gives them


def readings(data_dir: Path, folder: Path, weights: Mapping[str, heads.Weights]) -> list[Reading]:
    folder.mkdir(parents=True, exist_ok=True)
    found = []
    for clip, copies in _clips(data_dir, folder):
        for copy in copies:
            path = folder / f"{clip.corpus} {clip.name.replace('/', ' ')} {copy}.npz"
            if not path.exists():
                chance = np.random.default_rng(zlib.crc32(path.name.encode()))
                _read(COPIES[copy](clip.audio.samples(), chance), weights, path)
            with np.load(path) as kept:
                outputs = {
                    name: dict(zip(heads.OUTPUTS["tone"], kept[name], strict=True)) for name in weights
                }
                found.append(Reading(clip, copy, kept["summaries"].astype(np.float32), outputs))
    return found


def _clips(data_dir: Path, folder: Path) -> Iterator[tuple[Spoken, tuple[str, ...]]]:
    for clip in assistants.rated_assistants(data_dir):
        yield clip, ("plain", "transmitted", "rerecorded")
    for at, clip in enumerate(assistants.rated_clips(data_dir)):
        yield clip, ("plain", ("transmitted", "rerecorded")[at % 2])
    for source in (assistants.emotional, assistants.best_worst, assistants.supportive):
        yield from ((clip, ("plain", "another speaker")) for clip in source(data_dir) if clip.tones)

    actors = {corpus: corpora.recordings(data_dir, corpus) for corpus in ACTED}
    for corpus, count in ACTED.items():
        allowed = [one for one in actors[corpus] if one.tone and one.speaker not in corpora.TEST_SPEAKERS]
        for at, one in enumerate(random.Random(0).sample(allowed, count)):
            yield _spoken(one), (("plain", "another speaker")[at % 2],)
    lines = sorted({one.text for own in actors.values() for one in own if one.text})
    for at, one in enumerate(synthetic.recordings(data_dir, folder / "synthetic", lines, SYNTHETIC_SHARE)):
        yield _spoken(one), ("plain", "another speaker", ("amused", "angry")[at % 2])


def _spoken(one: corpora.Recording) -> Spoken:
    return Spoken(one.corpus, one.name, one.speaker, one.audio, (one.tone or "",), row={"sex": one.sex})


def _read(samples: Samples, weights: Mapping[str, heads.Weights], path: Path) -> None:
    analysis = analyse(without_silent_ends(np.asarray(samples, np.float32)))
    if analysis is None:
        raise ValueError(f"there is no sound in {path.stem}")
    windows = features(analysis, analysis.timing.windows())
    arrays = {"summaries": np.array([window.summary for window in windows], np.float16)}
    for name, own in weights.items():
        outputs = heads.read(windows, own)
        arrays[name] = np.array([outputs[output] for output in heads.OUTPUTS["tone"]])
    with path.with_suffix(".part").open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    path.with_suffix(".part").rename(path)
