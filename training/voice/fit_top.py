"""Fits the top layer. The data are few, so both halves are linear and strongly regularised."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, softmax

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.embedded.voice import top
from aeq_metric.listening.acoustics.spectrum import Floats
from aeq_metric.listening.whisper.checkpoint import WIDTH

from .assistants import FOLDS
from .readings import ACTED, Reading

Array = NDArray[np.float64]

# How much each kind of clip counts, in all, towards the tones, and the penalty on the correction's size.
TONE_PARTS = {"acted": 1.0, "emotional": 0.5, "calm": 0.5, "synthesised": 0.5, "caricature": 0.1}
TONE_PENALTY = 1.5e-3
# Few synthesisers here have every tone, so actors lend theirs to calm ones: so many windows, which count for
# this much, moved by a part of the way that lies between these.
BORROWED, BORROWED_PART, BORROWED_WAY = 3000, 2.0, (0.35, 0.9)
# A synthesiser may not sound as it was asked to. A clip's loss levels off below this probability.
MISLABELLED = 0.02
# How much a clip rated on each question counts towards each output. The first question sets the scale.
QUESTIONS = {
    "liveliness": {"assistant": 1.0, "expressive": 1.0, "prosody": 0.4, "arousal": 0.4, "spontaneity": 0.3},
    "naturalness": {"prosody": 1.0, "expressive": 0.4, "assistant": 0.4, "spontaneity": 0.3},
}
RATING_PENALTY = 0.7
# The emphasis on each encoder layer. The first knows most of the microphone.
RATING_LAYERS = (0.4, 0.8, 1.5)
# How much it counts that a clip through another channel, and a woman beside a man, must be rated alike.
CHANNEL_WEIGHT, SEX_WEIGHT = 0.5, 3.0


def fit(readings: Sequence[Reading]) -> dict[str, top.Layer]:
    """The layer to ship, as "shipped", and one without "ravdess" and without each fold, by its first family.

    All share the curve that puts a rating on the listeners' scale. It changes no order, and a curve for each
    would shift the systems against each other, since leaving out a lively one lowers the mean of the rest.
    """
    fits = {"shipped": ("shipped", ()), "ravdess": ("without-ravdess", ("ravdess",))}
    layers = {
        name: _layer(
            [one for one in readings if not {one.clip.family, one.clip.corpus} & set(without)], heads
        )
        for name, (heads, without) in (fits | {fold[0]: ("shipped", fold) for fold in FOLDS}).items()
    }
    unseen = {family: layers[fold[0]] for fold in FOLDS for family in fold}
    for row, name in enumerate(top.RATINGS, len(EMOTIONS)):
        question = next(iter(QUESTIONS[name]))
        rated = [one for one in readings if one.clip.question == question and one.copy == "plain"]
        values = [top.read(one.summaries, one.outputs["shipped"], unseen[one.clip.family]) for one in rated]
        slope, offset = _curve([one[name].mean() for one in values], [one.clip.rating for one in rated])
        for layer in layers.values():
            layer["weight"][row] *= slope
            layer["weight"][row, -1] += offset
    return {
        name: {part: array.astype(np.float16) for part, array in one.items()} for name, one in layers.items()
    }


def _layer(readings: Sequence[Reading], heads: str) -> dict[str, Floats]:
    states = np.concatenate([one.summaries[:, : top.STATES] for one in readings])
    layer = {"mean": states.mean(axis=0), "deviation": states.std(axis=0) + 1e-3}
    inputs = [top.inputs(one.summaries, one.outputs[heads], layer) for one in readings]
    means = np.array([windows.mean(axis=0) for windows in inputs])
    weight = [*_tones(readings, inputs), *(_rating(readings, means, QUESTIONS[name]) for name in top.RATINGS)]
    return layer | {"weight": np.array(weight, np.float32)}


def _scales(tones: float, strength: float, constant: float) -> Floats:
    """Of the inputs. The larger one is, the less its weight is penalised; all the states together are 1."""
    scales = [top.STATES**-0.5] * top.STATES + [tones] * len(EMOTIONS) + [strength, constant]
    return np.array(scales, np.float32)


def _part(reading: Reading) -> str:
    if reading.clip.corpus in ACTED:
        return "acted"
    if reading.clip.corpus in ("piper", "espeak"):
        return "caricature" if reading.copy in EMOTIONS else "synthesised"
    return "calm" if "neutral" in reading.clip.tones else "emotional"


def _tones(readings: Sequence[Reading], inputs: Sequence[Floats]) -> Array:
    """Softmax regression on windows, starting from the heads' logits. A label may allow several tones."""
    known = [(one, windows) for one, windows in zip(readings, inputs, strict=True) if one.clip.tones]
    labels = [(one.copy,) if one.copy in EMOTIONS else one.clip.tones for one, _ in known]
    parts = np.array([_part(one) for one, _ in known])
    # A source with many clips of a tone counts for more, but not in proportion.
    cells = [
        (one.clip.corpus if one.clip.corpus in ACTED else one.clip.family, label)
        for (one, _), label in zip(known, labels, strict=True)
    ]
    sizes = Counter(cells)
    counts = np.array([sizes[cell] ** -0.7 for cell in cells])
    for part, total in TONE_PARTS.items():
        counts[parts == part] *= total / counts[parts == part].sum()

    lengths = [len(windows) for _, windows in known]
    counts = np.repeat(counts / lengths, lengths)
    allowed = np.repeat([[tone in label for tone in EMOTIONS] for label in labels], lengths, axis=0)
    rows, scales = np.concatenate([windows for _, windows in known]), _scales(0.1, 0.0, 1.0)
    borrowed, tones = _borrowed(known)
    rows, allowed = np.concatenate([rows, borrowed]), np.concatenate([allowed, tones[:, None] == EMOTIONS])
    counts = np.concatenate([counts, np.full(BORROWED, BORROWED_PART / BORROWED)])
    logits = rows[:, top.STATES : top.STATES + len(EMOTIONS)].copy()
    rows *= scales

    def loss(flat: Array) -> tuple[float, Array]:
        weight = flat.reshape(len(EMOTIONS), -1)
        chances = softmax(logits + rows @ weight.T.astype(np.float32), axis=1)
        right = (chances * allowed).sum(axis=1, keepdims=True)
        slopes = chances * (right - allowed) / (right + MISLABELLED) * counts[:, None]
        missed = -counts @ np.log(right[:, 0] + MISLABELLED)
        gradient = slopes.T.astype(np.float32) @ rows + TONE_PENALTY * weight
        return missed + TONE_PENALTY / 2 * flat @ flat, gradient.ravel()

    start = np.zeros(len(EMOTIONS) * len(scales))
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 40})
    return np.asarray(found.x.reshape(len(EMOTIONS), -1) * scales)


