"""Stage 1 for the voice: does it shift with the user's tone, in the same way from group to group?"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from aeq_bench_dataset.instance import EMOTIONS, tones_in_order

from ...judges.verdicts import Delivery
from ...results.items import Item, ToneSet
from ...results.summary import VoiceShift
from ...stats.means import TIE
from ...stats.permutation import SHUFFLES, shuffles, tail
from .swap_test import LEVEL

FEATURES = (*EMOTIONS, "pitch_semitones", "pitch_range")
# Items hold probabilities to four decimals.
SMALLEST_PROBABILITY = 1e-4


def voice_shift(tones: Sequence[ToneSet], items: Mapping[str, Item]) -> VoiceShift | None:
    """A permutation test on each reply's voice less its group's mean, which removes the voice itself."""
    groups, blocks = set(), []
    names = tones_in_order(item.emotion for item in items.values())
    for one in sorted(tones, key=lambda one: (one.group, one.ids)):
        heard = [(items[id_].emotion, d) for id_ in one.ids if (d := items[id_].delivery) and d.voice]
        if len({emotion for emotion, _ in heard}) > 1:
            groups.add(one.group)
            emotions = np.array([names.index(emotion or "") for emotion, _ in heard])
            blocks.append((emotions, np.array([_features(delivery) for _, delivery in heard])))
    # One group cannot show that a shift is consistent.
    if len(groups) < 2:
        return None
    labels = np.concatenate([emotions for emotions, _ in blocks])
    counts = np.maximum(np.bincount(labels, minlength=len(names)), 1)
    centred = [_centred(_as_logits(rows)) for _, rows in blocks]
    spread = np.concatenate(centred).std(axis=0)
    moving = spread > TIE
    # Row 0 holds the true pairing, and the rest the shuffles.
    sums = np.zeros((len(names), 1 + SHUFFLES, int(moving.sum())))
    for position, ((emotions, _), rows) in enumerate(zip(blocks, centred, strict=True)):
        orders, drawn = shuffles(len(rows), position)
        dealt = np.vstack([np.arange(len(rows)), orders[drawn]])
        scaled = rows[:, moving] / spread[moving]
        for place, emotion in enumerate(emotions):
            sums[emotion] += scaled[dealt[:, place]]
    squares = (np.square(sums).sum(axis=2) / counts[:, None]).sum(axis=0)
    explained = squares / max(1, len(labels) * moving.sum())
    p_value = tail(explained[1:], explained[0])
    changes = np.concatenate([_centred(rows) for _, rows in blocks])
    means = {names[label]: changes[labels == label].mean(axis=0).round(4) for label in np.unique(labels)}
    by_emotion = {name: dict(zip(FEATURES, mean.tolist(), strict=True)) for name, mean in means.items()}
    verdict = "shifts" if p_value <= LEVEL else "no evidence"
    return VoiceShift(float(explained[0]), p_value, verdict, len(groups), by_emotion)


def _features(delivery: Delivery) -> list[float]:
    hertz = delivery.measures.get("pitch_hz", 0)
    pitch = 12 * math.log2(hertz) if hertz > 0 else math.nan
    tones = [delivery.voice.get(name, 0) for name in EMOTIONS]
    return [*tones, pitch, delivery.measures.get("pitch_range", math.nan)]


def _as_logits(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """A shift within a voice that always sounds neutral shows in the logarithms alone."""
    logs = np.log(np.maximum(rows[:, : len(EMOTIONS)], SMALLEST_PROBABILITY))
    return np.hstack([logs - logs.mean(axis=1, keepdims=True), rows[:, len(EMOTIONS) :]])


def _centred(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Less each column's mean. A value that could not be measured counts as no change."""
    mean = np.nansum(rows, axis=0) / np.maximum(np.isfinite(rows).sum(axis=0), 1)
    return np.nan_to_num(rows - mean)
