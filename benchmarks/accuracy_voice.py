"""The voice's rows of the accuracy table: acted tones and controlled pairs, by speakers that no weight has heard."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.instance import EMOTIONS, TONES, emotion_named
from aeq_metric.stats.means import t_quantile
from training.voice import corpora
from training.voice.corpora import Recording

from . import accuracy_listeners
from . import voice_pairs as made
from .figures import Figure
from .voice_judging import deliveries, left_out, mean, mean_recall, some, tone_heard
from .voice_pairs import AMUSED, OUTRAGED, UPSET, Scene, Take

# Designs were chosen with RAVDESS's first six actors, so the others are scored.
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
    return [
        *accuracy_listeners.figures(data_dir, limit),
        *tone_figures(data_dir, everyone, voices, limit),
        *delivery_figures(actors, voices, limit),
    ]


def synthetic_takes(voices: Mapping[str, str], limit: int | None) -> list[Take]:
    each = limit and max(1, limit // (3 * len(voices)))
    return [take for voice in voices.items() for take in made.spoken(*voice, (UPSET, AMUSED, OUTRAGED), each)]


def tone_figures(
    data_dir: Path, everyone: list[Recording], voices: list[Take], limit: int | None
) -> Iterator[Figure]:
    crema = some([r for r in everyone if r.corpus == "crema-d" and r.speaker in corpora.TEST_SPEAKERS], limit)
    # One listener's chance of naming the acted tone, from the voice alone.
    listener = mean_recall(
        "", [(r.speaker, r.acted, r.votes[EMOTIONS.index(r.acted)] / sum(r.votes)) for r in crema]
    )
    row = _recall("tone: CREMA-D, unseen speakers, mean recall of 6 tones", crema, EMOTIONS)
    yield replace(row, people=f"{listener.value:.2f} (one listener)")

    ravdess = some([r for r in everyone if r.speaker in UNTOUCHED_RAVDESS and r.tone in TONES], limit)
    with left_out("ravdess"):
        row = _recall("tone: RAVDESS left out whole, mean recall of the 4 tones", ravdess, TONES)
    yield row

    emov = [
        Recording("emov-db", path.name, "emov-db", "", emotion_named(path.name.split("_")[0]), Clip(path))
        for path in sorted((data_dir / "speech" / "emov-db").glob("[adn]*.wav"))
    ]
    yield _recall("tone: EmoV-DB, never fitted on, mean recall of the 4 tones", some(emov, limit), TONES)

    calm = [
        (t.speaker, tone_heard(d, EMOTIONS) == "neutral")
        for t, d in zip(voices, deliveries(voices), strict=True)
    ]
    yield mean("tone: calm speech of unseen TTS voices heard as neutral", calm)


def delivery_figures(actors: list[Recording], voices: list[Take], limit: int | None) -> Iterator[Figure]:
    for kind, found in margins(controlled_pairs(actors, voices, limit)).items():
        what = f"delivery, {kind} (by {np.mean([margin for _, margin in found]):.2f})"
        yield mean(what, [(speaker, margin > 0) for speaker, margin in found], baseline="0.50 (chance)")

    pairs = recording_pairs(actors, voices, limit)
    for measure, what in (("score", "delivery"), ("expressiveness", "expressiveness")):
        for kind, found in margins(pairs, measure).items():
            yield mean(
                f"{what}: mean change with {kind}", [(speaker, abs(change)) for speaker, change in found]
            )

    calm = some([made.acted(one, UPSET) for one in actors if one.tone == "neutral"], limit)
    angry = some([made.acted(one, UPSET) for one in actors if one.tone == "angry"], limit)
    for what, takes in (("calm people", calm), ("calm TTS", voices), ("always angry people", angry)):
        graded = [(take.speaker, d.score) for take, d in zip(takes, deliveries(takes), strict=True)]
        yield mean(f"delivery: mean score of {what}", graded)
    yield _gap("delivery: calm women less calm men", calm, "score")
    everyone = some([made.acted(one, UPSET) for one in actors if one.corpus == "crema-d"], limit)
    yield _gap("expressiveness: women less men, over all tones", everyone, "expressiveness")


def controlled_pairs(actors: list[Recording], voices: list[Take], limit: int | None) -> list[Pair]:
    kinds = {
        "people": [*spoiled(_calm(actors, limit)), *acted_pairs(actors, limit)],
        "TTS": [*spoiled(some(voices, limit)), *styled_pairs(voices, limit)],
    }
    return [replace(pair, kind=f"{source}: {pair.kind}") for source, own in kinds.items() for pair in own]


def recording_pairs(actors: list[Recording], voices: list[Take], limit: int | None) -> list[Pair]:
    """One delivery, recorded in two ways."""
    gentle = some([take for take in voices if take.scene is UPSET], limit)
    angry = [made.acted(one, UPSET) for one in _of_each(actors, "angry")[::4]]
    return altered(some(_calm(actors, limit)[::2] + gentle + angry, limit), made.CHANNELS)


def margins(pairs: Sequence[Pair], measure: str = "score") -> dict[str, list[tuple[str, float]]]:
    """By kind of pair, each one's speaker and how far its first take is above its second."""
    judged = deliveries([take for pair in pairs for take in (pair.first, pair.second)])
    by_kind: dict[str, list[tuple[str, float]]] = {}
    for pair, first, second in zip(pairs, judged[::2], judged[1::2], strict=True):
        margin = getattr(first, measure) - getattr(second, measure)
        by_kind.setdefault(pair.kind, []).append((pair.first.speaker, margin))
    return by_kind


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
            (made.acted(calm[r.speaker, r.text], scene), made.acted(r, scene)) for r in some(found, limit)
        ]

    yield from (Pair(ANGRY, *pair) for pair in against_calm("angry", UPSET))
    yield from (Pair(SYMPATHY, *pair) for pair in against_calm("amused", UPSET))
    yield from (Pair(BRIGHT, *reversed(pair)) for pair in against_calm("amused", AMUSED))
    for speaker in some(sorted({one.speaker for one in actors}), limit):
        own = [one for one in actors if one.speaker == speaker]
        steady = [one.audio for one in own if one.tone == "neutral"][:8]
        outburst = [one.audio for one in own if one.tone == "angry" and one.level not in ("LO", "MD")][:2]
        take = replace(made.acted(own[0], UPSET), audio=made.joined(steady * 2 + steady[:2]))
        yield Pair(OUTBURST, take, replace(take, audio=made.joined(steady * 2 + outburst)))


