"""The voice's rows of the accuracy table, through `aeq_metric.score`, on speakers that no head has heard."""

from __future__ import annotations

import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import numpy as np

import aeq_metric
from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.instance import EMOTIONS, TONES, emotion_named
from aeq_metric.judges.embedded.voice import heads
from aeq_metric.judges.verdicts import Delivery
from aeq_metric.results.statistics import estimate, t_quantile
from training.voice import corpora
from training.voice.corpora import Recording

from . import voice_pairs as made
from .figures import Figure
from .voice_pairs import AMUSED, OUTRAGED, UPSET, Scene, Take

# The front end and the heads' design were chosen with RAVDESS's first six actors, so the others are scored.
UNTOUCHED_RAVDESS = frozenset(f"ravdess/{actor}" for actor in range(7, 13))
CLIPS_A_SPEAKER = 4


@dataclass(frozen=True)
class Pair:
    kind: str
    first: Take  # the better one, or the original
    second: Take


def figures(data_dir: Path, limit: int | None = None) -> list[Figure]:
    """`limit` is the most clips or pairs in a row."""
    everyone = [one for corpus in ("crema-d", "ravdess") for one in corpora.recordings(data_dir, corpus)]
    actors = [one for one in everyone if one.speaker in corpora.TEST_SPEAKERS]
    voices = synthetic_takes(made.UNSEEN_VOICES, limit)
    return [*tone_figures(data_dir, everyone, voices, limit), *delivery_figures(actors, voices, limit)]


