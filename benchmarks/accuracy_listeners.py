"""The voice against listeners' ratings of systems that no reading's order was fitted on."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from aeq_metric.judges.verdicts import Delivery

from .figures import Figure
from .voice_judging import deliveries, mean
from .voice_systems import Spoken, by_system, spoken

# Of best-less-worst votes over 44 listeners: about two and a half standard errors.
CLEAR_GAP = 0.3

Judged = list[tuple[Spoken, Delivery | None]]


def figures(data_dir: Path) -> Iterator[Figure]:
    yield from rating_figures(judged(spoken(data_dir, "assistants-rated")))
    yield _prosody_figure(judged(spoken(data_dir, "polly-rated")))
    yield _best_worst_figure(judged(spoken(data_dir, "tts-best-worst")))


def judged(clips: list[Spoken]) -> Judged:
    """To a neutral user, since the listeners' prompts are not public."""
    return [pair for run in by_system(clips) for pair in zip(run, deliveries(run, "neutral"), strict=True)]


def rating_figures(found: Judged) -> Iterator[Figure]:
    marks, systems = (
        np.array([one.row["raters"] for one, _ in found]),
        np.array([one.system for one, _ in found]),
    )
    listener = np.mean([spearmanr(own, marks.sum(axis=1) - own)[0] for own in marks.T])
    alive, ratings = np.array([_value(d, "expressiveness") for _, d in found]), marks.mean(axis=1)
    people = f"{listener:.2f} (one listener against the rest)"
    yield _spearman(
        "`expressiveness` against listeners, seven assistants, Spearman",
        alive,
        ratings,
        systems,
        people=people,
    )
    yield _spearman("the same, within a system", _within(alive, systems), _within(ratings, systems), systems)
    yield mean("those replies in which no speech was found", [(one.system, d is None) for one, d in found])


def _prosody_figure(found: Judged) -> Figure:
    sentences = np.array([one.row["group"] for one, _ in found])
    ours, theirs = np.transpose([(_value(d, "prosody"), one.row["natural"]) for one, d in found])
    what = "`prosody` against listeners' `natural` for Amazon Polly, within a sentence, Spearman"
    return _spearman(what, _within(ours, sentences), _within(theirs, sentences), sentences)


def _best_worst_figure(found: Judged) -> Figure:
    right = [
        (str(better.row["sentence"]), _value(first, "expressiveness") > _value(second, "expressiveness"))
        for (better, first), (worse, second) in permutations(found, 2)
        if better.row["sentence"] == worse.row["sentence"]
        and better.row["rating"] - worse.row["rating"] >= CLEAR_GAP
    ]
    return mean(
        "clear best-worst pairs of synthesisers ordered by `expressiveness`", right, baseline="0.50 (chance)"
    )


def _value(delivery: Delivery | None, name: str) -> float:
    return getattr(delivery, name) if delivery else 0.0


def _within(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return values - np.array([values[groups == group].mean() for group in groups])


def _spearman(what: str, first: np.ndarray, second: np.ndarray, groups: np.ndarray, **notes: str) -> Figure:
    """With a bootstrap over groups."""
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    draws = np.random.default_rng(0).integers(len(members), size=(300, len(members)))
    picked = (np.concatenate([members[at] for at in draw]) for draw in draws)
    low, high = np.nanpercentile([spearmanr(first[at], second[at])[0] for at in picked], (2.5, 97.5))
    return Figure(what, spearmanr(first, second)[0], low, high, len(first), **notes)
