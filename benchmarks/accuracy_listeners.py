"""The voice against listeners and on emotional synthesisers. Each system is scored by a refit without it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy.signal import welch
from scipy.stats import rankdata, spearmanr

from aeq_bench_dataset.files.audio import SPEECH_RATE, Clip
from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.verdicts import Delivery
from training.voice import assistants
from training.voice.assistants import Spoken

from .figures import Figure
from .voice_judging import deliveries, left_out, mean, mean_recall, some, tone_heard
from .voice_pairs import Scene, Take

# The listeners' prompts are not public.
UNKNOWN = Scene("neutral", "plain", ())
# Of best-less-worst votes over 44 listeners: about two and a half standard errors.
CLEAR_GAP = 0.3

Judged = list[tuple[Spoken, Delivery]]


def figures(data_dir: Path, limit: int | None = None) -> Iterator[Figure]:
    yield from rating_figures(judged(assistants.rated_assistants(data_dir)))
    best_worst = judged(assistants.best_worst(data_dir))
    yield from _best_worst_figures(best_worst)
    yield from tone_figures([*judged(some(assistants.emotional(data_dir), limit)), *best_worst])
    kind = judged(some(assistants.supportive(data_dir), limit))
    misheard = [(one.family, tone_heard(d, EMOTIONS) not in one.tones) for one, d in kind]
    yield mean("tone: assistants' supportive replies heard as angry, disgusted or fearful", misheard)


def judged(clips: Sequence[Spoken]) -> Judged:
    found: Judged = []
    for fold in assistants.FOLDS:
        own = [one for one in clips if one.family in fold]
        takes = [Take(one.family, "", one.audio, UNKNOWN, one.row.get("reply_text") or "") for one in own]
        with left_out(fold[0]):
            found += zip(own, deliveries(takes), strict=True)
    return found


def rating_figures(found: Judged) -> Iterator[Figure]:
    ratings, systems = (np.array([getattr(one, name) for one, _ in found]) for name in ("rating", "family"))
    marks = np.array([one.row["raters"] for one, _ in found])
    listener = np.mean([spearmanr(own, marks.sum(axis=1) - own)[0] for own in marks.T])
    alive, scores = (np.array([getattr(d, name) for _, d in found]) for name in ("expressiveness", "score"))
    english = np.array([one.row["language"] == "en" for one, _ in found])

    def by_system(values: np.ndarray) -> np.ndarray:
        return np.array([values[systems == system].mean() for system in systems])

    people = f"{listener:.2f} (one listener against the rest)"
    yield _spearman("expressiveness against listeners, by clip", alive, ratings, systems, people=people)
    yield _spearman("the same, English clips", alive[english], ratings[english], systems[english])
    yield _spearman(
        "the same, within a system", alive - by_system(alive), ratings - by_system(ratings), systems
    )
    rho = spearmanr(by_system(alive), by_system(ratings))[0]
    yield Figure("the same, by system", rho, None, None, len(set(systems)))

    others = [
        (np.log(len(one.audio.samples())), _bandwidth(one.audio), d.measures.get("pitch_hz", 0))
        for one, d in found
    ]
    known = np.column_stack([rankdata(others, axis=0), np.ones(len(found))])
    ours, theirs = (one - known @ np.linalg.lstsq(known, one)[0] for one in map(rankdata, (alive, ratings)))
    yield _spearman("the same by clip, with length, bandwidth and pitch held equal", ours, theirs, systems)
    yield _spearman("delivery score against those ratings, by clip", scores, ratings, systems)

    good = np.array([d.grade == "good" for _, d in found])
    for what, among in (("flat", ratings <= assistants.PLAIN_RATING), ("lively", ratings >= 2)):
        yield mean(
            f"replies that listeners found {what}, graded Good",
            list(zip(systems[among], good[among], strict=True)),
        )


def tone_figures(found: Judged) -> Iterator[Figure]:
    hits = [
        (one.family, one.tones[0], float(tone_heard(d, EMOTIONS) == one.tones[0]))
        for one, d in found
        if one.tones
    ]
    pooled = mean_recall("", hits)
    chance = f"{1 / len(EMOTIONS):.2f} (always neutral)"
    # Only one family has all six tones, so families give no interval.
    yield Figure("tone: emotional TTS, mean recall of 6 tones", pooled.value, None, None, pooled.n, chance)
    for family in ("UltraVoice", "EmoKnob", "StyleTTS 2"):
        if own := [hit for hit in hits if hit[0] == family]:
            yield mean_recall(f"tone: of these, {family} ({len({tone for _, tone, _ in own})} tones)", own)


def _best_worst_figures(found: Judged) -> Iterator[Figure]:
    clear = [
        (str(better.row["sentence"]), first, second)
        for (better, first), (worse, second) in permutations(found, 2)
        if better.row["sentence"] == worse.row["sentence"] and better.rating - worse.rating >= CLEAR_GAP
    ]
    for name, what in (("expressiveness", "expressiveness"), ("score", "delivery score")):
        right = [(group, getattr(first, name) > getattr(second, name)) for group, first, second in clear]
        yield mean(
            f"clear best-worst pairs of synthesisers ordered by {what}", right, baseline="0.50 (chance)"
        )


def _spearman(what: str, first: np.ndarray, second: np.ndarray, systems: np.ndarray, **notes: str) -> Figure:
    """With a bootstrap over systems."""
    members = [np.flatnonzero(systems == system) for system in np.unique(systems)]
    draws = np.random.default_rng(0).integers(len(members), size=(300, len(members)))
    picked = (np.concatenate([members[at] for at in draw]) for draw in draws)
    low, high = np.nanpercentile([spearmanr(first[at], second[at])[0] for at in picked], (2.5, 97.5))
    return Figure(what, spearmanr(first, second)[0], low, high, len(first), **notes)


def _bandwidth(clip: Clip) -> float:
    """The frequency under which 99.9% of the power lies."""
    hertz, power = welch(clip.samples(), SPEECH_RATE)
    return float(hertz[np.searchsorted(np.cumsum(power), 0.999 * power.sum())])