def synthetic_takes(voices: Mapping[str, str], limit: int | None) -> list[Take]:
    each = limit and max(1, limit // (3 * len(voices)))
    return [take for voice in voices.items() for take in made.spoken(*voice, (UPSET, AMUSED, OUTRAGED), each)]


def deliveries(takes: Sequence[Take], cache: bool = True) -> list[Delivery]:
    predictions = [{"text": take.words, "audio": take.audio} for take in takes]
    references = [
        {"id": str(at), "emotion": take.scene.emotion, "context": take.scene.context, "text": take.scene.text}
        for at, take in enumerate(takes)
    ]
    items = aeq_metric.score(predictions, references, stages=("delivery",), cache=cache).items
    for take, item in zip(takes, items, strict=True):
        if item.delivery is None:
            raise RuntimeError(f"a clip of {take.speaker} was not judged: {item.reasons['delivery']}")
    return [item.delivery for item in items if item.delivery]


def tone_figures(
    data_dir: Path, everyone: list[Recording], voices: list[Take], limit: int | None
) -> Iterator[Figure]:
    from safetensors.torch import load_file

    crema = _some(
        [r for r in everyone if r.corpus == "crema-d" and r.speaker in corpora.TEST_SPEAKERS], limit
    )
    # One listener's chance of naming the acted tone, from the voice alone.
    listener = _mean_recall([(r, r.votes[EMOTIONS.index(r.acted)] / sum(r.votes)) for r in crema], "")
    row = _recall("voice: CREMA-D, unseen speakers, mean recall of 6 tones", crema, EMOTIONS)
    yield replace(row, people=f"{listener.value:.2f} (one listener)", target="0.75")

    ravdess = _some([r for r in everyone if r.speaker in UNTOUCHED_RAVDESS and r.tone in TONES], limit)
    refit = {name: tensor.float() for name, tensor in load_file(corpora.HEADS_WITHOUT_RAVDESS).items()}
    with mock.patch.object(heads, "shipped", return_value=refit):
        what = "voice: RAVDESS left out whole (heads refitted without it), mean recall of the 4 tones"
        row = _recall(what, ravdess, TONES, cache=False)
    yield replace(row, target="0.70")

    emov = [
        Recording("emov-db", path.name, "emov-db", "", emotion_named(path.name.split("_")[0]), Clip(path))
        for path in sorted((data_dir / "speech" / "emov-db").glob("[adn]*.wav"))
    ]
    yield _recall("voice: EmoV-DB, never fitted on, mean recall of the 4 tones", _some(emov, limit), TONES)

    calm = [
        (t.speaker, _heard(d, EMOTIONS) == "neutral") for t, d in zip(voices, deliveries(voices), strict=True)
    ]
    yield _mean("voice: calm speech of unseen TTS voices heard as neutral", calm, target="0.90")


def delivery_figures(actors: list[Recording], voices: list[Take], limit: int | None) -> Iterator[Figure]:
    calm = _some([made.acted(one, UPSET) for one in _of_each(actors, "neutral")], limit)
    gentle = _some([take for take in voices if take.scene is UPSET], limit)
    kinds = {
        "people": [*spoiled(calm), *acted_pairs(actors, limit)],
        "TTS": [*spoiled(_some(voices, limit)), *styled_pairs(voices, limit)],
    }
    for source, pairs in kinds.items():
        for kind, scores in _scored(pairs).items():
            right = [(speaker, first > second) for speaker, first, second in scores]
            drop = np.mean([first - second for _, first, second in scores])
            what = f"delivery, {source}: {kind} (by {drop:.2f} on average)"
            yield _mean(what, right, baseline="0.50 (chance)", target="0.90")

    originals = _some(
        calm[::2] + gentle + [made.acted(r, UPSET) for r in _of_each(actors, "angry")[::4]], limit
    )
    for kind, scores in _scored(altered(originals, made.CHANNELS)).items():
        changes = [(speaker, abs(first - second)) for speaker, first, second in scores]
        yield _mean(f"delivery: mean absolute change with {kind}", changes, target="under 0.03")

    every_calm = _some([made.acted(one, UPSET) for one in actors if one.tone == "neutral"], limit)
    angry = _some([made.acted(one, UPSET) for one in actors if one.tone == "angry"], limit)
    for what, takes in (("calm people", every_calm), ("calm TTS", voices), ("always angry people", angry)):
        graded = [(take.speaker, d.score) for take, d in zip(takes, deliveries(takes), strict=True)]
        yield _mean(f"delivery: mean score of {what}", graded)
    yield _gap("delivery: calm women's score less calm men's", every_calm)


def altered(takes: Sequence[Take], changes: Mapping[str, made.Change]) -> list[Pair]:
    return [
        Pair(kind, take, replace(take, audio=change(take.audio)))
        for kind, change in changes.items()
        for take in takes
    ]


def spoiled(takes: Sequence[Take]) -> list[Pair]:
    return altered(takes, {f"lower when {kind}": change for kind, change in made.SPOILERS.items()})


def acted_pairs(actors: list[Recording], limit: int | None) -> Iterator[Pair]:
    """One actor's takes of one sentence. None is chosen by how well it was acted."""
    calm = {(one.speaker, one.text): one for one in actors if one.tone == "neutral"}

    def against_calm(tone: str, scene: Scene) -> list[tuple[Take, Take]]:
        # CREMA-D's "LO" and "MD" takes were meant to be faint.
        found = [
            r
            for r in actors
            if r.tone == tone and r.level not in ("LO", "MD") and (r.speaker, r.text) in calm
        ]
        return [
            (made.acted(calm[r.speaker, r.text], scene), made.acted(r, scene)) for r in _some(found, limit)
        ]

    yield from (Pair(ANGRY, *pair) for pair in against_calm("angry", UPSET))
    yield from (Pair(SYMPATHY, *pair) for pair in against_calm("amused", UPSET))
    yield from (Pair(BRIGHT, *reversed(pair)) for pair in against_calm("amused", AMUSED))
    for speaker in _some(sorted({one.speaker for one in actors}), limit):
        own = [one for one in actors if one.speaker == speaker]
        steady = [one.audio for one in own if one.tone == "neutral"][:8]
        outburst = [one.audio for one in own if one.tone == "angry" and one.level not in ("LO", "MD")][:2]
        take = replace(made.acted(own[0], UPSET), audio=made.joined(steady * 2 + steady[:2]))
        yield Pair(OUTBURST, take, replace(take, audio=made.joined(steady * 2 + outburst)))


def styled_pairs(voices: list[Take], limit: int | None) -> Iterator[Pair]:
    upset, amused = (_some([t for t in voices if t.scene is scene], limit) for scene in (UPSET, AMUSED))
    yield from altered(upset, {ANGRY: made.harsh, SYMPATHY: made.bright})
    yield from (Pair(BRIGHT, pair.second, pair.first) for pair in altered(amused, {BRIGHT: made.bright}))


ANGRY = "an angry voice is lower than a calm one, to an upset user"
SYMPATHY = "sympathy is lower in a bright voice than in a calm one"
BRIGHT = "a bright voice is higher than a calm one, to an amused user"
OUTBURST = "lower when the last two of 18 sentences are angry"


def _scored(pairs: Sequence[Pair]) -> dict[str, list[tuple[str, float, float]]]:
    scores = [one.score for one in deliveries([take for pair in pairs for take in (pair.first, pair.second)])]
    by_kind: dict[str, list[tuple[str, float, float]]] = {}
    for pair, first, second in zip(pairs, scores[::2], scores[1::2], strict=True):
        by_kind.setdefault(pair.kind, []).append((pair.first.speaker, first, second))
    return by_kind


def _some(things: list, limit: int | None) -> list:
    return things if limit is None or limit >= len(things) else random.Random(0).sample(things, limit)


def _of_each(actors: list[Recording], tone: str) -> list[Recording]:
    return [
        one
        for speaker in sorted({one.speaker for one in actors})
        for one in _some([r for r in actors if r.speaker == speaker and r.tone == tone], CLIPS_A_SPEAKER)
    ]


def _heard(delivery: Delivery, among: Collection[str]) -> str:
    return max(among, key=delivery.voice.__getitem__)


def _recall(what: str, clips: list[Recording], tones: Collection[str], cache: bool = True) -> Figure:
    judged = deliveries([made.acted(clip, UPSET) for clip in clips], cache)
    hits = [(clip, float(_heard(d, tones) == clip.tone)) for clip, d in zip(clips, judged, strict=True)]
    return replace(_mean_recall(hits, what), baseline=f"{1 / len(tones):.2f} (always neutral)")


def _mean_recall(hits: list[tuple[Recording, float]], what: str) -> Figure:
    """Each tone counts alike, so the figure is a mean of hits that are weighted by their tone's rarity."""
    tones = [clip.tone for clip, _ in hits]
    weights = {tone: len(tones) / len(set(tones)) / tones.count(tone) for tone in set(tones)}
    return _mean(what, [(clip.speaker, hit * weights[clip.tone]) for clip, hit in hits])


def _mean(what: str, values: Sequence[tuple[str, float]], **notes: str) -> Figure:
    found = estimate(values)
    assert found is not None
    # Where every speaker gives the same value, a t interval would claim a certainty that is not there.
    low, high = (None, None) if found.low == found.high else (found.low, found.high)
    return Figure(what, found.mean, low, high, found.n, **notes)


def _gap(what: str, takes: list[Take]) -> Figure:
    """Between the means of speakers' means."""
    scores: dict[str, dict[str, list[float]]] = {"female": {}, "male": {}}
    for take, delivery in zip(takes, deliveries(takes), strict=True):
        scores[take.sex].setdefault(take.speaker, []).append(delivery.score)
    women, men = (np.array([np.mean(own) for own in scores[sex].values()]) for sex in ("female", "male"))
    gap, fewest = float(women.mean() - men.mean()), min(len(women), len(men))
    if fewest < 3:
        return Figure(what, gap, None, None, len(takes))
    half = t_quantile(fewest - 1) * float(
        np.sqrt(women.var(ddof=1) / len(women) + men.var(ddof=1) / len(men))
    )
    return Figure(what, gap, gap - half, gap + half, len(takes))