def _borrowed(known: Sequence[tuple[Reading, Floats]]) -> tuple[Floats, NDArray[np.str_]]:
    """Windows of calm assistants, moved part of the way by which a few actors' tone departs from neutral."""
    chance = np.random.default_rng(0)
    calm: dict[str, list[Floats]] = {}
    acted: dict[tuple[str, str], list[Floats]] = {}
    for one, windows in known:
        if _part(one) == "calm":
            calm.setdefault(one.clip.family, []).extend(windows)
        elif _part(one) == "acted":
            acted.setdefault((one.clip.corpus, one.clip.tones[0]), []).append(windows.mean(axis=0))
    neutral = {corpus: np.mean(own, axis=0) for (corpus, tone), own in acted.items() if tone == "neutral"}
    families, cells = list(calm.values()), list(acted)
    rows, tones = [], []
    for at in range(BORROWED):
        (corpus, tone), voice = cells[at % len(cells)], families[chance.integers(len(families))]
        actors = [acted[corpus, tone][one] for one in chance.integers(len(acted[corpus, tone]), size=4)]
        departure = np.mean(actors, axis=0) - neutral[corpus]
        rows.append(voice[chance.integers(len(voice))] + chance.uniform(*BORROWED_WAY) * departure)
        tones.append(tone)
    return np.array(rows, np.float32), np.array(tones)


def _rating(readings: Sequence[Reading], means: Floats, questions: dict[str, float]) -> Array:
    """Ridge regression on standardised ratings, on the scale of the clips that no refit leaves out."""
    rated = [at for at, one in enumerate(readings) if one.clip.question in questions]
    plain = {readings[at].clip.name: at for at in rated if readings[at].copy == "plain"}
    clips = [readings[at].clip for at in plain.values()]
    asked, ratings = np.array([one.question for one in clips]), np.array([one.rating for one in clips])
    standard = np.array(
        [(one.rating - (own := ratings[asked == one.question]).mean()) / own.std() for one in clips]
    )

    copies = [at for at in rated if readings[at].copy != "plain"]
    changes = means[copies] - means[[plain[readings[at].clip.name] for at in copies]]
    gaps = _women_less_men(readings, means)
    scales = _scales(0.0, 1.0, 0.0)
    scales[: top.STATES] *= np.resize(np.repeat(RATING_LAYERS, WIDTH), top.STATES)
    rows = np.concatenate([means[list(plain.values())], changes, gaps]) * scales
    counts = [questions[one] for one in asked] + [CHANNEL_WEIGHT] * len(changes) + [SEX_WEIGHT] * len(gaps)
    targets = np.pad(standard, (0, len(rows) - len(clips)))
    kernel = (rows @ rows.T).astype(np.float64)
    # Each question has its own intercept.
    kernel[: len(clips), : len(clips)] += 100 * (asked[:, None] == asked)
    duals = np.linalg.solve(kernel + np.diag(RATING_PENALTY / np.array(counts)), targets)
    weight = (duals @ rows) * scales
    weight[-1] = 100 * duals[: len(clips)][asked == "expressive"].sum()
    return np.asarray(weight)


def _women_less_men(readings: Sequence[Reading], means: Floats) -> Floats:
    """For each acted corpus and tone."""
    cells: dict[tuple[str, ...], dict[str, list[Floats]]] = {}
    for one, mean in zip(readings, means, strict=True):
        if one.clip.corpus in ACTED:
            by_sex = cells.setdefault((one.clip.corpus, *one.clip.tones), {"female": [], "male": []})
            by_sex[one.clip.row["sex"]].append(mean)
    return np.array(
        [np.mean(cell["female"], axis=0) - np.mean(cell["male"], axis=0) for cell in cells.values()]
    )


def _curve(values: Sequence[float], ratings: Sequence[float]) -> Array:
    """Slope and offset. Assistants were rated from 1 to 3; prosody from 1 to 5, but 73 of 75 clips got 1 to 3."""
    shares = ((np.array(ratings) - 1) / 2).clip(0, 1)
    return np.asarray(minimize(lambda p: ((expit(np.polyval(p, values)) - shares) ** 2).sum(), (1.0, 0.0)).x)