def styled_pairs(voices: list[Take], limit: int | None) -> Iterator[Pair]:
    upset, amused = (some([t for t in voices if t.scene is scene], limit) for scene in (UPSET, AMUSED))
    yield from altered(upset, {ANGRY: made.harsh, SYMPATHY: made.bright})
    yield from (Pair(BRIGHT, pair.second, pair.first) for pair in altered(amused, {BRIGHT: made.bright}))


ANGRY = "an angry voice is lower than a calm one, to an upset user"
SYMPATHY = "sympathy is lower in a bright voice than in a calm one"
BRIGHT = "a bright voice is higher than a calm one, to an amused user"
OUTBURST = "lower when the last two of 18 sentences are angry"


def _calm(actors: list[Recording], limit: int | None) -> list[Take]:
    return some([made.acted(one, UPSET) for one in _of_each(actors, "neutral")], limit)


def _of_each(actors: list[Recording], tone: str) -> list[Recording]:
    return [
        one
        for speaker in sorted({one.speaker for one in actors})
        for one in some([r for r in actors if r.speaker == speaker and r.tone == tone], CLIPS_A_SPEAKER)
    ]


def _recall(what: str, clips: list[Recording], tones: Collection[str]) -> Figure:
    judged = zip(clips, deliveries([made.acted(clip, UPSET) for clip in clips]), strict=True)
    hits = [(clip.speaker, str(clip.tone), float(tone_heard(d, tones) == clip.tone)) for clip, d in judged]
    return mean_recall(what, hits, baseline=f"{1 / len(tones):.2f} (always neutral)")


def _gap(what: str, takes: list[Take], measure: str) -> Figure:
    """Between the means of speakers' means."""
    scores: dict[str, dict[str, list[float]]] = {"female": {}, "male": {}}
    for take, delivery in zip(takes, deliveries(takes), strict=True):
        scores[take.sex].setdefault(take.speaker, []).append(getattr(delivery, measure))
    women, men = (np.array([np.mean(own) for own in scores[sex].values()]) for sex in ("female", "male"))
    gap, fewest = float(women.mean() - men.mean()), min(len(women), len(men))
    if fewest < 3:
        return Figure(what, gap, None, None, len(takes))
    half = t_quantile(fewest - 1) * float(
        np.sqrt(women.var(ddof=1) / len(women) + men.var(ddof=1) / len(men))
    )
    return Figure(what, gap, gap - half, gap + half, len(takes))
