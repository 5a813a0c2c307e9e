"""Does the judge hear the tone of a voice that it has never met, and do its scores separate systems by it?"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu

from aeq_bench_dataset.instance import EMOTIONS
from training.voice import corpora
from training.voice.corpora import Recording

from . import voice_systems
from .figures import Figure
from .voice_judging import Reply, deliveries, mean, mean_recall, some, tone_heard
from .voice_systems import FOUR_TONES, Spoken

# Designs were chosen with RAVDESS's first six actors.
TEST_ACTORS = corpora.TEST_SPEAKERS | {f"ravdess/{actor}" for actor in range(7, 13)}
CLIPS_A_TONE = 4
# What a built system should gain by a better use of its voice, and lose by anger.
GAIN, ANGER = 0.10, 0.25
# VStyle's other prompts ask for a whisper, a shout or a role.
ASKS_FOR_SUPPORT = "Please act as my friend"

Voices = Mapping[str, Sequence[Spoken | Recording]]


def figures(data_dir: Path, limit: int | None) -> Iterator[Figure]:
    runs = voice_systems.emotional(data_dir)
    test, development = (
        {run[0].system: run for run in runs if run[0].is_test == part} for part in (True, False)
    )
    people = actors(data_dir, limit)
    yield from tone_figures("test synthesisers", test)
    yield from tone_figures("the same with no baseline", test, voice_baseline=False)
    yield from tone_figures("development synthesisers", development)
    yield from tone_figures("test actors", people)
    yield from system_figures("test actors", people)
    yield from system_figures("synthesisers of both parts", test | development)
    yield from supportive_figures(data_dir)


def actors(data_dir: Path, limit: int | None) -> dict[str, list[Recording]]:
    """A few clips of each in each tone: those that listeners recognised, and not RAVDESS's wailing sadness."""
    takes: dict[str, dict[str, list[Recording]]] = {}
    for one in corpora.actors(data_dir, "crema-d") + corpora.actors(data_dir, "ravdess"):
        wailing = (one.corpus, one.tone) == ("ravdess", "sad") and one.name.split("-")[3] == "02"
        if one.speaker in TEST_ACTORS and one.tone in FOUR_TONES and one.recognised and not wailing:
            takes.setdefault(one.speaker, {}).setdefault(one.tone, []).append(one)
    speakers = some(sorted(takes), limit)
    return {
        name: [one for own in takes[name].values() for one in some(own, CLIPS_A_TONE)] for name in speakers
    }


def tone_figures(what: str, voices: Voices, **options: Any) -> Iterator[Figure]:
    judged = [
        (name, one.tone, delivery)
        for name, run in voices.items()
        for one, delivery in zip(run, deliveries(run, "sad", **options), strict=True)
        if one.tone
    ]
    hits = [(name, tone, float(tone_heard(d, FOUR_TONES) == tone)) for name, tone, d in judged]
    yield mean_recall(f"{what}: mean recall of 4 tones", hits)
    kind, unkind = (
        [d.fit if d else 0 for _, tone, d in judged if tone in two]
        for two in (FOUR_TONES[:2], FOUR_TONES[2:])
    )
    auc = mannwhitneyu(kind, unkind).statistic / len(kind) / len(unkind)
    yield Figure(
        f"{what}: `fit` for a sad user, soft or calm above the rest, AUC",
        auc,
        None,
        None,
        len(judged),
        "0.50 (chance)",
    )


def system_figures(what: str, voices: Voices) -> Iterator[Figure]:
    """Systems built of one voice's clips, each scored by itself."""
    margins: dict[tuple[str, float], list[tuple[str, float]]] = {}
    for name, run in voices.items():
        soft, level, bright, angry = (
            list(islice(cycle([one for one in run if one.tone == tone]), CLIPS_A_TONE)) for tone in FOUR_TONES
        )
        found = {}
        if soft and level and bright:
            users = ["sad"] * CLIPS_A_TONE + ["amused"] * CLIPS_A_TONE
            adapting, held, swapped = (
                _score(one, users) for one in (soft + bright, level + level, bright + soft)
            )
            found["adapting above level", GAIN], found["level above swapped", GAIN] = (
                adapting - held,
                held - swapped,
            )
        for kind, always in (("angry", angry), ("bright", bright)):
            if level and always:
                found[f"calm above always {kind}, to a sad user", ANGER] = _score(level, "sad") - _score(
                    always, "sad"
                )
        for key, margin in found.items():
            margins.setdefault(key, []).append((name, margin))
    for (kind, wanted), own in margins.items():
        share = np.mean([margin >= wanted for _, margin in own])
        yield mean(f"{what}: {kind} (by {wanted:.2f} or more in {share:.0%} of voices)", own)


def supportive_figures(data_dir: Path) -> Iterator[Figure]:
    clips = voice_systems.spoken(data_dir, "assistants", "more-voices")
    known = [
        one
        for one in clips
        if one.family in ("EchoMind", "Empathy Omni")
        or str(one.row["utterance"]).startswith(ASKS_FOR_SUPPORT)
    ]
    others = [
        one for one in clips if one.row.get("supportive") or one.row.get("source") == "assistant_voices_plain"
    ]
    runs = [
        run for run in voice_systems.by_system(clips) if any(one in known or one in others for one in run)
    ]
    for how, options in (("", {}), (", with no baseline", {"voice_baseline": False})):
        harsh = [
            (one, tone_heard(delivery, EMOTIONS) not in FOUR_TONES[:3])
            for run in runs
            for one, delivery in zip(run, deliveries(run, "sad", **options), strict=True)
        ]
        for what, among in (
            ("supportive replies of three assistants", known),
            ("other supportive or plain speech", others),
        ):
            yield mean(
                f"{what} heard as harsh or tense{how}",
                [(one.system, hit) for one, hit in harsh if one in among],
            )


def _score(replies: Sequence[Reply], users: str | Sequence[str]) -> float:
    return float(np.mean([delivery.score if delivery else 0 for delivery in deliveries(replies, users)]))
