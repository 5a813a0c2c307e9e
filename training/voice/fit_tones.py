"""Tone and timbre, by linear discriminant analysis: each is the other's nuisance."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.linalg import eigh, solve

from aeq_bench_dataset.instance import EMOTIONS

from .linear import MEANS, MELODY, Array, Space, covariance

NEUTRAL = EMOTIONS.index("neutral")
# Chosen on the development synthesisers: how much the differences between voices and between channels count
# beside those between one voice's sentences, and the penalty on a weight's size.
VOICES, CHANNELS, PENALTY = 0.75, 3.0, 1.7
# Assistants are synthetic, so Piper's calm voices count for half of where "neutral" lies.
ORIGIN = {"crema-d": 0.25, "berlin": 0.25, "piper": 0.5}
TIMBRE_SIZE, TIMBRE_PENALTY = 16, 0.5


def fit(examples: pd.DataFrame) -> dict[str, Array]:
    """`tones` is 0 for a neutral voice, and `acted` has a row of what it reads for each tone as actors play it."""
    space = Space(examples, MEANS, MELODY)
    spoken = examples[examples.kind.isin(["plain", "revoiced"])]
    tones, voices, rest = {}, {}, {}
    for corpus in ORIGIN:
        own = spoken[spoken.corpus == corpus]
        tones[corpus], voices[corpus], rest[corpus] = _parts(space.values[own.index], own)
    effects = (tones["crema-d"] + tones["berlin"]) / 2
    origin = sum(share * voices[corpus].mean(axis=0) for corpus, share in ORIGIN.items())
    between = sum(covariance(offsets - origin) for offsets in voices.values()) / len(voices)
    # The actors say a dozen sentences. Piper's many show what the words alone do.
    sentences = covariance(np.concatenate([rest["crema-d"], rest["berlin"]])) + covariance(rest["piper"])
    channels = covariance(space.shifts(examples[examples.corpus != "deear"], "transmitted"))
    noise = sentences + CHANNELS * channels

    weights = solve(noise + VOICES * between + PENALTY * space.penalty, effects.T, assume_a="pos")
    within = noise + 4 * covariance(effects - effects.mean(axis=0)) + TIMBRE_PENALTY * space.penalty
    size = len(within)
    axes = eigh(between, within, subset_by_index=(size - TIMBRE_SIZE, size - 1))[1]
    return {
        "tones": space.mapped(weights, -origin @ weights),
        "acted": effects @ weights,
        "timbre": space.mapped(axes, 0),
    }


def _parts(values: Array, examples: pd.DataFrame) -> tuple[Array, Array, Array]:
    """Each tone's change from neutral, each voice when neutral, and what is left of each example."""
    roused = [tone for tone in EMOTIONS if tone != "neutral"]
    design = np.column_stack([*(examples.tone == tone for tone in roused), pd.get_dummies(examples.voice)])
    design = design.astype(np.float32)
    effects = np.linalg.lstsq(design, values)[0]
    return (
        np.insert(effects[: len(roused)], NEUTRAL, 0, axis=0),
        effects[len(roused) :],
        values - design @ effects,
    )
